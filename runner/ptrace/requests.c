/* What handlers wait for the supervisor to do: arm a probe whose condition has come true, look at
   what the loader has changed, patch a return site. */
#include "runner/ptrace/requests.h"

#include "runner/ptrace/arming.h"
#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/attend.h"
#include "runner/ptrace/codecache/code_cache.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/remote/call_probes.h"
#include "runner/ptrace/remote/questions.h"
#include "runner/ptrace/space/bindings.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/objects.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/syscalls/announced.h"
#include "runner/ptrace/threads/machine_keys.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

static bool add_return_site(struct tenant *tenant, struct space *space, uint64_t address,
                            uint16_t flags)
{
    if (!mapping_at(space, address))
        mappings_refresh(tenant->supervisor, space);
    struct mapping *mapping = mapping_at(space, address);
    return mapping && space_active(space) & tenant->bit &&
           object_add_return_site(mapping->object, tenant->tag, address - mapping->bias, flags);
}

struct request {
    struct tenant *tenant; /* in whose commons it was made */
    uint32_t slot, kind;
    pid_t tid;
    uint64_t address;
};

static bool is_from_loader(const struct request *request)
{
    return request->kind == PTAP_REQUEST_LOADER;
}

/* Returns whether the thread will still find its context after the instruction that it is at. */
static bool follow_slot_register(const struct supervisor *supervisor, struct thread *thread)
{
    if (!MACHINE_HAS_KEYS)
        return false;
    uint64_t pc = ptap_host(commons_context(supervisor->commons, thread->slot))->registers[PTAP_PC];
    return machine_enter_coming_key(supervisor, thread, patches_body(thread->process->space, pc));
}

static void prepare(struct supervisor *supervisor, struct request *request)
{
    struct thread *thread = thread_find(supervisor, request->tid);
    if (thread && (is_from_loader(request) || request->kind == PTAP_REQUEST_CALL ||
                   request->kind == PTAP_REQUEST_ESCAPE))
        facts_end_keeping(supervisor, thread->process);
    if (thread && request->kind == PTAP_REQUEST_SLOT_REGISTER &&
        !is_releasing(thread->process->space) && !follow_slot_register(supervisor, thread))
        space_give_up_commons(supervisor, thread->process->space, machine_context_refusal);
    if (!thread || (!is_from_loader(request) && request->kind != PTAP_REQUEST_RETURN_SITE &&
                    request->kind != PTAP_REQUEST_RETURN_SITE_GO))
        return;
    struct space *space = thread->process->space;
    space->update_due = true;
    if (is_from_loader(request)) {
        space->files_changed = true;
        space->loading_thread = thread->tid;
    } else if (!add_return_site(request->tenant, space, request->address,
                                request->kind == PTAP_REQUEST_RETURN_SITE_GO ? PTAP_HOOK_GO : 0)) {
        request->address = 0;
    }
}

/* With no blocks to find, every traced thread soon comes to ask, and is then in neither half. */
static bool make_room_for_blocks(struct supervisor *supervisor, struct space *space)
{
    code_cache_forget_blocks(supervisor, space);
    space_pause(supervisor, space);
    bool has_room = code_cache_switch_halves(supervisor, space);
    if (!space->update_due && !is_releasing(space))
        space_resume(supervisor, space);
    return has_room;
}

/* The offset of the block for `address`, 0 if there can be none, or PTAP_ANSWER_LATER. */
static uint32_t find_block(struct supervisor *supervisor, struct space *space, uint64_t address,
                           bool has_changed)
{
    uint32_t known = has_changed ? 0 : code_cache_known_block(space, address);
    if (known)
        return known;
    if (code_cache_is_full(supervisor, space) && !make_room_for_blocks(supervisor, space))
        return PTAP_ANSWER_LATER;
    return code_cache_add_block(supervisor, space, address, has_changed);
}

static uint32_t answer_for(struct supervisor *supervisor, struct thread *thread,
                           const struct request *request)
{
    if (!thread)
        return 0;
    switch (request->kind) {
    case PTAP_REQUEST_BLOCK:
    case PTAP_REQUEST_CHANGED_BLOCK:
        return has_code_cache(supervisor, thread->process->space)
                   ? find_block(supervisor, thread->process->space, request->address,
                                request->kind == PTAP_REQUEST_CHANGED_BLOCK)
                   : 0;
    case PTAP_REQUEST_DISTRUST:
        code_cache_distrust(supervisor, thread->process->space, request->address);
        return 0;
    case PTAP_REQUEST_LOADER:
        thread->process->space->loading_thread = 0;
        VECTOR_EACH (mapping, &thread->process->space->mappings)
            mapping->is_being_loaded = false;
        return 0;
    case PTAP_REQUEST_CALL:
        announced_expect(thread);
        thread_interrupt(thread);
        return 0;
    case PTAP_REQUEST_CALL_END:
        call_probes_see_end(thread);
        return 0;
    case PTAP_REQUEST_SIGRETURN:
    case PTAP_REQUEST_CLONE:
        /* From that stop on, the thread stops at its system calls. */
        thread->program.call.stops |=
            request->kind == PTAP_REQUEST_CLONE ? CALL_STOPS_FOR_CLONE : CALL_STOPS_FOR_SIGRETURN;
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
        ptap_thread(commons_context(request->tenant->run.commons, request->slot));
    if (!thread && request->slot >= SLOT_FIRST_FREE)
        return;
    /* The request is met again when the binding has come. */
    if (thread && is_from_loader(request) &&
        bindings_are_awaited(thread->process->space) & space_active(thread->process->space))
        return;
    shared->answer = answer_for(supervisor, thread, request);
    SHARED_SET(shared->request, PTAP_REQUEST_NONE);
    commons_wake(&shared->request);
}

typedef VECTOR(struct request) request_list;

static void gather(struct tenant *tenant, request_list *requests)
{
    ASKER_EACH (slot, tenant) {
        const struct thread *thread =
            slot >= SLOT_FIRST_FREE ? tenant->supervisor->by_slot.items[slot] : NULL;
        struct ptap_thread *shared = ptap_thread(commons_context(tenant->run.commons, slot));
        uint32_t kind = SHARED_GET(shared->request);
        if (kind && !questions_include(kind))
            VECTOR_PUSH(requests,
                        {tenant, slot, kind, thread ? thread->tid : 0, shared->request_address});
    }
}

void requests_serve(struct supervisor *supervisor)
{
    request_list requests = {0};
    supervisor->rung = false;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        gather(tenant, &requests);
    VECTOR_EACH (request, &requests)
        prepare(supervisor, request);
    TENANT_EACH (tenant, supervisor, probing_tenants(supervisor))
        arming_serve(tenant);
    spaces_attend(supervisor);
    VECTOR_EACH (request, &requests)
        answer(supervisor, request);
    VECTOR_RELEASE(&requests);
}
