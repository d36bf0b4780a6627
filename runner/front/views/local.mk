libptap_a_SOURCES += \
	runner/front/views/chrome.c \
	runner/front/views/escape.c \
	runner/front/views/escape.h \
	runner/front/views/flamegraph.c \
	runner/front/views/flamegraph_script.S \
	runner/front/views/folded.c \
	runner/front/views/json.c \
	runner/front/views/pprof.c \
	runner/front/views/profile.c \
	runner/front/views/text.c \
	runner/front/views/view.c \
	runner/front/views/view.h

EXTRA_DIST += runner/front/views/flamegraph.js
runner/front/views/flamegraph_script.$(OBJEXT): runner/front/views/flamegraph.js
