/* The code cache of one address space: translating blocks when threads ask for them. It has two
   halves. When one is full its blocks are forgotten and the other is used, once no thread is left
   in that. Forgetting blocks never disturbs their code, so a thread may always finish the one that
   it is in. */
#include "runner/ptrace/codecache/code_cache.h"

#include "runner/patch/object/units.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/objects.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <string.h>

enum {
    PROLOGUE_SIZE = PTAP_PAGE_SIZE,
    /* A request costs as much as translating many blocks, so those that may follow come with it. */
    MOST_BLOCKS_AT_ONCE = 24,
    PAGES_AT_ONCE = 8,
};

static const struct commons *commons_of(const struct supervisor *supervisor)
{
    return supervisor->tracing_tenant->run.commons;
}

static uint32_t half_size(const struct supervisor *supervisor)
{
    return (commons_of(supervisor)->code_cache_size - PROLOGUE_SIZE) / 2;
}

static uint32_t half_start(const struct supervisor *supervisor, unsigned half)
{
    return PROLOGUE_SIZE + half * half_size(supervisor);
}

void code_cache_prepare(struct supervisor *supervisor)
{
    uint64_t start = commons_of(supervisor)->code_cache;
    struct block_output output = {start,
                                  start,
                                  .origins = &supervisor->prologue_origins,
                                  .marks = &supervisor->module->marks,
                                  .host = supervisor->commons->host,
                                  .size = commons_of(supervisor)->code_cache_size};
    supervisor->prologue = block_add_prologue(&output);
    supervisor->prologue_bytes = output.bytes;
}

static void empty_half(struct code_cache *code_cache, unsigned half)
{
    code_cache->half = half;
    code_cache->used = code_cache->exit_count = 0;
    code_cache->origins[half].count = code_cache->stretches[half].count = 0;
}

static void describe(struct supervisor *supervisor, const struct space *space)
{
    const struct process *described = NULL;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->process != described)
            tracing_describe(supervisor, described = (*thread)->process);
}

void code_cache_start(struct supervisor *supervisor, struct space *space)
{
    struct code_cache *code_cache = &space->code_cache;
    empty_half(code_cache, 1);
    empty_half(code_cache, 0);
    code_cache->has_read_map = false;
    code_cache_forget_blocks(supervisor, space);
    space_write(space, commons_of(supervisor)->code_cache, supervisor->prologue_bytes.bytes,
                supervisor->prologue_bytes.length);
    describe(supervisor, space);
}

void code_cache_distrust(struct supervisor *supervisor, struct space *space, uint64_t address)
{
    struct mapping *mapping = mapping_at(space, address);
    if (!mapping || !mapping_is_trusted(mapping))
        return;
    mapping->is_distrusted = true;
    space->code_cache.has_read_map = false;
    code_cache_forget_blocks(supervisor, space);
    describe(supervisor, space);
}

bool code_cache_has(const struct supervisor *supervisor, const struct space *space,
                    uint64_t address)
{
    return has_code_cache(supervisor, space) &&
           address - commons_of(supervisor)->code_cache < commons_of(supervisor)->code_cache_size;
}

const struct origin *code_cache_origin(const struct supervisor *supervisor,
                                       const struct space *space, uint64_t address)
{
    if (!code_cache_has(supervisor, space, address))
        return NULL;
    uint64_t offset = address - commons_of(supervisor)->code_cache;
    return origins_find(offset < PROLOGUE_SIZE
                            ? &supervisor->prologue_origins
                            : &space->code_cache.origins[offset >= half_start(supervisor, 1)],
                        offset);
}

uint64_t code_cache_recovery(const struct supervisor *supervisor, const struct space *space,
                             uint64_t address)
{
    const struct origin *origin = code_cache_origin(supervisor, space, address);
    return origin && origin->compares ? commons_of(supervisor)->code_cache + origin[1].offset : 0;
}

void code_cache_note_unfinished(const struct supervisor *supervisor, struct thread *thread,
                                bool has_faulted)
{
    const struct space *space = thread->process->space;
    struct ptap_tally *tally = tally_of(supervisor, thread);
    const struct origin *origin =
        tally ? code_cache_origin(supervisor, space, machine_pc(thread_machine(thread))) : NULL;
    if (!origin || origin->offset < PROLOGUE_SIZE)
        return;
    __auto_type stretches =
        &space->code_cache.stretches[origin->offset >= half_start(supervisor, 1)];
    struct ptap_stretch stretch =
        stretches->items[COUNT_UP_TO(stretches, offset, origin->offset) - 1].stretch;
    /* The probes fire before an instruction, and so also for one that faults. */
    unsigned begun = origin->uncounted + (has_faulted && !origin->spans);
    uint64_t later = begun < 64 ? stretch.starts >> begun << begun : 0;
    tally->unfinished = (struct ptap_stretch){
        stretch.address, 0, stretch.texts, later ? (uint32_t)__builtin_ctzll(later) : stretch.end};
    SHARED_SET(tally->unfinished.starts, stretch.starts & ~later);
}

