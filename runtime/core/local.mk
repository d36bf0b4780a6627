runtime_headers += \
	runtime/core/c_library.h \
	runtime/core/context.h \
	runtime/core/control.h \
	runtime/core/embedded.h \
	runtime/core/format.h \
	runtime/core/format_plain.h \
	runtime/core/gaps.h \
	runtime/core/handler.h \
	runtime/core/locks.h \
	runtime/core/map.h \
	runtime/core/map_search.h \
	runtime/core/module.h \
	runtime/core/output.h \
	runtime/core/pool.h \
	runtime/core/regex.h \
	runtime/core/regex_program.h \
	runtime/core/sink.h \
	runtime/core/statistics.h \
	runtime/core/strings.h \
	runtime/core/tail_calls.h \
	runtime/core/words.h
runtime_sources += \
	runtime/core/c_library.c \
	runtime/core/context.c \
	runtime/core/control.c \
	runtime/core/coverage.c \
	runtime/core/format.c \
	runtime/core/format_plain.c \
	runtime/core/histogram.c \
	runtime/core/locks.c \
	runtime/core/map.c \
	runtime/core/map_order.c \
	runtime/core/output.c \
	runtime/core/pool.c \
	runtime/core/regex.c \
	runtime/core/statistics.c \
	runtime/core/strings.c \
	runtime/core/timing.c
include runtime/core/stacks.mk
