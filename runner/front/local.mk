libptap_a_SOURCES += \
	runner/front/interruptions.c \
	runner/front/interruptions.h \
	runner/front/progress.c \
	runner/front/progress.h

include runner/front/control/local.mk
include runner/front/http/local.mk
include runner/front/names/local.mk
include runner/front/output/local.mk
include runner/front/procfs/local.mk
include runner/front/results/local.mk
include runner/front/snapshots/local.mk
include runner/front/views/local.mk
