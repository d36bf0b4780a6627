/* A program for LeakSanitizer, which traces it to look for leaks; or that has itself traced as by a
   crash reporter. It calls step() ten times. Its arguments say what else it does, in order:
       wait      for the file "go"
       leak      lose some memory
       threads   start some that hold memory of their own, and stay
       fork      do the rest in a child too
       check     look for leaks now, and then call step() ten more times
       report    let a child trace it, and then likewise
       vanish    let a child trace it and kill it
       debug     let gdb print its stack, and then call step() ten more times
       fail      exit with 3 */
#include "target.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    STEPS = 10,
    THREADS = 3,
};

/* NOLINTNEXTLINE(*reserved-identifier,cert-dcl*): it is the sanitizer's. */
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);

static pthread_barrier_t started;
static void *volatile held;

PROBED int step(int count)
{
    __asm__ volatile("" : "+r"(count));
    return count + 1;
}

static void take_steps(void)
{
    for (int count = 0; count < STEPS;)
        count = step(count);
}

static void *lose_memory(void *unused)
{
    held = malloc(77);
    held = NULL;
    return unused;
}

/* A leak check that cannot see this thread takes its memory for lost. */
static void *hold_memory(void *unused)
{
    void *volatile own = malloc(55);
    pthread_barrier_wait(&started);
    while (!stopping)
        pause();
    free(own);
    return unused;
}

static void start_threads(void)
{
    pthread_t thread;
    pthread_barrier_init(&started, NULL, THREADS + 1);
    for (int index = 0; index < THREADS; index++)
        pthread_create(&thread, NULL, hold_memory, NULL);
    pthread_barrier_wait(&started);
}

PROBED int check(int mark)
{
    printf("found %d\n", __lsan_do_recoverable_leak_check());
    fflush(stdout);
    return mark;
}

static void report(int kills)
{
    pid_t parent = getpid();
    int status;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (fork() == 0) {
        EXPECT(ptrace(PTRACE_ATTACH, parent, 0, 0) == 0 && waitpid(parent, &status, 0) == parent);
        EXPECT((kills ? kill(parent, SIGKILL) : ptrace(PTRACE_DETACH, parent, 0, 0)) == 0);
        _exit(0);
    }
    EXPECT(wait(&status) > 0 && status == 0);
}

static void debug(void)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (fork() == 0)
        _exit(execlp("gdb", "gdb", "-nx", "-batch", "-ex", "backtrace", "-p", pid, NULL));
    EXPECT(wait(NULL) > 0);
}

int main(int count, char **words)
{
    pthread_t thread;
    int status = 0;
    for (char **word = words + 1; word < words + count; word++) {
        if (strcmp(*word, "wait") == 0)
            for (announce(); access("go", F_OK) != 0;)
                usleep(1000);
        if (strcmp(*word, "leak") == 0 && pthread_create(&thread, NULL, lose_memory, NULL) == 0)
            pthread_join(thread, NULL);
        if (strcmp(*word, "threads") == 0)
            start_threads();
        if (strcmp(*word, "fork") == 0 && fork() > 0)
            EXPECT(wait(&status) > 0 && status == 0);
        if (strcmp(*word, "fail") == 0)
            status = 3;
        if (strcmp(*word, "check") == 0)
            check(7);
        else if (strcmp(*word, "report") == 0 || strcmp(*word, "vanish") == 0)
            report(**word == 'v');
        else if (strcmp(*word, "debug") == 0)
            debug();
        else
            continue;
        take_steps();
    }
    take_steps();
    return status;
}
