/* Makes children by a system call that is the first instruction of enter_kernel(), so that a probe
   there moves it. The argument picks them, and each is checked:

       shared      they share its memory, and come one after another until it is told to stop
       unreported  one, which is traced though its creator does not report it
       refused     one, after a call that fails */
#include "target.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>

/* The child ends with status 7. */
__asm__(".text\n.globl make_child\n.type make_child, @function\nmake_child: .cfi_startproc\n"
        "mov $56, %eax; jmp enter_kernel\n"
        ".cfi_endproc\n.size make_child, . - make_child\n"
        ".globl enter_kernel\n.type enter_kernel, @function\nenter_kernel: .cfi_startproc\n"
        "syscall; test %rax, %rax; jz 1f; ret\n"
        "1: mov $7, %edi; mov $60, %eax; syscall; hlt\n"
        ".cfi_endproc\n.size enter_kernel, . - enter_kernel\n");
long make_child(long flags, char *stack);

static void have_child(long flags)
{
    int status;
    char stack[4096];
    long child = make_child(flags | SIGCHLD, stack + sizeof stack);
    EXPECT(child > 0 && waitpid((pid_t)child, &status, 0) == child);
    EXPECT(status == W_EXITCODE(7, 0));
}

static void *breed(void *unused)
{
    while (!stopping)
        have_child(CLONE_VM);
    return unused;
}

int main(int count, char **words)
{
    pthread_t breeders[3];
    EXPECT(count == 2);
    if (strcmp(words[1], "shared") == 0) {
        announce();
        for (int index = 0; index < 3; index++)
            pthread_create(&breeders[index], NULL, breed, NULL);
        for (int index = 0; index < 3; index++)
            pthread_join(breeders[index], NULL);
    } else if (strcmp(words[1], "unreported") == 0) {
        have_child(CLONE_PTRACE | CLONE_UNTRACED);
    } else {
        EXPECT(make_child(CLONE_THREAD, NULL) == -EINVAL);
        have_child(0);
    }
    puts("ok");
    return 0;
}
