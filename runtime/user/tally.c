/* A thread's links, and the settling of what they have counted: see abi/user/tally.h.

   The first time that a thread takes an exit, the handlers run at once. So arrays get their keys in
   the usual order, and an exit whose handlers fail never gets a link, and fails each time. */
#include "runtime/user/tally.h"

#include "runtime/core/locks.h"

/* The translator keeps the first lock for this. It is held to settle, and to forget links. */
static struct ptap_lock *settling_lock(void)
{
    return &ptap_module.locks[0];
}

static struct ptap_tally *own_tally(struct ptap_context *context)
{
    return &ptap_user_host.tallies.by_slot[ptap_host(context)->id - 1];
}

static struct ptap_link_table *table_of(const struct ptap_tally *tally)
{
    const struct ptap_tallies *all = &ptap_user_host.tallies;
    size_t slot = tally - all->by_slot;
    return slot < all->table_count ? (void *)(all->tables + slot * all->table_size) : NULL;
}

static struct ptap_link *links_of(struct ptap_link_table *table)
{
    return (struct ptap_link *)&table->direct[ptap_user_host.tallies.most_exits];
}

/* A context poses as a tally's owner while it runs handlers for it. This is what it was before. */
struct pose {
    struct ptap_context *context;
    const struct ptap_tally_owner *owner;
    struct ptap_process process; /* the stand-in */
    struct ptap_process *own_process;
    const struct ptap_site *site;
    struct ptap_sample *sample;
    uint64_t pc, source;
    int32_t pid;
    uint32_t has_registers;
    uint8_t arrival;
};

static void begin_pose(struct pose *pose, struct ptap_context *context,
                       const struct ptap_tally_owner *owner)
{
    struct ptap_thread *thread = ptap_thread(context);
    struct ptap_host_context *host = ptap_host(context);
    pose->context = context;
    pose->owner = owner;
    pose->own_process = thread->process;
    pose->site = host->site;
    pose->sample = host->sample;
    pose->pc = host->registers[PTAP_PC];
    pose->source = thread->source;
    pose->pid = thread->pid;
    STORE(&thread->own_tid, thread->tid);
    pose->has_registers = host->has_registers;
    pose->arrival = thread->arrival;
    pose->process = *thread->process;
    pose->process.pid = thread->pid = owner->pid;
    pose->process.address_space = owner->address_space;
    STORE(&thread->tid, owner->tid);
    thread->process = &pose->process;
    host->has_registers = true;
    host->sample = NULL;
}

static void end_pose(const struct pose *pose)
{
    struct ptap_thread *thread = ptap_thread(pose->context);
    struct ptap_host_context *host = ptap_host(pose->context);
    pose->context->weight = 0;
    thread->process = pose->own_process;
    host->site = pose->site;
    host->sample = pose->sample;
    host->registers[PTAP_PC] = pose->pc;
    thread->source = pose->source;
    thread->pid = pose->pid;
    thread->tid = thread->own_tid;
    host->has_registers = pose->has_registers;
    thread->arrival = pose->arrival;
}

static uint64_t errors_so_far(void)
{
    return LOAD(&ptap_status.errors) + LOAD(&ptap_status.suppressed_errors);
}

/* Once the run has failed, one error is enough. */
static bool must_give_up(uint64_t errors_before)
{
    return ptap_are_tallies_over() ||
           (LOAD(&ptap_status.failed) && errors_so_far() != errors_before);
}

/* Returns whether any site of that kind is on. */
static bool run_sites(const struct pose *pose, enum ptap_site_kind kind,
                      const struct ptap_callout *step)
{
    struct ptap_context *context = pose->context;
    const struct ptap_site *const *site = pose->owner->sites;
    bool has_any = false;
    ptap_thread(context)->step = step;
    ptap_host(context)->registers[PTAP_PC] = step->address;
    for (uint64_t on = pose->owner->sites_on; on; on >>= 1, site++)
        if (on & 1 && (*site)->kind == kind) {
            has_any = true;
            ptap_host(context)->site = *site;
            (*site)->handler(context);
        }
    return has_any;
}

static void run_link(struct pose *pose, const struct ptap_link *link, uint64_t weight)
{
    const struct ptap_stretch *stretch = &link->stretch;
    struct ptap_thread *thread = ptap_thread(pose->context);
    struct ptap_callout step = {.text = stretch->texts};
    uint64_t errors = errors_so_far();
    pose->process.image = link->image;
    pose->context->weight = weight;
    thread->arrival = PTAP_ARRIVAL_NONE;
    for (uint64_t starts = stretch->starts; starts && !must_give_up(errors);) {
        unsigned start = __builtin_ctzll(starts);
        starts &= starts - 1;
        step.address = stretch->address + start;
        step.detail = (starts ? (unsigned)__builtin_ctzll(starts) : stretch->end) - start;
        if (!run_sites(pose, PTAP_SITE_ITRACE, &step))
            break;
        while (step.text && *step.text++)
            continue;
    }
    thread->arrival = link->arrival;
    thread->source = link->source;
    if (link->arrival && !must_give_up(errors))
        run_sites(pose, PTAP_SITE_BTRACE,
                  &(struct ptap_callout){.address = 0 - link->negated_target});
}

