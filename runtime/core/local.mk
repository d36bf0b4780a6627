runtime_headers += \
	runtime/core/context.h \
	runtime/core/control.h \
	runtime/core/coverage.h \
	runtime/core/embedded.h \
	runtime/core/format.h \
	runtime/core/format_plain.h \
	runtime/core/handler.h \
	runtime/core/locks.h \
	runtime/core/output.h \
	runtime/core/procfs.h \
	runtime/core/sink.h \
	runtime/core/strings.h \
	runtime/core/summaries.h \
	runtime/core/words.h

runtime_sources += \
	runtime/core/context.c \
	runtime/core/control.c \
	runtime/core/coverage.c \
	runtime/core/format.c \
	runtime/core/format_plain.c \
	runtime/core/locks.c \
	runtime/core/output.c \
	runtime/core/procfs.c \
	runtime/core/strings.c \
	runtime/core/summaries.c \
	runtime/core/timing.c
