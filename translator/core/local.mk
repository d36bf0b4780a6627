libptap_a_SOURCES += \
	translator/core/diagnostics.c \
	translator/core/diagnostics.h \
	translator/core/format.c \
	translator/core/format.h \
	translator/core/options.h \
	translator/core/program.c \
	translator/core/program.h \
	translator/core/target_kernel.c \
	translator/core/target_kernel.h \
	translator/core/translation.c \
	translator/core/translation.h \
	translator/core/tree.c \
	translator/core/tree.h
