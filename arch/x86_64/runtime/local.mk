# The machine's part of the runtime. The files here serve both hosts, and those in a subfolder one.

# A handler leaves the target's vector registers alone, and has no need of endbr64.
machine_runtime_cflags = -mgeneral-regs-only -fcf-protection=none

runtime_headers += \
	arch/x86_64/include/machine/abi/calls.h \
	arch/x86_64/include/machine/abi/contexts.h \
	arch/x86_64/include/machine/abi/layout.h \
	arch/x86_64/include/machine/abi/name.h \
	arch/x86_64/include/machine/abi/page.h \
	arch/x86_64/include/machine/abi/watchpoints.h \
	arch/x86_64/include/machine/abi/registers.h \
	arch/x86_64/include/machine/abi/stack.h \
	arch/x86_64/include/machine/abi/unwind.h \
	arch/x86_64/include/machine/runtime/access.h \
	arch/x86_64/include/machine/runtime/arguments.h \
	arch/x86_64/include/machine/runtime/hotspot.h \
	arch/x86_64/include/machine/runtime/instruction.h \
	arch/x86_64/include/machine/runtime/kernel.h \
	arch/x86_64/include/machine/runtime/processor.h \
	arch/x86_64/include/machine/runtime/python.h \
	arch/x86_64/include/machine/runtime/returns.h \
	arch/x86_64/include/machine/runtime/threads.h \
	arch/x86_64/include/machine/runtime/v8.h \
	arch/x86_64/include/machine/runtime/system_call.h

runtime_sources += \
	$(compiling_languages) \
	arch/x86_64/runtime/long_double.c \
	arch/x86_64/runtime/registers.c \
	arch/x86_64/runtime/returns.c \
	arch/x86_64/runtime/system_calls.c \
	arch/x86_64/runtime/unwind.c \
	arch/x86_64/runtime/user/registers.c \
	arch/x86_64/runtime/user/trampoline.S

# For the translator's copy of the table of system calls, and the runner's of the unwinder.
libptap_a_SOURCES += arch/x86_64/runtime/system_calls.c
if HAS_RUNNER
libptap_a_SOURCES += arch/x86_64/runtime/unwind.c
endif

# kbuild compiles these when a module is built.
machine_kernel_sources = \
	arch/x86_64/runtime/kernel/decoder.c \
	arch/x86_64/runtime/kernel/machine.c \
	arch/x86_64/runtime/kernel/traps.c
