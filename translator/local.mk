libptap_a_SOURCES += \
	translator/diagnostics.c \
	translator/diagnostics.h \
	translator/listing.c \
	translator/program.c \
	translator/program.h \
	translator/translation.h \
	translator/translator.c \
	translator/translator.h

include translator/syntax/local.mk
include translator/semantics/local.mk
include translator/probes/local.mk
include translator/values/local.mk
include translator/emit/local.mk
