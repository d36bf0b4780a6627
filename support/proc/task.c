/* Reading /proc. */
#include "support/proc/task.h"

#include "machine/abi/name.h"
#include "support/file.h"
#include "support/new_linux.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PATH_SIZE = 64,
    STAT_FLAGS = 9,
    STAT_START_TIME = 22,
    FLAGS_OF_DYING = 0x4 | 0x400, /* the kernel's PF_EXITING and PF_SIGNALED */
};

bool task_read_entry(pid_t task, const char *name, struct text *text)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", task, name);
    if (file_read(path, text, NULL) && text->length)
        return true;
    text_release(text);
    return false;
}

/* What follows "NAME:" on its line, or "". */
static char *field(const struct text *status, const char *name)
{
    char key[PATH_SIZE];
    int length = snprintf(key, sizeof key, "\n%s:", name);
    char *found = strstr(status->bytes, key);
    return found ? found + length : status->bytes + status->length;
}

static size_t read_numbers(char *line, unsigned *numbers, size_t most, struct gids *all)
{
    size_t count = 0;
    for (; line += strspn(line, " \t"), *line >= '0' && *line <= '9'; count++) {
        unsigned number = strtoul(line, &line, 10);
        if (count < most)
            numbers[count] = number;
        if (all)
            VECTOR_PUSH(all, number);
    }
    return count;
}

static pid_t last_number(char *line, pid_t otherwise)
{
    while (*line == '\t')
        otherwise = strtol(line + 1, &line, 10);
    return otherwise;
}

bool task_read_status(pid_t task, struct task_status *status, struct gids *groups)
{
    struct text text = {0};
    *status = (struct task_status){0};
    if (!task_read_entry(task, "status", &text))
        return false;
    sscanf(text.bytes, "Name:\t%15[^\n]", status->name);
    sscanf(field(&text, "State"), " %c", &status->state);
    status->pid = strtol(field(&text, "Tgid"), NULL, 10);
    status->inner_pid = last_number(field(&text, "NStgid"), status->pid);
    status->inner_tid = last_number(field(&text, "NSpid"), task);
    status->parent = strtol(field(&text, "PPid"), NULL, 10);
    status->tracer = strtol(field(&text, "TracerPid"), NULL, 10);
    read_numbers(field(&text, "Uid"), status->uids, COUNT_OF(status->uids), NULL);
    read_numbers(field(&text, "Gid"), status->gids, COUNT_OF(status->gids), NULL);
    read_numbers(field(&text, "Groups"), NULL, 0, groups);
    status->capabilities = strtoull(field(&text, "CapEff"), NULL, 16);
    status->permitted = strtoull(field(&text, "CapPrm"), NULL, 16);
    status->bounding = strtoull(field(&text, "CapBnd"), NULL, 16);
    status->no_new_privileges = strtoul(field(&text, "NoNewPrivs"), NULL, 10);
    status->caught_signals = strtoull(field(&text, "SigCgt"), NULL, 16);
    status->handled_signals = status->caught_signals | strtoull(field(&text, "SigIgn"), NULL, 16);
    status->pending_signals =
        (strtoull(field(&text, "SigPnd"), NULL, 16) | strtoull(field(&text, "ShdPnd"), NULL, 16)) &
        ~strtoull(field(&text, "SigBlk"), NULL, 16);
    char *slash;
    uint64_t queued = strtoull(field(&text, "SigQ"), &slash, 10);
    uint64_t most = *slash ? strtoull(slash + 1, NULL, 10) : 0;
    status->signal_room = most > queued ? most - queued : 0;
    status->library_size = strtoull(field(&text, "VmLib"), NULL, 10);
    status->seccomp_mode = strtoul(field(&text, "Seccomp"), NULL, 10);
    status->seccomp_filters = strtoul(field(&text, "Seccomp_filters"), NULL, 10);
    status->nested = read_numbers(field(&text, "NSpid"), NULL, 0, NULL) > 1;
    status->shadow_stack = strncmp(field(&text, PTAP_SHADOW_STACK_FIELD), PTAP_SHADOW_STACK_VALUE,
                                   strlen(PTAP_SHADOW_STACK_VALUE)) == 0;
    status->kernel_thread = !*field(&text, "VmSize") && status->state != 'Z';
    status->locks_memory = strtoul(field(&text, "VmLck"), NULL, 10) > 0;
    text_release(&text);
    return true;
}

