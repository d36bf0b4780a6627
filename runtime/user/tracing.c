/* itrace and btrace. A traced thread runs from the code cache, where the runner has copied its
   instructions a block at a time. It calls the trampoline at a way out of a block: this file then
   finds the next one, runs the probes at its first instruction, and sends the thread on, into the
   code cache or back to the program's own code. If the probes are tallied, that happens only the
   first time. Otherwise it always does, and for itrace there is a call before each instruction. */
#include "runtime/user/tally.h"

enum {
    WORD = sizeof(uint64_t),
    WAYS = 2,
    RETRY_NANOSECONDS = 1000 * 1000,
};

/* What the run that has the probes is to do, in this order. It may be a secondary. */
struct errand {
    struct ptap_action action;
    const struct ptap_code_cache *code_cache;
    const struct ptap_block *block; /* that the thread has come to, or NULL */
    const struct ptap_exit *exit;   /* to be counted, as leading to `target`; or NULL */
    uint64_t target;
    struct ptap_link *link;          /* for an exit of kind CHANGED */
    const struct ptap_callout *step; /* whose probes are to run, or NULL */
    bool asks, enters;               /* whether the thread is traced, and is then to run `block` */
    /* The answers. */
    bool is_traced;
    struct ptap_tally *tally;
};

/* The list has the btrace sites first. */
static inline void run_sites(struct ptap_context *context, const struct ptap_callout *step,
                             bool with_itrace)
{
    struct ptap_thread *thread = ptap_thread(context);
    thread->step = step;
    for (const struct ptap_site *const *site = thread->process->trace_sites; site && *site; site++)
        if (((*site)->kind == PTAP_SITE_ITRACE ? with_itrace : thread->arrival) &&
            ptap_trace_site_is_on(thread, *site))
            ptap_run_site(context, *site);
}

static inline __attribute__((always_inline)) void do_errand(struct ptap_context *context,
                                                            struct errand *errand)
{
    const struct ptap_block *block = errand->block;
    if (errand->exit && errand->exit->kind == PTAP_EXIT_CHANGED)
        ptap_tally_relink(context, errand->link, block);
    else if (errand->exit)
        ptap_tally_count(context, errand->exit, errand->target, block);
    if (errand->step)
        run_sites(context, errand->step, !block || !block->entry);
    uint64_t sites_on = errand->asks ? ptap_trace_sites_on(ptap_thread(context)) : 0;
    errand->is_traced = sites_on != 0;
    if (sites_on && errand->enters && ptap_user_host.tallies.by_slot) {
        errand->tally = ptap_tally_open(context, sites_on, block->generation, errand->code_cache);
        errand->is_traced = errand->tally != NULL;
    }
}

void ptap_trace_as_secondary(struct ptap_context *context, const struct ptap_action *action)
{
    do_errand(context, (struct errand *)action);
}

static const struct ptap_code_cache *code_cache_of(struct ptap_context *context)
{
    return &ptap_thread(context)->process->code_cache;
}

static __attribute__((noinline)) struct errand visit(struct ptap_context *context,
                                                     struct errand errand)
{
    errand.action =
        (struct ptap_action){.kind = PTAP_HOOK_TRACE, .tenant = errand.code_cache->tenant};
    ptap_visit_secondary(context, errand.step, &errand.action);
    return errand;
}

static inline __attribute__((always_inline)) bool send(struct ptap_context *context,
                                                       struct errand errand)
{
    struct ptap_thread *thread = ptap_thread(context);
    errand.code_cache = code_cache_of(context);
    if (errand.code_cache->tenant)
        errand = visit(context, errand);
    else
        do_errand(context, &errand);
    if (errand.step)
        thread->arrival = PTAP_ARRIVAL_NONE;
    if (errand.enters) {
        const struct ptap_block *block = errand.block;
        thread->tally = errand.tally;
        thread->in_code_cache = errand.is_traced && block->body != block->native_body;
        thread->next = thread->in_code_cache ? block->body : block->native_body;
    }
    return errand.is_traced;
}

static bool is_traced(struct ptap_context *context)
{
    return send(context, (struct errand){.asks = true});
}

static void go_on(struct ptap_context *context, const struct ptap_block *block)
{
    send(context, (struct errand){.block = block, .asks = true, .enters = true});
}

