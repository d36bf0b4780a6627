libptap_a_SOURCES += \
	binary/elf/binary.c \
	binary/elf/binary.h \
	binary/elf/debug_file.c \
	binary/elf/dynamic.c \
	binary/elf/dynamic.h \
	binary/elf/go_module.c \
	binary/elf/go_module.h \
	binary/elf/go_table.c \
	binary/elf/go_table.h \
	binary/elf/instruction.h \
	binary/elf/internal.h \
	binary/elf/libraries.c \
	binary/elf/libraries.h \
	binary/elf/loaded.c \
	binary/elf/loaded.h \
	binary/elf/markers.c \
	binary/elf/markers.h \
	binary/elf/names.c \
	binary/elf/package.c \
	binary/elf/slack.c \
	binary/elf/slack.h \
	binary/elf/symbols.c \
	binary/elf/symbols.h \
	binary/elf/zstd_sections.c
