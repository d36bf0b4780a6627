libptap_a_SOURCES += \
	support/arena.c \
	support/arena.h \
	support/byte_reader.c \
	support/byte_reader.h \
	support/clock.h \
	support/digest.c \
	support/digest.h \
	support/failure.c \
	support/failure.h \
	support/file.c \
	support/file.h \
	support/memory.c \
	support/memory.h \
	support/near.c \
	support/near.h \
	support/new_linux.h \
	support/order.c \
	support/order.h \
	support/random.c \
	support/random.h \
	support/site_path.c \
	support/site_path.h \
	support/subprocess.c \
	support/subprocess.h \
	support/table.c \
	support/table.h \
	support/text.c \
	support/text.h \
	support/vector.c \
	support/vector.h

# What only make knows. The file is left alone while it is right, so that nothing is rebuilt.
configured.h: Makefile
	$(AM_V_at)text=$$(printf '#define CONFIGURED_%s "%s"\n' PROGRAMS '$(bindir)' \
		DATA '$(pkgdatadir)' LIBRARIES '$(pkglibdir)' ARCH '$(ARCH)' \
		TOOL_PREFIX '$(TOOL_PREFIX)' RUNTIME_CFLAGS '$(RUNTIME_CFLAGS)') && \
		{ test "$$text" = "$$(cat $@ 2>/dev/null)" || printf '%s\n' "$$text" >$@; }

ptap.uninstalled: Makefile
	$(AM_V_GEN)echo '$(top_srcdir)' >$@

# The version of modules. The layout that they share with the runner is not enough: one also keeps
# the faults of the runtime that it links, of the tapsets, and of the code that chose its addresses
# and wrote its C. Only names within the tree and contents count, so all builds of a release agree.
digested_folders = $(foreach layer,binary translator, \
	$(layer) arch/$(ARCH)/$(layer) arch/$(ARCH)/include/machine/$(layer))
digested_files = $(sort commands/ptap/compiler.c commands/ptap/module/kernel_build.c \
	commands/ptap/module/replay.c $(nobase_dist_pkgdata_DATA) \
	$(filter $(addsuffix /%,$(digested_folders)),$(libptap_a_SOURCES)) \
	$(patsubst $(top_srcdir)/%,%,$(tapset_files)))

digested.h: Makefile $(addprefix $(top_srcdir)/,$(digested_files))
	$(AM_V_GEN)sums=$$(cd $(top_srcdir) && sha256sum $(digested_files)) && \
		sum=$$(printf '%s\n' '$(RUNTIME_CFLAGS)' "$$sums" | sha256sum) && \
		printf '#define DIGESTED_SOURCES "%.16s"\n' "$$sum" >$@

support/install/version.$(OBJEXT): digested.h

BUILT_SOURCES += configured.h digested.h ptap.uninstalled
CLEANFILES += configured.h digested.h ptap.uninstalled

include support/proc/local.mk
include support/install/local.mk
