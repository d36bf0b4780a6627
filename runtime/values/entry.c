/* A store is a hash table of slots, keyed by the frame. It has no lock: a slot is claimed by one
   compare-and-swap, and is then its context's alone. A key can be in one bucket of each level; a
   full bucket overflows into the next level, which is 8 times as large and made when first needed.

   A frame that is abandoned (longjmp, an exception, a killed process) leaves its slot behind. The
   next call at that depth takes it over, and in the last level a full bucket drops its oldest. */
#include "runtime/values/entry.h"

#include "runtime/core/strings.h"
#include "runtime/system_calls/table.h"

#define FIRST_LEVEL_BITS 10
#define LEVEL_BITS 3
#define LINE 64
#define BEING_MADE ((char *)1)

/* The rest of a slot's state counts its uses, so that a claim cannot succeed on a later one. */
enum {
    STATE_FREE = 0,
    STATE_LIVE = 1,
    STATE_HELD = 2,
    STATE_MASK = 3,
};

struct key {
    uint64_t space, task, frame, function;
};

struct cell {
    int64_t value;
    char *text;
    uint32_t capacity;
    bool has_failed;
};

struct slot {
    uint32_t state;
    uint32_t time; /* kept in the last level alone */
    struct key key;
    struct cell cells[];
};

static struct ptap_state_key held_key;
static struct ptap_entry_store registers;

static struct slot **held_by(struct ptap_context *context)
{
    return ptap_state(context, &held_key, sizeof(struct slot *));
}

static void let_go(struct slot **held, uint32_t state)
{
    struct slot *slot = *held;
    *held = NULL;
    if (slot)
        __atomic_store_n(&slot->state, (slot->state | STATE_MASK) + 1 + state, __ATOMIC_RELEASE);
}

