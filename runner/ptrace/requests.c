/* What handlers wait for the supervisor to do: arm a probe whose condition has come true, look at
   what the loader has changed, patch a return site. And the opposite of the first, at leisure. */
#include "runner/ptrace/parts.h"
#include "runner/ptrace/remote/questions.h"

static bool is_update_possible(const struct space *space)
{
    return space->update_due && (!space->update_waits || space_parked(space));
}

/* One that died with no stop at its exit is reaped before its end probes have run. */
static void review_command(struct supervisor *supervisor)
{
    if (!supervisor->run.command_reaped || loans_have(supervisor, supervisor->run.target))
        return;
    VECTOR_EACH (thread, &supervisor->by_slot)
        if (*thread && (*thread)->jobs && (*thread)->process->pid == supervisor->run.target)
            return;
    supervisor->target_ended = true;
}

void spaces_attend(struct supervisor *supervisor)
{
    /* Pausing one space can bring news that makes another due, or adds one. */
    for (bool again = true; again;) {
        again = false;
        loans_attend(supervisor);
        for (size_t index = 0; index < supervisor->spaces.count; index++) {
            struct space *space = supervisor->spaces.items[index];
            if (space->released || !space->threads.count ||
                !(space->release_due || is_update_possible(space)))
                continue;
            if (space->release_due || !is_running(&supervisor->run))
                space_release(supervisor, space);
            else
                space_update(supervisor, space);
            again = true;
        }
    }
    spaces_sweep(supervisor);
    review_command(supervisor);
}

void rearm_spaces(struct supervisor *supervisor)
{
    supervisor->arming++;
    VECTOR_EACH (space, &supervisor->spaces)
        (*space)->update_due |= !(*space)->launching && !(*space)->is_bystander;
    spaces_attend(supervisor);
}

void arming_start(struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++) {
        struct ptap_probe_state *state = &supervisor->run.commons->probe_states[probe];
        supervisor->armed[probe] = !module->probes[probe].conditional || SHARED_GET(state->enabled);
        SHARED_SET(state->disarmed, !supervisor->armed[probe]);
    }
}

/* A probe goes once its condition has been false from one call of this to the next. */
void arming_retire(struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    bool changed = false;
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++) {
        struct ptap_probe_state *state = &supervisor->run.commons->probe_states[probe];
        if (!module->probes[probe].conditional || !supervisor->armed[probe])
            continue;
        if (__atomic_exchange_n(&state->wanted, SHARED_GET(state->enabled), __ATOMIC_SEQ_CST))
            continue;
        SHARED_SET(state->disarmed, 1);
        supervisor->armed[probe] = SHARED_GET(state->enabled) || SHARED_GET(state->wanted);
        SHARED_SET(state->disarmed, !supervisor->armed[probe]);
        changed |= !supervisor->armed[probe];
    }
    if (changed)
        rearm_spaces(supervisor);
}

static void arm_wanted_probes(struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    struct ptap_probe_state *states = supervisor->run.commons->probe_states;
    bool changed = false;
    SHARED_SET(supervisor->run.commons->host->arm_wanted, 0);
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++)
        if (!supervisor->armed[probe] &&
            (SHARED_GET(states[probe].enabled) || SHARED_GET(states[probe].wanted)))
            changed = supervisor->armed[probe] = true;
    if (!changed)
        return;
    /* Calls have been entered unseen, so it can no longer be told which frames are old. */
    VECTOR_EACH (thread, &supervisor->threads)
        shared_thread(supervisor, *thread)->old_frames_end = 0;
    rearm_spaces(supervisor);
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++)
        SHARED_SET(states[probe].disarmed, !supervisor->armed[probe]);
    __atomic_fetch_add(&supervisor->run.commons->host->timer_bell, 1, __ATOMIC_SEQ_CST);
    commons_wake(&supervisor->run.commons->host->timer_bell);
}

bool syscalls_are_armed(const struct supervisor *supervisor, const struct space *space)
{
    const struct module *module = supervisor->run.module;
    if (!(module->site_kinds & MODULE_SYSCALL_KINDS))
        return false;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (MODULE_KIND(site->kind) & MODULE_SYSCALL_KINDS && supervisor->armed[site->probe] &&
            scope_has(supervisor, site->scope, space, space->owner))
            return true;
    }
    return false;
}

