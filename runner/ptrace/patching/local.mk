libptap_a_SOURCES += \
	runner/patch/mapping/shadows.h \
	runner/ptrace/patching/canvas.c \
	runner/ptrace/patching/canvas.h \
	runner/ptrace/patching/code_cache.c \
	runner/ptrace/patching/code_cache.h \
	runner/ptrace/patching/goroutines.c \
	runner/ptrace/patching/goroutines.h \
	runner/ptrace/patching/journal.c \
	runner/ptrace/patching/journal.h \
	runner/ptrace/patching/patches.c \
	runner/ptrace/patching/patches.h \
	runner/ptrace/patching/planning.c \
	runner/ptrace/patching/planning.h \
	runner/ptrace/patching/regions.c \
	runner/ptrace/patching/regions.h \
	runner/ptrace/patching/semaphores.c \
	runner/ptrace/patching/semaphores.h \
	runner/ptrace/patching/stubs.c \
	runner/ptrace/patching/stubs.h \
	runner/ptrace/patching/ways_in.c \
	runner/ptrace/patching/ways_in.h \
	runner/ptrace/patching/whereabouts.c \
	runner/ptrace/patching/whereabouts.h
