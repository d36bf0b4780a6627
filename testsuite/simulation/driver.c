/* The course of a run. A process gets going and is attached to. For a while, tasks run in any order
   and are disturbed. Then the run ends, either in the midst of that or after a calm. */
#include "testsuite/simulation/model.h"

#include <sys/eventfd.h>

#define CALM MILLISECONDS(2 * LONGEST_SLEEP) /* time for any sleep, and for what waits for it */
#define HANG MILLISECONDS(60000)

static struct {
    unsigned disturbance, interleaving, update; /* each happens once in so many chances */
    unsigned ambush;
    uint64_t busy_until, end;
    bool has_asked_for_end;
} course;

static struct model_task *choose_task(bool must_be_runnable)
{
    struct model_task *found = NULL;
    unsigned count = 0;
    TASK_EACH (task)
        if ((must_be_runnable ? model_can_run(task) : task->state != MODEL_ZOMBIE) &&
            !model_choose(++count))
            found = task;
    return found;
}

static void disturb(struct model_task *task)
{
    static const int signals[] = {SIGUSR1, SIGUSR1, SIGURG, SIGSTOP, SIGCONT, SIGCONT};
    struct model_group *group = task->group;
    struct model_task *addressee = model_choose(2) ? task : NULL;
    unsigned choice = model_choose(40);
    int signal = choice < 10 ? SIGRTMIN : signals[choice % COUNT_OF(signals)];
    if (choice < 2 && model_count_live(NULL) > model_count_live(group))
        signal = SIGKILL;
    else if (group->is_stopped && model_choose(2))
        signal = SIGCONT;
    if (choice == 2 && !model_choose(4))
        group->has_changed_user = true;
    else if (model_is_caught(signal))
        ledger_send(group, addressee, signal);
    else
        model_send(group, addressee, &(siginfo_t){.si_signo = signal, .si_code = SI_USER});
}

void driver_step(void)
{
    struct model_task *task;
    model.is_calm |= model.now >= course.busy_until && course.end > course.busy_until;
    model_require(model.now < course.end + HANG, 0, "the supervisor does not hang");
    if (!model.is_calm && !model_choose(course.disturbance) && (task = choose_task(false)))
        disturb(task);
    model_helper_step();
    if ((task = choose_task(true)))
        model_run(task);
    model.now += model_choose(model.is_calm ? 8000000 : task ? 200000 : 2000000);
}

/* A SIGKILL is hardest on the supervisor while that is dealing with a stop of the victim's. */
static void ambush(void)
{
    struct model_task *task = choose_task(false);
    if (!task || task->state != MODEL_TRAPPED ||
        model_count_live(NULL) == model_count_live(task->group) ||
        model_choose(task->has_replaced_leader ? 4 : course.ambush))
        return;
    model_send(task->group, NULL, &(siginfo_t){.si_signo = SIGKILL});
    for (unsigned steps = model_choose(3); steps > 0 && model_can_run(task); steps--)
        model_run(task);
}

void driver_interleave(void)
{
    model.now += 5000;
    if (course.ambush && !model.is_calm)
        ambush();
    if (!model_choose(course.interleaving))
        for (unsigned steps = 1 + model_choose(6); steps > 0; steps--)
            driver_step();
}

void driver_start(void)
{
    model.now = START_TIME;
    model.is_crowded = model_choose(2);
    course.disturbance = 4 << model_choose(5);
    course.interleaving = 2 << model_choose(6);
    course.ambush = model_choose(2) ? 0 : 16 << model_choose(4);
    course.update = 16 << model_choose(5);
    course.busy_until = model.now + MILLISECONDS(20 + model_choose(1000));
    course.end = course.busy_until + (model_choose(2) ? CALM : 0);
    struct model_task *first = model_clone(NULL, 0);
    first->mask = first->own_mask = BIT(SIGUSR2);
    for (unsigned steps = model_choose(100); steps > 0; steps--)
        driver_step();
}

/* A change of filters is the one reason for a writing that needs no patches. */
bool driver_asks_for_work(void)
{
    struct supervisor *supervisor = model.supervisor;
    bool asks = model.session.commons.host->arm_wanted && !supervisor->rung;
    if (!model.is_calm && supervisor->spaces.count && !model_choose(course.update)) {
        struct space *space = supervisor->spaces.items[model_choose(supervisor->spaces.count)];
        space->filters_changed |= space->loaded;
        space->update_due |= space->loaded;
        asks = true;
    }
    return asks && eventfd_write(supervisor->doorbell, 1) == 0;
}

bool driver_wants_end(void)
{
    if (course.has_asked_for_end || model.now < course.end)
        return false;
    if (model.is_calm)
        verdict_after_calm(course.end - CALM / 8);
    model_log("the front end ends the run");
    return course.has_asked_for_end = true;
}
