/* Return probes. As under the user host they sit on a function's exits, and never change a return
   address: so Go, exceptions and longjmp keep working, and a stack always reads as it is.

   At a jump that may leave the function, the call is noted under its return slot, and the caller's
   return site is probed. The note is run when control arrives there with the stack just above that
   slot. A jump back to a function's first instruction leaves a note too, so that it is no call. */
#include "runtime/kernel/probes/returns.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/processes/files.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/workers.h"

/* After the kernel's headers. */
#include "machine/abi/stack.h"
#include "runtime/host/tail_calls.h"

enum {
    MOST_NOTES = 128 * 1024,
};

#define LOOP_KEY (1ULL << 63)

static atomic_long_t all_notes;

struct note {
    struct hlist_node link;
    uint64_t key;
    struct ptap_tail_frame frame; /* a loop's has only its address */
};

/* Those of all processes get no more than a sixteenth of the machine's memory. */
static struct note *make_note(void)
{
    bool fits = atomic_long_inc_return(&all_notes) * sizeof(struct note) / PAGE_SIZE <
                totalram_pages() / 32; /* the allocator rounds each up to nearly twice its size */
    struct note *note = fits ? kzalloc(sizeof *note, GFP_NOWAIT | __GFP_NOWARN) : NULL;
    if (!note)
        atomic_long_dec(&all_notes);
    return note;
}

static struct note *find_note(struct ptap_process *process, uint64_t key)
{
    struct note *note;
    if (!READ_ONCE(process->note_count))
        return NULL;
    spin_lock(&process->lock);
    hash_for_each_possible(process->notes, note, link, key) if (note->key == key) break;
    spin_unlock(&process->lock);
    return note;
}

static void drop_note(struct ptap_process *process, struct note *note)
{
    spin_lock(&process->lock);
    hash_del(&note->link);
    process->note_count--;
    spin_unlock(&process->lock);
    kfree(note);
    atomic_long_dec(&all_notes);
}

static struct note *claim_note(struct ptap_process *process, uint64_t key, uint64_t address)
{
    struct note *note = find_note(process, key);
    if (!note && process->note_count < MOST_NOTES && (note = make_note())) {
        note->key = key;
        spin_lock(&process->lock);
        hash_add(process->notes, &note->link, key);
        process->note_count++;
        spin_unlock(&process->lock);
    }
    if (note && note->frame.return_address != address)
        ptap_tail_reset(&note->frame, address);
    return note;
}

void ptap_notes_copy(struct ptap_process *child, struct ptap_process *parent)
{
    struct note *note;
    unsigned bucket;
    spin_lock(&parent->lock);
    hash_for_each(parent->notes, bucket, note, link)
    {
        struct note *copy = make_note();
        if (copy) {
            *copy = *note;
            hash_add(child->notes, &copy->link, copy->key);
            child->note_count++;
        }
    }
    spin_unlock(&parent->lock);
}

void ptap_notes_release(struct ptap_process *process)
{
    struct note *note;
    struct hlist_node *next;
    unsigned bucket;
    hash_for_each_safe(process->notes, bucket, next, note, link) drop_note(process, note);
}

static uint64_t key_of_slot(struct ptap_event *event, const struct ptap_hook *hook, uint64_t slot)
{
    return ptap_tail_key(event->context, hook->flags & PTAP_HOOK_GO, slot) & ~LOOP_KEY;
}

static struct ptap_tail_frame *frame_at(struct ptap_event *event, const struct ptap_hook *hook,
                                        uint64_t slot)
{
    if (!(hook->flags & PTAP_HOOK_HAS_TAILS))
        return NULL;
    struct note *note = find_note(event->process, key_of_slot(event, hook, slot));
    return note ? &note->frame : NULL;
}

static struct ptap_file *file_at(uint64_t address, uint64_t *offset)
{
    struct ptap_file *file = NULL;
    if (mmap_read_lock_killable(current->mm))
        return NULL;
    struct vm_area_struct *area = vma_lookup(current->mm, address);
    if (area && area->vm_file && (area->vm_flags & (VM_EXEC | VM_WRITE | VM_SHARED)) == VM_EXEC) {
        file = ptap_file_for(area->vm_file);
        *offset = address - area->vm_start + ((uint64_t)area->vm_pgoff << PAGE_SHIFT);
    }
    mmap_read_unlock(current->mm);
    return file;
}

