libptap_a_SOURCES += \
	binary/arithmetic.c binary/arithmetic.h \
	binary/binary.c binary/binary.h \
	binary/call_site.c \
	binary/catalog.c binary/catalog.h \
	binary/catalog_index.h \
	binary/catalog_search.c \
	binary/datatype.c binary/datatype.h \
	binary/debug_file.c \
	binary/debuginfo.c binary/debuginfo.h \
	binary/dynamic.c binary/dynamic.h \
	binary/expression.c binary/expression.h \
	binary/flow.c binary/flow.h \
	binary/frame_program.c \
	binary/frames.c binary/frames.h \
	binary/slack.c binary/slack.h \
	binary/resumptions.c binary/resumptions.h \
	binary/functions.c binary/functions.h \
	binary/go_module.c binary/go_module.h \
	binary/go_table.c binary/go_table.h \
	binary/inference.c binary/inference.h \
	binary/inline_entry.c binary/inline_entry.h \
	binary/inlined.c \
	binary/instruction.h \
	binary/internal.h \
	binary/libraries.c binary/libraries.h \
	binary/lines.c binary/lines.h \
	binary/loaded.c binary/loaded.h \
	binary/local.c \
	binary/location_list.c \
	binary/machine.h \
	binary/markers.c binary/markers.h \
	binary/member.c \
	binary/names.c \
	binary/package.c \
	binary/pattern.c \
	binary/place.c binary/place.h \
	binary/point.h \
	binary/rust_layout.c binary/rust_layout.h \
	binary/scope.c binary/scope.h \
	binary/search.h \
	binary/search_calls.c \
	binary/search_functions.c \
	binary/search_internal.h \
	binary/search_lines.c \
	binary/search_points.c \
	binary/site_check.c binary/site_check.h \
	binary/split_package.c binary/split_package.h \
	binary/statements.c binary/statements.h \
	binary/symbols.c binary/symbols.h \
	binary/tables.c \
	binary/term.c binary/term.h \
	binary/unwind_table.c \
	binary/value.c binary/value.h \
	binary/x86_64_callers.c \
	binary/x86_64_calls.c \
	binary/x86_64_clone.c \
	binary/x86_64_globals.c \
	binary/x86_64_imports.c \
	binary/x86_64_instruction.c binary/x86_64_instruction.h \
	binary/x86_64_operands.c \
	binary/x86_64_prologue.c \
	binary/x86_64_registers.c binary/x86_64_registers.h \
	binary/x86_64_shapes.c \
	binary/zstd_sections.c
