/* Laying out the commons and handing out its parts. */
#include "runner/session/commons.h"

#include "binary/elf/loaded.h"
#include "machine/session/addresses.h"
#include "runtime/host/schedule.h"
#include "support/proc/pages.h"
#include "support/random.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MEBIBYTE (1ULL << 20)
#define BASE_ALIGNMENT (2 * MEBIBYTE)
#define BASE_CHOICES 32768
#define MOST_BELOW_BASE ((uint64_t)PTAP_MOST_SLOTS * COMMONS_STEP_SIZE)

enum {
    /* For the host's own frames, and for a signal that arrives after the supervisor has died. */
    STACK_MARGIN = 48 * 1024,
    DEFAULT_RING_SIZE = 8 * 1024 * 1024,
    FEWEST_SLOTS = 128,
    SLOTS_AT_ONCE = 16,
    MOST_LATE_SITES = 500 * 1000,
    FEWEST_LATE_SITES = 8000,
    CODE_PER_EXIT = 128, /* bytes of the code cache, which is less than blocks take */
    MOST_LINKS = 1 << 18,
    FEWEST_LINKS = 1 << 14,
    MOST_LINK_TABLES = 512,
    FEWEST_LINK_TABLES = 8,
};

static uint64_t round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

uint64_t commons_choose_base(void)
{
    return COMMONS_LOWEST_BASE + random_number() % BASE_CHOICES * BASE_ALIGNMENT;
}

typedef VECTOR(struct ptap_range) range_list;

static void add_taken(pid_t pid, range_list *taken)
{
    struct loaded_map map = {0};
    if (loaded_map_read(pid, &map, NULL))
        VECTOR_EACH (region, &map.regions)
            if (region->end > COMMONS_LOWEST_BASE - MOST_BELOW_BASE &&
                region->start < COMMONS_HIGHEST_BASE)
                VECTOR_PUSH(taken, {region->start, region->end});
    loaded_map_release(&map);
}

static uint64_t first_fit(const range_list *taken, uint64_t base, uint64_t size)
{
    for (uint64_t tried = 0; tried != base;) {
        tried = base;
        VECTOR_EACH (range, taken)
            if (range->end > base - MOST_BELOW_BASE && range->start < base + size)
                base = round_up(range->end + MOST_BELOW_BASE, BASE_ALIGNMENT);
    }
    return base;
}

bool commons_may_have_been_at(uint64_t address)
{
    return address >= COMMONS_LOWEST_BASE && address < COMMONS_HIGHEST_BASE;
}

static void *claim(struct commons *commons, uint64_t size)
{
    void *start = (void *)(commons->base + commons->size);
    commons->size += round_up(size, page_size());
    return start;
}

/* A target can make the file longer too, but nobody can make it shorter. */
bool commons_provide_slot(struct commons *commons, uint32_t slot)
{
    uint32_t count = round_up(slot + 1, SLOTS_AT_ONCE);
    off_t size = (off_t)((uint64_t)commons->slots - commons->base + count * commons->slot_size);
    if (slot < commons->provided_slots)
        return true;
    if (ftruncate(commons->descriptor, size) != 0 && lseek(commons->descriptor, 0, SEEK_END) < size)
        return false;
    commons->provided_slots = count;
    return true;
}

