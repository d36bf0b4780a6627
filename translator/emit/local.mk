libptap_a_SOURCES += \
	translator/emit/bodies.c \
	translator/emit/calls.c \
	translator/emit/embedded.c \
	translator/emit/emit.c \
	translator/emit/emit.h \
	translator/emit/emitter.h \
	translator/emit/expressions.c \
	translator/emit/folding.c \
	translator/emit/globals.c \
	translator/emit/limits.c \
	translator/emit/limits.h \
	translator/emit/locking.c \
	translator/emit/patterns.c \
	translator/emit/printing.c \
	translator/emit/regexes.c \
	translator/emit/stack_keys.c \
	translator/emit/statements.c \
	translator/emit/statistics.c \
	translator/emit/survey.c \
	translator/emit/tables.c \
	translator/emit/thread_keys.c \
	translator/emit/variables.c \
	translator/emit/writer.c \
	translator/regex/automaton.c \
	translator/regex/compile.c \
	translator/regex/regex.h
