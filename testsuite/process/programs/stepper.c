/* stepper FIRST END COMMAND...: single-steps the command, and prints on stderr the address,
   rdi, and the carry, zero, sign and direction flags of each instruction between the two addresses.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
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
    int status;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, 0, &registers);
        if (registers.rip >= first && registers.rip < end)
            fprintf(stderr, "%llx %llx %llx\n", registers.rip, registers.rdi,
                    registers.eflags & 0x4c1);
        ptrace(PTRACE_SINGLESTEP, child, 0, WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
    }
    return WEXITSTATUS(status);
}
