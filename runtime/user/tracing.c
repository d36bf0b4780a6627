/* itrace and btrace. A traced thread runs from the code cache, where the runner has copied its
   instructions a block at a time, with a call of the trampoline before each (for itrace) and at
   every way out. Each way out is an event anyway, so blocks are not linked: this file finds the
   next one, runs the probes at its first instruction, and sends the thread on, into the code
   cache or back to the program's own code. */
#include "runtime/user/internal.h"

enum {
    WORD = sizeof(uint64_t),
    WAYS = 2,
    RETRY_NANOSECONDS = 1000 * 1000,
};

static bool is_on(const struct ptap_thread *thread, const struct ptap_site *site)
{
    return LOAD(&ptap_module.probe_states[site->probe].enabled) &&
           (thread->chosen || !(site->flags & PTAP_SITE_CHOSEN));
}

static bool has_site_on(const struct ptap_thread *thread)
{
    for (const struct ptap_site *const *site = thread->process->trace_sites; site && *site; site++)
        if (is_on(thread, *site))
            return LOAD(&ptap_module.status->phase) == PTAP_PHASE_RUNNING;
    return false;
}

/* The list has the btrace sites first. */
static void run_sites(struct ptap_context *context, const struct ptap_callout *step)
{
    struct ptap_thread *thread = ptap_thread(context);
    thread->step = step;
    for (const struct ptap_site *const *site = thread->process->trace_sites; site && *site; site++)
        if (((*site)->kind == PTAP_SITE_ITRACE || thread->arrival) && is_on(thread, *site))
            ptap_run_site(context, *site);
}

void ptap_trace_as_secondary(struct ptap_context *context, const struct ptap_callout *step)
{
    if (step)
        run_sites(context, step);
    ptap_thread(context)->in_code_cache = has_site_on(ptap_thread(context));
}

static const struct ptap_code_cache *code_cache_of(struct ptap_context *context)
{
    return &ptap_thread(context)->process->code_cache;
}

static __attribute__((noinline)) bool visit(struct ptap_context *context,
                                            const struct ptap_callout *step)
{
    struct ptap_action action = {.kind = PTAP_HOOK_TRACE, .tenant = code_cache_of(context)->tenant};
    return ptap_visit_secondary(context, step, &action);
}

static bool is_traced(struct ptap_context *context)
{
    return code_cache_of(context)->tenant ? visit(context, NULL)
                                          : has_site_on(ptap_thread(context));
}

void ptap_trace_step(struct ptap_context *context, const struct ptap_callout *step)
{
    if (code_cache_of(context)->tenant)
        visit(context, step);
    else
        run_sites(context, step);
    ptap_thread(context)->arrival = PTAP_ARRIVAL_NONE;
}

static uint64_t *ways_for(const struct ptap_code_cache *code_cache, uint64_t address)
{
    uint64_t set = (address ^ address >> 16) % (PTAP_KNOWN_BLOCKS / WAYS);
    return &code_cache->known_blocks[set * WAYS];
}

static const struct ptap_block *block_at(const struct ptap_code_cache *code_cache, uint32_t offset)
{
    return (const struct ptap_block *)(code_cache->start + offset);
}

static void remember(const struct ptap_code_cache *code_cache, uint32_t offset)
{
    const struct ptap_block *block = block_at(code_cache, offset);
    uint64_t *ways = ways_for(code_cache, block->step->address);
    STORE(&ways[1], LOAD(&ways[0]));
    STORE(&ways[0], (uint64_t)block->generation << 32 | offset);
}

/* Code can be rewritten or replaced at any time, and only looking tells. */
static bool is_current(const struct ptap_block *block, uint64_t address)
{
    uint32_t size = block->checked_size;
    uint64_t found, expected;
    for (uint32_t at = 0; size >= WORD && at < size; at += WORD) {
        uint32_t from = at + WORD <= size ? at : size - WORD;
        __builtin_memcpy(&expected, block->checked + from, WORD);
        if (!ptap_machine_load(address + from, WORD, &found) || found != expected)
            return false;
    }
    for (uint32_t at = 0; size < WORD && at < size; at++)
        if (!ptap_machine_load(address + at, 1, &found) || found != block->checked[at])
            return false;
    return true;
}

/* Makes the trampoline return to the code cache's own way on, which jumps to `next`. */
static void return_by_way_of_code_cache(struct ptap_context *context)
{
    uint64_t *return_address = ptap_machine_trampoline_return(ptap_host(context)->registers);
    *return_address = ptap_thread(context)->resume = code_cache_of(context)->way_on;
}

static __attribute__((noinline)) const struct ptap_block *
ask_for_block(struct ptap_context *context, enum ptap_request request, uint64_t address)
{
    struct ptap_thread *thread = ptap_thread(context);
    const struct ptap_code_cache *code_cache = code_cache_of(context);
    uint32_t offset, never = 0;
    /* The runner may need the room of the block that this thread has come from. */
    if (thread->in_code_cache)
        return_by_way_of_code_cache(context);
    thread->block = NULL;
    while ((offset = ptap_ask(context, request, address)) == PTAP_ANSWER_LATER)
        ptap_sleep_on(&never, 0, RETRY_NANOSECONDS);
    for (uint32_t other = offset; other; other = block_at(code_cache, other)->made_with)
        remember(code_cache, other);
    return offset ? block_at(code_cache, offset) : NULL;
}

