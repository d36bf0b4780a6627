/* What a call leaves at its entry for later: the values of @entry, and registers that DWARF refers
   to after they have been overwritten.

   At the entry: ptap_entry_begin(), a put or a failure for each cell, ptap_entry_commit(). At the
   return: ptap_entry_take(), and then gets, which hold until the context's next begin or take. */
#ifndef PTAP_RUNTIME_VALUES_ENTRY_H
#define PTAP_RUNTIME_VALUES_ENTRY_H

#include "runtime/core/context.h"

#define PTAP_ENTRY_LEVELS 4
#define PTAP_ENTRY_NEAR_BITS 8

/* The rest of a slot's state counts its uses, so that a claim cannot succeed on a later one. */
enum {
    PTAP_ENTRY_FREE = 0,
    PTAP_ENTRY_LIVE = 1,
    PTAP_ENTRY_HELD = 2,
    PTAP_ENTRY_MASK = 3,
};

struct ptap_entry_key {
    uint64_t space, task, frame, function;
};

struct ptap_entry_cell {
    int64_t value;
    char *text;
    uint32_t capacity;
    bool has_failed;
};

struct ptap_entry_slot {
    uint32_t state;
    uint32_t time; /* kept in the last level alone */
    struct ptap_entry_key key;
    struct ptap_entry_cell cells[];
};

/* One for each return handler. Define it static and zeroed. */
struct ptap_entry_store {
    char *near;
    uint32_t slot_size;
    bool has_overflowed;
    char *levels[PTAP_ENTRY_LEVELS];
};

bool ptap_entry_begin_slowly(struct ptap_context *context, struct ptap_entry_store *store,
                             unsigned cells);
bool ptap_entry_take_slowly(struct ptap_context *context, struct ptap_entry_store *store);
void ptap_entry_raise(struct ptap_context *context, const struct ptap_entry_cell *failed) PTAP_COLD;

/* No two tasks share a stack in the kernel, and a call there may replace the address space. */
PTAP_INLINED uint64_t ptap_entry_space(struct ptap_context *context)
{
#ifdef __KERNEL__
    if (ptap_host_is_in_kernel(context))
        return 0;
#endif
    return ptap_host_fact(context, PTAP_FACT_ADDRESS_SPACE);
}

/* Outside Go, whose stacks move. */
PTAP_INLINED struct ptap_entry_key ptap_entry_key_here(struct ptap_context *context)
{
    const struct ptap_host_context *host = ptap_host(context);
    return (struct ptap_entry_key){ptap_entry_space(context), 0, host->registers[PTAP_SP],
                                   host->bias + host->site->address};
}

PTAP_INLINED bool ptap_entry_holds(const struct ptap_entry_slot *slot, uint32_t state,
                                   const struct ptap_entry_key *key)
{
    return PTAP_LIKELY((state & PTAP_ENTRY_MASK) == PTAP_ENTRY_LIVE) &&
           PTAP_LIKELY(slot->key.frame == key->frame) &&
           PTAP_LIKELY(slot->key.function == key->function) &&
           PTAP_LIKELY(slot->key.space == key->space) && PTAP_LIKELY(slot->key.task == key->task);
}

