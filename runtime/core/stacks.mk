runtime_headers += runtime/core/frame_text.h runtime/core/registers.h runtime/core/stacks.h \
	runtime/core/symbols.h runtime/core/tables.h runtime/core/unwind.h runtime/core/unwind_walk.h
runtime_sources += runtime/core/registers_x86_64.c runtime/core/stacks.c runtime/core/symbols.c \
	runtime/core/unwind.c runtime/core/unwind_rules.c runtime/core/unwind_x86_64.c
runtime_headers += runtime/core/known_stacks.h
runtime_sources += runtime/core/known_stacks.c
