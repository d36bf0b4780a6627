# The machine's part of the runtime. The files here serve both hosts, and those in a subfolder one.

# A handler leaves the target's vector registers alone, and has no need of landing pads or signed
# return addresses. Atomic operations that are not in line would need libgcc, and that libc.
machine_runtime_cflags = -mgeneral-regs-only -mbranch-protection=none -mno-outline-atomics

runtime_headers += \
	arch/aarch64/include/machine/abi/calls.h \
	arch/aarch64/include/machine/abi/contexts.h \
	arch/aarch64/include/machine/abi/layout.h \
	arch/aarch64/include/machine/abi/name.h \
	arch/aarch64/include/machine/abi/page.h \
	arch/aarch64/include/machine/abi/registers.h \
	arch/aarch64/include/machine/abi/signal_frame.h \
	arch/aarch64/include/machine/abi/stack.h \
	arch/aarch64/include/machine/abi/unwind.h \
	arch/aarch64/include/machine/abi/watchpoints.h \
	arch/aarch64/include/machine/runtime/access.h \
	arch/aarch64/include/machine/runtime/arguments.h \
	arch/aarch64/include/machine/runtime/conditions.h \
	arch/aarch64/include/machine/runtime/instruction.h \
	arch/aarch64/include/machine/runtime/kernel.h \
	arch/aarch64/include/machine/runtime/processor.h \
	arch/aarch64/include/machine/runtime/python.h \
	arch/aarch64/include/machine/runtime/threads.h \
	arch/aarch64/include/machine/runtime/returns.h \
	arch/aarch64/include/machine/runtime/system_call.h \
	arch/aarch64/runtime/user/vectors.h

runtime_sources += \
	arch/aarch64/runtime/languages.c \
	arch/aarch64/runtime/long_double.c \
	arch/aarch64/runtime/registers.c \
	arch/aarch64/runtime/returns.c \
	arch/aarch64/runtime/system_calls.c \
	arch/aarch64/runtime/unwind.c \
	arch/aarch64/runtime/user/midway.S \
	arch/aarch64/runtime/user/registers.c \
	arch/aarch64/runtime/user/system_call.S \
	arch/aarch64/runtime/user/trampoline.S

# For the translator's copy of the table of system calls, and the runner's of the unwinder.
libptap_a_SOURCES += arch/aarch64/runtime/system_calls.c
if HAS_RUNNER
libptap_a_SOURCES += arch/aarch64/runtime/unwind.c
endif

# kbuild compiles these when a module is built.
machine_kernel_sources = \
	arch/aarch64/runtime/kernel/machine.c \
	arch/aarch64/runtime/kernel/stacks.c \
	arch/aarch64/runtime/kernel/stepping.c
