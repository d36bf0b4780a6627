runtime_headers += \
	runtime/user/c_library.h \
	runtime/user/host.h \
	runtime/user/internal.h \
	runtime/user/script_c.h \
	runtime/user/tally.h

runtime_sources += \
	runtime/user/bytes.c \
	runtime/user/c_library.c \
	runtime/user/calls.c \
	runtime/user/clock.c \
	runtime/user/descriptors.c \
	runtime/user/dispatch.c \
	runtime/user/facts.c \
	runtime/user/secondaries.c \
	runtime/user/heap.c \
	runtime/user/memory.c \
	runtime/user/output.c \
	runtime/user/probed_calls.c \
	runtime/user/returns.c \
	runtime/user/tally.c \
	runtime/user/tracing.c \
	runtime/user/waiting.c