/* For /proc/TID/stat the kernel would go through all the threads of the process. */
bool task_read_own_stat(pid_t thread, uint64_t fields[TASK_STAT_FIELDS])
{
    struct text text = {0};
    char entry[32];
    snprintf(entry, sizeof entry, "task/%d/stat", thread);
    if (!task_read_entry(thread, entry, &text))
        return false;
    /* The name comes second, in brackets, and may hold anything. */
    const char *at = strrchr(text.bytes, ')');
    for (int index = 3; index < TASK_STAT_FIELDS && at && (at = strchr(at, ' ')); index++)
        fields[index] = strtoull(++at, NULL, 10);
    text_release(&text);
    return true;
}

bool task_read_name(pid_t task, char name[TASK_NAME_SIZE])
{
    struct text text = {0};
    if (!task_read_entry(task, "comm", &text))
        return false;
    /* A handler may be reading `name`, and snprintf() would begin by emptying it. */
    char whole[TASK_NAME_SIZE] = "";
    snprintf(whole, sizeof whole, "%.*s", (int)text.length - 1, text.bytes);
    memcpy(name, whole, sizeof whole);
    text_release(&text);
    return true;
}

static void list_numbers(const char *path, struct pids *pids)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            VECTOR_PUSH(pids, strtol(entry->d_name, NULL, 10));
    closedir(folder);
}

void task_list_threads(pid_t pid, struct pids *threads)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    list_numbers(path, threads);
}

void task_list_processes(struct pids *processes)
{
    list_numbers("/proc", processes);
}

void task_list_children(pid_t thread, struct pids *children)
{
    char name[PATH_SIZE / 2];
    struct text text = {0};
    snprintf(name, sizeof name, "task/%d/children", thread);
    if (!task_read_entry(thread, name, &text))
        return;
    char *rest = text.bytes;
    for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10));)
        VECTOR_PUSH(children, child);
    text_release(&text);
}

bool task_descends_from(pid_t task, pid_t forebear)
{
    struct task_status status = {.parent = task};
    while (status.parent && task_read_status(status.parent, &status, NULL))
        if (status.parent == forebear)
            return true;
    return false;
}

uint64_t task_start_time(pid_t task)
{
    uint64_t fields[TASK_STAT_FIELDS] = {0};
    task_read_own_stat(task, fields);
    return fields[STAT_START_TIME];
}

char *task_program_path(pid_t task)
{
    static const char deleted[] = " (deleted)";
    char link[PATH_SIZE], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", task);
    if (readlink(link, path, sizeof path - 1) <= 0)
        return NULL;
    if (file_has_suffix(path, deleted))
        path[strlen(path) - strlen(deleted)] = 0;
    return memory_string(path);
}

long task_call_number(pid_t thread)
{
    struct text text = {0};
    long number = -1;
    if (task_read_entry(thread, "syscall", &text))
        number = text.bytes[0] == 'r' ? TASK_IS_RUNNING : strtol(text.bytes, NULL, 10);
    text_release(&text);
    return number;
}

bool task_shares_memory(pid_t task, pid_t other)
{
    return syscall(SYS_kcmp, task, other, KCMP_VM, 0, 0) == 0;
}

/* The signal is taken before the flag is set, so they are read in that order. */
bool task_is_dying(pid_t thread)
{
    struct task_status status;
    uint64_t fields[TASK_STAT_FIELDS] = {0};
    return (task_read_status(thread, &status, NULL) &&
            status.pending_signals & 1ULL << (SIGKILL - 1)) ||
           (task_read_own_stat(thread, fields) && fields[STAT_FLAGS] & FLAGS_OF_DYING);
}

static bool is_live(pid_t thread)
{
    struct task_status status;
    return task_read_status(thread, &status, NULL) && status.state != 'Z' && status.state != 'X';
}

bool task_lives_on(pid_t thread)
{
    return !task_is_dying(thread) && is_live(thread);
}

