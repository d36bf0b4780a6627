/* What must hold after a calm, and when the supervisor has finished. */
#include "runner/ptrace/threads/records.h"
#include "testsuite/simulation/model.h"

#include <unistd.h>

#define AFTERMATH MILLISECONDS(LONGEST_SLEEP + 1000)

static bool is_known_rightly(const struct thread *thread)
{
    const struct model_task *task = model_find(thread->tid);
    return task && task->is_traced;
}

void verdict_after_calm(uint64_t since)
{
    VECTOR_EACH (thread, &model.supervisor->threads)
        model_require(is_known_rightly(*thread), (*thread)->tid,
                      "the supervisor forgets a thread that it no longer traces");
    TASK_EACH (task) {
        model_require(task->state != MODEL_TRAPPED, task->tid, "no stop is left unanswered");
        model_require(!model_can_be_reaped(task), task->tid, "the dead are reaped");
        model_require(task->state == MODEL_ZOMBIE || task->group->is_stopped || task->vfork_child ||
                          task->last_run >= since,
                      task->tid, "a thread runs unless job control has stopped it");
        model_require(!task->group->is_stopped || task->state == MODEL_ZOMBIE ||
                          machine_pc(&task->registers) == PROGRAM_PC,
                      task->tid, "job control leaves no thread stopped in a handler");
    }
}

/* It may have woken just now. */
static bool is_stuck(const struct model_task *task)
{
    return task->point == AT_VFORK || task->point == AT_DE_THREAD ||
           (task->point != AT_SLEEP && task->wake_time + MILLISECONDS(100) > model.now);
}

/* Its creator was killed at its birth, just before the end. */
static bool is_unheard_of(const struct model_task *task)
{
    return !task->last_run && !task->is_collected && !thread_find(model.supervisor, task->tid);
}

/* Only a thread that the supervisor cannot stop may be left for the kernel to detach. A first
   thread may have been replaced since the supervisor last looked. */
static void check_detached(void)
{
    TASK_EACH (task)
        model_require(!task->is_traced || model_is_dying(task) || is_stuck(task) ||
                          is_unheard_of(task),
                      task->tid, "in the end every thread is detached");
    VECTOR_EACH (thread, &model.supervisor->threads)
        model_require(is_known_rightly(*thread) || (*thread)->tid == (*thread)->process->pid ||
                          is_exiting(*thread),
                      (*thread)->tid, "in the end the supervisor has forgotten every thread");
    model_require(!model.supervisor->newborns.count, 0, "no new thread is left waiting");
}

static void let_all_run(void)
{
    model.is_calm = model.is_over = true;
    TASK_EACH (task) {
        if (task->state == MODEL_TRAPPED || task->state == MODEL_LISTENING)
            task->state = MODEL_RUNNABLE;
        task->is_traced = task->trap_stop = task->trap_notify = false;
    }
    TASK_EACH (task)
        if (model_can_be_reaped(task))
            model_reap(task);
    for (uint64_t end = model.now + AFTERMATH; model.now < end; driver_step())
        TASK_EACH (task)
            if (task->state == MODEL_STOPPED)
                model_send(task->group, NULL, &(siginfo_t){.si_signo = SIGCONT});
}

void run_exit(void)
{
    model_log("the supervisor has finished");
    check_detached();
    let_all_run();
    ledger_check();
    _exit(PASSED);
}
