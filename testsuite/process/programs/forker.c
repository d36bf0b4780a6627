/* Makes children by a system call that is the first instruction of enter_kernel(), so that a probe
   there moves it. The argument picks them, and each is checked:

       shared      they share its memory, and come one after another until it is told to stop
       unreported  one, which is traced though its creator does not report it
       hidden      two, of which no tracer is to be told; the second runs beside its creator
       refused     one, after a call that fails */
#include "target.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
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

PROBED long probed(long value)
{
    return value + 1;
}

static int compute(void *unused)
{
    for (long value = 0; value < 1000000; value++)
        if (probed(value) != value + 1)
            return !unused;
    return 0;
}

/* The kernel leaves the register with the flags alone, in both. */
static void have_hidden_children(void)
{
    static char stack[1 << 16] __attribute__((aligned(16)));
    long result = SYS_clone, flags = CLONE_UNTRACED | SIGCHLD;
    int status;
    __asm__ volatile("syscall" : "+a"(result), "+D"(flags) : "S"(0) : "rcx", "r11", "memory");
    if (result == 0)
        _exit(flags != (CLONE_UNTRACED | SIGCHLD));
    EXPECT(flags == (CLONE_UNTRACED | SIGCHLD) && wait(&status) == result && status == 0);
    pid_t child = clone(compute, stack + sizeof stack, CLONE_VM | (int)flags, NULL);
    EXPECT(compute(NULL) == 0 && wait(&status) == child && status == 0);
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
    } else if (strcmp(words[1], "hidden") == 0) {
        have_hidden_children();
    } else {
        EXPECT(make_child(CLONE_THREAD, NULL) == -EINVAL);
        have_child(0);
    }
    puts("ok");
    return 0;
}
