/* Reads what a handler asks about a task from /proc. */
#include "support/proc/usage.h"

#include "support/proc/task.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TICK 10000000 /* nanoseconds: /proc counts 100 a second on every machine */
#define DATA_COLUMN 5 /* of statm */

static int64_t number_after_words(const char *at, size_t words)
{
    for (; words; words--) {
        at += strspn(at, " ");
        at += strcspn(at, " ");
    }
    return strtoll(at, NULL, 10);
}

/* The number after `label` and so many words more, in one of the task's files. */
static int64_t number_after(pid_t task, const char *file, const char *label, size_t words)
{
    struct text text = {0};
    task_read_entry(task, file, &text);
    const char *at = strstr(text_string(&text), label);
    int64_t number = at ? number_after_words(at + strlen(label), words) : 0;
    text_release(&text);
    return number;
}

static int64_t read_pages(pid_t task, enum ptap_usage usage)
{
    return number_after(task, "statm", "", usage == PTAP_USAGE_DATA ? DATA_COLUMN : usage);
}

static int64_t read_scheduling(pid_t task, enum ptap_usage usage)
{
    static const uint8_t fields[] = {
        [PTAP_USAGE_USER_TIME] = 14, [PTAP_USAGE_SYSTEM_TIME] = 15, [PTAP_USAGE_START_TIME] = 22,
        [PTAP_USAGE_PRIORITY] = 18,  [PTAP_USAGE_NICE] = 19,        [PTAP_USAGE_CPU] = 39,
    };
    uint64_t numbers[TASK_STAT_FIELDS] = {0};
    task_read_own_stat(task, numbers);
    int64_t number = (int64_t)numbers[fields[usage]];
    return usage <= PTAP_USAGE_START_TIME ? number * TICK : number;
}

static int64_t read_status(pid_t task, enum ptap_usage usage)
{
    static const char states[] = PTAP_TASK_STATES;
    struct task_status status;
    if (!task_read_status(task, &status, NULL))
        return 0;
    const char *state = status.state ? strchr(states, status.state) : NULL;
    switch (usage) {
    case PTAP_USAGE_STATE:
        return state ? 1 << (state - states) : 0;
    case PTAP_USAGE_PROCESS:
        return status.pid;
    case PTAP_USAGE_PPID:
        return status.parent;
    case PTAP_USAGE_UID:
    case PTAP_USAGE_EUID:
        return status.uids[usage == PTAP_USAGE_EUID];
    default:
        return status.gids[usage == PTAP_USAGE_EGID];
    }
}

static int64_t count_descriptors(pid_t task)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", task);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    int64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static int64_t read_limit(pid_t task, unsigned resource)
{
    static const char *const labels[PTAP_USAGES - PTAP_USAGE_LIMIT] = {
        "Max cpu time",       "Max file size",     "Max data size",         "Max stack size",
        "Max core file size", "Max resident set",  "Max processes",         "Max open files",
        "Max locked memory",  "Max address space", "Max file locks",        "Max pending signals",
        "Max msgqueue size",  "Max nice priority", "Max realtime priority", "Max realtime timeout",
    };
    return task_start_time(task) ? (int64_t)task_limit(task, labels[resource]) : 0;
}

int64_t usage_read(pid_t task, enum ptap_usage usage)
{
    if (usage <= PTAP_USAGE_DATA)
        return read_pages(task, usage);
    if (usage <= PTAP_USAGE_CPU)
        return read_scheduling(task, usage);
    if (usage <= PTAP_USAGE_EGID)
        return read_status(task, usage);
    if (usage == PTAP_USAGE_OPEN_FILES)
        return count_descriptors(task);
    if (usage == PTAP_USAGE_FILE_ROOM)
        return number_after(task, "status", "\nFDSize:", 0);
    return read_limit(task, usage - PTAP_USAGE_LIMIT);
}

int64_t usage_cpu_time(pid_t task)
{
    return number_after(task, "schedstat", "", 0);
}

uint64_t usage_process_time(pid_t pid)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return 0;
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

int usage_open_sizes(pid_t task)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/statm", task);
    return open(path, O_RDONLY | O_CLOEXEC);
}

uint64_t usage_size_without_data(int sizes)
{
    char line[128] = "";
    if (pread(sizes, line, sizeof line - 1, 0) <= 0)
        return 0;
    return number_after_words(line, 0) - number_after_words(line, DATA_COLUMN);
}
