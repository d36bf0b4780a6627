libptap_a_SOURCES += \
	binary/values/arithmetic.c \
	binary/values/arithmetic.h \
	binary/values/call_site.c \
	binary/values/expression.c \
	binary/values/expression.h \
	binary/values/local.c \
	binary/values/location.c \
	binary/values/location.h \
	binary/values/location_list.c \
	binary/values/machine.h \
	binary/values/member.c \
	binary/values/parameter.c \
	binary/values/parameter.h \
	binary/values/rust_layout.c \
	binary/values/rust_layout.h \
	binary/values/scope.c \
	binary/values/scope.h \
	binary/values/term.c \
	binary/values/term.h \
	binary/values/value.c \
	binary/values/value.h
