# Every file of the library is found by its name, so adding one takes no line here.

tapset_files = $(sort $(wildcard $(addprefix $(top_srcdir)/tapset/*.,stp stpm list)))

tapsetdir = $(pkgdatadir)/tapset
dist_tapset_DATA = $(tapset_files)

man3_MANS = tapset/ptap-tapset.3
CLEANFILES += tapset/ptap-tapset.3
EXTRA_DIST += tapset/manual.awk

tapset/ptap-tapset.3: tapset/manual.awk $(tapset_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $< $(filter %.stp %.stpm,$^) >$@.new && mv $@.new $@
