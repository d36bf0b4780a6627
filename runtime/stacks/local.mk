runtime_headers += \
	runtime/stacks/frame_text.h \
	runtime/stacks/known_stacks.h \
	runtime/stacks/language.h \
	runtime/stacks/language_frames.h \
	runtime/stacks/languages.h \
	runtime/stacks/languages/byte_stream.h \
	runtime/stacks/room.h \
	runtime/stacks/snapshots.h \
	runtime/stacks/stacks.h \
	runtime/stacks/symbols.h \
	runtime/stacks/unwind.h \
	runtime/stacks/unwind_walk.h

runtime_sources += \
	runtime/stacks/known_stacks.c \
	runtime/stacks/language_frames.c \
	runtime/stacks/languages.c \
	runtime/stacks/languages/python.c \
	runtime/stacks/room.c \
	runtime/stacks/snapshots.c \
	runtime/stacks/stack_records.c \
	runtime/stacks/stacks.c \
	runtime/stacks/symbols.c \
	runtime/stacks/unwind.c \
	runtime/stacks/unwind_chains.c \
	runtime/stacks/unwind_rules.c

# For the machines that have said how these runtimes lay their frames out.
compiling_languages = runtime/stacks/languages/hotspot.c runtime/stacks/languages/v8.c

# The runner walks snapshots with the same unwinder, under a host of its own.
AM_CPPFLAGS += -I$(top_srcdir)/runner/front/snapshots
if HAS_RUNNER
libptap_a_SOURCES += runtime/stacks/unwind.c runtime/stacks/unwind_chains.c \
	runtime/stacks/unwind_rules.c
endif
