/* Programs to be sampled: `sampled SHAPE [NUMBER...]`. Those that end print how many milliseconds
   of CPU time they have used, by their own clock. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile long sink, strays;

static double used(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void count_to(long count)
{
    for (long step = 0; step < count; step++)
        sink++;
}

KEPT static void burn(double milliseconds)
{
    for (double end = used(CLOCK_THREAD_CPUTIME_ID) + milliseconds;
         used(CLOCK_THREAD_CPUTIME_ID) < end;)
        count_to(20000);
}

KEPT static void parse(long count)
{
    count_to(count);
}

KEPT static void answer(long count)
{
    count_to(count);
}

/* As a server does: a little work, and then a sleep. It prints each function's share too, in
 * thousandths. */
static void serve(double milliseconds)
{
    double in_parse = 0, in_answer = 0, now;
    do {
        double start = used(CLOCK_THREAD_CPUTIME_ID);
        parse(100000 + rand() % 50000);
        double middle = used(CLOCK_THREAD_CPUTIME_ID);
        answer(40000);
        now = used(CLOCK_THREAD_CPUTIME_ID);
        in_parse += middle - start;
        in_answer += now - middle;
        usleep(20);
    } while (now < milliseconds);
    printf("%.0f %.0f ", 1000 * in_parse / now, 1000 * in_answer / now);
}

static void *sleep_for_ever(void *data)
{
    for (;;)
        pause();
    return data;
}

/* It would get any signal that the program may use. */
static void *wait_for_signals(void *data)
{
    sigset_t all;
    sigfillset(&all);
    for (;; burn(1))
        strays += sigtimedwait(&all, NULL, &(struct timespec){0, 10000000}) > 0;
    return data;
}

static void *live_briefly(void *data)
{
    burn(1);
    return data;
}

static pthread_t spawn(void *(*run)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 * 1024);
    if (pthread_create(&thread, &attributes, run, NULL) != 0)
        abort();
    return thread;
}

KEPT static void descend(int levels, double milliseconds)
{
    volatile char frame[4096];
    for (size_t index = 0; index < sizeof frame; index += 512)
        frame[index] = 0;
    if (levels)
        descend(levels - 1, milliseconds);
    else
        burn(milliseconds);
    sink += frame[0];
}

KEPT static void read_zeros(double milliseconds)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (double end = used(CLOCK_THREAD_CPUTIME_ID) + milliseconds;
         used(CLOCK_THREAD_CPUTIME_ID) < end;)
        strays += read(zeros, buffer, sizeof buffer) <= 0;
}

KEPT static void use_library(double milliseconds)
{
    double (*cosine)(double) = (double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "cos");
    for (double end = used(CLOCK_THREAD_CPUTIME_ID) + milliseconds;
         used(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int step = 0; step < 20000; step++)
            sink += (long)cosine(step);
}

/* Python comes only once the samples have had time to become late ones. */
static void embed_python(double milliseconds)
{
    burn(milliseconds);
    void *library = dlopen("libpython3.11.so.1.0", RTLD_NOW | RTLD_GLOBAL);
    char *words[] = {"python3", "-S", "-c", "sum(range(9999999))"};
    strays += !library || ((int (*)(int, char **))dlsym(library, "Py_BytesMain"))(4, words);
}

static void count_stray(int signal)
{
    strays += signal != 0;
}

/* Works until the file "enough" is there. */
static void watch_for_signals(void)
{
    for (int signal = 1; signal <= SIGRTMAX; signal++)
        sigaction(signal, &(struct sigaction){.sa_handler = count_stray}, NULL);
    spawn(wait_for_signals);
    close(creat("ready", 0666));
    while (access("enough", F_OK) != 0)
        burn(1);
    burn(100);
}

int main(int count, char **words)
{
    const char *shape = count > 2 ? words[1] : "";
    double milliseconds = count > 2 ? atof(words[2]) : 0, before = 0;
    sigset_t all;
    sigfillset(&all);
    if (strcmp(shape, "server") == 0) {
        serve(milliseconds);
    } else if (strcmp(shape, "sleepers") == 0) {
        for (int left = 1000; left; left--)
            spawn(sleep_for_ever);
        before = used(CLOCK_PROCESS_CPUTIME_ID);
        burn(milliseconds);
    } else if (strcmp(shape, "deaf") == 0) {
        pthread_sigmask(SIG_BLOCK, &all, NULL);
        spawn(wait_for_signals);
        burn(milliseconds);
    } else if (strcmp(shape, "brief") == 0) {
        while (used(CLOCK_PROCESS_CPUTIME_ID) < milliseconds)
            pthread_join(spawn(live_briefly), NULL);
    } else if (strcmp(shape, "changing") == 0) {
        burn(milliseconds / 3);
        use_library(milliseconds / 3);
        descend(40, milliseconds / 3);
    } else if (strcmp(shape, "python") == 0) {
        embed_python(milliseconds);
    } else if (strcmp(shape, "kernel") == 0) {
        burn(milliseconds / 2);
        read_zeros(milliseconds / 2);
    } else if (strcmp(shape, "crowded") == 0) {
        setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0});
        burn(milliseconds);
    } else if (strcmp(shape, "exec") == 0) {
        burn(milliseconds / 2);
        execl(words[0], words[0], "deaf", words[2], NULL);
    } else {
        watch_for_signals();
    }
    printf("%.0f\n", used(CLOCK_PROCESS_CPUTIME_ID) - before);
    return strays != 0;
}
