libptap_a_SOURCES += \
	support/arena.c support/arena.h \
	support/failure.c support/failure.h \
	support/memory.c support/memory.h \
	support/table.c support/table.h \
	support/text.c support/text.h \
	support/vector.c support/vector.h
