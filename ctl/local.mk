bin_PROGRAMS += ptap-ctl
ptap_ctl_SOURCES = ctl/main.c

pkginclude_HEADERS = include/ptap/trace.h
