libptap_a_SOURCES += \
	translator/probes/code.c \
	translator/probes/code.h \
	translator/probes/data.c \
	translator/probes/families.c \
	translator/probes/kernel_files.c \
	translator/probes/kernel_files.h \
	translator/probes/mark.c \
	translator/probes/marker.h \
	translator/probes/process.c \
	translator/probes/process.h \
	translator/probes/process_code.c \
	translator/probes/process_files.c \
	translator/probes/process_files.h \
	translator/probes/procfs.c \
	translator/probes/profile.c \
	translator/probes/profile.h \
	translator/probes/refusals.c \
	translator/probes/session.c \
	translator/probes/system_call_variables.c \
	translator/probes/system_calls.c \
	translator/probes/system_calls.h \
	translator/probes/timer.c \
	translator/probes/trace.c \
	translator/probes/tracing.c

include translator/probes/kernel/local.mk
