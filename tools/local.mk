toolsdir = $(pkgdatadir)/tools
dist_tools_DATA = $(sort $(wildcard $(top_srcdir)/tools/*.stp))
EXTRA_DIST += tools/prebuild

# Each tool is also built beforehand, so that it runs at once and needs no compiler. A stamp stands
# for its modules. A cross build cannot run ptap, so there a tool is built when it is first used.
if PREBUILDS_TOOLS
tool_stamps = $(patsubst %.stp,runtime/tools/%.built,$(notdir $(dist_tools_DATA)))
else
tool_stamps =
endif
prebuiltdir = $(pkglibdir)/tools

runtime/tools/%.built: tools/%.stp tools/prebuild ptap$(EXEEXT) ptap.uninstalled runtime/libptap-user.a \
		$(tapset_files)
	$(AM_V_GEN)$(top_srcdir)/tools/prebuild '$(abs_builddir)/ptap' $(@D) $< && touch $@

noinst_DATA = $(tool_stamps)

install-exec-local: $(tool_stamps)
	$(MKDIR_P) '$(DESTDIR)$(prebuiltdir)'
	test -z '$(tool_stamps)' || $(INSTALL_DATA) runtime/tools/*.so '$(DESTDIR)$(prebuiltdir)'

uninstall-tools:
	rm -f '$(DESTDIR)$(prebuiltdir)'/*.so

clean-local:
	rm -rf runtime/tools

.PHONY: uninstall-tools
