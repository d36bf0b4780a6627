/* The semaphores of markers: counters in the target that tell it to prepare a marker's arguments.
   Other tracers count there too, so each is added to once and later taken from. A forked child
   inherits the counts, and with its mappings the record of them. */
#include "runner/ptrace/patching/semaphores.h"

#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/records.h"

static bool has(const addresses *sorted, uint64_t address)
{
    return sorted->count &&
           bsearch(&address, sorted->items, sorted->count, sizeof address, addresses_compare);
}

/* The loader maps a library piece by piece, and what is written before its data is there is lost.
 */
static bool is_mapped(const struct space *space, uint64_t address)
{
    const struct loaded_region *region = space_region_at(space, address);
    return region && region->writable && !region->shared;
}

/* Sorted, with no repeats. */
static addresses wanted_in(const struct supervisor *supervisor, const struct space *space,
                           struct mapping *mapping)
{
    addresses wanted = {0};
    size_t kept = 0;
    mapping->awaits_data = false;
    VECTOR_EACH (hook, &mapping->object->hooks) {
        const struct tenant *tenant = supervisor->tenants[hook_tenant(hook)];
        uint64_t semaphore =
            hook->site == PTAP_NONE ? 0 : tenant->run.module->sites[hook->site].semaphore;
        /* What lies at that distance from a piece is not its file's data. */
        if (!semaphore || mapping->is_piece || !(space_active(space) & tenant->bit) ||
            !site_is_wanted(tenant, space, hook->site))
            continue;
        if (has(&mapping->raised, semaphore) || is_mapped(space, mapping->bias + semaphore))
            VECTOR_PUSH(&wanted, semaphore);
        else
            mapping->awaits_data = true;
    }
    VECTOR_SORT(&wanted, addresses_compare);
    VECTOR_EACH (address, &wanted)
        if (!kept || *address != wanted.items[kept - 1])
            wanted.items[kept++] = *address;
    wanted.count = kept;
    return wanted;
}

static void add(const struct space *space, uint64_t address, int amount)
{
    uint16_t count;
    if (!space_read(space, address, &count, sizeof count) || (!count && amount < 0))
        return;
    count += amount;
    space_write(space, address, &count, sizeof count);
}

/* Takes over `wanted`. */
static void change(const struct space *space, struct mapping *mapping, addresses wanted)
{
    VECTOR_EACH (address, &mapping->raised)
        if (!has(&wanted, *address))
            add(space, mapping->bias + *address, -1);
    VECTOR_EACH (address, &wanted)
        if (!has(&mapping->raised, *address))
            add(space, mapping->bias + *address, 1);
    VECTOR_RELEASE(&mapping->raised);
    mapping->raised = wanted;
}

bool semaphores_are_due(const struct supervisor *supervisor, const struct space *space)
{
    bool due = false;
    VECTOR_EACH (mapping, &space->mappings) {
        if (!mapping->awaits_data)
            continue;
        addresses wanted = wanted_in(supervisor, space, mapping);
        due |= wanted.count != mapping->raised.count;
        mapping->awaits_data = true;
        VECTOR_RELEASE(&wanted);
    }
    return due;
}

void semaphores_update(const struct supervisor *supervisor, struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->arming != supervisor->arming || mapping->is_unsettled || mapping->awaits_data)
            change(space, mapping, wanted_in(supervisor, space, mapping));
}

void semaphores_restore(struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings)
        change(space, mapping, (addresses){0});
}
