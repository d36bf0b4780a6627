# What the tapsets' embedded C calls.

runtime_headers += \
	runtime/library/accesses.h \
	runtime/library/decimal.h \
	runtime/library/events.h \
	runtime/library/float.h \
	runtime/library/names.h \
	runtime/library/random.h \
	runtime/library/registers.h \
	runtime/library/script_c.h \
	runtime/library/text.h \
	runtime/library/thread_flag.h \
	runtime/library/trace.h \
	runtime/library/trace_format.h \
	runtime/library/user_memory.h

runtime_sources += \
	runtime/library/accesses.c \
	runtime/library/decimal.c \
	runtime/library/error_names.c \
	runtime/library/events.c \
	runtime/library/float.c \
	runtime/library/names.c \
	runtime/library/random.c \
	runtime/library/script_c.c \
	runtime/library/registers.c \
	runtime/library/text.c \
	runtime/library/trace.c \
	runtime/library/trace_double.c \
	runtime/library/trace_format.c \
	runtime/library/user_memory.c

# The runner formats the messages of trace sites with the same code.
libptap_a_SOURCES += runtime/library/trace_double.c runtime/library/trace_format.c
libptap_a_SOURCES += runtime/library/error_names.c