static const struct ptap_block *find_block(struct ptap_context *context, uint64_t address)
{
    const struct ptap_code_cache *code_cache = code_cache_of(context);
    const uint64_t *ways = ways_for(code_cache, address);
    uint32_t generation = LOAD(&code_cache->generation);
    for (unsigned way = 0; way < WAYS; way++) {
        uint64_t entry = LOAD(&ways[way]);
        const struct ptap_block *block = block_at(code_cache, (uint32_t)entry);
        if (entry >> 32 == generation && block->step->address == address)
            return is_current(block, address)
                       ? block
                       : ask_for_block(context, PTAP_REQUEST_CHANGED_BLOCK, address);
    }
    return ask_for_block(context, PTAP_REQUEST_BLOCK, address);
}

static void go_on(struct ptap_context *context, const struct ptap_block *block)
{
    struct ptap_thread *thread = ptap_thread(context);
    thread->in_code_cache = is_traced(context) && block->body != block->native_body;
    thread->next = thread->in_code_cache ? block->body : block->native_body;
}

/* A system call is made in one place that never moves, since a thread may stay in it for long. */
static void go_to_system_call(struct ptap_context *context, const struct ptap_callout *exit)
{
    struct ptap_thread *thread = ptap_thread(context);
    thread->after_call = exit->address;
    thread->source = exit->source;
    return_by_way_of_code_cache(context);
    int number = (int)ptap_host(context)->registers[PTAP_CALL_NUMBER];
    if (number == PTAP_CALL_RT_SIGRETURN)
        ptap_ask(context, PTAP_REQUEST_SIGRETURN, 0);
    else if (ptap_call_clones(number))
        ptap_ask(context, PTAP_REQUEST_CLONE, 0);
    thread->next = code_cache_of(context)->system_call;
}

static bool is_inner_jump(const struct ptap_thread *thread, const struct ptap_block *block)
{
    return (thread->arrival == PTAP_ARRIVAL_BRANCH || thread->arrival == PTAP_ARRIVAL_JUMP) &&
           thread->source >= block->unit.start && thread->source < block->unit.end;
}

void ptap_trace_exit(struct ptap_context *context, const struct ptap_callout *exit)
{
    struct ptap_thread *thread = ptap_thread(context);
    uint64_t *registers = ptap_host(context)->registers;
    if (exit->role == PTAP_ROLE_SYSTEM_CALL) {
        go_to_system_call(context, exit);
        return;
    }
    uint64_t address = exit->address ? exit->address : thread->next;
    if (exit->role == PTAP_ROLE_EXIT) {
        thread->arrival = exit->detail;
        thread->source = exit->source;
    } else {
        ptap_machine_hide_system_call(registers, code_cache_of(context)->entrance, address);
    }
    registers[PTAP_PC] = address;
    const struct ptap_block *block = thread->block = find_block(context, address);
    if (!block) {
        thread->in_code_cache = false;
        return;
    }
    if (block->hooks) {
        ptap_host(context)->bias = block->hooks->bias;
        ptap_run_actions(context, block->hooks,
                         is_inner_jump(thread, block) ? block->arrival_count : 0);
    } else {
        ptap_trace_step(context, block->step);
    }
    go_on(context, block);
}

/* At a patched instruction, which the thread may have reached in the program's own code. */
void ptap_trace_action(struct ptap_context *context, const struct ptap_callout *callout)
{
    struct ptap_thread *thread = ptap_thread(context);
    if (callout->role == PTAP_ROLE_SITE) {
        thread->in_code_cache = false;
        thread->block = is_traced(context) ? find_block(context, callout->address) : NULL;
        thread->arrival =
            callout->actions->kind == PTAP_HOOK_ENTRY || callout->actions->kind == PTAP_HOOK_ENTERED
                ? PTAP_ARRIVAL_CALL
                : PTAP_ARRIVAL_NONE;
        thread->source = 0;
    }
    if (thread->block)
        ptap_trace_step(context, thread->block->step);
}

void ptap_trace_after_site(struct ptap_context *context, const struct ptap_callout *callout)
{
    struct ptap_thread *thread = ptap_thread(context);
    if (!is_traced(context) || !(thread->block = find_block(context, callout->address)))
        return;
    go_on(context, thread->block);
    return_by_way_of_code_cache(context);
}

bool ptap_host_instruction(struct ptap_context *context,
                           struct ptap_traced_instruction *instruction)
{
    const struct ptap_thread *thread = ptap_thread(context);
    uint16_t kind = ptap_host(context)->site->kind;
    if (kind != PTAP_SITE_ITRACE && kind != PTAP_SITE_BTRACE)
        return false;
    *instruction = (struct ptap_traced_instruction){thread->step->text ? thread->step->text : "",
                                                    thread->step->detail, thread->arrival,
                                                    thread->arrival ? thread->source : 0};
    return true;
}

bool ptap_host_choose_thread(struct ptap_context *context, bool chosen)
{
    ptap_thread(context)->chosen = chosen;
    return ptap_thread(context)->mode != PTAP_MODE_HELPER;
}
