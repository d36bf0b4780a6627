/* Answers requests of live control. Shards that need no lock may be added to at any moment, so a
   sharded global is summed here and never folded. */
#include "runtime/core/control.h"

#include "runtime/core/handler.h"
#include "runtime/core/locks.h"
#include "runtime/core/procfs.h"

void ptap_count_site_slowly(struct ptap_context *context, size_t site)
{
    size_t row = context->host.id - 1;
    if (row < ptap_hits.own_rows)
        context->hit_row = ptap_hits.counts + row * ptap_hits.row_length;
    else
        row = ptap_hits.own_rows + row % ptap_hits.shared_rows;
    __atomic_fetch_add(&ptap_hits.counts[row * ptap_hits.row_length + site], 1, __ATOMIC_RELAXED);
}

uint64_t ptap_site_hits(size_t site)
{
    uint64_t hits = 0;
    for (size_t row = 0; row < ptap_hits.own_rows + ptap_hits.shared_rows; row++)
        hits +=
            __atomic_load_n(&ptap_hits.counts[row * ptap_hits.row_length + site], __ATOMIC_RELAXED);
    return hits;
}

static bool observe(struct ptap_control *request)
{
    uint32_t first = request->index, count = 0;
    /* The supervisor adds sites meanwhile. */
    uint32_t total = __atomic_load_n(&ptap_module.site_count, __ATOMIC_ACQUIRE);
    for (; first < total && count < total - first && count < PTAP_CONTROL_SITES; count++) {
        uint32_t probe = ptap_module.sites[first + count].probe;
        uint64_t hits = ptap_site_hits(first + count);
        request->hits[count] =
            ptap_is_enabled(&ptap_module.probe_states[probe]) ? hits : hits | PTAP_CONTROL_UNMET;
    }
    return count;
}

/* What has been added to a global's shards and not yet folded. */
static int64_t unfolded(const struct ptap_global *global)
{
    const struct ptap_sharded_long *copies = global->storage;
    int64_t sum = 0;
    for (unsigned shard = 1; global->is_sharded && shard <= PTAP_SHARDS; shard++)
        sum += __atomic_load_n(&copies[shard].value, __ATOMIC_RELAXED);
    return sum;
}

static bool access_global(struct ptap_context *context, const struct ptap_global *global,
                          struct ptap_control *request)
{
    const uint32_t all[] = {0, ptap_module.lock_count};
    ptap_host_settle_tallies(context);
    if (!ptap_lock_ranges(context, ptap_module.locks, all, 1))
        return false;
    request->string[sizeof request->string - 1] = '\0';
    if (request->operation == PTAP_CONTROL_SET)
        global->set(context, request->number - unfolded(global), request->string);
    if (global->type == PTAP_GLOBAL_STRING)
        ptap_string_copy_within(request->string, sizeof request->string, global->storage);
    else
        request->number = *(const int64_t *)global->storage + unfolded(global);
    ptap_unlock_ranges(context, ptap_module.locks, all, 1);
    return true;
}

bool ptap_control(struct ptap_context *context, struct ptap_control *request)
{
    if (request->operation == PTAP_CONTROL_OBSERVE)
        return observe(request);
    if (ptap_control_is_of_procfs(request->operation))
        return ptap_procfs_control(context, request);
    return request->index < ptap_module.global_count &&
           access_global(context, &ptap_module.globals[request->index], request);
}
