libptap_a_SOURCES += \
	runner/front/interruptions.c \
	runner/front/relay.c

include runner/front/control/local.mk
include runner/front/output/local.mk
include runner/front/snapshots/local.mk
include runner/front/views/local.mk