static struct ptap_file_request *return_site_request(uint64_t address, bool is_go)
{
    uint64_t offset;
    struct ptap_file *file = file_at(address, &offset);
    struct ptap_file_request *request = file ? xa_load(&file->return_sites, offset) : NULL;
    if (request || !file || !(request = kzalloc(sizeof *request, PTAP_GFP)))
        return request;
    *request = (struct ptap_file_request){.file = file,
                                          .kind = is_go ? PTAP_WANTS_GO_RETURN_SITE
                                                        : PTAP_WANTS_RETURN_SITE,
                                          .offset = offset};
    if (xa_insert(&file->return_sites, offset, request, PTAP_GFP))
        kfree(request);
    return xa_load(&file->return_sites, offset);
}

/* The runner decodes the caller, so a slot that holds no return address harms nothing. */
static bool watch_return_site(struct ptap_event *event, uint64_t address, bool is_go)
{
    if (!ptap_sleep_begin(event))
        return false;
    struct ptap_file_request *request = return_site_request(address, is_go);
    if (request && !READ_ONCE(request->armed)) {
        ptap_request_send(request);
        if (ptap_request_await(request) && ptap_arming_await())
            WRITE_ONCE(request->armed, true);
    }
    ptap_sleep_end(event);
    return request && READ_ONCE(request->armed);
}

static bool note_tail_jump(struct ptap_event *event, const struct ptap_hook *hook, uint64_t slot)
{
    uint64_t address;
    if (!ptap_machine_return_address(event->context, slot, &address) ||
        !watch_return_site(event, address, hook->flags & PTAP_HOOK_GO))
        return false;
    struct note *note = claim_note(event->process, key_of_slot(event, hook, slot), address);
    return note && ptap_tail_jumped(&note->frame, hook->site, ptap_host(event->context)->bias);
}

/* A function that jumps to itself can have left any number of calls. */
static void run_noted_call(struct ptap_context *context, const struct ptap_site *site)
{
    struct ptap_event *event = ptap_event(context);
    ptap_event_run(event, site);
    if (need_resched() && ptap_sleep_begin(event)) {
        cond_resched();
        ptap_sleep_end(event);
    }
}

/* The hook's kind does not matter: where one call follows another, the CALLING of the second may
   run before the RETURNED of the first. An indirect jump can lead to a return site too, after an
   exception: but then the slot has been used again. */
static void visit_call_site(struct ptap_event *event, const struct ptap_hook *hook, uint64_t slot)
{
    struct note *note = find_note(event->process, key_of_slot(event, hook, slot));
    uint64_t address;
    if (!note)
        return;
    if (note->frame.return_address == instruction_pointer(event->registers) &&
        ptap_machine_return_address(event->context, slot, &address) &&
        address == note->frame.return_address)
        ptap_tail_run(event->context, &note->frame, ptap_module.sites, run_noted_call);
    drop_note(event->process, note);
}

static void run_return(struct ptap_event *event, const struct ptap_hook *hook, uint64_t slot)
{
    uint64_t *registers = ptap_host(event->context)->registers;
    ptap_tail_returned(frame_at(event, hook, slot), hook->site);
    if (ptap_machine_return_address(event->context, slot, &registers[PTAP_PC]))
        ptap_event_run(event, &ptap_module.sites[hook->site]);
    registers[PTAP_PC] = instruction_pointer(event->registers);
}

bool ptap_has_looped(struct ptap_event *event)
{
    struct note *note = find_note(event->process, user_stack_pointer(event->registers) | LOOP_KEY);
    bool has_looped = note && note->frame.return_address == instruction_pointer(event->registers);
    if (note)
        drop_note(event->process, note);
    return has_looped;
}

void ptap_follow_hook(struct ptap_event *event, const struct ptap_hook *hook)
{
    const struct ptap_host_context *host = ptap_host(event->context);
    uint64_t stack = host->registers[PTAP_SP];
    switch (hook->kind) {
    case PTAP_HOOK_ENTERED:
        ptap_tail_entered(frame_at(event, hook, stack), hook->site);
        break;
    case PTAP_HOOK_LOOP:
        if (ptap_machine_jumps(event->registers, hook->condition))
            claim_note(event->process, stack | LOOP_KEY,
                       host->bias + ptap_module.sites[hook->site].address);
        break;
    case PTAP_HOOK_TAIL:
        if (ptap_machine_jumps(event->registers, hook->condition) &&
            !note_tail_jump(event, hook, stack) && ptap_is_running())
            atomic64_inc(&ptap_run.lost_returns);
        break;
    case PTAP_HOOK_RETURN:
        run_return(event, hook, stack);
        break;
    default:
        visit_call_site(event, hook, stack - PTAP_CALL_PUSHES);
    }
}
