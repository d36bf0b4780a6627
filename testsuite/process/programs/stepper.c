/* stepper FIRST END COMMAND...: single-steps the command, and prints on stderr the address,
   rdi, and the carry, zero, sign and direction flags of each instruction between the two addresses.
   If STRETCH is set, it steps only from the command's first getppid() to its second. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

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
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, 0, &registers);
        marks += marks >= 0 && registers.orig_rax == SYS_getppid;
        bool steps = marks < 0 || marks == 2;
        if (steps && registers.rip >= first && registers.rip < end)
            fprintf(stderr, "%llx %llx %llx\n", registers.rip, registers.rdi,
                    registers.eflags & 0x4c1);
        ptrace(steps ? PTRACE_SINGLESTEP : PTRACE_SYSCALL, child, 0,
               WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
    }
    return WEXITSTATUS(status);
}
