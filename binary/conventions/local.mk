libptap_a_SOURCES += \
	binary/conventions/callers.c \
	binary/conventions/callers.h \
	binary/conventions/globals.c \
	binary/conventions/globals.h \
	binary/conventions/go_results.c \
	binary/conventions/held_imports.c \
	binary/conventions/imports.c \
	binary/conventions/imports.h \
	binary/conventions/operands.c \
	binary/conventions/operands.h \
	binary/conventions/passing.c \
	binary/conventions/passing.h \
	binary/conventions/prologue.c \
	binary/conventions/prologue.h \
	binary/conventions/rust_results.c
