libptap_a_SOURCES += \
	binary/binary.c binary/binary.h \
	binary/debug_file.c \
	binary/debuginfo.c binary/debuginfo.h \
	binary/dynamic.c binary/dynamic.h \
	binary/frame_program.c \
	binary/frames.c binary/frames.h \
	binary/lines.c binary/lines.h \
	binary/loaded.c binary/loaded.h \
	binary/names.c \
	binary/package.c \
	binary/symbols.c binary/symbols.h \
	binary/tables.c \
	binary/unwind_table.c \
	binary/internal.h binary/point.h

