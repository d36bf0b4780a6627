libptap_a_SOURCES += \
	runner/views/chrome.c \
	runner/views/escape.c \
	runner/views/escape.h \
	runner/views/flamegraph.c \
	runner/views/flamegraph_script.S \
	runner/views/folded.c \
	runner/views/json.c \
	runner/views/pprof.c \
	runner/views/profile.c \
	runner/views/text.c \
	runner/views/view.c \
	runner/views/view.h

EXTRA_DIST += runner/views/flamegraph.js
runner/views/flamegraph_script.$(OBJEXT): runner/views/flamegraph.js
