/* A program to trace. It counts its own calls, and can see whether its code has a breakpoint. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, weak))

enum {
    THREADS = 3,
    BREAKPOINT = 0xcc,
};

long step(long thread, long number);
long turn(long on);

PROBED long step(long thread, long number)
{
    return thread + number;
}

PROBED long turn(long on)
{
    return on;
}

static long step_count;

static void *take_steps(void *thread)
{
    for (long number = 0; number != step_count; number++)
        step((long)thread, number);
    return NULL;
}

static void run_threads(long count)
{
    pthread_t threads[THREADS];
    step_count = count;
    for (long index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, take_steps, (void *)index);
    for (long index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
}

static const char *state_of_step(void)
{
    return *(volatile unsigned char *)step == BREAKPOINT ? "armed" : "clean";
}

/* How many bytes of its code differ from its file. */
static long count_breakpoints(void)
{
    extern const unsigned char start[] __asm__("__executable_start"), end[] __asm__("etext");
    FILE *file = fopen("/proc/self/exe", "r");
    long count = 0;
    for (const unsigned char *byte = start; file && byte != end; byte++)
        count += getc(file) != *byte;
    return file && fclose(file) == 0 ? count : -1;
}

static volatile sig_atomic_t signal_count;

static void count_signal(int number)
{
    signal_count += number == SIGALRM;
}

/* Prints how many calls it made, if each gave the right result. */
static void step_among_signals(void)
{
    long calls = 0;
    signal(SIGALRM, count_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    while (signal_count < 1000 && step(calls, 1) == calls + 1)
        calls++;
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", signal_count < 1000 ? -1 : calls);
}

static void switch_probe(void)
{
    for (int round = 0; round < 2; round++) {
        printf("%s ", state_of_step());
        step(0, 0);
        turn(1);
        printf("%s ", state_of_step());
        step(0, 1);
        turn(0);
        step(0, 2);
        for (int tries = 0; tries < 6000 && strcmp(state_of_step(), "armed") == 0; tries++)
            usleep(10000);
    }
    puts(state_of_step());
}

/* The child has a tracer already, so nothing else could ptrace it. */
static void step_while_traced(void)
{
    if (fork() == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
        _exit((int)step(3, 4));
    wait(NULL);
}

int main(int count, char **words)
{
    const char *task = count > 1 ? words[1] : "";
    if (strcmp(task, "threads") == 0)
        run_threads(strtol(words[2], NULL, 10));
    else if (strcmp(task, "switch") == 0)
        switch_probe();
    else if (strcmp(task, "traced") == 0)
        step_while_traced();
    else if (strcmp(task, "look") == 0)
        puts(state_of_step());
    else if (strcmp(task, "breakpoints") == 0)
        printf("%ld\n", count_breakpoints());
    else if (strcmp(task, "signals") == 0)
        step_among_signals();
    else if (strcmp(task, "group") == 0)
        printf("%d\n", getpgid(0) > 0 ? getpgid(1234567) : 0);
    else if (strcmp(task, "lines") == 0)
        for (char line[80]; fgets(line, sizeof line, stdin); fflush(stdout))
            printf("%ld %s\n", step(0, strtol(line, NULL, 10)), state_of_step());
    else
        step(1, 2);
    return 0;
}
