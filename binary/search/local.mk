libptap_a_SOURCES += \
	binary/search/calls.c \
	binary/search/coverable.c \
	binary/search/coverable.h \
	binary/search/describe.c \
	binary/search/describe.h \
	binary/search/forwarders.c \
	binary/search/functions.c \
	binary/search/inexact.c \
	binary/search/lines.c \
	binary/search/name_pattern.c \
	binary/search/name_pattern.h \
	binary/search/pattern.c \
	binary/search/points.c \
	binary/search/points.h \
	binary/search/recursion.c \
	binary/search/recursion.h \
	binary/search/search.h \
	binary/search/site_check.c \
	binary/search/site_check.h \
	binary/search/spelling.c \
	binary/search/spelling.h \
	binary/search/statements.c \
	binary/search/statements.h