static bool is_in_half(const struct supervisor *supervisor, unsigned half, uint64_t address)
{
    return address - commons_of(supervisor)->code_cache - half_start(supervisor, half) <
           half_size(supervisor);
}

static bool needs_half(struct supervisor *supervisor, struct thread *thread, unsigned half)
{
    const struct ptap_thread *shared = shared_thread(supervisor, thread);
    /* A thread that is stuck in a page fault may be anywhere. A system call returns to neither
     * half. */
    if (!is_stopped(thread))
        return is_alive(thread) && shared->in_code_cache && task_call_number(thread->tid) < 0;
    uint64_t pc = machine_pc(thread_machine(thread));
    if (is_in_handler(supervisor, thread))
        return !shared->request || is_in_half(supervisor, half, shared->resume) ||
               is_in_half(supervisor, half, (uint64_t)shared->block);
    const struct origin *origin = code_cache_origin(supervisor, thread->process->space, pc);
    /* Where the target is in a register, the exit's record may be in another. */
    return is_in_half(supervisor, half, pc) ||
           (origin &&
            (origin->base == ORIGIN_FROM_REGISTER || is_in_half(supervisor, half, shared->next) ||
             is_in_half(supervisor, half, commons_of(supervisor)->code_cache + shared->exit))) ||
           module_has_code_at(supervisor->module, pc);
}

bool code_cache_may_hold(struct supervisor *supervisor, struct thread *thread)
{
    if (!is_stopped(thread))
        return SHARED_GET(shared_thread(supervisor, thread)->in_code_cache) ||
               thread->run != THREAD_IN_VFORK;
    uint64_t pc = machine_pc(thread_machine(thread));
    return is_in_handler(supervisor, thread) || module_has_code_at(supervisor->module, pc) ||
           code_cache_has(supervisor, thread->process->space, pc);
}

bool code_cache_switch_halves(struct supervisor *supervisor, struct space *space)
{
    struct code_cache *code_cache = &space->code_cache;
    bool is_free = true;
    VECTOR_EACH (thread, &space->threads)
        is_free &= !needs_half(supervisor, *thread, !code_cache->half);
    if (is_free) {
        empty_half(code_cache, !code_cache->half);
        say_note(&supervisor->tracing_tenant->run,
                 "process %d: the code cache was full, and starts again", space->owner);
    }
    return is_free;
}

static const struct loaded_region *code_region_at(const struct space *space, uint64_t address)
{
    const struct loaded_region *region = space_region_at(space, address);
    return region && region->executable ? region : NULL;
}

/* An instruction with hooks is always the first of a block, whether or not they are armed. */
static uint64_t next_hook(const struct hooks *hooks, uint64_t address)
{
    size_t low = COUNT_BELOW(hooks, address, address);
    return low < hooks->count ? hooks->items[low].address : UINT64_MAX;
}

static uint64_t next_hook_in(const struct mapping *mapping, uint64_t address)
{
    uint64_t fixed = next_hook(&mapping->object->hooks, address - mapping->bias);
    uint64_t added = next_hook(&mapping->object->return_sites, address - mapping->bias);
    uint64_t next = fixed < added ? fixed : added;
    return next == UINT64_MAX ? next : next + mapping->bias;
}

typedef VECTOR(struct ptap_action) action_list;

static void find_actions(struct supervisor *supervisor, const struct space *space,
                         struct mapping *mapping, struct block_source *source, action_list *actions)
{
    uint64_t address = source->address - mapping->bias;
    uint32_t number = object_unit_at(mapping->object, address);
    const struct hooked_unit *unit = &mapping->object->units.items[number];
    struct hooks hooks = {0};
    planning_find_hooks(supervisor, space, mapping, number, &hooks);
    VECTOR_EACH (hook, &hooks)
        if (hook->address == address) {
            VECTOR_PUSH(actions,
                        hook_action(supervisor->tenants[hook_tenant(hook)]->run.module, hook));
            if (hook_is_for_arrivals(hook, address == unit->part.start))
                source->header.arrival_count = actions->count;
        }
    source->header.unit =
        (struct ptap_range){mapping->bias + unit->part.start, mapping->bias + unit->part.end};
    source->bias = mapping->bias;
    source->actions = actions->items;
    source->action_count = actions->count;
    VECTOR_RELEASE(&hooks);
}

