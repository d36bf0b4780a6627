/* Calls probed() at the end of chains that need every kind of unwind rule: through the C library,
   a signal on another stack, a realigned frame, assembly, and in a second thread. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#define APART __attribute__((noinline, used))

static volatile int sink = 24;

APART static void probed(void)
{
    sink++;
}

APART static void use(volatile char *aligned, volatile char *variable)
{
    probed();
    aligned[0] = variable[0] = 0;
}

/* gcc finds this frame through a DWARF expression. */
APART static void realigned(int size)
{
    volatile char aligned[64] __attribute__((aligned(64)));
    volatile char variable[size];
    use(aligned, variable);
}

/* Overwrites the register through which by_other_register() finds its frame. */
APART static void clobber(void)
{
    __asm__ volatile("xor %%ebx, %%ebx" : : : "rbx");
    realigned(sink);
    sink++;
}

void by_other_register(void);
__asm__(".text\n"
        ".type by_other_register, @function\n"
        "by_other_register:\n"
        ".cfi_startproc\n"
        "push %rbx\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbx, -16\n"
        "mov %rsp, %rbx\n"
        ".cfi_def_cfa_register %rbx\n"
        "and $-256, %rsp\n"
        "call clobber\n"
        "mov %rbx, %rsp\n"
        ".cfi_def_cfa_register %rsp\n"
        "pop %rbx\n"
        ".cfi_def_cfa_offset 8\n"
        ".cfi_restore %rbx\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size by_other_register, . - by_other_register\n");

APART static void handle(int number)
{
    by_other_register();
    sink += number;
}

APART static int compare(const void *left, const void *right)
{
    probed();
    raise(SIGUSR1);
    return *(const int *)left - *(const int *)right;
}

APART static void *sort(void *unused)
{
    int numbers[] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare);
    return unused;
}

int main(void)
{
    static char other_stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    sort(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, sort, NULL);
    return pthread_join(thread, NULL);
}