static bool claim(struct slot *slot, uint32_t state)
{
    return __atomic_compare_exchange_n(&slot->state, &state, (state & ~STATE_MASK) | STATE_HELD,
                                       false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline enum ptap_result_kind result_of_system_call(struct ptap_context *context)
{
    const struct ptap_system_call *call = ptap_system_call_at(ptap_host_syscall_number(context));
    return call ? call->result : PTAP_RESULT_NUMBER;
}

/* A signal's handler can make a call inside another, so the stack pointer is part of the key. After
   an exec only the process's id is what it was. */
static struct key key_of_system_call(struct ptap_context *context)
{
    if (result_of_system_call(context) == PTAP_RESULT_PROGRAM)
        return (struct key){.task = ptap_host_fact(context, PTAP_FACT_PID)};
    return (struct key){.task = ptap_host_fact(context, PTAP_FACT_TID),
                        .frame = ptap_host(context)->registers[PTAP_SP]};
}

/* A goroutine's stack moves, but a frame keeps its distance from the top. */
static inline struct key key_of_call(struct ptap_context *context)
{
    const struct ptap_host_context *host = ptap_host(context);
    struct key key = {ptap_host_fact(context, PTAP_FACT_ADDRESS_SPACE), 0, host->registers[PTAP_SP],
                      host->bias + host->site->address};
    uint64_t top;
    if (PTAP_UNLIKELY(host->site->flags & PTAP_SITE_GO) &&
        ptap_host_load(context, host->registers[PTAP_GOROUTINE] + PTAP_GOROUTINE_STACK_TOP,
                       sizeof top, &top)) {
        key.task = host->registers[PTAP_GOROUTINE];
        key.frame = top - key.frame;
    }
    return key;
}

static inline uint64_t hash_of(const struct key *key)
{
    const uint64_t odd = 0x9e3779b97f4a7c15ULL;
    uint64_t mixed = (key->frame ^ key->space << 44 ^ key->task << 16) * odd + key->function;
    return (mixed ^ mixed >> 29) * odd;
}

static inline bool holds(const struct slot *slot, uint32_t state, const struct key *key)
{
    return (state & STATE_MASK) == STATE_LIVE && slot->key.frame == key->frame &&
           slot->key.function == key->function && slot->key.space == key->space &&
           slot->key.task == key->task;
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

static inline struct slot *slot_of(const struct ptap_entry_store *store, char *bucket, unsigned way)
{
    return (struct slot *)(bucket + (size_t)way * store->slot_size);
}

static PTAP_COLD void make_level(struct ptap_context *context, struct ptap_entry_store *store,
                                 unsigned level, unsigned cells)
{
    char *seen = NULL;
    if (__atomic_compare_exchange_n(&store->levels[level], &seen, BEING_MADE, false,
                                    __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
        store->slot_size = (sizeof(struct slot) + cells * sizeof(struct cell) + LINE - 1) & -LINE;
        char *slots = ptap_host_allocate((size_t)store->slot_size << slot_bits(level));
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

static PTAP_COLD struct slot *claim_oldest(struct ptap_context *context,
                                           struct ptap_entry_store *store, char *bucket,
                                           unsigned ways)
{
    struct slot *oldest = NULL;
    uint32_t now = coarse_time(), seen = 0;
    if (store != &registers && !__atomic_exchange_n(&store->has_overflowed, true, __ATOMIC_RELAXED))
        ptap_warning(context,
                     "%s: too many calls are in progress or were abandoned; the oldest lose their "
                     "entry values, and their returns are skipped",
                     ptap_host(context)->site->point);
    for (unsigned way = 0; way < ways; way++) {
        struct slot *slot = slot_of(store, bucket, way);
        uint32_t state = __atomic_load_n(&slot->state, __ATOMIC_RELAXED);
        if ((state & STATE_MASK) != STATE_HELD &&
            (!oldest || now - slot->time > now - oldest->time)) {
            oldest = slot;
            seen = state;
        }
    }
    if (!oldest || !claim(oldest, seen))
        return NULL;
    oldest->time = now;
    return oldest;
}

/* The first slot that is free or has the key: a search finds it before any older one. */
static inline struct slot *claim_for(struct ptap_context *context, struct ptap_entry_store *store,
                                     const struct key *key, unsigned cells)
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
            struct slot *slot = slot_of(store, bucket, way);
            uint32_t state = __atomic_load_n(&slot->state, __ATOMIC_ACQUIRE);
            if (((state & STATE_MASK) != STATE_FREE && !holds(slot, state, key)) ||
                !claim(slot, state))
                continue;
            if (level == PTAP_ENTRY_LEVELS - 1)
                slot->time = coarse_time();
            return slot;
        }
        last = bucket;
    }
    return last ? claim_oldest(context, store, last, ways_of(level - 1)) : NULL;
}

static inline struct slot *find(struct ptap_entry_store *store, const struct key *key,
                                uint32_t *state)
{
    uint64_t hash = hash_of(key);
    char *bucket;
    for (unsigned level = 0; level < PTAP_ENTRY_LEVELS && (bucket = bucket_of(store, level, hash));
         level++) {
        for (unsigned way = 0; way < ways_of(level); way++) {
            struct slot *slot = slot_of(store, bucket, way);
            *state = __atomic_load_n(&slot->state, __ATOMIC_ACQUIRE);
            if (holds(slot, *state, key))
                return slot;
        }
    }
    return NULL;
}

static inline bool begin(struct ptap_context *context, struct ptap_entry_store *store,
                         struct key key, unsigned cells)
{
    struct slot **held = held_by(context);
    if (!held)
        return false;
    let_go(held, STATE_FREE);
    *held = claim_for(context, store, &key, cells);
    if (*held)
        (*held)->key = key;
    return *held != NULL;
}

bool ptap_entry_begin(struct ptap_context *context, struct ptap_entry_store *store, unsigned cells)
{
    return begin(context, store, key_of_call(context), cells);
}

bool ptap_entry_begin_system_call(struct ptap_context *context, struct ptap_entry_store *store,
                                  unsigned cells)
{
    return result_of_system_call(context) != PTAP_RESULT_NEVER &&
           begin(context, store, key_of_system_call(context), cells);
}

void ptap_entry_commit(struct ptap_context *context)
{
    let_go(held_by(context), STATE_LIVE);
}

static inline bool take(struct ptap_context *context, struct ptap_entry_store *store,
                        struct key key)
{
    struct slot **held = held_by(context);
    if (!held)
        return false;
    let_go(held, STATE_FREE);
    uint32_t state;
    struct slot *slot = find(store, &key, &state);
    if (slot && claim(slot, state))
        *held = slot;
    return *held != NULL;
}

bool ptap_entry_take(struct ptap_context *context, struct ptap_entry_store *store)
{
    return take(context, store, key_of_call(context));
}

bool ptap_entry_take_system_call(struct ptap_context *context, struct ptap_entry_store *store)
{
    return take(context, store, key_of_system_call(context));
}

static struct cell *cell_of(struct ptap_context *context, unsigned cell)
{
    return &(*held_by(context))->cells[cell];
}

void ptap_entry_put_long(struct ptap_context *context, unsigned cell, int64_t value)
{
    struct cell *held = cell_of(context, cell);
    held->value = value;
    held->has_failed = false;
}

/* A cell keeps its buffer from one use to the next. */
void ptap_entry_put_string(struct ptap_context *context, unsigned cell, const char *value)
{
    struct cell *held = cell_of(context, cell);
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
    cell_of(context, cell)->has_failed = true;
}

static const struct cell *checked_cell(struct ptap_context *context, unsigned cell)
{
    const struct cell *held = cell_of(context, cell);
    if (PTAP_LIKELY(!held->has_failed))
        return held;
    ptap_error(context, "%s", held->text ? held->text : "there was no memory for an @entry value");
    return NULL;
}

void ptap_entry_get_long(struct ptap_context *context, unsigned cell, int64_t *value)
{
    const struct cell *held = checked_cell(context, cell);
    *value = held ? held->value : 0;
}

void ptap_entry_get_string(struct ptap_context *context, unsigned cell, char *const *destination)
{
    const struct cell *held = checked_cell(context, cell);
    ptap_string_copy(*destination, held ? held->text : "");
}

void ptap_entry_save_register(struct ptap_context *context, unsigned number, uint64_t value)
{
    struct key key = key_of_call(context);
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
    struct key key = {ptap_host_fact(context, PTAP_FACT_ADDRESS_SPACE), number, stack_pointer,
                      ptap_host(context)->bias + function};
    uint32_t state;
    struct slot *slot = find(&registers, &key, &state);
    uint64_t value = slot ? __atomic_load_n(&slot->cells[0].value, __ATOMIC_ACQUIRE) : 0;
    if (!slot || __atomic_load_n(&slot->state, __ATOMIC_RELAXED) != state)
        ptap_error(context, "the value was optimised out here, and the call's entry was not seen");
    return value;
}
