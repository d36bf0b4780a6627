libptap_a_SOURCES += \
	runner/front/views/callgrind.c \
	runner/front/views/chrome.c \
	runner/front/views/escape.c \
	runner/front/views/escape.h \
	runner/front/views/flamegraph.c \
	runner/front/views/flamegraph_script.S \
	runner/front/views/folded.c \
	runner/front/views/format.h \
	runner/front/views/frames.c \
	runner/front/views/frames.h \
	runner/front/views/json.c \
	runner/front/views/json.h \
	runner/front/views/lcov.c \
	runner/front/views/places.c \
	runner/front/views/places.h \
	runner/front/views/pprof.c \
	runner/front/views/pprof.h \
	runner/front/views/profile.c \
	runner/front/views/profile.h \
	runner/front/views/sink.c \
	runner/front/views/sink.h \
	runner/front/views/streams.c \
	runner/front/views/streams.h \
	runner/front/views/subject.c \
	runner/front/views/subject.h \
	runner/front/views/tables.c \
	runner/front/views/tables.h \
	runner/front/views/text.c \
	runner/front/views/view.c \
	runner/front/views/view.h

EXTRA_DIST += runner/front/views/flamegraph.js
runner/front/views/flamegraph_script.$(OBJEXT): runner/front/views/flamegraph.js
