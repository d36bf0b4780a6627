/* arm64_calls COUNT [uprobe]: calls ordinary() so often, and prints the time and the instructions
   that each call took. The instructions are left out if the processor does not count them. With
   "uprobe", the kernel counts the calls by a uprobe of its own. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

extern const char __executable_start[];

/* The kernel must step its first instruction out of line, as it does for most functions. */
__attribute__((noipa)) long ordinary(long number)
{
    return number + 1;
}

static int open_counter(struct perf_event_attr event)
{
    event.size = sizeof event;
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
}

static int open_uprobe(const char *path)
{
    unsigned type;
    FILE *file = fopen("/sys/bus/event_source/devices/uprobe/type", "r");
    if (!file || fscanf(file, "%u", &type) != 1)
        return -1;
    return open_counter(
        (struct perf_event_attr){.type = type,
                                 .uprobe_path = (unsigned long)path,
                                 .probe_offset = (const char *)ordinary - __executable_start});
}

static long count_of(int counter)
{
    long count;
    return read(counter, &count, sizeof count) == sizeof count ? count : 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int count, char **words)
{
    long calls = count > 1 ? atol(words[1]) : 1, sum = 0;
    int uprobe = count > 2 ? open_uprobe(words[0]) : -1;
    int instructions = open_counter(
        (struct perf_event_attr){.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS});
    long before = count_of(instructions);
    double start = now();
    while (sum < calls)
        sum = ordinary(sum);
    printf("nanoseconds: %.3f\n", (now() - start) / calls);
    if (instructions >= 0)
        printf("instructions: %.2f\n", (double)(count_of(instructions) - before) / calls);
    if (count > 2)
        printf("@hits: %ld\n", count_of(uprobe));
    return 0;
}
