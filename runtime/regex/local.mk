runtime_headers += \
	runtime/regex/program.h \
	runtime/regex/regex.h

runtime_sources += \
	runtime/regex/regex.c
