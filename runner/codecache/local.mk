libptap_a_SOURCES += \
	runner/codecache/block.h \
	runner/codecache/block_x86_64.c \
	runner/codecache/move_x86_64.c \
	runner/codecache/move_x86_64.h \
	runner/codecache/step_x86_64.c \
	runner/codecache/text.h \
	runner/codecache/text_x86_64.c
