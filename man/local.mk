# The commands' pages are written by hand. Section 3 is made from the comments of the tapsets, and
# section 7 from docs/, so a new tapset or page takes no line here. The pages in docs/architecture/
# are for those who work on ptap, and are installed only as Markdown.

dist_man_MANS = man/ptap.1 man/ptap-ctl.1 man/ptap-test.1

doc_pages = $(sort $(wildcard $(top_srcdir)/docs/*.md))
man3_MANS = man/ptap-tapset.3
man7_MANS = $(patsubst %.md,man/ptap-%.7,$(notdir $(doc_pages)))
CLEANFILES += $(man3_MANS) $(man7_MANS)
EXTRA_DIST += man/markdown.awk man/roff.awk man/tapset.awk

write_page = $(MKDIR_P) $(@D) && LC_ALL=C $(AWK) $(addprefix -f ,$(filter %.awk,$^)) \
	$(filter %.md %.stp %.stpm,$^) >$@.new && mv $@.new $@

man/ptap-tapset.3: man/roff.awk man/tapset.awk $(tapset_files)
	$(AM_V_GEN)$(write_page)

man/ptap-%.7: man/roff.awk man/markdown.awk docs/%.md
	$(AM_V_GEN)$(write_page)

nobase_doc_DATA = NEWS README.md $(patsubst $(top_srcdir)/%,%,$(wildcard \
	$(addprefix $(top_srcdir)/,docs/*.* docs/architecture/*) \
	$(addprefix $(top_srcdir)/,examples/*/*.stp* examples/*/*.test examples/*/*.c)))
