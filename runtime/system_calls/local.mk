# The table of system calls, and the text of their arguments.

runtime_headers += \
	runtime/system_calls/call.h \
	runtime/system_calls/kept_names.h \
	runtime/system_calls/printer.h \
	runtime/system_calls/rows.h \
	runtime/system_calls/table.h

runtime_sources += \
	runtime/system_calls/call.c \
	runtime/system_calls/constants.c \
	runtime/system_calls/kept_names.c \
	runtime/system_calls/numbers.c \
	runtime/system_calls/pieces.c \
	runtime/system_calls/sockets.c \
	runtime/system_calls/structures.c
