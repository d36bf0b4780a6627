# kbuild compiles these when a module is built: see commands/ptap/kernel_build.c.
nobase_dist_pkgdata_DATA += \
	runtime/kernel/arming.c \
	runtime/kernel/compatibility.h \
	runtime/kernel/control.c \
	runtime/kernel/deferred.c \
	runtime/kernel/director.c \
	runtime/kernel/events.c \
	runtime/kernel/facts.c \
	runtime/kernel/files.c \
	runtime/kernel/heap.c \
	runtime/kernel/host.h \
	runtime/kernel/images.c \
	runtime/kernel/internal.h \
	runtime/kernel/kprobes.c \
	runtime/kernel/machine_x86_64.c \
	runtime/kernel/memory.c \
	runtime/kernel/output.c \
	runtime/kernel/places.c \
	runtime/kernel/processes.c \
	runtime/kernel/returns.c \
	runtime/kernel/samples.c \
	runtime/kernel/stacks.c \
	runtime/kernel/stacks.h \
	runtime/kernel/stepping.c \
	runtime/kernel/stepping.h \
	runtime/kernel/stepping_decoder.h \
	runtime/kernel/stepping_decoder_x86_64.c \
	runtime/kernel/stepping_traps.c \
	runtime/kernel/texts.c \
	runtime/kernel/tracepoints.c
