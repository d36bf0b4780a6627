/* Runs the commands on its standard input, one a line, and answers each with a line that begins
   with it. A name of arrivals.S's by_* functions gives a sum of results. "fault", "altfault" and
   "read" begin a call that a signal interrupts; the handler goes on taking commands, up to
   "return". HOLE=PAGES frees that much memory near the code, for use with hold.c's CROWD. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>
#include <unwind.h>

#define PAGE 4096UL

typedef int way(long value);

way by_planted, by_landing, by_cold_table, by_pointer, by_address, by_labels, by_hidden;
way probed_twice, probed_growing, probed_prefix, probed_constant, cramped;
int probed_fault(const int *pointer);
long probed_read(int descriptor, void *bytes, size_t size);
void hide_addresses(void);
void unwind_if_odd(long value);

static const struct {
    const char *name;
    way *function;
} ways[] = {{"planted", by_planted},   {"landing", by_landing},      {"cold_table", by_cold_table},
            {"pointer", by_pointer},   {"address", by_address},      {"labels", by_labels},
            {"hidden", by_hidden},     {"twice", probed_twice},      {"growing", probed_growing},
            {"prefix", probed_prefix}, {"constant", probed_constant}};

static int *page, ends[2];

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                 struct _Unwind_Exception *exception,
                                 struct _Unwind_Context *context, void *data)
{
    return _URC_NO_REASON;
}

void unwind_if_odd(long value)
{
    static struct _Unwind_Exception exception;
    if (value % 2)
        _Unwind_ForcedUnwind(&exception, go_on, NULL);
}

static void serve(void);

static void on_signal(int signal)
{
    puts("in handler");
    serve();
    mprotect(page, PAGE, PROT_READ);
    if (signal == SIGALRM && write(ends[1], "x", 1) != 1)
        abort();
}

static long fault(int flags)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, NULL);
    mprotect(page, PAGE, PROT_NONE);
    return probed_fault(page);
}

static long interrupted_read(void)
{
    char byte;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100000}}, NULL);
    return probed_read(ends[0], &byte, 1);
}

static unsigned char *make_writable(way *function)
{
    mprotect((void *)((unsigned long)function & -PAGE), PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
    return (unsigned char *)function;
}

/* Counts in a page of data, which it first maps in the place of ptap's shadow. */
static long squat(void)
{
    static long *data;
    char line[512], mode[8];
    unsigned long start;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (!data && fgets(line, sizeof line, maps))
        if (sscanf(line, "%lx-%*x %7s", &start, mode) == 2 && strcmp(mode, "r-xp") == 0 &&
            start >> 28 == 6)
            data = mmap((void *)start, PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    fclose(maps);
    return data ? ++*data : 0;
}

/* As a library for hooks would, it moves the jump that it finds and puts its own in its place. */
static long hook(void)
{
    unsigned char *code = make_writable(probed_twice), *moved = code + 6;
    int distance;
    memcpy(&distance, code + 1, sizeof distance);
    distance -= (int)(moved - code);
    moved[0] = code[0];
    memcpy(moved + 1, &distance, sizeof distance);
    code[0] = 0xeb;
    code[1] = moved - code - 2;
    return moved[0] == 0xe9;
}

static long run(const char *command)
{
    long sum = 0;
    if (strcmp(command, "fault") == 0 || strcmp(command, "altfault") == 0)
        return fault(*command == 'a' ? SA_ONSTACK : 0);
    if (strcmp(command, "read") == 0)
        return interrupted_read();
    if (strcmp(command, "hook") == 0)
        return hook();
    if (strcmp(command, "squat") == 0)
        return squat();
    if (strcmp(command, "modify") == 0)
        return ++make_writable(probed_constant)[6];
    if (strcmp(command, "cramped") == 0)
        cramped(0);
    for (size_t index = 0; index < sizeof ways / sizeof *ways; index++)
        for (long value = 0; strcmp(command, ways[index].name) == 0 && value < 4; value++)
            sum = 3 * sum + ways[index].function(value);
    return sum;
}

static void serve(void)
{
    char command[32];
    while (scanf("%31s", command) == 1 && strcmp(command, "return") != 0)
        printf("%s %ld\n", command, run(command));
}

int main(void)
{
    static char stack[256 * 1024];
    const char *hole = getenv("HOLE");
    setlinebuf(stdout);
    hide_addresses();
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 7;
    if (pipe(ends) != 0)
        return 1;
    /* No byte of the distance from the code to there needs to trap. */
    if (hole)
        munmap((void *)0x70000000, strtoul(hole, NULL, 10) * PAGE);
    puts("ready");
    serve();
    return 0;
}
