/* Reading /proc. */
#include "support/task.h"

#include "support/file.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATH_SIZE = 64,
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

bool task_read_status(pid_t task, struct task_status *status, struct gids *groups)
{
    struct text text = {0};
    *status = (struct task_status){0};
    if (!task_read_entry(task, "status", &text))
        return false;
    sscanf(text.bytes, "Name:\t%15[^\n]", status->name);
    sscanf(field(&text, "State"), " %c", &status->state);
    status->pid = strtol(field(&text, "Tgid"), NULL, 10);
    status->parent = strtol(field(&text, "PPid"), NULL, 10);
    status->tracer = strtol(field(&text, "TracerPid"), NULL, 10);
    read_numbers(field(&text, "Uid"), status->uids, COUNT_OF(status->uids), NULL);
    read_numbers(field(&text, "Gid"), status->gids, COUNT_OF(status->gids), NULL);
    read_numbers(field(&text, "Groups"), NULL, 0, groups);
    status->capabilities = strtoull(field(&text, "CapEff"), NULL, 16);
    status->handled_signals =
        strtoull(field(&text, "SigCgt"), NULL, 16) | strtoull(field(&text, "SigIgn"), NULL, 16);
    status->seccomp_mode = strtoul(field(&text, "Seccomp"), NULL, 10);
    status->seccomp_filters = strtoul(field(&text, "Seccomp_filters"), NULL, 10);
    status->nested = read_numbers(field(&text, "NSpid"), NULL, 0, NULL) > 1;
    status->shadow_stack = strncmp(field(&text, "x86_Thread_features"), "\tshstk", 6) == 0;
    status->kernel_thread = !*field(&text, "VmSize") && status->state != 'Z';
    status->locks_memory = strtoul(field(&text, "VmLck"), NULL, 10) > 0;
    text_release(&text);
    return true;
}

bool task_read_name(pid_t task, char name[TASK_NAME_SIZE])
{
    struct text text = {0};
    if (!task_read_entry(task, "comm", &text))
        return false;
    snprintf(name, TASK_NAME_SIZE, "%.*s", (int)text.length - 1, text.bytes);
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

pid_t task_live_thread(pid_t pid)
{
    struct pids threads = {0};
    struct task_status status;
    pid_t found = 0;
    task_list_threads(pid, &threads);
    VECTOR_EACH (thread, &threads)
        if (!found && task_read_status(*thread, &status, NULL) && status.state != 'Z' &&
            status.state != 'X')
            found = *thread;
    VECTOR_RELEASE(&threads);
    return found;
}

bool task_shares_namespace(pid_t task, const char *kind)
{
    char own_path[PATH_SIZE], path[PATH_SIZE];
    struct stat own, other;
    snprintf(own_path, sizeof own_path, "/proc/self/ns/%s", kind);
    snprintf(path, sizeof path, "/proc/%d/ns/%s", task, kind);
    return stat(own_path, &own) != 0 || (stat(path, &other) == 0 && own.st_ino == other.st_ino);
}

bool task_has_address_limit(pid_t pid)
{
    struct text text = {0};
    if (!task_read_entry(pid, "limits", &text))
        return false;
    static const char label[] = "Max address space";
    const char *line = strstr(text.bytes, label);
    bool limited = line && strtoull(line + strlen(label), NULL, 10) > 0;
    text_release(&text);
    return limited;
}

void task_allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}
