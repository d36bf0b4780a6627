libptap_a_SOURCES += \
	translator/probes/families.c \
	translator/probes/family.c \
	translator/probes/family.h \
	translator/probes/kprobe.c \
	translator/probes/mark.c \
	translator/probes/marker.h \
	translator/probes/trace.c \
	translator/probes/profile.c \
	translator/probes/refusals.c \
	translator/probes/session.c \
	translator/probes/timer.c

include translator/probes/process.mk
