/* A program to be stepped. It does what could show it the trap flag, and fails if that does. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    TRAP_FLAG = 0x100,
    THREADS = 2,
    TICKS = 40,
};

/* flags() gives what pushf and syscall show; eight() is eight instructions, with a rep, a call and
   a pushf among them; step_self() sets the trap flag for five instructions. */
__asm__(".text\n"
        ".type flags, @function; flags: pushf; mov (%rsp), %rdx; popf; mov $39, %eax; syscall\n"
        "mov %r11, %rax; or %rdx, %rax; ret; .size flags, . - flags\n"
        ".type eight, @function; eight: lea -64(%rsp), %rdi; mov $9, %ecx; rep stosb\n"
        "call 1f; ret; 1: pushf; popf; ret; .size eight, . - eight\n"
        ".type step_self, @function; step_self: pushf; pushf; orl $0x100, (%rsp); popf\n"
        "nop; nop; nop; nop; popf; ret; .size step_self, . - step_self");
long flags(void);
void eight(void);
void step_self(void);

static volatile sig_atomic_t ticks, traps, has_seen_flag, is_ending;

static void on_signal(int number, siginfo_t *details, void *context)
{
    (void)details;
    traps += number == SIGTRAP;
    ticks += number == SIGALRM;
    is_ending |= number == SIGTERM;
    if (number != SIGTRAP && ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG)
        has_seen_flag = 1;
}

static void *spin(void *unused)
{
    while (!is_ending) {
        eight();
        if (flags() & TRAP_FLAG)
            has_seen_flag = 1;
    }
    return unused;
}

static void run_until_ended(void)
{
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, spin, NULL);
    puts("running");
    fflush(stdout);
    while (!is_ending) {
        int status = 0;
        if (fork() == 0)
            _exit((flags() & TRAP_FLAG) != 0);
        wait(&status);
        has_seen_flag |= status != 0;
        usleep(20000);
    }
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
}

static void *count_on(void *processor)
{
    cpu_set_t set = {0};
    long calls = 0;
    CPU_SET((long)processor, &set);
    sched_setaffinity(0, sizeof set, &set);
    for (; !is_ending; calls++)
        eight();
    return (void *)calls;
}

static void count_on_each_processor(void)
{
    pthread_t thread;
    void *other_calls;
    printf("%d ready\n", getpid());
    fflush(stdout);
    pthread_create(&thread, NULL, count_on, (void *)1);
    long calls = (long)count_on(0);
    pthread_join(thread, &other_calls);
    flags();
    printf("%ld\n", calls + (long)other_calls);
}

static void count_among_signals(void)
{
    long calls = 0;
    for (; ticks < TICKS; calls++) {
        int seen = ticks;
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 500 + 37L * seen}}, NULL);
        for (eight(); ticks == seen; calls++)
            eight();
    }
    has_seen_flag |= (flags() & TRAP_FLAG) != 0;
    step_self();
    printf("%ld %d\n", calls, traps);
    traps = 0;
}

int main(int count, char **words)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    if (count > 1 && strcmp(words[1], "count") == 0)
        count_among_signals();
    else if (count > 1 && strcmp(words[1], "everywhere") == 0)
        count_on_each_processor();
    else
        run_until_ended();
    return has_seen_flag + 2 * (traps != 0);
}
