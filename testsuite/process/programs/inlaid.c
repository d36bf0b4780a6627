/* inlaid ROUNDS [quit]: two threads pass checkpoint() with patterns in all their registers, while a
   timer sends signals that must find them in the program's own code. It prints how often they
   passed. With "quit", the main thread then ends the process while many others are still at it. */
#include "target.h"

#include <stdint.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
    GENERAL_REGISTERS = 15,
    ARITHMETIC_FLAGS = 0x8d5,
    CALLS_IN_ROUND = 1000,
    MXCSR = 24,
    QUITTERS = 8,
};

struct registers {
    uint64_t general[GENERAL_REGISTERS], flags;
    uint8_t area[4096];
} __attribute__((aligned(64)));

void hold_patterns(const uint8_t *state, uint8_t *seen, uint64_t flags);
extern const char checkpoint[], __executable_start[], etext[];

static long rounds;
static _Thread_local volatile int is_working;
static volatile long signals, strays;

static void set_timer(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200 + signals % 64}, NULL);
}

static void on_alarm(int number, siginfo_t *info, void *data)
{
    const greg_t *registers = ((ucontext_t *)data)->uc_mcontext.gregs;
    const char *pc = (const char *)registers[REG_RIP];
    (void)number, (void)info;
    if (is_working && (pc < __executable_start || pc >= etext))
        strays++;
    if (pc >= checkpoint && pc <= checkpoint + 5 &&
        (registers[REG_RAX] != 0x0101010101010101 || registers[REG_RDI] != 0x0606060606060606))
        strays++;
    signals++;
    set_timer();
}

static void *work(void *is_endless)
{
    struct registers state = {.area[MXCSR] = 0x80, .area[MXCSR + 1] = 0x1f}, seen = {0};
    is_working = 1;
    for (long round = 0; is_endless || round < rounds; round++) {
        uint64_t flags = round * 0x111 & ARITHMETIC_FLAGS;
        hold_patterns(state.area, seen.area, flags);
        EXPECT((seen.flags & ARITHMETIC_FLAGS) == flags);
        for (uint64_t index = 0; index < GENERAL_REGISTERS; index++)
            EXPECT(seen.general[index] == (index + 1) * 0x0101010101010101);
    }
    is_working = 0;
    return NULL;
}

int main(int count, char **words)
{
    pthread_t thread;
    rounds = atol(words[1]);
    if (count > 2) {
        for (int index = 0; index < QUITTERS; index++)
            pthread_create(&thread, NULL, work, &thread);
        work(NULL);
        _exit(0);
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
    set_timer();
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    EXPECT(signals && !strays);
    printf("%ld\n", 2 * rounds * CALLS_IN_ROUND);
    return 0;
}
