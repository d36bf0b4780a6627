libptap_a_SOURCES += \
	binary/search/calls.c \
	binary/search/describe.c \
	binary/search/describe.h \
	binary/search/functions.c \
	binary/search/lines.c \
	binary/search/pattern.c \
	binary/search/points.c \
	binary/search/points.h \
	binary/search/search.h \
	binary/search/site_check.c \
	binary/search/site_check.h \
	binary/search/statements.c \
	binary/search/statements.h
