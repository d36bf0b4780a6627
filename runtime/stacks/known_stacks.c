/* The table of interned stacks. All threads and processes share it with no lock: an entry is
   complete before it is linked in, and is never removed. */
#include "runtime/stacks/known_stacks.h"
#include "runtime/stacks/language_frames.h"
#include "runtime/stacks/room.h"

#define BUCKET_BITS 15
#define BUCKETS (1U << BUCKET_BITS)
#define KEY_MARK '\001'
#define KEY_DIGIT_BITS 6
#define KEY_DIGITS 7

static struct ptap_known_stack *buckets[BUCKETS];
static uint32_t last_serial;

static uint32_t bucket_of(uint64_t hash)
{
    return hash >> (64 - BUCKET_BITS);
}

static uint64_t hash_frames(const struct ptap_stack *stack)
{
    uint64_t hash = stack->count;
    for (uint32_t index = 0; index < stack->count; index++)
        hash = (hash << 7 | hash >> 57) + stack->frames[index];
    return (hash ^ hash >> 32) * PTAP_STACK_SPREAD;
}

/* Code that lies in no file is its own process's. */
static uint64_t hash_objects(struct ptap_context *context, const struct ptap_image *image,
                             const struct ptap_stack *stack)
{
    uint64_t hash = 0;
    for (uint32_t index = 0; index < stack->count; index++) {
        if (ptap_frame_kind(stack->frames[index]) == PTAP_FRAME_LANGUAGE)
            continue;
        const struct ptap_mapping *mapping =
            ptap_mapping_at(image, ptap_frame_inside(stack->frames[index]));
        hash = (hash ^ hash >> 32) * PTAP_STACK_SPREAD +
               (mapping ? (uintptr_t)mapping->path * PTAP_STACK_SPREAD + mapping->bias
                        : (uint64_t)ptap_host_fact(context, PTAP_FACT_PID));
    }
    return hash;
}

static bool has_frames(const struct ptap_known_stack *known, const struct ptap_stack *stack)
{
    if (known->count != stack->count || known->record.end != stack->end)
        return false;
    uint64_t difference = 0;
    for (uint32_t index = 0; index < stack->count; index++)
        difference |= known->record.frames[index] ^ stack->frames[index];
    return !difference;
}

static struct ptap_known_stack *find(struct ptap_context *context, struct ptap_known_stack *known,
                                     const struct ptap_stack *stack, uint64_t hash)
{
    const struct ptap_image *image = ptap_host_image(context);
    uint32_t id = image ? image->id : 0;
    for (; known; known = known->next) {
        if (known->hash != hash || !has_frames(known, stack))
            continue;
        if (PTAP_LIKELY(__atomic_load_n(&known->checked_image, __ATOMIC_RELAXED) == id))
            break;
        if (known->objects == hash_objects(context, image, stack)) {
            __atomic_store_n(&known->checked_image, id, __ATOMIC_RELAXED);
            break;
        }
    }
    return known;
}

static uint64_t key_of(const struct ptap_known_stack *known)
{
    uint64_t number = (uint64_t)known->record.serial << BUCKET_BITS | bucket_of(known->hash);
    uint64_t word = KEY_MARK;
    for (unsigned digit = 1; digit <= KEY_DIGITS; digit++, number >>= KEY_DIGIT_BITS)
        word |= ('0' + number % (1 << KEY_DIGIT_BITS)) << 8 * digit;
    return word;
}

static PTAP_COLD struct ptap_known_stack *make(struct ptap_context *context,
                                               const struct ptap_stack *stack, uint64_t hash)
{
    const struct ptap_image *image = ptap_host_image(context);
    size_t frames_size = stack->count * sizeof *stack->frames;
    struct ptap_known_stack *known = ptap_stack_allocate(sizeof *known + frames_size);
    if (!known)
        return NULL;
    known->hash = hash;
    known->objects = hash_objects(context, image, stack);
#ifdef __KERNEL__
    known->image = ptap_host_keep_image(image);
#else
    known->image = image;
#endif
    known->count = stack->count;
    known->header.kind = PTAP_RECORD_STACK_DEFINITION;
    known->header.size = sizeof known->record + frames_size;
    known->record.image = known->checked_image = image ? image->id : 0;
    known->record.end = stack->end;
    known->record.serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
    known->key = key_of(known);
    known->record.pid = ptap_host_fact(context, PTAP_FACT_PID);
    memcpy(known->record.frames, stack->frames, frames_size);
    return known;
}

struct ptap_known_stack *ptap_stack_intern(struct ptap_context *context,
                                           const struct ptap_stack *stack)
{
    uint64_t hash = hash_frames(stack);
    struct ptap_known_stack **bucket = &buckets[bucket_of(hash)], *made = NULL;
    struct ptap_known_stack *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    do {
        struct ptap_known_stack *known = find(context, first, stack, hash);
        if (PTAP_LIKELY(known))
            return known;
        made = made ? made : make(context, stack, hash);
        if (!made)
            return NULL;
        made->next = first;
    } while (!__atomic_compare_exchange_n(bucket, &first, made, false, __ATOMIC_ACQ_REL,
                                          __ATOMIC_ACQUIRE));
    return made;
}

/* The definition bypasses the stage, so it is in the ring before any thread relies on it. */
bool ptap_stack_introduce(struct ptap_context *context, struct ptap_known_stack *known)
{
    if (__atomic_load_n(&known->is_sent, __ATOMIC_ACQUIRE))
        return true;
    if (!ptap_language_frames_introduce(context, known->record.frames, known->count) ||
        !ptap_host_output(context, &known->header, sizeof known->header + known->header.size))
        return false;
    __atomic_store_n(&known->is_sent, true, __ATOMIC_RELEASE);
    return true;
}

struct ptap_known_stack *ptap_stack_of_key(const char *key)
{
    if (*key != KEY_MARK)
        return NULL;
    uint64_t number = 0;
    for (unsigned digit = 0; digit < KEY_DIGITS; digit++) {
        uint64_t value = (unsigned char)key[1 + digit] - '0';
        if (value >> KEY_DIGIT_BITS)
            return NULL;
        number |= value << KEY_DIGIT_BITS * digit;
    }
    struct ptap_known_stack *known = __atomic_load_n(&buckets[number % BUCKETS], __ATOMIC_ACQUIRE);
    while (known && known->record.serial != number >> BUCKET_BITS)
        known = known->next;
    return known;
}
