/* stepper FIRST END COMMAND...: single-steps the command, and prints on stderr the address,
   rdi, and the carry, zero, sign and direction flags of each instruction between the two addresses.
   On arm64 it prints x1 and the four condition flags.
   If STRETCH is set, it steps only from the command's first getppid() to its second. */
#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

struct stop {
    unsigned long long pc, value, flags;
    long call;
};

static struct stop look_at(pid_t child)
{
    struct user_regs_struct registers;
    ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
#ifdef __aarch64__
#define REPEATS_STOPS true
    int call;
    ptrace(PTRACE_GETREGSET, child, NT_ARM_SYSTEM_CALL, &(struct iovec){&call, sizeof call});
    return (struct stop){registers.pc, registers.regs[1], registers.pstate & 0xf0000000, call};
#else
#define REPEATS_STOPS false
    return (struct stop){registers.rip, registers.rdi, registers.eflags & 0x4c1,
                         registers.orig_rax};
#endif
}

int main(int count, char **words)
{
    if (count < 4)
        return 2;
    unsigned long first = strtoul(words[1], NULL, 16), end = strtoul(words[2], NULL, 16);
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(words[3], words + 3);
        _exit(127);
    }
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    int status, marks = getenv("STRETCH") ? 0 : -1; /* stops at a getppid(): two, then one */
    unsigned long long former = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        struct stop stop = look_at(child);
        marks += marks >= 0 && stop.call == SYS_getppid;
        bool steps = marks < 0 || marks == 2;
        /* On arm64, the step over a system call ends in two stops. */
        bool is_repeated = stop.pc == former && REPEATS_STOPS;
        former = stop.pc;
        if (steps && !is_repeated && stop.pc >= first && stop.pc < end)
            fprintf(stderr, "%llx %llx %llx\n", stop.pc, stop.value, stop.flags);
        ptrace(steps ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, child, 0,
               WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
    }
    return WEXITSTATUS(status);
}
