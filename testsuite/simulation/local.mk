# The supervisor in a model of the kernel. The model replaces a function of ptap's by defining it,
# since the linker then takes the first definition, and one of the C library's by wrapping it.

check_PROGRAMS += testsuite/simulation/simulation
testsuite_simulation_simulation_LDFLAGS = -Wl,--allow-multiple-definition \
	-Wl,--wrap=ptrace,--wrap=tgkill,--wrap=waitid,--wrap=waitpid,--wrap=sigtimedwait \
	-Wl,--wrap=ppoll,--wrap=read,--wrap=clock_gettime
testsuite_simulation_simulation_SOURCES = \
	testsuite/simulation/calls.c \
	testsuite/simulation/driver.c \
	testsuite/simulation/helper.c \
	testsuite/simulation/ledger.c \
	testsuite/simulation/main.c \
	testsuite/simulation/memory.c \
	testsuite/simulation/model.h \
	testsuite/simulation/proc.c \
	testsuite/simulation/program.c \
	testsuite/simulation/requests.c \
	testsuite/simulation/script.c \
	testsuite/simulation/signals.c \
	testsuite/simulation/stand_ins.c \
	testsuite/simulation/tasks.c \
	testsuite/simulation/verdict.c \
	testsuite/simulation/waiting.c \
	testsuite/simulation/wrapped.h

# testsuite/ is packed whole, and so with what has been built here.
dist-hook: leave-out-simulation
.PHONY: leave-out-simulation
leave-out-simulation:
	cd $(distdir)/testsuite/simulation && rm -rf *.o .deps .dirstamp simulation