/* The caller has the lock. */
static void settle(struct ptap_context *context, struct ptap_tally *tally, bool with_links)
{
    uint32_t count = with_links ? LOAD(&tally->link_count) : 0;
    uint64_t errors = errors_so_far();
    struct pose pose;
    if (!count && !LOAD(&tally->unfinished.starts))
        return;
    begin_pose(&pose, context, &tally->owner);
    for (uint32_t index = 0; index < count && !must_give_up(errors); index++) {
        struct ptap_link *link = &links_of(table_of(tally))[index];
        uint64_t weight = LOAD(&link->count) - link->settled;
        link->settled += weight;
        if (weight)
            run_link(&pose, link, weight);
    }
    if (LOAD(&tally->unfinished.starts)) {
        struct ptap_link link = {.image = tally->image, .stretch = tally->unfinished};
        STORE(&tally->unfinished.starts, 0);
        run_link(&pose, &link, 1);
    }
    end_pose(&pose);
}

void ptap_host_settle_tallies(struct ptap_context *context)
{
    struct ptap_tally *tallies = ptap_user_host.tallies.by_slot;
    if (!tallies || !ptap_lock(context, settling_lock()))
        return;
    for (uint32_t slot = 0; slot < LOAD(&ptap_user_host.thread_count); slot++)
        settle(context, &tallies[slot], true);
    ptap_unlock(settling_lock());
}

void ptap_host_close_tallies(void)
{
    struct ptap_tally *tallies = ptap_user_host.tallies.by_slot;
    if (!tallies)
        return;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (uint32_t slot = 0; slot < LOAD(&ptap_user_host.thread_count); slot++)
        if (LOAD(&tallies[slot].open))
            STORE(&tallies[slot].open, NULL);
}

static struct ptap_link **place_of(struct ptap_link_table *table, const struct ptap_link *link)
{
    return link->is_chained ? &table->chains[ptap_link_bucket(link->exit, 0 - link->negated_target)]
                            : &table->direct[link->exit];
}

static struct ptap_link *find_link(struct ptap_link_table *table, const struct ptap_link *wanted)
{
    struct ptap_link *link = *place_of(table, wanted);
    while (link && (link->exit != wanted->exit || link->negated_target != wanted->negated_target))
        link = link->chain;
    return link;
}

static void add_link(struct ptap_tally *tally, const struct ptap_link *link)
{
    struct ptap_link_table *table = table_of(tally);
    struct ptap_link *added = &links_of(table)[tally->link_count], **place = place_of(table, link);
    *added = *link;
    added->chain = *place;
    STORE(&tally->link_count, tally->link_count + 1);
    STORE(place, added);
}

static bool is_full(const struct ptap_tally *tally)
{
    return tally->link_count == ptap_user_host.tallies.most_links;
}

void ptap_tally_count(struct ptap_context *context, const struct ptap_exit *exit, uint64_t target,
                      const struct ptap_block *next)
{
    struct ptap_tally *tally = own_tally(context);
    struct ptap_link_table *table = table_of(tally);
    bool has_entry = next && next->entry;
    if (has_entry && next->generation != tally->owner.generation)
        table = NULL;
    struct ptap_link link = {.entry = has_entry ? next->entry : 0,
                             .negated_target = 0 - target,
                             .exit = exit->number | (has_entry ? 0 : PTAP_LINK_UNUSED),
                             .arrival = has_entry ? exit->arrival : PTAP_ARRIVAL_NONE,
                             .is_chained = !has_entry || !exit->target,
                             .source = exit->source,
                             .image = ptap_host_image(context),
                             .stretch = exit->stretch};
    struct ptap_link *known = table ? find_link(table, &link) : NULL;
    if (known) {
        STORE(&known->count, known->count + 1);
        return;
    }
    if (LOAD(&ptap_status.failed))
        return;
    struct pose pose;
    uint64_t errors = errors_so_far();
    begin_pose(&pose, context, &tally->owner);
    run_link(&pose, &link, 1);
    end_pose(&pose);
    if (table && !is_full(tally) && errors_so_far() == errors)
        add_link(tally, &link);
}

void ptap_tally_relink(struct ptap_context *context, struct ptap_link *link,
                       const struct ptap_block *next)
{
    if (next && next->entry && next->generation == own_tally(context)->owner.generation)
        link->entry = next->entry;
}

static void forget_links(struct ptap_tally *tally)
{
    struct ptap_link_table *table = table_of(tally);
    while (tally->link_count)
        *place_of(table, &links_of(table)[--tally->link_count]) = NULL;
}

static bool is_same_owner(const struct ptap_tally_owner *one, const struct ptap_tally_owner *other)
{
    return one->tid == other->tid && one->pid == other->pid &&
           one->address_space == other->address_space && one->sites == other->sites &&
           one->sites_on == other->sites_on && one->generation == other->generation;
}

struct ptap_tally *ptap_tally_open(struct ptap_context *context, uint64_t sites_on,
                                   uint32_t generation, const struct ptap_code_cache *code_cache)
{
    const struct ptap_thread *thread = ptap_thread(context);
    struct ptap_tally *tally = own_tally(context);
    const struct ptap_tally_owner owner = {
        thread->pid, thread->tid, thread->process->address_space, thread->process->trace_sites,
        sites_on,    generation};
    bool starts_afresh = !is_same_owner(&tally->owner, &owner) || is_full(tally);
    if (starts_afresh || LOAD(&tally->unfinished.starts)) {
        STORE(&tally->open, NULL);
        if (!ptap_lock(context, settling_lock()))
            return NULL;
        settle(context, tally, starts_afresh);
        if (starts_afresh) {
            forget_links(tally);
            tally->owner = owner;
        }
        ptap_unlock(settling_lock());
    }
    tally->image = ptap_host_image(context);
    if (LOAD(&tally->open))
        return tally;
    /* Whoever changes one of these two closes the tally afterwards. */
    __atomic_store_n(&tally->open, table_of(tally), __ATOMIC_SEQ_CST);
    if (ptap_trace_sites_on(thread) != sites_on || LOAD(&code_cache->generation) != generation)
        STORE(&tally->open, NULL);
    return tally;
}
