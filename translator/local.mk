libptap_a_SOURCES += \
	translator/binding.c \
	translator/binding.h \
	translator/listing.c \
	translator/translator.c \
	translator/translator.h

include translator/syntax/local.mk
include translator/semantics/local.mk
include translator/probes/local.mk
include translator/probes/kernel/local.mk
include translator/values/local.mk
include translator/emit/local.mk
include translator/core/local.mk
