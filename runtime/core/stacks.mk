runtime_headers += runtime/core/frame_text.h runtime/core/known_stacks.h runtime/core/registers.h \
	runtime/core/snapshots.h runtime/core/stacks.h runtime/core/symbols.h runtime/core/tables.h \
	runtime/core/unwind.h runtime/core/unwind_walk.h
unwinder_sources = runtime/core/unwind.c runtime/core/unwind_rules.c runtime/core/unwind_x86_64.c
runtime_sources += runtime/core/known_stacks.c runtime/core/registers_x86_64.c \
	runtime/core/snapshots.c runtime/core/stack_records.c runtime/core/stacks.c \
	runtime/core/symbols.c $(unwinder_sources)

# The runner walks snapshots with the same unwinder, under a host of its own.
AM_CPPFLAGS += -I$(top_srcdir)/runner/front/snapshots
libptap_a_SOURCES += $(unwinder_sources)
