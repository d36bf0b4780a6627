/* Does what each line of its input says, and answers with a line. Its threads count their own calls
   of spin(), and check what those return. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    THREADS = 3,
    BURST = 1000,
    NOBODY = 65534,
};

static volatile bool is_over;
static volatile long ticks;

__attribute__((noipa)) long leaf(long value)
{
    return value * 3;
}

__attribute__((noipa)) long spin(long value)
{
    return leaf(value + 1);
}

__attribute__((noipa)) long step(long value)
{
    return leaf(value);
}

/* A jump at its entry displaces the system call, so a child is born in that probe's stub. */
__attribute__((naked, noipa)) int bare_call(int number __attribute__((unused)))
{
    __asm__("xchg %eax, %edi; syscall; add $0, %eax; ret");
}

static void on_alarm(int signal)
{
    ticks += signal > 0;
}

static void *keep_spinning(void *unused)
{
    struct timespec now;
    long count = 0;
    (void)unused;
    for (; !is_over; count++) {
        if (spin(count) != count * 3 + 3)
            abort();
        if (count % 4096 == 0 && clock_gettime(CLOCK_MONOTONIC, &now) == 0)
            usleep(200);
    }
    return (void *)count;
}

static long burst(void)
{
    long sum = 0;
    for (long value = 0; value < BURST; value++)
        sum += step(value);
    return sum;
}

static long in_child(const char *how, char *self)
{
    int status = -1;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t child = *how == 'v' ? vfork() : *how == 'b' ? bare_call(SYS_fork) : fork();
    if (child == 0) {
        if (*how == 'n' && (setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
            _exit(1);
        if (*how == 'e')
            execl(self, self, "burst", NULL);
        _exit(!burst());
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    while (waitpid(child, &status, 0) < 0)
        continue;
    return status;
}

static long use_library(void)
{
    void *library = dlopen("./libserve.so", RTLD_NOW);
    int (*served)(int) = (int (*)(int))dlsym(library, "served");
    long sum = 0;
    for (int value = 0; value < BURST; value++)
        sum += served(0);
    dlclose(library);
    return sum;
}

static long set_spinning(bool is_on)
{
    static pthread_t threads[THREADS];
    long total = 0;
    is_over = !is_on;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, is_on * 5000L}, {0, is_on * 5000L}}, NULL);
    for (int index = 0; index < THREADS; index++) {
        void *count = NULL;
        if (is_on)
            pthread_create(&threads[index], NULL, keep_spinning, NULL);
        else
            pthread_join(threads[index], &count);
        total += (long)count;
    }
    return total;
}

int main(int count, char **words)
{
    char line[64];
    if (count > 1)
        return !burst();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setlinebuf(stdout);
    puts("ready");
    while (scanf("%63s", line) == 1 && strcmp(line, "quit") != 0) {
        bool is_start = strcmp(line, "start") == 0;
        printf("%ld\n", is_start || strcmp(line, "stop") == 0 ? set_spinning(is_start)
                        : strcmp(line, "burst") == 0          ? burst()
                        : strcmp(line, "load") == 0           ? use_library()
                                                              : in_child(line, words[0]));
    }
    return 0;
}
