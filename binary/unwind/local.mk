libptap_a_SOURCES += \
	binary/unwind/frame_program.c \
	binary/unwind/go_detours.c \
	binary/unwind/go_frames.c \
	binary/unwind/go_frames.h \
	binary/unwind/inference.c \
	binary/unwind/inference.h \
	binary/unwind/language_table.c \
	binary/unwind/language_table.h \
	binary/unwind/resumptions.c \
	binary/unwind/resumptions.h \
	binary/unwind/tables.c \
	binary/unwind/unwind_table.c \
	binary/unwind/unwind_table.h
