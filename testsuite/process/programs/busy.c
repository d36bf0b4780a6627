/* Threads that never rest, under a fast timer signal. They check their results, their vector
   registers, and that a signal handler never finds them anywhere but in the program's own code.
   ANYWHERE drops the last, for when all of ptap is to be killed and its jumps stay. */
#include "target.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/time.h>
#include <ucontext.h>

/* One-byte instructions, so that a jump covers five of them. */
__asm__(".text\n.globl pushes\n.type pushes, @function\npushes: .cfi_startproc\n"
        "push %rbx; push %rbp; push %rdi; pop %rax; pop %rbp; pop %rbx; inc %rax; ret\n"
        ".cfi_endproc\n.size pushes, . - pushes\n"
        ".globl keeps_vectors\n.type keeps_vectors, @function\nkeeps_vectors: .cfi_startproc\n"
        ".irp n, 0, 1, 7, 8, 15\n movq %rdi, %xmm\\n\n.endr\n"
        "call pushes; xor %ecx, %ecx\n"
        ".irp n, 0, 1, 7, 8, 15\n movq %xmm\\n, %rdx; xor %rdi, %rdx; or %rdx, %rcx\n.endr\n"
        "add %rcx, %rax; ret\n.cfi_endproc\n.size keeps_vectors, . - keeps_vectors\n");
long keeps_vectors(long value);

static volatile long strangers, calls;
static volatile unsigned long seen[64], seen_count;

PROBED long leaf(long value)
{
    return value * 3;
}

PROBED long tail(long value)
{
    return leaf(value + 1);
}

static void on_tick(int number, siginfo_t *info, void *context)
{
    strangers += number != SIGALRM || info->si_code != SI_KERNEL;
    seen[seen_count++ % 64] = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    strangers += keeps_vectors(1) != 2;
    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
}

static void check_places(void)
{
    Dl_info where;
    for (int index = 0; index < 64; index++)
        EXPECT(!seen[index] || dladdr((void *)seen[index], &where));
}

static void *work(void *rounds)
{
    long count = 0;
    for (; rounds ? count < (long)rounds : !stopping; count++) {
        errno = 77;
        EXPECT(keeps_vectors(count) == count + 1 && tail(count) == 3 * count + 3 && errno == 77);
        void *volatile block = malloc(count % 1000 + 1);
        free(block);
        if (count % 4096 == 0 && !getenv("ANYWHERE"))
            check_places();
    }
    __atomic_fetch_add(&calls, count, __ATOMIC_RELAXED);
    return NULL;
}

/* With an argument it makes that many rounds a thread, and prints how often it called pushes(). */
int main(int count, char **words)
{
    void *rounds = count > 1 ? (void *)strtol(words[1], NULL, 10) : NULL;
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    pthread_t threads[3];
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (int index = 0; index < 3; index++)
        pthread_create(&threads[index], NULL, work, rounds);
    if (!rounds)
        announce();
    while (!rounds && !stopping) {
        pthread_t brief;
        pthread_create(&brief, NULL, work, (void *)100);
        pthread_join(brief, NULL);
        usleep(2000);
    }
    for (int index = 0; index < 3; index++)
        pthread_join(threads[index], NULL);
    signal(SIGALRM, SIG_IGN);
    EXPECT(!strangers);
    if (rounds)
        printf("%ld\n", calls);
    else
        puts("ok");
    return 0;
}
