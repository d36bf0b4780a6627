/* Whether a process may be traced, and if not, what would change that. */
#include "machine/abi/name.h"
#include "support/file.h"
#include "support/proc/task.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <unistd.h>

enum {
    SCOPE_DESCENDANTS = 1,
    SCOPE_ADMINISTRATOR = 2,
    SCOPE_NOBODY = 3,
    TRIES = 3,
};

#define AS_ROOT "run ptap as root or with CAP_SYS_PTRACE"

static long ptrace_scope(void)
{
    struct text text = {0};
    file_read("/proc/sys/kernel/yama/ptrace_scope", &text, NULL);
    long scope = strtol(text_string(&text), NULL, 10);
    text_release(&text);
    return scope;
}

static int open_entry(pid_t task, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", task, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool belongs_to(const struct task_status *target, const struct task_status *own)
{
    for (size_t index = 0; index < COUNT_OF(target->uids); index++)
        if (target->uids[index] != own->uids[0] || target->gids[index] != own->gids[0])
            return false;
    return true;
}

bool task_is_supervisor(pid_t task)
{
    char name[TASK_NAME_SIZE];
    return task && task_read_name(task, name) && strcmp(name, SUPERVISOR_NAME) == 0;
}

static bool explain_tracer(const struct task_status *target, struct failure *failure)
{
    char name[TASK_NAME_SIZE] = "?";
    task_read_name(target->tracer, name);
    if (task_is_supervisor(target->tracer))
        return fail(failure,
                    "process %d is already traced by another ptap (pid %d), which this run has not "
                    "joined. A run joins another only as it starts, and never with -c",
                    target->pid, target->tracer);
    return fail(failure,
                "process %d is already traced by %s (pid %d), and a process can have only one "
                "tracer; detach that debugger first",
                target->pid, name, target->tracer);
}

bool task_explain_refusal(pid_t pid, struct failure *failure)
{
    struct task_status target, own;
    pid_t thread = task_live_thread(pid);
    if (!thread || !task_read_status(thread, &target, NULL))
        return fail(failure, "no such process: %d", pid);
    /* Another user's run is not the obstacle if this user could not trace the process anyway. */
    int memory = open_entry(thread, "mem");
    if (memory >= 0)
        close(memory);
    if (target.tracer && (memory >= 0 || !task_is_supervisor(target.tracer)))
        return explain_tracer(&target, failure);
    task_read_status(getpid(), &own, NULL);
    bool capable = own.capabilities >> CAP_SYS_PTRACE & 1;
    long scope = ptrace_scope();
    const char *why = "a security policy (seccomp, SELinux, AppArmor or a container's) forbids "
                      "ptrace; it must allow it, and CAP_SYS_PTRACE may be needed";
    if (scope >= SCOPE_NOBODY)
        why = "kernel.yama.ptrace_scope is 3, which forbids ptrace even with CAP_SYS_PTRACE until "
              "the next boot";
    else if (!capable && !belongs_to(&target, &own))
        why = "it belongs to another user or group; " AS_ROOT
              ", or as that user (where kernel.yama.ptrace_scope is 0)";
    else if (!capable && scope == SCOPE_ADMINISTRATOR)
        why = "kernel.yama.ptrace_scope is 2; " AS_ROOT
              ", or allow it with: sudo sysctl kernel.yama.ptrace_scope=0";
    else if (!capable && scope == SCOPE_DESCENDANTS)
        why = "kernel.yama.ptrace_scope is 1; start the program with -c, or " AS_ROOT
              ", or allow it with: sudo sysctl kernel.yama.ptrace_scope=0";
    else if (!capable)
        why = "it is not dumpable or has privileges of its own, so no ptrace_scope setting would "
              "help; " AS_ROOT;
    return fail(failure, "no permission to trace process %d (%s): %s", pid, target.name, why);
}

static bool is_32_bit(pid_t task)
{
    unsigned char identity[EI_NIDENT];
    int descriptor = open_entry(task, "exe");
    if (descriptor < 0)
        return false;
    bool narrow = read(descriptor, identity, sizeof identity) == sizeof identity &&
                  identity[EI_CLASS] == ELFCLASS32;
    close(descriptor);
    return narrow;
}

static bool check_through(pid_t pid, pid_t thread, struct failure *failure)
{
    struct task_status status;
    if (!thread || !task_read_status(thread, &status, NULL))
        return fail(failure, "no such process: %d has exited", pid);
    if (status.kernel_thread)
        return fail(failure, "%d (%s) is a kernel thread, with no user space to probe", pid,
                    status.name);
    if (status.tracer && !task_is_supervisor(status.tracer))
        return explain_tracer(&status, failure);
    /* Opening this file takes the same permission as attaching does. */
    int memory = open_entry(thread, "mem");
    if (memory < 0)
        return task_explain_refusal(pid, failure);
    close(memory);
    if (is_32_bit(thread))
        return fail(
            failure,
            "process %d (%s) is a 32-bit program; ptap traces only 64-bit " PTAP_MACHINE_NAME, pid,
            status.name);
    return true;
}

bool task_check_traceable(pid_t pid, struct failure *failure)
{
    struct task_status status;
    if (pid <= 0 || !task_read_status(pid, &status, NULL))
        return fail(failure, "no such process: %d", pid);
    if (status.pid != pid)
        return fail(failure, "%d is a thread of process %d; name the process", pid, status.pid);
    /* The thread that is looked at may end, or change its id by exec. */
    for (int tries = 1; tries < TRIES; tries++)
        if (check_through(pid, task_live_thread(pid), NULL))
            return true;
    return check_through(pid, task_live_thread(pid), failure);
}
