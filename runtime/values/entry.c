/* A store is a hash table of slots, keyed by the frame. It has no lock: a slot is claimed by one
   compare-and-swap, and is then its context's alone. A key can be in one bucket of each level; a
   full bucket overflows into the next level, which is 8 times as large and made when first needed.

   A frame that is abandoned (longjmp, an exception, a killed process) leaves its slot behind. The
   next call at that depth takes it over, and in the last level a full bucket drops its oldest.

   Before all levels comes one *near* slot for each key, which entry.h tries in line. */
#include "runtime/values/entry.h"

#include "runtime/core/strings.h"
#include "runtime/system_calls/table.h"

#define FIRST_LEVEL_BITS 10
#define LEVEL_BITS 3
#define LINE 64
#define BEING_MADE ((char *)1)

static struct ptap_entry_store registers;

static inline enum ptap_result_kind result_of_system_call(struct ptap_context *context)
{
    const struct ptap_system_call *call = ptap_system_call_at(ptap_host_syscall_number(context));
    return call ? call->result : PTAP_RESULT_NUMBER;
}

/* A signal's handler can make a call inside another, so the stack pointer is part of the key. After
   an exec only the process's id is what it was. */
static struct ptap_entry_key key_of_system_call(struct ptap_context *context)
{
    if (result_of_system_call(context) == PTAP_RESULT_PROGRAM)
        return (struct ptap_entry_key){.task = ptap_host_fact(context, PTAP_FACT_PID)};
    return (struct ptap_entry_key){.task = ptap_host_fact(context, PTAP_FACT_TID),
                                   .frame = ptap_host(context)->registers[PTAP_SP]};
}

/* A goroutine's stack moves, but a frame keeps its distance from the top. */
static inline struct ptap_entry_key key_of_call(struct ptap_context *context)
{
    const struct ptap_host_context *host = ptap_host(context);
    struct ptap_entry_key key = ptap_entry_key_here(context);
    uint64_t top;
    if (PTAP_UNLIKELY(host->site->flags & PTAP_SITE_GO) &&
        ptap_host_load(context, host->registers[PTAP_GOROUTINE] + PTAP_GOROUTINE_STACK_TOP,
                       sizeof top, &top)) {
        key.task = host->registers[PTAP_GOROUTINE];
        key.frame = top - key.frame;
    }
    return key;
}

static inline uint64_t hash_of(const struct ptap_entry_key *key)
{
    const uint64_t odd = 0x9e3779b97f4a7c15ULL;
    uint64_t mixed = (key->frame ^ key->space << 44 ^ key->task << 16) * odd + key->function;
    return (mixed ^ mixed >> 29) * odd;
}

static inline unsigned slot_bits(unsigned level)
{
    return FIRST_LEVEL_BITS + level * LEVEL_BITS;
}

/* The last level's buckets are wide, so that none overflows until the level is more than half full.
 */
static inline unsigned ways_of(unsigned level)
{
    return level == PTAP_ENTRY_LEVELS - 1 ? 64 : 8;
}

/* NULL if the level has not been made. */
static inline char *bucket_of(struct ptap_entry_store *store, unsigned level, uint64_t hash)
{
    char *slots = __atomic_load_n(&store->levels[level], __ATOMIC_ACQUIRE);
    if ((uintptr_t)slots <= (uintptr_t)BEING_MADE)
        return NULL;
    return slots + (hash >> (64 - slot_bits(level)) & -(uint64_t)ways_of(level)) * store->slot_size;
}

static inline struct ptap_entry_slot *slot_of(const struct ptap_entry_store *store, char *bucket,
                                              unsigned way)
{
    return (struct ptap_entry_slot *)(bucket + (size_t)way * store->slot_size);
}