/* The blocks that one request brings. Most of them come from the same few pages. */
struct batch {
    struct supervisor *supervisor;
    const struct space *space;
    uint64_t page_ends[PAGES_AT_ONCE]; /* or 0 */
    uint8_t (*pages)[PTAP_PAGE_SIZE];
};

static size_t read_code(struct batch *batch, uint64_t address, uint8_t bytes[BLOCK_READ_SIZE])
{
    uint64_t page = address & -(uint64_t)PTAP_PAGE_SIZE, end = page + PTAP_PAGE_SIZE;
    size_t index = page / PTAP_PAGE_SIZE % PAGES_AT_ONCE;
    if (end - address < BLOCK_READ_SIZE)
        return space_read_some(batch->space, address, bytes, BLOCK_READ_SIZE);
    if (batch->page_ends[index] != end)
        batch->page_ends[index] =
            space_read(batch->space, page, batch->pages[index], PTAP_PAGE_SIZE) ? end : 0;
    if (!batch->page_ends[index])
        return 0;
    memcpy(bytes, batch->pages[index] + (address - page), BLOCK_READ_SIZE);
    return BLOCK_READ_SIZE;
}

/* Returns the block's offset, or 0 if there is no code to run there. */
static uint32_t translate(struct supervisor *supervisor, struct space *space, uint64_t address,
                          uint32_t made_with, struct block_output *output, bool *moved)
{
    const struct module *module = supervisor->tracing_tenant->run.module;
    const struct loaded_region *region = code_region_at(space, address);
    bool tallies = commons_of(supervisor)->tallies.by_slot;
    uint8_t actual[BLOCK_READ_SIZE], bytes[BLOCK_READ_SIZE];
    size_t size = region ? read_code(output->data, address, actual) : 0;
    if (!size)
        return 0;
    struct block_source source = {.address = address,
                                  .bytes = memcpy(bytes, actual, size),
                                  .actual = region->readable ? actual : NULL,
                                  .size = size,
                                  .stop = address + BLOCK_STOP_SIZE,
                                  .steps = module->site_kinds & MODULE_KIND(PTAP_SITE_ITRACE) &&
                                           !tallies,
                                  .tallies = tallies,
                                  .is_writable = region->writable,
                                  .disassembles = module->about.needs & PTAP_NEEDS_DISASSEMBLY,
                                  .header = {.native_body = patches_body(space, address),
                                             .generation = space->code_cache.generation,
                                             .made_with = made_with}};
    struct mapping *mapping = mapping_at(space, address);
    action_list actions = {0};
    source.stop = source.stop < region->end ? source.stop : region->end;
    if (mapping) {
        uint64_t hook = next_hook_in(mapping, address + 1);
        source.is_trusted = space->code_cache.can_trust && mapping_is_trusted(mapping) &&
                            !region->writable && !region->shared;
        source.stop = source.stop < hook ? source.stop : hook;
        patches_undraw(mapping, address, bytes, size);
        if (next_hook_in(mapping, address) == address)
            find_actions(supervisor, space, mapping, &source, &actions);
    }
    uint32_t offset = block_add(output, &source, moved);
    if (tallies)
        VECTOR_PUSH(&space->code_cache.stretches[space->code_cache.half],
                    {offset, output->stretch, source.is_trusted ? output->entry : 0});
    VECTOR_RELEASE(&actions);
    return offset;
}

static bool has_room(const struct supervisor *supervisor, const struct code_cache *code_cache,
                     size_t taken, uint32_t exit_count)
{
    const struct ptap_tallies *tallies = &commons_of(supervisor)->tallies;
    return code_cache->used + taken + 4 * BLOCK_MOST_SIZE <= half_size(supervisor) &&
           (!tallies->by_slot || exit_count + BLOCK_READ_SIZE <= tallies->most_exits);
}

/* Without the supervisor, a thread could not go on from the middle of a window. */
static uint64_t way_to(void *data, uint64_t address)
{
    const struct space *space = ((const struct batch *)data)->space;
    return patches_is_within_window(space, address) ? patches_body(space, address) : address;
}

