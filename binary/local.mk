libptap_a_SOURCES += \
	binary/binary.c binary/binary.h \
	binary/debug_file.c \
	binary/debuginfo.c binary/debuginfo.h \
	binary/dynamic.c binary/dynamic.h \
	binary/frame_program.c \
	binary/flow.c binary/flow.h \
	binary/frames.c binary/frames.h \
	binary/functions.c binary/functions.h \
	binary/go_table.c binary/go_table.h \
	binary/inference.c binary/inference.h \
	binary/inline_entry.c binary/inline_entry.h \
	binary/instruction.h \
	binary/inlined.c \
	binary/internal.h \
	binary/libraries.c binary/libraries.h \
	binary/lines.c binary/lines.h \
	binary/loaded.c binary/loaded.h \
	binary/markers.c binary/markers.h \
	binary/names.c \
	binary/package.c \
	binary/pattern.c \
	binary/point.h \
	binary/search.h \
	binary/search_calls.c \
	binary/search_functions.c \
	binary/search_internal.h \
	binary/search_lines.c \
	binary/search_points.c \
	binary/split_package.c binary/split_package.h \
	binary/statements.c binary/statements.h \
	binary/symbols.c binary/symbols.h \
	binary/tables.c \
	binary/unwind_table.c \
	binary/x86_64_clone.c \
	binary/x86_64_imports.c \
	binary/x86_64_instruction.c binary/x86_64_instruction.h \
	binary/x86_64_operands.c \
	binary/x86_64_shapes.c \
	binary/zstd_sections.c

include binary/values.mk