static pid_t find_thread(pid_t pid, bool (*is_wanted)(pid_t thread))
{
    struct pids threads = {0};
    pid_t found = 0;
    if (is_wanted(pid))
        return pid;
    task_list_threads(pid, &threads);
    VECTOR_PUSH(&threads, pid); /* again, since an exec gives this id to another */
    VECTOR_EACH (thread, &threads)
        if (!found && is_wanted(*thread))
            found = *thread;
    VECTOR_RELEASE(&threads);
    return found;
}

pid_t task_live_thread(pid_t pid)
{
    return find_thread(pid, is_live);
}

bool task_goes_on(pid_t pid)
{
    return find_thread(pid, task_lives_on);
}

/* Task 0 is this process. The result is 0 if it cannot be had. */
static ino_t namespace_of(pid_t task, const char *kind)
{
    char path[PATH_SIZE];
    struct stat file;
    if (task)
        snprintf(path, sizeof path, "/proc/%d/ns/%s", task, kind);
    else
        snprintf(path, sizeof path, "/proc/self/ns/%s", kind);
    return stat(path, &file) == 0 ? file.st_ino : 0;
}

bool tasks_share_namespace(pid_t first, pid_t second, const char *kind)
{
    ino_t of_first = namespace_of(first, kind);
    return !of_first || of_first == namespace_of(second, kind);
}

bool task_shares_namespace(pid_t task, const char *kind)
{
    return tasks_share_namespace(0, task, kind);
}

static bool is_in_container(void)
{
    const ino_t first_pid_namespace = 0xeffffffc; /* fixed by the kernel */
    ino_t own = namespace_of(0, "pid");
    return own && own != first_pid_namespace;
}

/* The eldest of the task's forebears that has at least `count` filters; or 0. */
static pid_t source_of_filters(pid_t task, unsigned count)
{
    struct task_status status;
    pid_t found = 0;
    for (; task && task_read_status(task, &status, NULL) && status.seccomp_filters >= count;
         task = status.parent)
        found = status.pid;
    return found;
}

bool task_shares_filters(pid_t task, unsigned count)
{
    return !count || (is_in_container() && task_shares_namespace(task, "pid")) ||
           source_of_filters(task, count) == source_of_filters(getpid(), count);
}

static bool has_line_of(const struct text *text, const struct text *other, const char *word)
{
    const char *line = strstr(text_string(text), word), *twin = strstr(text_string(other), word);
    return !line || (twin && strncmp(line, twin, strcspn(line, "\n") + 1) == 0);
}

bool task_shares_traffic_class(pid_t task)
{
    struct text own = {0}, other = {0};
    task_read_entry(getpid(), "cgroup", &own);
    task_read_entry(task, "cgroup", &other);
    bool shares = has_line_of(&own, &other, "net_cls") && has_line_of(&own, &other, "net_prio");
    text_release(&own);
    text_release(&other);
    return shares;
}

int task_borrow_descriptor(pid_t pid, int descriptor)
{
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process < 0)
        return -1;
    int borrowed = (int)syscall(SYS_pidfd_getfd, process, descriptor, 0);
    close(process);
    return borrowed;
}

/* The kernel looks at the permission first, and then finds no such descriptor. */
bool task_lends_descriptors(pid_t pid)
{
    return task_borrow_descriptor(pid, -1) < 0 && errno == EBADF && is_live(pid);
}

uint64_t task_limit(pid_t pid, const char *label)
{
    struct text text = {0};
    char *line = task_read_entry(pid, "limits", &text) ? strstr(text.bytes, label) : NULL;
    char *end = NULL;
    uint64_t limit = line ? strtoull(line + strlen(label), &end, 10) : 0;
    if (!line || end == line + strlen(label))
        limit = UINT64_MAX;
    text_release(&text);
    return limit;
}

bool task_has_address_limit(pid_t pid)
{
    return task_limit(pid, "Max address space") != UINT64_MAX;
}

void task_allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool task_list_other_descriptors(const int *given, size_t count, struct descriptors *others)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        bool is_other = *entry->d_name != '.' && descriptor != dirfd(folder);
        for (size_t index = 0; index < count; index++)
            is_other &= given[index] != descriptor;
        if (is_other)
            VECTOR_PUSH(others, descriptor);
    }
    closedir(folder);
    return true;
}
