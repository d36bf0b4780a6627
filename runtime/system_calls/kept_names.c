#include "runtime/system_calls/kept_names.h"

enum {
    PLACES = 128,
    LIFETIME = 10 * 1000 * 1000,
};

/* How often the names at each place may have changed, and how often any may have. */
static uint32_t changes_at[PLACES], changes_anywhere;

static size_t place_of(int descriptor)
{
    return (uint32_t)descriptor % PLACES;
}

struct ptap_kept_name *ptap_kept_name(struct ptap_context *context, int descriptor)
{
    static struct ptap_state_key key;
    struct ptap_kept_name *kept = ptap_state(context, &key, PLACES * sizeof *kept);
    if (!kept)
        return NULL;
    kept += place_of(descriptor);
    int64_t now = ptap_host_nanoseconds(context, PTAP_CLOCK_MONOTONIC);
    int64_t space = ptap_host_fact(context, PTAP_FACT_ADDRESS_SPACE);
    int32_t task = (int32_t)ptap_host_fact(context, PTAP_FACT_TID);
    uint32_t changes = __atomic_load_n(&changes_at[place_of(descriptor)], __ATOMIC_ACQUIRE) +
                       __atomic_load_n(&changes_anywhere, __ATOMIC_ACQUIRE);
    if (kept->length && kept->descriptor == descriptor && kept->changes == changes &&
        kept->task == task && kept->space == space && now - kept->time < LIFETIME)
        return kept;
    kept->space = space;
    kept->time = now;
    kept->task = task;
    kept->descriptor = descriptor;
    kept->changes = changes;
    kept->length = 0;
    return kept;
}

void ptap_forget_name(int descriptor)
{
    __atomic_fetch_add(&changes_at[place_of(descriptor)], 1, __ATOMIC_RELEASE);
}

void ptap_forget_names(void)
{
    __atomic_fetch_add(&changes_anywhere, 1, __ATOMIC_RELEASE);
}
