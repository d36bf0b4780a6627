libptap_a_SOURCES += \
	runner/ptrace/codecache/code_cache.c \
	runner/ptrace/codecache/code_cache.h
