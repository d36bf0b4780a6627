# Every file of the library is found by its name, so adding one takes no line here.

tapsets_in = $(sort $(wildcard $(addprefix $(top_srcdir)/tapset/$(1)*.,stp stpm)))
tapset_files = $(dist_tapset_DATA) $(dist_user_tapset_DATA) $(dist_kernel_tapset_DATA)

tapsetdir = $(pkgdatadir)/tapset
dist_tapset_DATA = $(call tapsets_in,)

# Each of these folders is read under one runtime only.
user_tapsetdir = $(tapsetdir)/user
dist_user_tapset_DATA = $(call tapsets_in,user/)
kernel_tapsetdir = $(tapsetdir)/kernel
dist_kernel_tapset_DATA = $(call tapsets_in,kernel/)
