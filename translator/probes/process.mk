libptap_a_SOURCES += \
	translator/probes/process.c translator/probes/process.h \
	translator/probes/tracing.c \
	translator/probes/process_code.c \
	translator/probes/process_files.c translator/probes/process_files.h
