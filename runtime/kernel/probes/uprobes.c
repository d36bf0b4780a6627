/* Uprobes. A probed instruction is one instruction of one file, with the hooks that are to run
   there. Only the arming thread registers and removes their uprobes; before it has started and
   after it has ended, the director does. */
#include "runtime/kernel/probes/uprobes.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/probes/returns.h"
#include "runtime/kernel/processes/files.h"
#include "runtime/kernel/processes/images.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"
#include "runtime/kernel/stepping/steps.h"

#include <linux/llist.h>
#include <linux/workqueue.h>

/* One registration of a uprobe. The kernel may still read it for a while after it has ended. */
struct attachment {
    struct uprobe_consumer consumer;
    struct probed_instruction *probed;
    void *handle;
    struct llist_node link;
};

struct probed_instruction {
    struct llist_node link;
    struct ptap_file *file;
    struct attachment *attachment;
    uint64_t semaphore;
    /* Removing a uprobe waits for its handlers, and a handler may wait for the arming thread. So a
       uprobe is removed only while no handler is `active`, and none begins while it is `leaving`.
     */
    atomic_t active;
    bool leaving, has_failed;
    uint32_t hook_count;
    struct ptap_hook hooks[];
};

static LLIST_HEAD(probed_instructions);
static LLIST_HEAD(ended_attachments);

#define EACH_HOOK(hook, probed)                                                                    \
    for (const struct ptap_hook *(hook) = (probed)->hooks;                                         \
         (hook) < (probed)->hooks + (probed)->hook_count; (hook)++)

static const struct ptap_site *site_of(const struct ptap_hook *hook)
{
    return hook->site == PTAP_NONE ? NULL : &ptap_module.sites[hook->site];
}

/* A site in a program's own code needs no test of which program this is. */
static bool applies(const struct ptap_site *site, const struct ptap_process *process)
{
    if (!site || site->scope == PTAP_NONE)
        return true;
    const struct ptap_scope *scope = &ptap_module.scopes[site->scope];
    return (!scope->pid && scope->executable == site->object) ||
           ptap_scope_has(site->scope, process);
}

/* NULL if the hook has no site, or its probe is known to have been placed. */
static uint32_t *unset_placed_mark(const struct ptap_site *site)
{
    uint32_t *placed = site ? &ptap_module.probe_states[site->probe].placed : NULL;
    return placed && !READ_ONCE(*placed) ? placed : NULL;
}

static void run_hooks(const struct probed_instruction *probed, struct ptap_event *event)
{
    bool has_looped = probed->hooks->flags & PTAP_HOOK_HAS_LOOPS && ptap_has_looped(event);
    bool is_call = false, has_stepped = false, has_loaded = false;
    EACH_HOOK(hook, probed)
    {
        if (!applies(site_of(hook), event->process) ||
            (has_looped && (hook->kind == PTAP_HOOK_ENTERED || hook->kind == PTAP_HOOK_ENTRY)))
            continue;
        /* The kernel does not ask this module's filter once another tracer's has said yes. */
        uint32_t *placed = unset_placed_mark(site_of(hook));
        if (placed)
            WRITE_ONCE(*placed, 1);
        if (!event->context && !ptap_event_begin(event))
            return;
        is_call |= hook->kind == PTAP_HOOK_ENTERED || hook->kind == PTAP_HOOK_ENTRY;
        has_loaded |= hook->kind == PTAP_HOOK_LOADER;
        if (hook->kind > PTAP_HOOK_STATEMENT && !has_stepped) {
            ptap_steps_visit(event, is_call);
            has_stepped = true;
        }
        ptap_host(event->context)->bias = instruction_pointer(event->registers) - hook->address;
        if (hook->kind == PTAP_HOOK_ENTRY || hook->kind == PTAP_HOOK_STATEMENT)
            ptap_event_run(event, site_of(hook));
        else if (hook->kind == PTAP_HOOK_LOADER)
            ptap_image_check(event);
        else
            ptap_follow_hook(event, hook);
    }
    if (event->context && !has_stepped)
        ptap_steps_visit(event, is_call);
    if (event->context)
        ptap_event_end(event);
    /* A library that has come or gone may have a variable that is watched. */
    if (has_loaded && ptap_run.kinds & PTAP_KIND(DATA))
        ptap_arming_await();
}

static PTAP_UPROBE_HANDLER(on_uprobe)
{
    struct probed_instruction *probed = container_of(consumer, struct attachment, consumer)->probed;
    struct ptap_event event = {.task = current, .registers = registers};
    if (!ptap_is_running() || !(event.process = ptap_process_of(current)) ||
        event.process->launching)
        return 0;
    atomic_inc_return(&probed->active);
    if (!smp_load_acquire(&probed->leaving) && &READ_ONCE(probed->attachment)->consumer == consumer)
        run_hooks(probed, &event);
    if (probed->hooks->flags & PTAP_HOOK_ONLY_RETURNS)
        ptap_machine_hasten_return(registers);
    smp_mb__before_atomic();
    atomic_dec(&probed->active);
    return 0;
}