static const char *keep_texts(void *data, const struct text *texts)
{
    struct supervisor *supervisor = ((struct batch *)data)->supervisor;
    struct run *run = &supervisor->tracing_tenant->run;
    const char *kept =
        facts_add_table(run->commons, &supervisor->instruction_texts, texts->bytes, texts->length);
    if (!kept && !run->failed)
        say_error(run, "there is no room for the texts of more instructions");
    return kept;
}

/* A processor that has not lately seen a jump finds a direct one's target much sooner. Code that
   threads may be running is never rewritten, so a jump to a block that comes later stays as it is.
 */
static void straighten_jumps(const struct space *space, struct block_output *output)
{
    __auto_type stretches = &space->code_cache.stretches[space->code_cache.half];
    VECTOR_EACH (jump, &output->jumps) {
        uint32_t block = code_cache_known_block(space, jump->target);
        uint64_t entry =
            block ? stretches->items[COUNT_BELOW(stretches, offset, block)].lasting_entry : 0;
        if (entry)
            block_straighten(output, jump, entry);
    }
    VECTOR_RELEASE(&output->jumps);
}

static uint32_t translate_with_successors(struct supervisor *supervisor, struct space *space,
                                          uint64_t address)
{
    uint8_t pages[PAGES_AT_ONCE][PTAP_PAGE_SIZE];
    struct code_cache *code_cache = &space->code_cache;
    struct block_output output = {.base = commons_of(supervisor)->code_cache,
                                  .address = commons_of(supervisor)->code_cache +
                                             half_start(supervisor, code_cache->half) +
                                             code_cache->used,
                                  .origins = &code_cache->origins[code_cache->half],
                                  .way_to = way_to,
                                  .data = &(struct batch){supervisor, space, .pages = pages},
                                  .keep = keep_texts,
                                  .gate = (uint64_t)&supervisor->commons->host->gate,
                                  .way_to_module = supervisor->prologue.way_to_module,
                                  .exit_count = code_cache->exit_count};
    bool moved, ignored;
    uint32_t wanted = translate(supervisor, space, address, 0, &output, &moved), others = 0;
    if (!wanted)
        return 0;
    if (!moved)
        say_warning(&supervisor->tracing_tenant->run,
                    "the instruction at %#llx cannot be run from the code cache: itrace and btrace "
                    "may miss what follows it",
                    (unsigned long long)address);
    *table_slot_bytes(&code_cache->blocks, &address, sizeof address) = (void *)(uintptr_t)wanted;
    for (size_t index = 0, count = 1;
         index < output.successors.count && count < MOST_BLOCKS_AT_ONCE &&
         has_room(supervisor, code_cache, output.bytes.length, output.exit_count);
         index++) {
        uint64_t next = output.successors.items[index];
        uint32_t offset = table_get_bytes(&code_cache->blocks, &next, sizeof next)
                              ? 0
                              : translate(supervisor, space, next, others, &output, &ignored);
        if (offset) {
            *table_slot_bytes(&code_cache->blocks, &next, sizeof next) = (void *)(uintptr_t)offset;
            others = offset;
            count++;
        }
    }
    memcpy(output.bytes.bytes + (output.base + wanted - output.address) +
               offsetof(struct ptap_block, made_with),
           &others, sizeof others);
    straighten_jumps(space, &output);
    bool written = space_write(space, output.address, output.bytes.bytes, output.bytes.length);
    code_cache->used += output.bytes.length;
    code_cache->exit_count = output.exit_count;
    text_release(&output.bytes);
    VECTOR_RELEASE(&output.successors);
    if (!written)
        code_cache_forget_blocks(supervisor, space);
    return written ? wanted : 0;
}

uint32_t code_cache_known_block(const struct space *space, uint64_t address)
{
    return (uintptr_t)table_get_bytes(&space->code_cache.blocks, &address, sizeof address);
}

bool code_cache_is_full(const struct supervisor *supervisor, const struct space *space)
{
    return !has_room(supervisor, &space->code_cache, 0, space->code_cache.exit_count);
}

uint32_t code_cache_add_block(struct supervisor *supervisor, struct space *space, uint64_t address,
                              bool has_changed)
{
    const struct loaded_region *region = code_region_at(space, address);
    if (has_changed && commons_of(supervisor)->tallies.by_slot)
        code_cache_distrust(supervisor, space, address);
    if (!region || (has_changed && !region->writable) || !space->code_cache.has_read_map)
        mappings_refresh(supervisor, space);
    space->code_cache.has_read_map = true;
    return translate_with_successors(supervisor, space, address);
}
