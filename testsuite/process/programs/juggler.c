/* Threads that each keep leaving their code in some unusual way, and check where they come out. */
#include "target.h"

#include <err.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>

enum {
    PAGE = 4096,
    STACK_SIZE = 1 << 16,
};

static __thread sigjmp_buf *way_out;
static __thread volatile long faults;

PROBED long fetch(const long *from)
{
    return *from + 1;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    faults++;
    if (way_out)
        siglongjmp(*way_out, 1);
    EXPECT(mprotect(info->si_addr, PAGE, PROT_READ) == 0);
}

static void fault_and_go_on(void)
{
    long *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), before = faults;
    EXPECT(fetch(page) == 1 && faults == before + 1);
    munmap(page, PAGE);
}

static void fault_and_jump_out(void)
{
    static char stack[STACK_SIZE];
    sigjmp_buf here;
    EXPECT(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    way_out = &here;
    if (!sigsetjmp(here, 1))
        EXPECT(!fetch((const long *)PAGE) && !"it comes back");
    way_out = NULL;
}

static void count_turn(long *turns)
{
    *turns = fetch(turns);
}

static void switch_stacks(void)
{
    static char stack[STACK_SIZE];
    ucontext_t here, there;
    long turns = 0;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, (void (*)(void))count_turn, 1, &turns);
    EXPECT(swapcontext(&here, &there) == 0 && turns == 1);
}

static void *wait_for_ever(void *unused)
{
    while (!unused)
        pause();
    return unused;
}

static void cancel_thread(void)
{
    pthread_t thread;
    void *result;
    EXPECT(pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
    usleep(200);
    EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    EXPECT(result == PTHREAD_CANCELED);
}

static void stop_and_kill_child(void)
{
    int status;
    pid_t child = fork();
    EXPECT(child >= 0); /* kill(-1, ...) would reach every process */
    if (child == 0)
        for (prctl(PR_SET_PDEATHSIG, SIGKILL);;)
            fetch(&(long){0});
    EXPECT(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
    EXPECT(WIFSTOPPED(status) && kill(child, SIGCONT) == 0);
    usleep(200);
    EXPECT(kill(child, SIGKILL) == 0);
    EXPECT(waitpid(child, &status, 0) == child);
    if (status != SIGKILL)
        errx(1, "a child that was to be killed has ended with status %#x", status);
}

static void (*const tricks[])(void) = {fault_and_go_on, fault_and_jump_out, switch_stacks,
                                       cancel_thread, stop_and_kill_child};

static void *repeat(void *trick)
{
    for (; !stopping; usleep(100))
        tricks[(long)trick]();
    return NULL;
}

int main(void)
{
    pthread_t threads[sizeof tricks / sizeof *tricks];
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    cancel_thread(); /* which loads the unwinder */
    for (size_t index = 0; index < sizeof threads / sizeof *threads; index++)
        pthread_create(&threads[index], NULL, repeat, (void *)index);
    announce();
    for (size_t index = 0; index < sizeof threads / sizeof *threads; index++)
        pthread_join(threads[index], NULL);
    puts("ok");
    return 0;
}