static void note_placed(const struct probed_instruction *probed, struct mm_struct *memory)
{
    EACH_HOOK(hook, probed)
    {
        const struct ptap_site *site = site_of(hook);
        uint32_t *placed = unset_placed_mark(site);
        if (placed && ptap_site_may_fire_in(site, memory))
            WRITE_ONCE(*placed, 1);
    }
}

/* A process for which this says no keeps its code as it is, and pays nothing. In a file that has
   been written in place a breakpoint could land anywhere. */
static PTAP_UPROBE_FILTER(filter_uprobe)
{
    const struct probed_instruction *probed =
        container_of(consumer, struct attachment, consumer)->probed;
    EACH_HOOK(hook, probed)
    {
        if (!ptap_site_may_fire_in(site_of(hook), memory))
            continue;
        note_placed(probed, memory);
        if (!ptap_file_has_changed(probed->file))
            return true;
        WRITE_ONCE(probed->file->was_refused, true);
    }
    return false;
}

static bool is_sound(const struct ptap_hook *hook)
{
    if (hook->flags & PTAP_HOOK_ONLY_RETURNS && !(ptap_run.kinds & PTAP_KIND(RETURN)))
        return false;
    if (hook->kind == PTAP_HOOK_CALL || hook->kind == PTAP_HOOK_TRACE ||
        hook->kind > PTAP_HOOK_RETURN)
        return false;
    return hook->site == PTAP_NONE
               ? hook->kind == PTAP_HOOK_RETURNED || hook->kind == PTAP_HOOK_CALLING ||
                     hook->kind == PTAP_HOOK_LOADER
               : hook->site < ptap_module.site_count && hook->kind != PTAP_HOOK_LOADER;
}

static long add_instruction(struct ptap_file *file, const struct ptap_hook *hooks, size_t count)
{
    struct probed_instruction *probed = kvzalloc(struct_size(probed, hooks, count), PTAP_GFP);
    if (!probed)
        return -ENOMEM;
    probed->file = file;
    for (const struct ptap_hook *hook = hooks; hook < hooks + count; hook++) {
        if (!is_sound(hook)) {
            kvfree(probed);
            return -EINVAL;
        }
        probed->hooks[probed->hook_count++] = *hook;
        probed->hooks->flags |= hook->flags & (PTAP_HOOK_HAS_LOOPS | PTAP_HOOK_ONLY_RETURNS);
        probed->semaphore = probed->semaphore ?: hook->semaphore;
    }
    llist_add(&probed->link, &probed_instructions);
    return 0;
}

static long add_instructions(struct ptap_file *file, const struct ptap_hook *hooks, size_t count)
{
    long error = 0;
    for (size_t first = 0, end = 0; !error && first < count; first = end) {
        while (end < count && hooks[end].offset == hooks[first].offset)
            end++;
        error = add_instruction(file, hooks + first, end - first);
    }
    return error;
}

long ptap_uprobes_add(const struct ptap_hooks *wanted)
{
    if (wanted->count > INT_MAX / sizeof *wanted->hooks ||
        READ_ONCE(ptap_status.phase) > PTAP_PHASE_RUNNING)
        return -EINVAL;
    struct file *opened = fget(wanted->descriptor);
    if (!opened)
        return -EBADF;
    struct ptap_file *file = ptap_file_for(opened);
    fput(opened);
    if (!file)
        return -ENOMEM;
    if (ptap_file_has_stale_hooks(file))
        return -ESTALE;
    if (wanted->object != PTAP_NONE && file->object != PTAP_NONE)
        return -EEXIST;
    if (wanted->object != PTAP_NONE) {
        file->code = wanted->code;
        WRITE_ONCE(file->is_armed, !ptap_is_running());
        WRITE_ONCE(file->object, wanted->object);
    }
    file->has_hooks = true;
    struct ptap_hook *hooks = vmemdup_user(wanted->hooks, wanted->count * sizeof *hooks);
    if (IS_ERR(hooks))
        return PTR_ERR(hooks);
    long error = add_instructions(file, hooks, wanted->count);
    kvfree(hooks);
    return error;
}

static void report_failure(struct probed_instruction *probed, long error)
{
    const char *reason = error == -ENOTSUPP || error == -ENOEXEC
                             ? "the kernel cannot probe that instruction"
                         : error == -EIO || error == -EINVAL ? "the kernel cannot probe that file"
                                                             : "the kernel refused";
    probed->has_failed = true;
    EACH_HOOK(hook, probed)
    if (site_of(hook))
        ptap_report(PTAP_RECORD_WARNING, "%s will not fire at 0x%llx: %s (error %ld)",
                    site_of(hook)->point, hook->address, reason, -error);
}

