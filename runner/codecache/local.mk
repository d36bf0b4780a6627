libptap_a_SOURCES += \
	runner/codecache/block.c \
	runner/codecache/block.h \
	runner/codecache/links.h \
	runner/codecache/move.h \
	runner/codecache/step.c \
	runner/codecache/text.h
