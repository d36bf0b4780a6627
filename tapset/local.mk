# Every file of the library is found by its name, so adding one takes no line here.

tapset_files = $(sort $(wildcard $(addprefix $(top_srcdir)/tapset/*.,stp stpm list)))

tapsetdir = $(pkgdatadir)/tapset
dist_tapset_DATA = $(tapset_files)
