AM_YFLAGS = -d -Wno-yacc
BUILT_SOURCES += translator/syntax/grammar.h

libptap_a_SOURCES += \
	translator/syntax/build.h \
	translator/syntax/build_calls.c \
	translator/syntax/build_exports.c \
	translator/syntax/build_expressions.c \
	translator/syntax/build_items.c \
	translator/syntax/build_statements.c \
	translator/syntax/conditionals.c \
	translator/syntax/context.c \
	translator/syntax/grammar.y \
	translator/syntax/lexer.l \
	translator/syntax/library.c \
	translator/syntax/library.h \
	translator/syntax/macros.c \
	translator/syntax/macros.h \
	translator/syntax/packages.c \
	translator/syntax/packages.h \
	translator/syntax/parser.c \
	translator/syntax/parser.h \
	translator/syntax/print.c \
	translator/syntax/recovery.c \
	translator/syntax/syntax.h \
	translator/syntax/tokens.c \
	translator/syntax/tokens.h
