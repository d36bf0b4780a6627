/* A program with many threads, of which one calls exec as soon as the youngest is traced. Only the
   new program calls probed(). With "untraced" the caller is a thread that ptap is not told of; with
   "always", the second thread of each new program calls exec at once. */
#include "target.h"

#include <linux/sched.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    IDLERS = 400,
};

static _Atomic pid_t youngest;

PROBED long probed(long value)
{
    return value + 1;
}

static void *idle(void *is_youngest)
{
    if (is_youngest)
        youngest = gettid();
    for (;;)
        pause();
}

static void *exec_when_traced(void *unused)
{
    char path[64], status[4096] = "";
    while (!youngest)
        usleep(1000);
    snprintf(path, sizeof path, "/proc/self/task/%d/status", youngest);
    announce();
    do {
        FILE *file = fopen(path, "r");
        status[fread(status, 1, sizeof status - 1, file)] = 0;
        fclose(file);
    } while (strstr(status, "TracerPid:\t0\n"));
    execl("./replacer", "./replacer", NULL);
    return unused;
}

static int exec_at_once(void *word)
{
    char *words[] = {"./replacer", word, NULL};
    return execv(words[0], words);
}

/* ptap does not look at the flags of clone3. */
static void exec_untraced(void)
{
    static char stack[1 << 16] __attribute__((aligned(16)));
    struct clone_args how = {.flags = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_UNTRACED,
                             .stack = (long)stack,
                             .stack_size = sizeof stack};
    long result = SYS_clone3;
    __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; xor %%edi, %%edi; call *%%rdx; 1:"
                     : "+a"(result)
                     : "D"(&how), "S"(sizeof how), "d"(exec_at_once)
                     : "rcx", "r11", "memory");
    if (result < 0)
        puts("unable"), exit(0);
}

static void *exec_again(void *word)
{
    probed(0);
    exec_at_once(access("enough", F_OK) == 0 ? NULL : word);
    return NULL;
}

int main(int count, char **words)
{
    pthread_t thread;
    if (count == 1) {
        for (announce(); !stopping; usleep(1000))
            probed(0);
        return puts("ok") < 0;
    }
    if (strcmp(words[1], "always") == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        pthread_create(&thread, NULL, exec_again, words[1]);
        idle(NULL);
    }
    if (strcmp(words[1], "untraced") == 0) {
        exec_untraced();
        idle(NULL);
    }
    int is_first = strcmp(words[1], "first") == 0;
    if (!is_first)
        pthread_create(&thread, NULL, exec_when_traced, NULL);
    for (int left = IDLERS; left-- > 0;)
        pthread_create(&thread, NULL, idle, left ? NULL : &youngest);
    (is_first ? exec_when_traced : idle)(NULL);
    return 1;
}