static void attach_uprobe(struct probed_instruction *probed)
{
    struct attachment *attachment = kzalloc(sizeof *attachment, PTAP_GFP);
    void *handle = ERR_PTR(-ENOMEM);
    if (attachment) {
        *attachment = (struct attachment){
            .consumer = {.handler = on_uprobe, .filter = filter_uprobe}, .probed = probed};
        smp_store_mb(probed->attachment, attachment);
        handle = attachment->handle = ptap_uprobe_attach(probed->file->inode, probed->hooks->offset,
                                                         probed->semaphore, &attachment->consumer);
    }
    if (!IS_ERR(handle))
        return;
    WRITE_ONCE(probed->attachment, NULL);
    kfree(attachment);
    report_failure(probed, PTR_ERR(handle));
}

static void detach_uprobe(struct probed_instruction *probed)
{
    struct attachment *attachment = xchg(&probed->attachment, NULL);
    ptap_uprobe_detach(attachment->handle, probed->file->inode, probed->hooks->offset,
                       &attachment->consumer);
    llist_add(&attachment->link, &ended_attachments);
}

static void free_ended_attachments(struct work_struct *work)
{
    struct llist_node *ended = llist_del_all(&ended_attachments);
    if (ended)
        ptap_uprobes_settle();
    for (struct llist_node *next; ended; ended = next) {
        next = ended->next;
        kfree(llist_entry(ended, struct attachment, link));
    }
}

/* Freeing waits for every handler, so the arming thread cannot do it. */
static DECLARE_WORK(freeing_work, free_ended_attachments);

static bool try_to_detach(struct probed_instruction *probed)
{
    smp_store_mb(probed->leaving, true);
    bool is_idle = !atomic_read_acquire(&probed->active);
    if (is_idle)
        detach_uprobe(probed);
    WRITE_ONCE(probed->leaving, false);
    return is_idle;
}

static bool is_uprobe_wanted(const struct probed_instruction *probed)
{
    EACH_HOOK(hook, probed)
    if (!site_of(hook) || ptap_is_armed(site_of(hook)))
        return !probed->has_failed;
    return false;
}

bool ptap_uprobes_update(void)
{
    bool is_complete = true;
    struct probed_instruction *probed;
    llist_for_each_entry(probed, smp_load_acquire(&probed_instructions.first), link)
    {
        bool wanted = is_uprobe_wanted(probed);
        if (READ_ONCE(ptap_status.phase) > PTAP_PHASE_RUNNING)
            break;
        if (wanted && !probed->attachment)
            attach_uprobe(probed);
        else if (!wanted && probed->attachment)
            is_complete &= try_to_detach(probed);
        cond_resched();
    }
    if (!llist_empty(&ended_attachments))
        queue_work(system_long_wq, &freeing_work);
    return is_complete;
}

static PTAP_UPROBE_HANDLER(ignore_uprobe)
{
    return 0;
}

static DEFINE_MUTEX(renewal_lock); /* keeps the probed instructions from being freed */

/* The kernel asks a filter about the running processes only when its uprobe is registered. So each
   is registered a second time, for a moment, and the first registration keeps what that has put in.
   This waits for handlers, so neither the arming thread nor the runner can do it. */
static void renew_uprobes(struct work_struct *work)
{
    struct probed_instruction *probed;
    mutex_lock(&renewal_lock);
    llist_for_each_entry(probed, smp_load_acquire(&probed_instructions.first), link)
    {
        struct attachment *second = ptap_is_running() && READ_ONCE(probed->attachment)
                                        ? kzalloc(sizeof *second, PTAP_GFP)
                                        : NULL;
        if (!second)
            continue;
        *second = (struct attachment){
            .consumer = {.handler = ignore_uprobe, .filter = filter_uprobe}, .probed = probed};
        void *handle = ptap_uprobe_attach(probed->file->inode, probed->hooks->offset,
                                          probed->semaphore, &second->consumer);
        if (!IS_ERR(handle))
            ptap_uprobe_detach(handle, probed->file->inode, probed->hooks->offset,
                               &second->consumer);
        llist_add(&second->link, &ended_attachments);
        cond_resched();
    }
    mutex_unlock(&renewal_lock);
    queue_work(system_long_wq, &freeing_work);
}

static DECLARE_WORK(renewal_work, renew_uprobes);

void ptap_uprobes_renew(void)
{
    queue_work(system_long_wq, &renewal_work);
}

void ptap_uprobes_remove(void)
{
    cancel_work_sync(&renewal_work);
    mutex_lock(&renewal_lock);
    struct llist_node *all = llist_del_all(&probed_instructions);
    mutex_unlock(&renewal_lock);
    struct probed_instruction *probed, *next;
    llist_for_each_entry(probed, all, link)
    {
        if (probed->attachment)
            detach_uprobe(probed);
        cond_resched();
    }
    flush_work(&freeing_work);
    free_ended_attachments(NULL);
    llist_for_each_entry_safe(probed, next, all, link) kvfree(probed);
}
