libptap_a_SOURCES += \
	runner/ptrace/patching/canvas.c \
	runner/ptrace/patching/code_cache.c \
	runner/ptrace/patching/goroutines.c \
	runner/ptrace/patching/journal.c \
	runner/ptrace/patching/journal.h \
	runner/ptrace/patching/patches.c \
	runner/ptrace/patching/patches.h \
	runner/ptrace/patching/planning.c \
	runner/ptrace/patching/regions.c \
	runner/ptrace/patching/semaphores.c \
	runner/ptrace/patching/shadows.c \
	runner/ptrace/patching/stubs.c \
	runner/ptrace/patching/ways_in.c \
	runner/ptrace/patching/whereabouts.c
