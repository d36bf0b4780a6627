/* A thread that is nearly always in a probed function, and one that sends it signals and counts
   them. Each must come once, in order, and from its sender. The argument picks how they are sent:

       single    SIGUSR1 to the thread and SIGUSR2 to the process, each when the last has come
       bursts    real-time signals with a number in each, eight at a time
       spinning  as single, to a thread that waits for them in a loop of five bytes
       once      one real-time signal, when a probe sets `asked`; SIGHUP sets that to 2

   Unless it is to send a given number, it starts once the file "go" exists: a handler that was
   running when a probe was placed may need a trap to return. With WHERE set, a handler must also
   find the thread in the program's own code. */
#include "target.h"

#include <semaphore.h>
#include <string.h>
#include <ucontext.h>

#define FIRST_VALUE 1000

/* A jump covers several instructions of each of these. */
__asm__(".text\n.macro function name\n.globl \\name\n.type \\name, @function\n\\name:\n"
        ".cfi_startproc\n.endm\n"
        ".macro end name\n.cfi_endproc\n.size \\name, . - \\name\n.endm\n"
        "function pushes\n"
        "push %rbx; push %rbp; push %rdi; pop %rax; pop %rbp; pop %rbx; inc %rax; ret\n"
        "end pushes\n"
        "function branches\n"
        "test %edi, %edi; js 1f; mov %rdi, %rax; add one(%rip), %rax; ret\n"
        "1: xor %eax, %eax; ret\n"
        "end branches\n"
        "function calls\n"
        "push %rsi; call *%rsi; pop %rsi; ret\n"
        "end calls\n"
        "function fills\n"
        "mov %esi, %ecx; rep stosb; mov %rdi, %rax; ret\n"
        "end fills\n"
        "function spins\n"
        "nop; 1: cmp %esi, (%rdi); je 1b; ret\n"
        "end spins\n"
        ".data\none: .quad 1\n.text\n");
long pushes(long value), branches(long value), calls(long value, long (*callee)(long));
char *fills(char *bytes, int count);
void spins(volatile int *word, int value);
extern const char __executable_start[], etext[];

static volatile int received, finished, faults, checks_where;
static volatile long rounds;
volatile int asked;
static sem_t arrivals;

static void on_signal(int number, siginfo_t *info, void *context)
{
    const char *pc = (const char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    faults += info->si_pid != getpid();
    if (checks_where)
        faults += pc < __executable_start || pc >= etext;
    if (number == SIGRTMIN)
        faults += info->si_value.sival_int != FIRST_VALUE + received;
    received++;
    sem_post(&arrivals);
    if (received % 4 == 0)
        usleep(100); /* so that ptap often dies while a handler is yet to return */
}

static void on_hangup(int number)
{
    asked = number == SIGHUP ? 2 : 1;
}

static void block(int how, int first, int second)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, first);
    sigaddset(&set, second);
    pthread_sigmask(how, &set, NULL);
}

static void *work(void *spinning)
{
    sigset_t before = {0}, after = {0};
    char bytes[64];
    block(SIG_SETMASK, SIGTERM, SIGPIPE);
    pthread_sigmask(SIG_SETMASK, NULL, &before);
    sem_post(&arrivals);
    for (; !finished; rounds++) {
        long value = rounds & 0xffff;
        EXPECT(calls(value, pushes) == value + 1 && branches(value) == value + 1);
        EXPECT(fills(bytes, sizeof bytes) == bytes + sizeof bytes);
        int seen = received;
        if (spinning && !finished)
            spins(&received, seen);
    }
    pthread_sigmask(SIG_SETMASK, NULL, &after);
    EXPECT(memcmp(&before, &after, sizeof before) == 0);
    return NULL;
}

static void await(int count)
{
    struct timespec limit = {.tv_sec = time(NULL) + 30};
    for (; count; count--)
        while (sem_timedwait(&arrivals, &limit) != 0)
            EXPECT(time(NULL) < limit.tv_sec);
}

static int send_some(pthread_t thread, const char *mode, int sent)
{
    int count = strcmp(mode, "bursts") == 0 ? 8 : 1;
    int once = strcmp(mode, "once") == 0;
    while (once && !asked)
        usleep(1000);
    stopping |= once;
    if (count > 1 || once)
        for (int index = 0; index < count; index++)
            pthread_sigqueue(thread, SIGRTMIN,
                             (union sigval){.sival_int = FIRST_VALUE + sent + index});
    else if (sent % 2)
        pthread_kill(thread, SIGUSR1);
    else
        kill(getpid(), SIGUSR2);
    await(count);
    usleep(150); /* for the thread to be back in its loop */
    return count;
}

/* With a second argument it sends that many, and prints how often it called each function. */
int main(int count, char **words)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    int sent = 0, wanted = count > 2 ? (int)strtol(words[2], NULL, 10) : 0;
    int spinning = strcmp(words[1], "spinning") == 0;
    pthread_t thread;
    sem_init(&arrivals, 0, 0);
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    sigaction(SIGRTMIN, &action, NULL);
    signal(SIGHUP, on_hangup);
    block(SIG_BLOCK, SIGUSR1, SIGUSR2);
    pthread_create(&thread, NULL, work, spinning ? words : NULL);
    await(1);
    while (!rounds && !spinning)
        usleep(100);
    checks_where = getenv("WHERE") != NULL && !spinning;
    if (!wanted)
        for (announce(); !stopping && access("go", F_OK) != 0;)
            usleep(1000);
    while (wanted ? sent < wanted : !stopping)
        sent += send_some(thread, words[1], sent);
    EXPECT(received == sent && !faults);
    finished = 1;
    received++;
    pthread_join(thread, NULL);
    if (wanted)
        printf("%ld\n", rounds);
    else
        puts("ok");
    return 0;
}
