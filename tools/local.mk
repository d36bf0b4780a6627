toolsdir = $(pkgdatadir)/tools
dist_tools_DATA = $(sort $(wildcard $(top_srcdir)/tools/*.stp))
