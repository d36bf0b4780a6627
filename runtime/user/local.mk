runtime_headers += \
	runtime/user/calls.h \
	runtime/user/host.h \
	runtime/user/internal.h \
	runtime/user/kernel_x86_64.h \
	runtime/user/layout.h \
	runtime/user/shared.h \
	runtime/user/usage.h \
	runtime/user/tracing.h \
	runtime/user/x86_64.h

runtime_sources += \
	runtime/user/bytes.c \
	runtime/user/calls.c \
	runtime/user/clock.c \
	runtime/user/dispatch.c \
	runtime/user/facts.c \
	runtime/user/heap.c \
	runtime/user/memory.c \
	runtime/user/output.c \
	runtime/user/registers_x86_64.c \
	runtime/user/returns.c \
	runtime/user/tracing.c \
	runtime/user/trampoline_x86_64.S \
	runtime/user/waiting.c
