/* held ROUNDS: two threads pass checkpoint() with patterns in all their registers and below their
   stack pointers, while a timer sends signals that must find them in the program's own code. It
   prints how often they passed. */
#include "target.h"

#include <stdint.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
    PATTERNS = 30,
    CALLS_IN_ROUND = 100,
};

#define PATTERN(number) (((number) + 1) * 0x0101010101010101ULL)

struct seen {
    uint64_t registers[PATTERNS], flags, below;
};

void hold_patterns(struct seen *seen, uint64_t flags);
extern const char checkpoint[], __executable_start[], etext[];

__asm__(".text; .type checkpoint, @function; checkpoint: .cfi_startproc\n"
        "nop; ret; .cfi_endproc; .size checkpoint, . - checkpoint\n"
        ".type hold_patterns, @function; hold_patterns: .cfi_startproc\n"
        "stp x29, x30, [sp, #-128]!; .cfi_def_cfa_offset 128; .cfi_offset 29, -128\n"
        ".cfi_offset 30, -120\n"
        ".irp n, 19,20,21,22,23,24,25,26,27,28; str x\\n, [sp, #8 * (\\n - 17)]; .endr\n"
        "str x0, [sp, #96]; msr nzcv, x1; stur x1, [sp, #-8]\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29\n"
        "ldr x\\n, =(\\n + 1) * 0x0101010101010101; .endr\n"
        ".rept 100; bl checkpoint; .endr\n"
        "ldr x30, [sp, #96]\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29\n"
        "str x\\n, [x30, #8 * \\n]; .endr\n"
        "mrs x0, nzcv; ldur x1, [sp, #-8]; stp x0, x1, [x30, #240]\n"
        ".irp n, 19,20,21,22,23,24,25,26,27,28; ldr x\\n, [sp, #8 * (\\n - 17)]; .endr\n"
        "ldp x29, x30, [sp], #128; ret; .cfi_endproc; .size hold_patterns, . - hold_patterns\n"
        ".ltorg");

static long rounds;
static _Thread_local volatile int is_working;
static volatile long signals, strays;

static void set_timer(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000 + signals % 512}, NULL);
}

static void on_alarm(int number, siginfo_t *info, void *data)
{
    const mcontext_t *machine = &((ucontext_t *)data)->uc_mcontext;
    const char *pc = (const char *)machine->pc;
    (void)number, (void)info;
    strays += is_working && (pc < __executable_start || pc >= etext);
    for (int index = 0; pc >= checkpoint && pc <= checkpoint + 4 && index < PATTERNS; index++)
        strays += machine->regs[index] != PATTERN(index);
    signals++;
    set_timer();
}

static void *work(void *unused)
{
    static char stack[2][1 << 16];
    static _Atomic int stacks;
    struct seen seen;
    /* A signal on the thread's own stack would overwrite the word below it. */
    sigaltstack(&(stack_t){stack[stacks++], 0, sizeof *stack}, NULL);
    is_working = 1;
    for (long round = 0; round < rounds; round++) {
        uint64_t flags = (uint64_t)(round % 16) << 28;
        hold_patterns(&seen, flags);
        EXPECT(seen.flags == flags && seen.below == flags);
        for (int index = 0; index < PATTERNS; index++)
            EXPECT(seen.registers[index] == PATTERN(index));
    }
    is_working = 0;
    return unused;
}

int main(int count, char **words)
{
    pthread_t thread;
    rounds = count > 1 ? atol(words[1]) : 0;
    sigaction(SIGALRM,
              &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    set_timer();
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    EXPECT(signals && !strays);
    printf("%ld\n", 2 * rounds * CALLS_IN_ROUND);
    return 0;
}
