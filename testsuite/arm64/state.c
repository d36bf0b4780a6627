/* A target that notices any change to its registers. Each of its threads fills all of them, runs
   through a probed place again and again, and compares, while signals come at any moment.

       state THREADS ROUNDS     with 0 rounds, until its input ends

   It prints how often the place was passed. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    MOST_THREADS = 8,
    PAGE = 65536,
};

struct state {
    uint64_t general[30], flags, unused;
    uint8_t vectors[34 * 256 + 32];
};

/* exchange(in, out, wide) loads the first, passes `place`, and stores the second. */
void exchange(const struct state *in, struct state *out, bool wide);
__asm__(".arch_extension sve\n"
        ".macro general operation\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29\n"
        "\\operation x\\n, [x30, #8 * \\n]\n"
        ".endr\n"
        ".endm\n"
        ".macro vectors operation, base\n"
        "add x3, \\base, #256\n"
        ".irp n, "
        "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "cbz w2, 1f\n"
        "\\operation z\\n, [x3, #\\n, mul vl]\n"
        "b 2f\n"
        "1: \\operation q\\n, [x3, #16 * \\n]\n"
        "2:\n"
        ".endr\n"
        "cbz w2, 3f\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "add x4, x3, #8192\n"
        "\\operation p\\n, [x4, #\\n, mul vl]\n"
        ".endr\n"
        "3:\n"
        ".endm\n"
        ".macro callers operation\n"
        "\\operation x19, x20, [sp, #16]; \\operation x21, x22, [sp, #32]\n"
        "\\operation x23, x24, [sp, #48]; \\operation x25, x26, [sp, #64]\n"
        "\\operation x27, x28, [sp, #80]; \\operation x29, x30, [sp, #96]\n"
        "\\operation d8, d9, [sp, #112]; \\operation d10, d11, [sp, #128]\n"
        "\\operation d12, d13, [sp, #144]; \\operation d14, d15, [sp, #160]\n"
        ".endm\n"
        ".text; .globl exchange, place; .type exchange, %function; .type place, %function\n"
        "exchange: hint #34\n"
        "stp x1, x2, [sp, #-176]!\n"
        "callers stp\n"
        "vectors ldr, x0\n"
        "ldr x3, [x0, #240]; msr nzcv, x3\n"
        "mov x30, x0\n"
        "general ldr\n"
        "ldr x30, [sp]\n"
        ".size exchange, . - exchange\n"
        "place:\n"
        "general str\n"
        "mrs x3, nzcv; str x3, [x30, #240]\n"
        "ldr x2, [sp, #8]\n"
        "vectors str, x30\n"
        "callers ldp\n"
        "add sp, sp, #176\n"
        "ret\n"
        ".size place, . - place\n");

extern const char __executable_start[], etext[];

static long rounds;
static atomic_long passes, working;
static atomic_bool is_over;
static _Thread_local atomic_bool is_exchanging;
static bool wide;

static void fail(const char *what)
{
    printf("%s\n", what);
    exit(1);
}

/* ptap's code is in no file. */
static void on_signal(int signal, siginfo_t *info, void *context)
{
    const char *pc = (const char *)((ucontext_t *)context)->uc_mcontext.pc;
    (void)signal, (void)info;
    if (rounds && is_exchanging && (pc < __executable_start || pc >= etext))
        fail("a signal's handler has seen code that is not the program's");
}

/* x0 points to memory that no handler has read yet, so that a handler must ask the kernel. */
static void pass_once(unsigned seed)
{
    static _Thread_local struct state in, out;
    char *fresh = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t *words = (uint64_t *)&in;
    for (size_t index = 0; index < sizeof in / sizeof *words; index++)
        words[index] = (seed + index + 1) * 0x9e3779b97f4a7c15ULL;
    in.general[0] = (uint64_t)fresh;
    in.flags = (uint64_t)(seed % 16) << 28;
    out = in;
    memset(out.general, 0, sizeof out.general);
    is_exchanging = true;
    exchange(&in, &out, wide);
    is_exchanging = false;
    if (memcmp(&in, &out, offsetof(struct state, vectors)) != 0)
        fail("a register has changed");
    if (memcmp(&in, &out, sizeof in) != 0)
        fail("a vector has changed");
    passes++;
}

static void *work(void *unused)
{
    for (long round = 0; rounds ? round < rounds : !is_over; round++)
        pass_once(round);
    working--;
    return unused;
}

static void *await_end(void *unused)
{
    while (getchar() != EOF)
        continue;
    is_over = true;
    return unused;
}

/* Either child has its parent's thread pointer. */
static void pass_in_children(void)
{
    int status;
    for (int shares = 0; shares < 2; shares++) {
        pid_t child =
            shares ? vfork() : fork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        if (!child) {
            pass_once(1);
            _exit(0);
        }
        if (waitpid(child, &status, 0) != child || status)
            fail("a child has failed");
        passes += !shares;
        pass_once(2);
    }
}

int main(int count, char **words)
{
    pthread_t threads[MOST_THREADS], reader;
    if (count != 3)
        return 2;
    int thread_count = working = atoi(words[1]);
    rounds = atol(words[2]);
    wide = getauxval(AT_HWCAP) & HWCAP_SVE;
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO},
              NULL);
    if (rounds)
        pass_in_children();
    else
        pthread_create(&reader, NULL, await_end, NULL);
    for (int index = 0; index < thread_count; index++)
        pthread_create(&threads[index], NULL, work, NULL);
    /* Each thread makes some way between two of its signals. */
    for (long sent = 0, seen = 0; working; usleep(500))
        if (passes > seen) {
            seen = passes;
            pthread_kill(threads[sent++ % thread_count], SIGUSR1);
        }
    printf("passed %ld\n", (long)passes);
    return 0;
}