static bool map_here(struct commons *commons, const struct module *module, int created,
                     struct failure *failure)
{
    void *base = (void *)commons->base, *private_memory = (void *)(commons->base + commons->size);
    commons->descriptor =
        created >= 0 ? created : memfd_create("ptap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (commons->descriptor < 0 || !commons_provide_slot(commons, SLOT_FIRST_FREE) ||
        (created < 0 &&
         fcntl(commons->descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0) ||
        !(commons->is_mapped =
              mmap(base, commons->size + commons->private_size, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
                   0) == base) ||
        mmap(base, commons->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             commons->descriptor, 0) != base ||
        mmap(private_memory, commons->private_size, PROT_READ,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != private_memory)
        return fail(failure,
                    "cannot set aside %llu MiB of address space for the script: %m "
                    "(see ulimit -v and -f)",
                    commons->size / MEBIBYTE);
    madvise(base, commons->size, MADV_DONTDUMP);
    if (created < 0)
        memcpy((void *)module->base, module->image, module->size);
    /* Under PR_SET_MDWE a mapping can be executable only from its start. */
    return mmap((void *)module->base, module->code_size, PROT_READ | PROT_EXEC,
                MAP_SHARED | MAP_FIXED, commons->descriptor,
                (off_t)(module->base - commons->base)) != MAP_FAILED ||
           fail(failure, "this system does not let the module's code be made executable: %m");
}

static uint64_t code_cache_size(bool thrifty)
{
    const char *setting = getenv("PTAP_CODE_CACHE_MB");
    return clamp(setting   ? strtoull(setting, NULL, 10)
                 : thrifty ? 64
                           : 256,
                 1, COMMONS_MOST_CODE_CACHE_MB) *
           MEBIBYTE;
}

/* Moves the sites, and their counts, to where those that are bound at run time can follow them. */
static void move_sites(struct commons *commons, struct module *module)
{
    module->site_room = commons->site_room;
    struct ptap_site *own = memory_allocate(module->site_room * sizeof *own);
    size_t size = module->about.site_count * sizeof *own;
    if (size) {
        memcpy(own, module->sites, size);
        memcpy(commons->sites, module->about.sites, size);
    }
    free(module->sites);
    module->sites = own;
    for (uint32_t index = 0; index < module->about.site_count; index++)
        commons->sites[index].number = index;
    commons->about = (struct ptap_module *)module->about_address;
    commons->about->sites = module->about.sites = commons->sites;
    *(struct ptap_hits *)module->about.hits = (struct ptap_hits){
        commons->counts, module->site_room, module->hits.own_rows, module->hits.shared_rows};
}

static void lay_out_tallies(struct commons *commons, bool thrifty)
{
    struct ptap_tallies *tallies = &commons->tallies;
    tallies->most_exits = commons->code_cache_size / 2 / CODE_PER_EXIT;
    tallies->most_links = thrifty ? FEWEST_LINKS : MOST_LINKS;
    tallies->table_count = thrifty ? FEWEST_LINK_TABLES : MOST_LINK_TABLES;
    tallies->table_size =
        round_up(sizeof(struct ptap_link_table) + tallies->most_exits * sizeof(struct ptap_link *) +
                     tallies->most_links * sizeof(struct ptap_link),
                 page_size());
    tallies->by_slot = claim(commons, commons->slot_count * sizeof *tallies->by_slot);
    tallies->tables = claim(commons, tallies->table_count * tallies->table_size);
}

/* Sets all the sizes and addresses. */
static void lay_out(struct commons *commons, const struct module *module, uint64_t ring_size,
                    bool thrifty)
{
    const struct ptap_module *about = &module->about;
    bool has_tables = about->needs & MODULE_TABLE_NEEDS;
    *commons = (struct commons){.descriptor = -1, .ring_size = MEBIBYTE};
    commons->heap_size = clamp(about->heap_size, 0, thrifty ? 64 * MEBIBYTE : UINT64_MAX);
    while (commons->ring_size < (ring_size ?: DEFAULT_RING_SIZE))
        commons->ring_size *= 2;
    commons->stack_size = round_up(about->stack_size + STACK_MARGIN, PTAP_THREAD_SIZE);
    commons->slot_size =
        round_up(commons->stack_size + PTAP_THREAD_SIZE + about->context_size, page_size());
    commons->slot_count =
        clamp((thrifty ? 0 : 4096 * MEBIBYTE) / commons->slot_size, FEWEST_SLOTS, PTAP_MOST_SLOTS);
    commons->tables_size = (has_tables ? 1024 : 256) * MEBIBYTE / (thrifty ? 32 : 1);
    bool traces = module->site_kinds & MODULE_TRACE_KINDS;
    commons->code_cache_size = traces ? code_cache_size(thrifty) : 0;
    commons->private_size =
        commons->code_cache_size + (module->site_kinds & MODULE_KIND(PTAP_SITE_RETURN)
                                        ? sizeof(struct ptap_private)
                                    : traces ? offsetof(struct ptap_private, return_sites)
                                             : offsetof(struct ptap_private, blocks));

    uint64_t steps_size = round_up(commons->slot_count * COMMONS_STEP_SIZE, page_size());
    commons->base = module->base - steps_size;
    commons->steps = claim(commons, steps_size);
    claim(commons, module->size);
    commons->heap = claim(commons, commons->heap_size);
    commons->ring = claim(commons, commons->ring_size);
    commons->timers = claim(commons, ptap_timers_size(&(struct ptap_schedule){
                                         .sites = module->sites, .site_count = about->site_count}));
    commons->processes = claim(commons, commons->slot_count * sizeof *commons->processes);
    size_t room = commons->site_room =
        about->pattern_count
            ? round_up(about->site_count + (thrifty ? FEWEST_LATE_SITES : MOST_LATE_SITES), 8)
            : 0;
    commons->sites = claim(commons, room * sizeof *commons->sites);
    commons->counts = claim(commons, room * sizeof *commons->counts *
                                         (module->hits.own_rows + module->hits.shared_rows));
    commons->tables = claim(commons, commons->tables_size);
    if (traces && about->needs & PTAP_NEEDS_TALLIES)
        lay_out_tallies(commons, thrifty);
    commons->key_table = claim(commons, PTAP_KEY_TABLE_SIZE);
    commons->slots = claim(commons, commons->slot_count * commons->slot_size);
    commons->code_cache =
        commons->base + commons->size + commons->private_size - commons->code_cache_size;
}

uint64_t commons_find_base(const struct module *module, uint64_t ring_size, bool thrifty,
                           const struct pids *processes)
{
    struct commons commons;
    range_list taken = {0};
    lay_out(&commons, module, ring_size, thrifty);
    uint64_t size = commons.base + commons.size + commons.private_size - module->base;
    VECTOR_EACH (pid, processes)
        add_taken(*pid, &taken);
    uint64_t base = first_fit(&taken, module->base, size);
    if (base != module->base && base + size > COMMONS_HIGHEST_BASE)
        base = first_fit(&taken, COMMONS_LOWEST_BASE, size);
    VECTOR_RELEASE(&taken);
    return base;
}

bool commons_create(struct commons *commons, struct module *module, uint64_t ring_size,
                    bool thrifty, int created, struct failure *failure)
{
    const struct ptap_module *about = &module->about;
    lay_out(commons, module, ring_size, thrifty);
    if (!map_here(commons, module, created, failure))
        return false;
    if (commons->site_room)
        move_sites(commons, module);
    struct ptap_user_host *host = commons->host = (void *)module->host_address;
    commons->status = about->status;
    commons->probe_states = about->probe_states;
    host->private_memory = (void *)(commons->base + commons->size);
    host->space_key = host->private_memory->space_key;
    host->key_table = commons->key_table;
    host->heap = commons->heap;
    host->heap_size = commons->heap_size;
    host->threads = (uint8_t *)commons_context(commons, 0);
    host->thread_stride = commons->slot_size;
    host->processes = commons->processes;
    host->tallies = commons->tallies;
    host->ring.bytes = commons->ring;
    host->ring.size = commons->ring_size;
    return true;
}

void commons_release(struct commons *commons)
{
    if (commons->is_mapped)
        munmap((void *)commons->base, commons->size + commons->private_size);
    if (commons->size && commons->descriptor >= 0)
        close(commons->descriptor);
    *commons = (struct commons){.descriptor = -1};
}

void commons_discard_results(struct commons *commons)
{
    if (commons->heap)
        madvise(commons->heap, commons->ring + commons->ring_size - commons->heap, MADV_REMOVE);
    commons->heap = NULL;
}

struct ptap_context *commons_context(const struct commons *commons, uint32_t slot)
{
    return (void *)(commons->slots + slot * commons->slot_size + commons->stack_size +
                    PTAP_THREAD_SIZE);
}

struct ptap_thread *commons_open_slot(struct commons *commons, uint32_t slot,
                                      struct ptap_process *process, bool was_abandoned)
{
    struct ptap_context *context = commons_context(commons, slot);
    struct ptap_thread *thread = ptap_thread(context);
    uint8_t *start = commons->slots + slot * commons->slot_size;
    if (was_abandoned)
        madvise(start, commons->slot_size, MADV_REMOVE);
    *thread = (struct ptap_thread){
        .self = context, .process = process, .survey_due = 1, .memory = -1, .syscall_number = -1};
    *ptap_host(context) =
        (struct ptap_host_context){.stack_limit = (uint64_t)start + STACK_MARGIN / 2,
                                   .readable = (uint64_t *)(commons->base + commons->size),
                                   .id = slot + 1,
                                   .has_registers = 1};
    if (commons->host->thread_count <= slot)
        commons->host->thread_count = slot + 1;
    return thread;
}

bool commons_on_stack(const struct commons *commons, uint32_t slot, uint64_t address)
{
    return address - (uint64_t)(commons->slots + slot * commons->slot_size) <= commons->stack_size;
}

void *commons_add_table(struct commons *commons, const void *bytes, size_t size)
{
    if (size > commons->tables_size - commons->tables_used)
        return NULL;
    void *copy = memcpy(commons->tables + commons->tables_used, bytes, size);
    commons->tables_used += round_up(size, sizeof(uint64_t));
    return copy;
}

/* The module's locks, and after them the ring's. */
static uint32_t *lock_owner(const struct commons *commons, const struct module *module,
                            uint32_t index)
{
    return index < module->about.lock_count ? &module->about.locks[index].owner
                                            : &commons->host->ring.writer;
}

void commons_free_locks(struct commons *commons, const struct module *module, uint32_t slot)
{
    for (uint32_t index = 0; index <= module->about.lock_count; index++)
        if (SHARED_GET(*lock_owner(commons, module, index)) == slot + 1)
            SHARED_SET(*lock_owner(commons, module, index), 0);
}

void commons_wait(uint32_t *word, uint32_t value, int64_t nanoseconds)
{
    struct timespec limit = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    syscall(SYS_futex, word, FUTEX_WAIT, value, nanoseconds < 0 ? NULL : &limit);
}

void commons_wake(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

bool commons_hold(uint32_t *word)
{
    static _Thread_local struct robust_list entry;
    static _Thread_local struct robust_list_head head;
    head.list.next = &entry;
    entry.next = &head.list;
    head.futex_offset = (long)((uintptr_t)word - (uintptr_t)&entry);
    if (syscall(SYS_set_robust_list, &head, sizeof head) != 0)
        return false;
    SHARED_SET(*word, gettid());
    return true;
}