static bool add_return_site(struct supervisor *supervisor, struct space *space, uint64_t address,
                            uint16_t flags)
{
    if (!mapping_at(space, address))
        mappings_refresh(supervisor, space);
    struct mapping *mapping = mapping_at(space, address);
    return mapping && object_add_return_site(mapping->object, address - mapping->bias, flags);
}

struct request {
    uint32_t slot, kind;
    pid_t tid;
    uint64_t address;
};

static void prepare(struct supervisor *supervisor, struct request *request)
{
    const struct thread *thread = thread_find(supervisor, request->tid);
    if (thread && request->kind == PTAP_REQUEST_SLOT_REGISTER &&
        !thread->process->space->release_due)
        calls_on_use_of_gs(supervisor, thread->process->space);
    if (!thread ||
        (request->kind != PTAP_REQUEST_LOADER && request->kind != PTAP_REQUEST_RETURN_SITE &&
         request->kind != PTAP_REQUEST_RETURN_SITE_GO))
        return;
    struct space *space = thread->process->space;
    space->update_due = true;
    if (request->kind == PTAP_REQUEST_LOADER)
        space->map_changed = true;
    else if (!add_return_site(supervisor, space, request->address,
                              request->kind == PTAP_REQUEST_RETURN_SITE_GO ? PTAP_HOOK_GO : 0))
        request->address = 0;
}

static uint32_t answer_for(struct supervisor *supervisor, struct thread *thread,
                           const struct request *request)
{
    if (!thread)
        return 0;
    switch (request->kind) {
    case PTAP_REQUEST_BLOCK:
    case PTAP_REQUEST_CHANGED_BLOCK:
        return supervisor->trace_sites.count
                   ? code_cache_find_block(supervisor, thread->process->space, request->address,
                                           request->kind == PTAP_REQUEST_CHANGED_BLOCK)
                   : 0;
    case PTAP_REQUEST_CALL:
        calls_expect(thread);
        thread_interrupt(thread);
        return 0;
    case PTAP_REQUEST_SIGRETURN:
    case PTAP_REQUEST_CLONE:
        /* It goes on from the stop with its system calls watched. */
        thread->sigreturn_due |= request->kind == PTAP_REQUEST_SIGRETURN;
        thread->clone_due |= request->kind == PTAP_REQUEST_CLONE;
        thread_interrupt(thread);
        return 0;
    default:
        return request->address &&
               planning_has_return_site(thread->process->space, request->address);
    }
}

static void answer(struct supervisor *supervisor, const struct request *request)
{
    struct thread *thread = thread_find(supervisor, request->tid);
    struct ptap_thread *shared =
        ptap_thread(commons_context(supervisor->run.commons, request->slot));
    if (!thread && request->slot >= SLOT_FIRST_FREE)
        return;
    shared->answer = answer_for(supervisor, thread, request);
    SHARED_SET(shared->request, PTAP_REQUEST_NONE);
    commons_wake(&shared->request);
}

void requests_serve(struct supervisor *supervisor)
{
    VECTOR(struct request) requests = {0};
    supervisor->rung = false;
    for (uint32_t slot = 0; slot < SLOT_FIRST_FREE || slot < supervisor->by_slot.count; slot++) {
        const struct thread *thread =
            slot >= SLOT_FIRST_FREE ? supervisor->by_slot.items[slot] : NULL;
        struct ptap_thread *shared = ptap_thread(commons_context(supervisor->run.commons, slot));
        uint32_t kind = SHARED_GET(shared->request);
        if (kind && !questions_include(kind))
            VECTOR_PUSH(&requests, {slot, kind, thread ? thread->tid : 0, shared->request_address});
    }
    VECTOR_EACH (request, &requests)
        prepare(supervisor, request);
    arm_wanted_probes(supervisor);
    spaces_attend(supervisor);
    VECTOR_EACH (request, &requests)
        answer(supervisor, request);
    VECTOR_RELEASE(&requests);
}