void ptap_trace_step(struct ptap_context *context, const struct ptap_callout *step)
{
    send(context, (struct errand){.step = step});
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

void ptap_trace_before_call(struct ptap_context *context, long number)
{
    const uint64_t *registers = ptap_host(context)->registers;
    const uint64_t arguments[] = {
        registers[PTAP_CALL_FIRST_ARGUMENT], registers[PTAP_CALL_SECOND_ARGUMENT],
        registers[PTAP_CALL_THIRD_ARGUMENT], registers[PTAP_CALL_FOURTH_ARGUMENT],
        registers[PTAP_CALL_FIFTH_ARGUMENT]};
    const struct ptap_range *code = LOAD(&code_cache_of(context)->trusted);
    if (code && ptap_call_may_change(number, arguments, (struct ptap_range){0, UINT64_MAX}))
        for (; code->end; code++)
            if (ptap_call_may_change(number, arguments, *code))
                ptap_ask(context, PTAP_REQUEST_DISTRUST, code->start);
}

/* A system call is made in one place that never moves, since a thread may stay in it for long. */
static void go_to_system_call(struct ptap_context *context, uint64_t start, uint64_t end)
{
    struct ptap_thread *thread = ptap_thread(context);
    thread->after_call = end;
    thread->source = start;
    return_by_way_of_code_cache(context);
    int number = (int)ptap_host(context)->registers[PTAP_CALL_NUMBER];
    if (number == PTAP_CALL_RT_SIGRETURN)
        ptap_ask(context, PTAP_REQUEST_SIGRETURN, 0);
    else if (ptap_call_clones(number))
        ptap_ask(context, PTAP_REQUEST_CLONE, 0);
    else
        ptap_trace_before_call(context, number);
    thread->next = code_cache_of(context)->system_call;
}

static bool is_inner_jump(const struct ptap_thread *thread, const struct ptap_block *block)
{
    return (thread->arrival == PTAP_ARRIVAL_BRANCH || thread->arrival == PTAP_ARRIVAL_JUMP) &&
           thread->source >= block->unit.start && thread->source < block->unit.end;
}

/* `exit` is that of a tallied block, or NULL. */
static inline __attribute__((always_inline)) void
arrive(struct ptap_context *context, uint64_t address, const struct ptap_exit *exit)
{
    struct ptap_thread *thread = ptap_thread(context);
    ptap_host(context)->registers[PTAP_PC] = address;
    const struct ptap_block *block = thread->block = find_block(context, address);
    struct errand errand = {.block = block, .exit = exit, .target = address, .link = thread->link};
    if (block && !block->hooks) {
        /* The branch is then counted with the exit. */
        if (exit && block->entry)
            thread->arrival = PTAP_ARRIVAL_NONE;
        errand.step = block->step;
        errand.asks = errand.enters = true;
        send(context, errand);
        return;
    }
    if (exit)
        send(context, errand);
    if (!block) {
        thread->in_code_cache = false;
        return;
    }
    ptap_host(context)->bias = block->hooks->bias;
    ptap_run_actions(context, block->hooks,
                     is_inner_jump(thread, block) ? block->arrival_count : 0);
    go_on(context, block);
}

static __attribute__((noinline)) void leave_tallied_block(struct ptap_context *context)
{
    struct ptap_thread *thread = ptap_thread(context);
    /* A copy, since the runner may need the block's room. */
    const struct ptap_exit exit =
        *(const struct ptap_exit *)(code_cache_of(context)->start + thread->exit);
    thread->exit = 0;
    if (exit.kind == PTAP_EXIT_SYSTEM_CALL) {
        send(context, (struct errand){.exit = &exit, .target = exit.target});
        go_to_system_call(context, exit.source, exit.target);
        return;
    }
    thread->arrival = exit.arrival;
    thread->source = exit.source;
    arrive(context, exit.target ? exit.target : thread->next, &exit);
}

void ptap_trace_exit(struct ptap_context *context, const struct ptap_callout *exit)
{
    struct ptap_thread *thread = ptap_thread(context);
    if (exit->role == PTAP_ROLE_TALLY) {
        leave_tallied_block(context);
        return;
    }
    if (exit->role == PTAP_ROLE_SYSTEM_CALL) {
        go_to_system_call(context, exit->source, exit->address);
        return;
    }
    uint64_t address = exit->address ? exit->address : thread->next;
    if (exit->role == PTAP_ROLE_EXIT) {
        thread->arrival = exit->detail;
        thread->source = exit->source;
    } else {
        ptap_machine_hide_system_call(ptap_host(context)->registers,
                                      code_cache_of(context)->entrance, address);
    }
    arrive(context, address, NULL);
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
        send(context, (struct errand){.block = thread->block, .step = thread->block->step});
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
