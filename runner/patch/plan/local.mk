libptap_a_SOURCES += \
	runner/patch/plan/callouts.c \
	runner/patch/plan/callouts.h \
	runner/patch/plan/choice.h \
	runner/patch/plan/chooser.c \
	runner/patch/plan/chooser.h \
	runner/patch/plan/cramped.h \
	runner/patch/plan/fast_path.c \
	runner/patch/plan/fast_path.h \
	runner/patch/plan/hook.h \
	runner/patch/plan/inlay.h \
	runner/patch/plan/inlayer.h \
	runner/patch/plan/jumps.h \
	runner/patch/plan/make.c \
	runner/patch/plan/make.h \
	runner/patch/plan/origin.c \
	runner/patch/plan/origin.h \
	runner/patch/plan/plan.c \
	runner/patch/plan/plan.h \
	runner/patch/plan/request.h \
	runner/patch/plan/stub.h \
	runner/patch/plan/window.h \
	runner/patch/plan/windows.c \
	runner/patch/plan/windows.h