static PTAP_COLD void make_level(struct ptap_context *context, struct ptap_entry_store *store,
                                 unsigned level, unsigned cells)
{
    char *seen = NULL;
    if (__atomic_compare_exchange_n(&store->levels[level], &seen, BEING_MADE, false,
                                    __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
        store->slot_size =
            (sizeof(struct ptap_entry_slot) + cells * sizeof(struct ptap_entry_cell) + LINE - 1) &
            -LINE;
        size_t count = (size_t)1 << slot_bits(level), near = level ? 0 : 1 << PTAP_ENTRY_NEAR_BITS;
        char *slots = ptap_host_allocate((count + near) * store->slot_size);
        if (slots && near)
            __atomic_store_n(&store->near, slots + count * store->slot_size, __ATOMIC_RELEASE);
        __atomic_store_n(&store->levels[level], slots, __ATOMIC_RELEASE);
        return;
    }
    for (uint32_t round = 0; seen == BEING_MADE && ptap_host_pause(context, round); round++)
        seen = __atomic_load_n(&store->levels[level], __ATOMIC_ACQUIRE);
}

static uint32_t coarse_time(void)
{
    return ptap_machine_cycles() >> 16;
}

static PTAP_COLD struct ptap_entry_slot *claim_oldest(struct ptap_context *context,
                                                      struct ptap_entry_store *store, char *bucket,
                                                      unsigned ways)
{
    struct ptap_entry_slot *oldest = NULL;
    uint32_t now = coarse_time(), seen = 0;
    if (store != &registers && !__atomic_exchange_n(&store->has_overflowed, true, __ATOMIC_RELAXED))
        ptap_warning(context,
                     "%s: too many calls are in progress or were abandoned; the oldest lose their "
                     "entry values, and their returns are skipped",
                     ptap_host(context)->site->point);
    for (unsigned way = 0; way < ways; way++) {
        struct ptap_entry_slot *slot = slot_of(store, bucket, way);
        uint32_t state = __atomic_load_n(&slot->state, __ATOMIC_RELAXED);
        if ((state & PTAP_ENTRY_MASK) != PTAP_ENTRY_HELD &&
            (!oldest || now - slot->time > now - oldest->time)) {
            oldest = slot;
            seen = state;
        }
    }
    if (!oldest || !ptap_entry_claim(oldest, seen))
        return NULL;
    oldest->time = now;
    return oldest;
}

/* The first slot that is free or has the key: a search finds it before any older one. */
static inline struct ptap_entry_slot *claim_for(struct ptap_context *context,
                                                struct ptap_entry_store *store,
                                                const struct ptap_entry_key *key, unsigned cells)
{
    uint64_t hash = hash_of(key);
    char *last = NULL;
    unsigned level = 0;
    for (; level < PTAP_ENTRY_LEVELS; level++) {
        char *bucket = bucket_of(store, level, hash);
        if (PTAP_UNLIKELY(!bucket)) {
            make_level(context, store, level, cells);
            if (!(bucket = bucket_of(store, level, hash)))
                break;
        }
        for (unsigned way = 0; way < ways_of(level); way++) {
            struct ptap_entry_slot *slot = slot_of(store, bucket, way);
            uint32_t state = __atomic_load_n(&slot->state, __ATOMIC_ACQUIRE);
            if (((state & PTAP_ENTRY_MASK) != PTAP_ENTRY_FREE &&
                 !ptap_entry_holds(slot, state, key)) ||
                !ptap_entry_claim(slot, state))
                continue;
            if (level == PTAP_ENTRY_LEVELS - 1)
                slot->time = coarse_time();
            return slot;
        }
        last = bucket;
    }
    return last ? claim_oldest(context, store, last, ways_of(level - 1)) : NULL;
}

static inline struct ptap_entry_slot *find(struct ptap_entry_store *store,
                                           const struct ptap_entry_key *key, uint32_t *state)
{
    uint64_t hash = hash_of(key);
    char *bucket;
    for (unsigned level = 0; level < PTAP_ENTRY_LEVELS && (bucket = bucket_of(store, level, hash));
         level++) {
        for (unsigned way = 0; way < ways_of(level); way++) {
            struct ptap_entry_slot *slot = slot_of(store, bucket, way);
            *state = __atomic_load_n(&slot->state, __ATOMIC_ACQUIRE);
            if (ptap_entry_holds(slot, *state, key))
                return slot;
        }
    }
    return NULL;
}

static inline bool begin(struct ptap_context *context, struct ptap_entry_store *store,
                         struct ptap_entry_key key, unsigned cells)
{
    ptap_entry_let_go(context, PTAP_ENTRY_FREE);
    struct ptap_entry_slot *slot = context->entry = claim_for(context, store, &key, cells);
    if (slot)
        ptap_entry_set_key(slot, key);
    return slot != NULL;
}

bool ptap_entry_begin_slowly(struct ptap_context *context, struct ptap_entry_store *store,
                             unsigned cells)
{
    return begin(context, store, key_of_call(context), cells);
}

bool ptap_entry_begin_system_call(struct ptap_context *context, struct ptap_entry_store *store,
                                  unsigned cells)
{
    return result_of_system_call(context) != PTAP_RESULT_NEVER &&
           begin(context, store, key_of_system_call(context), cells);
}

static inline bool take(struct ptap_context *context, struct ptap_entry_store *store,
                        struct ptap_entry_key key)
{
    ptap_entry_let_go(context, PTAP_ENTRY_FREE);
    uint32_t state;
    struct ptap_entry_slot *slot = find(store, &key, &state);
    if (slot && ptap_entry_claim(slot, state))
        context->entry = slot;
    return context->entry != NULL;
}

bool ptap_entry_take_slowly(struct ptap_context *context, struct ptap_entry_store *store)
{
    return take(context, store, key_of_call(context));
}

bool ptap_entry_take_system_call(struct ptap_context *context, struct ptap_entry_store *store)
{
    return take(context, store, key_of_system_call(context));
}

/* A cell keeps its buffer from one use to the next. */
void ptap_entry_put_string(struct ptap_context *context, unsigned cell, const char *value)
{
    struct ptap_entry_cell *held = &context->entry->cells[cell];
    size_t size = ptap_string_length(value) + 1;
    if (size > held->capacity) {
        size_t capacity = LINE;
        while (capacity < size)
            capacity *= 2;
        held->text = ptap_host_allocate(capacity);
        held->capacity = held->text ? capacity : 0;
    }
    held->has_failed = !held->text;
    if (held->text)
        memcpy(held->text, value, size);
}

void ptap_entry_put_failure(struct ptap_context *context, unsigned cell, const char *message)
{
    ptap_entry_put_string(context, cell, message);
    context->entry->cells[cell].has_failed = true;
}

void ptap_entry_raise(struct ptap_context *context, const struct ptap_entry_cell *failed)
{
    ptap_error(context, "%s",
               failed->text ? failed->text : "there was no memory for an @entry value");
}

void ptap_entry_get_string(struct ptap_context *context, unsigned cell, char *const *destination)
{
    const struct ptap_entry_cell *held = &context->entry->cells[cell];
    if (held->has_failed)
        ptap_entry_raise(context, held);
    ptap_string_copy(*destination, held->has_failed ? "" : held->text);
}

void ptap_entry_save_register(struct ptap_context *context, unsigned number, uint64_t value)
{
    struct ptap_entry_key key = key_of_call(context);
    key.task = number;
    if (!begin(context, &registers, key, 1))
        return;
    ptap_entry_put_long(context, 0, (int64_t)value);
    ptap_entry_commit(context);
}

/* Any number of probes may ask, so the slot is left as it is. */
uint64_t ptap_entry_register(struct ptap_context *context, unsigned number, uint64_t stack_pointer,
                             uint64_t function)
{
    struct ptap_entry_key key = {ptap_entry_space(context), number, stack_pointer,
                                 ptap_host(context)->bias + function};
    uint32_t state;
    struct ptap_entry_slot *slot = find(&registers, &key, &state);
    uint64_t value = slot ? __atomic_load_n(&slot->cells[0].value, __ATOMIC_RELAXED) : 0;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (!slot || __atomic_load_n(&slot->state, __ATOMIC_RELAXED) != state)
        ptap_error(context, "the value was optimised out here, and the call's entry was not seen");
    return value;
}
