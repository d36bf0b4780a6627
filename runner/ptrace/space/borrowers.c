/* Traced processes that want to be tracers (see loans.c): which thread one asks for, and which
   programs are likely to ask. */
#include "runner/ptrace/space/borrowers.h"

#include "binary/elf/dynamic.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <argz.h>
#include <ctype.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

static struct thread *thread_known_as(const struct supervisor *supervisor,
                                      const struct thread *caller, pid_t tid)
{
    struct task_status status;
    if (!task_read_status(caller->tid, &status, NULL) || !status.nested)
        return thread_find(supervisor, tid);
    VECTOR_EACH (thread, &supervisor->threads)
        if (tasks_share_namespace(caller->tid, (*thread)->tid, "pid") &&
            task_read_status((*thread)->tid, &status, NULL) && status.inner_tid == tid)
            return *thread;
    return NULL;
}

struct thread *borrowers_find_wanted(const struct supervisor *supervisor, struct thread *caller)
{
    const struct machine *machine = thread_machine(caller);
    uint64_t request = machine_call_argument(machine, 0);
    if (!machine_is_native(machine) || machine_call_number(machine) != SYS_ptrace ||
        (request != PTRACE_ATTACH && request != PTRACE_SEIZE))
        return NULL;
    struct thread *wanted =
        thread_known_as(supervisor, caller, (pid_t)machine_call_argument(machine, 1));
    return wanted && wanted->process != caller->process && !is_exiting(wanted) ? wanted : NULL;
}

bool borrowers_include_parent(const struct supervisor *supervisor, struct thread *caller)
{
    const struct machine *machine = thread_machine(caller);
    struct task_status status;
    return machine_call_number(machine) == SYS_ptrace &&
           machine_call_argument(machine, 0) == PTRACE_TRACEME &&
           caller->process->pid == caller->process->space->owner &&
           task_read_status(caller->tid, &status, NULL) && thread_find(supervisor, status.parent);
}

static bool names_leak_checker(const char *libraries)
{
    return libraries && (strstr(libraries, "asan") || strstr(libraries, "lsan"));
}

/* A sanitizer's runtime is started from the program's preinit array, which little else has. That
   shows before any library is loaded, and in a stripped program. */
static bool may_check_leaks(const struct binary *binary)
{
    return dynamic_value(binary, DT_PREINIT_ARRAYSZ) ||
           names_leak_checker(dynamic_tag_string(binary, DT_SONAME));
}

static bool preloads_leak_checker(pid_t task)
{
    struct text variables = {0};
    bool found = false;
    task_read_entry(task, "environ", &variables);
    for (const char *variable = NULL;
         (variable = argz_next(variables.bytes, variables.length, variable));)
        found |= strncmp(variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0 &&
                 names_leak_checker(variable);
    text_release(&variables);
    return found;
}

/* A debugger that a program starts on itself is told whom to trace: "-p 123" or "--pid=123". */
static bool is_told_of_forebear(const struct supervisor *supervisor, pid_t task)
{
    struct text arguments = {0};
    bool found = false;
    task_read_entry(task, "cmdline", &arguments);
    for (const char *argument = NULL;
         (argument = argz_next(arguments.bytes, arguments.length, argument));) {
        const char *digits = argument + strlen(argument);
        while (digits > argument && isdigit((unsigned char)digits[-1]))
            digits--;
        const struct thread *named = thread_find(supervisor, (pid_t)strtol(digits, NULL, 10));
        found |= named && task_descends_from(task, named->process->pid);
    }
    text_release(&arguments);
    return found;
}

bool borrowers_may_run_in(const struct supervisor *supervisor, const struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings)
        if (may_check_leaks(mapping->object->binary))
            return true;
    return preloads_leak_checker(space_task(space)) ||
           is_told_of_forebear(supervisor, space_task(space));
}

bool borrowers_may_start_in(pid_t pid)
{
    pid_t task = task_live_thread(pid);
    char *path = memory_format("/proc/%d/exe", task);
    struct binary *program = binary_open(path, NULL);
    bool may_start = (program && may_check_leaks(program)) || preloads_leak_checker(task);
    binary_close(program);
    free(path);
    return may_start;
}
