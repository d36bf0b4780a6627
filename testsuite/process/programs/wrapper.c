/* A thread that sleeps in a system call that lies within the five bytes of a probe's jump. It reads
   two bytes from a pipe, and then writes a megabyte to another. Each SIGHUP lets a byte through,
   and SIGTERM the rest; SIGUSR1 has a handler that restarts calls. */
#include "target.h"

#include <sys/syscall.h>

enum {
    SIZE = 1 << 20,
};

__asm__(".text\n.globl wrapped\n.type wrapped, @function\nwrapped: .cfi_startproc\n"
        "mov %ecx, %eax; syscall; nop; ret\n.cfi_endproc\n.size wrapped, . - wrapped\n");
long wrapped(long descriptor, void *bytes, long size, long number);

static int in[2], out[2];
static char sent[SIZE], taken[SIZE];

static void on_signal(int number)
{
    (void)number;
}

static void *work(void *unused)
{
    EXPECT(wrapped(in[0], sent, 1, SYS_read) == 1);
    puts("second");
    fflush(stdout);
    EXPECT(wrapped(in[0], sent, 1, SYS_read) == 1);
    puts("third");
    fflush(stdout);
    EXPECT(wrapped(out[1], sent, SIZE, SYS_write) == SIZE);
    return unused;
}

int main(void)
{
    pthread_t thread;
    sigset_t orders;
    int order;
    sigemptyset(&orders);
    sigaddset(&orders, SIGHUP);
    sigaddset(&orders, SIGTERM);
    signal(SIGUSR1, on_signal);
    pthread_sigmask(SIG_BLOCK, &orders, NULL);
    EXPECT(pipe(in) == 0 && pipe(out) == 0);
    pthread_create(&thread, NULL, work, NULL);
    sigaddset(&orders, SIGUSR1);
    sigaddset(&orders, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &orders, NULL);
    sigdelset(&orders, SIGUSR1);
    sigdelset(&orders, SIGWINCH);
    announce();
    while (sigwait(&orders, &order) == 0 && order == SIGHUP)
        EXPECT(write(in[1], "a", 1) == 1);
    EXPECT(write(in[1], "bc", 2) == 2);
    for (long left = SIZE; left > 0;)
        left -= read(out[0], taken, SIZE);
    pthread_join(thread, NULL);
    puts("ok");
    return 0;
}
