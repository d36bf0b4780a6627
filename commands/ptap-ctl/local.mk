bin_PROGRAMS += ptap-ctl
ptap_ctl_SOURCES = commands/ptap-ctl/main.c

pkginclude_HEADERS = include/ptap/trace.h