PTAP_INLINED bool ptap_entry_claim(struct ptap_entry_slot *slot, uint32_t state)
{
    return __atomic_compare_exchange_n(&slot->state, &state,
                                       (state & ~PTAP_ENTRY_MASK) | PTAP_ENTRY_HELD, false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

/* A reader that sees any of the slot's new contents must also see that its state has changed. */
PTAP_INLINED void ptap_entry_set_key(struct ptap_entry_slot *slot, struct ptap_entry_key key)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    slot->key = key;
}

PTAP_INLINED void ptap_entry_let_go(struct ptap_context *context, uint32_t state)
{
    struct ptap_entry_slot *slot = context->entry;
    context->entry = NULL;
    if (slot)
        __atomic_store_n(&slot->state, (slot->state | PTAP_ENTRY_MASK) + 1 + state,
                         __ATOMIC_RELEASE);
}

/* NULL if the call cannot have a near slot. */
PTAP_INLINED struct ptap_entry_slot *ptap_entry_near(struct ptap_context *context,
                                                     const struct ptap_entry_store *store,
                                                     const struct ptap_entry_key *key)
{
    char *near = __atomic_load_n(&store->near, __ATOMIC_ACQUIRE);
    if (PTAP_UNLIKELY(!near || ptap_host(context)->site->flags & PTAP_SITE_GO))
        return NULL;
    uint32_t hash = (uint32_t)(key->frame + key->function + key->space) * 0x9e3779b1U;
    return (void *)(near + (size_t)(hash >> (32 - PTAP_ENTRY_NEAR_BITS)) * store->slot_size);
}

/* False if there is no room. A store always has the same number of cells. In a loop the context
   still holds the slot, from the last return. */
PTAP_INLINED bool ptap_entry_begin(struct ptap_context *context, struct ptap_entry_store *store,
                                   unsigned cells)
{
    struct ptap_entry_key key = ptap_entry_key_here(context);
    struct ptap_entry_slot *slot = ptap_entry_near(context, store, &key);
    if (PTAP_UNLIKELY(!slot))
        return ptap_entry_begin_slowly(context, store, cells);
    if (slot != context->entry) {
        uint32_t state = __atomic_load_n(&slot->state, __ATOMIC_ACQUIRE);
        if (PTAP_UNLIKELY(((state & PTAP_ENTRY_MASK) != PTAP_ENTRY_FREE &&
                           !ptap_entry_holds(slot, state, &key)) ||
                          !ptap_entry_claim(slot, state)))
            return ptap_entry_begin_slowly(context, store, cells);
        ptap_entry_let_go(context, PTAP_ENTRY_FREE);
        context->entry = slot;
    }
    ptap_entry_set_key(slot, key);
    return true;
}

static inline void ptap_entry_put_long(struct ptap_context *context, unsigned cell, int64_t value)
{
    struct ptap_entry_cell *held = &context->entry->cells[cell];
    held->value = value;
    held->has_failed = false;
}

void ptap_entry_put_string(struct ptap_context *context, unsigned cell, const char *value);
/* A get will raise this error. */
void ptap_entry_put_failure(struct ptap_context *context, unsigned cell, const char *message);

PTAP_INLINED void ptap_entry_commit(struct ptap_context *context)
{
    ptap_entry_let_go(context, PTAP_ENTRY_LIVE);
}

/* False if the entry of the call that is returning was not seen. A live near slot is claimed only
   for its own key, and so by the one thread that is on that frame. That needs no atomic exchange,
   once the state has shown that the key was not read in the midst of a change. */
PTAP_INLINED bool ptap_entry_take(struct ptap_context *context, struct ptap_entry_store *store)
{
    struct ptap_entry_key key = ptap_entry_key_here(context);
    struct ptap_entry_slot *slot = ptap_entry_near(context, store, &key);
    if (PTAP_UNLIKELY(!slot))
        return ptap_entry_take_slowly(context, store);
    uint32_t state = __atomic_load_n(&slot->state, __ATOMIC_ACQUIRE);
    if (PTAP_UNLIKELY(!ptap_entry_holds(slot, state, &key)))
        return ptap_entry_take_slowly(context, store);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (PTAP_UNLIKELY(__atomic_load_n(&slot->state, __ATOMIC_RELAXED) != state))
        return ptap_entry_take_slowly(context, store);
    __atomic_store_n(&slot->state, state - PTAP_ENTRY_LIVE + PTAP_ENTRY_HELD, __ATOMIC_RELAXED);
    ptap_entry_let_go(context, PTAP_ENTRY_FREE);
    context->entry = slot;
    return true;
}

static inline void ptap_entry_get_long(struct ptap_context *context, unsigned cell, int64_t *value)
{
    const struct ptap_entry_cell *held = &context->entry->cells[cell];
    *value = held->has_failed ? 0 : held->value;
    if (PTAP_UNLIKELY(held->has_failed))
        ptap_entry_raise(context, held);
}

void ptap_entry_get_string(struct ptap_context *context, unsigned cell, char *const *destination);

/* For a system call, in place of the two whose names these begin with. */
bool ptap_entry_begin_system_call(struct ptap_context *context, struct ptap_entry_store *store,
                                  unsigned cells);
bool ptap_entry_take_system_call(struct ptap_context *context, struct ptap_entry_store *store);

/* The translator writes these before it knows the types. */
#define PTAP_ENTRY_PUT(cell, value)                                                                \
    _Generic(value, int64_t                                                                        \
             : ptap_entry_put_long, default                                                        \
             : ptap_entry_put_string)(context, cell, value)
#define PTAP_ENTRY_GET(cell, result)                                                               \
    _Generic(result, int64_t                                                                       \
             : ptap_entry_get_long, default                                                        \
             : ptap_entry_get_string)(context, cell, &(result))

void ptap_entry_save_register(struct ptap_context *context, unsigned number, uint64_t value);
/* Raises an error if the call began before its entry was probed. */
uint64_t ptap_entry_register(struct ptap_context *context, unsigned number, uint64_t stack_pointer,
                             uint64_t function);

#endif
