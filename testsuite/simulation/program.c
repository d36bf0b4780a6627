/* What a task runs outside the kernel: its program, a probe's handler, or an injected call. At each
   instruction, the program checks that it sees nothing of the supervisor. */
#include "machine/patch/jumps.h"
#include "testsuite/simulation/model.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>

static struct ptap_context *context_of(const struct model_task *task)
{
    return (struct ptap_context *)machine_context(&task->registers);
}

static void enter_handler(struct model_task *task)
{
    struct ptap_context *context = context_of(task);
    model_require(context, task->tid, "a thread that meets a probe has a context");
    if (script_passes_by(task))
        return;
    model_require(ptap_thread(context)->tid == task->tid, task->tid,
                  "a thread runs handlers in a context of its own");
    model_log("%d enters a handler", task->tid);
    machine_export(&task->registers, task->tid, false, context);
    ptap_thread(context)->resume = PROGRAM_PC - STUB_RESUME_DISTANCE;
    machine_move(&task->registers, (uint64_t)model.session.module.marks.committed + 1,
                 (uint64_t)ptap_thread(context) - sizeof(uint64_t));
}

/* At its end, a handler reports with an idle call if the supervisor has asked for that. */
static void run_handler(struct model_task *task)
{
    uint64_t report = (uint64_t)model.session.module.marks.attended;
    model_require(task->memory->has_commons && context_of(task), task->tid,
                  "a handler keeps its code and its context");
    if (model_choose(3))
        return;
    if (!model.is_calm && !model_choose(16))
        script_arm();
    if (ptap_thread(context_of(task))->attention && machine_pc(&task->registers) != report) {
        machine_move(&task->registers, report, machine_sp(&task->registers));
        model_begin_call(task, SYS_getpid);
    } else {
        model_log("%d leaves its handler", task->tid);
        machine_leave_trampoline(&task->registers, context_of(task), PROGRAM_PC);
    }
}

static void call(struct model_task *task, long number, uint64_t argument)
{
    for (unsigned index = 0; index < MACHINE_CALL_ARGUMENTS; index++)
        machine_set_call_argument(&task->registers, index, index ? UINT64_MAX : argument);
    task->own_call = number;
    task->may_see_eintr = false;
    model_begin_call(task, number);
}

static bool is_vfork_child(const struct model_task *child)
{
    TASK_EACH (task)
        if (task != child && task->memory == child->memory && task->group != child->group &&
            task->group->pid == child->parent)
            return true;
    return false;
}

static void choose_call(struct model_task *task)
{
    static const long plain[] = {SYS_getppid, SYS_futex, SYS_epoll_pwait, SYS_fsync};
    static const uint64_t clones[] = {CLONE_VM | CLONE_THREAD, CLONE_VM | CLONE_THREAD, SIGCHLD,
                                      CLONE_VM | CLONE_VFORK | SIGCHLD};
    unsigned choice = model_choose(32), live = model_count_live(NULL);
    if (is_vfork_child(task))
        call(task, choice < 8 ? SYS_getppid : choice < 24 ? SYS_execve : SYS_exit_group, 0);
    else if (choice < 6 && live < MOST_LIVE_TASKS)
        call(task, SYS_clone, clones[model_choose(COUNT_OF(clones))]);
    else if (choice == 6)
        call(task, SYS_execve, 0);
    else if (choice == 7 && live > model_count_live(task->group))
        call(task, SYS_exit_group, 0);
    else if (choice < 10 && live > 2)
        call(task, SYS_exit, 0);
    else
        call(task, plain[model_choose(COUNT_OF(plain))], 0);
}

static void run_program(struct model_task *task, long result)
{
    model_require(!task->group->is_stopped, task->tid,
                  "a thread that job control has stopped stays so");
    model_require(task->mask == task->own_mask, task->tid, "a program has its own signal mask");
    model_require(task->own_call < 0 || result >= 0 || result == -EAGAIN ||
                      (result == -EINTR && task->may_see_eintr),
                  task->tid, "the supervisor cuts no system call short");
    task->own_call = -1;
    task->last_run = model.now;
    if (task->memory->has_patches && !model.is_over && !model_choose(3))
        enter_handler(task);
    else if (!model.is_calm && !model_choose(3))
        choose_call(task);
    else if (is_vfork_child(task) && model.is_calm)
        call(task, SYS_execve, 0);
}

void model_run_instruction(struct model_task *task)
{
    struct machine *registers = &task->registers;
    uint64_t pc = machine_pc(registers);
    machine_set_call_number(registers, -1);
    task->is_nudged = false;
    if (pc == SPARE_CODE) {
        machine_move(registers, pc + 1, machine_sp(registers));
        model_begin_call(task, machine_call_result(registers));
        return;
    }
    model_require(!task->memory->is_being_written || script_passes_by(task), task->tid,
                  "nothing runs during a pause");
    model_require(!task->jobs, task->tid, "a thread waits while the helper runs its handlers");
    if (module_has_code_at(&model.session.module, pc)) {
        run_handler(task);
        return;
    }
    model_require(pc == PROGRAM_PC && machine_sp(registers) == PROGRAM_SP, task->tid,
                  "a program goes on with its own registers");
    run_program(task, machine_call_result(registers));
}
