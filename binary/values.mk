libptap_a_SOURCES += \
	binary/arithmetic.c binary/arithmetic.h \
	binary/call_site.c \
	binary/catalog.c binary/catalog.h \
	binary/catalog_index.h \
	binary/catalog_search.c \
	binary/datatype.c binary/datatype.h \
	binary/expression.c binary/expression.h \
	binary/local.c \
	binary/location_list.c \
	binary/machine.h \
	binary/member.c \
	binary/place.c binary/place.h \
	binary/rust_layout.c binary/rust_layout.h \
	binary/scope.c binary/scope.h \
	binary/term.c binary/term.h \
	binary/value.c binary/value.h \
	binary/x86_64_callers.c \
	binary/x86_64_calls.c \
	binary/x86_64_globals.c \
	binary/x86_64_prologue.c \
	binary/x86_64_registers.c binary/x86_64_registers.h
