/* The other threads run on, and may take the addresses that were chosen for stubs: then the work is
   undone, and left to a pause. They may also fork, which patches_mend_child() puts right. */
#include "runner/ptrace/attach/lone.h"

#include "runner/ptrace/patching/patches.h"
#include "runner/ptrace/patching/stubs.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/syscalls/discards.h"
#include "runner/ptrace/threads/tracee.h"

static bool has_semaphores(const struct supervisor *supervisor, const struct object *object)
{
    VECTOR_EACH (hook, &object->hooks)
        if (hook->site != PTAP_NONE &&
            supervisor->tenants[hook_tenant(hook)]->run.module->sites[hook->site].semaphore)
            return true;
    return false;
}

/* A child's copy could not be mended if it had relays or relocated code. */
static bool is_plain(const struct change *change)
{
    const struct mapping *mapping = change->mapping;
    return mapping->is_being_loaded && !mapping->is_piece && !mapping->stub_starts.count &&
           !mapping->object->text_relocations.count && change->plan &&
           !plan_of(mapping, change->plan)->is_far;
}

bool lone_is_possible(const struct supervisor *supervisor, const struct space *space,
                      const struct changes *changes)
{
    VECTOR_EACH (change, changes)
        if (!is_plain(change))
            return false;
    /* Only a pause brings semaphores up to date. */
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->is_being_loaded
                ? has_semaphores(supervisor, mapping->object)
                : mapping->arming != supervisor->arming || mapping->is_unsettled)
            return false;
    return changes->count && space->loaded && space->threads.count > 1 &&
           !space->stub_memory.unused.count &&
           space_active(space) == space_tenants_in(space, TENANCY_ACTIVE) &&
           !has_code_cache(supervisor, space);
}

bool lone_write(struct supervisor *supervisor, struct thread *thread, const struct changes *changes)
{
    struct space *space = thread->process->space;
    struct injection injection = {.supervisor = supervisor, .thread = thread};
    if (!is_in_handler(supervisor, thread) || !seccomp_allows(thread, NULL) ||
        mappings_confirm(supervisor, space))
        return false;
    supervisor->lone_writings++;
    VECTOR_EACH (change, changes)
        change->mapping->lone_writing = supervisor->lone_writings;
    bool has_stubs =
        stubs_install(&injection, space, changes) == INSTALLING_DONE && !injection.has_failed;
    inject_end(&injection);
    if (!has_stubs || !injection.thread) {
        VECTOR_EACH (change, changes)
            stubs_abandon(space, change->mapping);
        return false;
    }
    bool is_written = patches_apply(supervisor, space, changes);
    discards_note_patches(supervisor, space);
    if (!is_written)
        space_give_up(supervisor, space, "its code cannot be written");
    return true;
}
