libptap_a_SOURCES += \
	translator/probes/kernel/kernel_code.c \
	translator/probes/kernel/kernel_data.c \
	translator/probes/kernel/kprobe.c \
	translator/probes/kernel/kprobe_sites.c \
	translator/probes/kernel/kprobe_sites.h \
	translator/probes/kernel/netfilter.c \
	translator/probes/kernel/parts.c \
	translator/probes/kernel/parts.h \
	translator/probes/kernel/perf.c \
	translator/probes/kernel/safety.c \
	translator/probes/kernel/safety.h \
	translator/probes/kernel/systems.c \
	translator/probes/kernel/systems.h \
	translator/probes/kernel/tracepoint.c \
	translator/probes/kernel/tracepoint.h
