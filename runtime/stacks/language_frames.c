/* The table of language frames. As with known stacks, an entry is complete before it is linked in,
   and is never removed. A frame's low bits are its bucket. */
#include "runtime/stacks/language_frames.h"

#include "runtime/core/output.h"
#include "runtime/core/strings.h"
#include "runtime/stacks/room.h"

#define BUCKET_BITS 14
#define BUCKETS (1U << BUCKET_BITS)

struct entry {
    struct entry *next;
    uint64_t hash, is_sent;
    struct ptap_record header; /* from here on it is a PTAP_RECORD_LANGUAGE_FRAME */
    struct ptap_language_record record;
};

static void *buckets; /* made for the first frame, since most runs have none */
static uint32_t last_serial;

static uint64_t hash_string(uint64_t hash, const char *string)
{
    do
        hash = ptap_stack_mix(hash, (unsigned char)*string);
    while (*string++);
    return hash;
}

static bool is_same(const struct ptap_language_record *record,
                    const struct ptap_language_record *facts, const char *name, const char *file)
{
    return record->line == facts->line && record->language == facts->language &&
           record->inlined_in == facts->inlined_in && !ptap_string_compare(record->strings, name) &&
           !ptap_string_compare(record->strings + record->file, file);
}

static struct entry *make(const struct ptap_language_record *facts, const char *name,
                          const char *file, uint64_t hash)
{
    size_t name_size = ptap_string_length(name) + 1, file_size = ptap_string_length(file) + 1;
    struct entry *entry = ptap_stack_allocate(sizeof *entry + name_size + file_size);
    if (!entry)
        return NULL;
    uint64_t serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
    entry->hash = hash;
    entry->header.kind = PTAP_RECORD_LANGUAGE_FRAME;
    entry->header.size = sizeof entry->record + name_size + file_size;
    entry->record = *facts;
    entry->record.frame = PTAP_FRAME_OF_LANGUAGE | serial << BUCKET_BITS | hash % BUCKETS;
    entry->record.file = name_size;
    memcpy(entry->record.strings, name, name_size);
    memcpy(entry->record.strings + name_size, file, file_size);
    return entry;
}

uint64_t ptap_language_frame_intern(const struct ptap_language_record *facts, const char *name,
                                    const char *file)
{
    struct entry **bucket = ptap_stack_allocate_once(&buckets, BUCKETS * sizeof *bucket);
    if (!bucket)
        return 0;
    uint64_t hash = ptap_stack_mix(ptap_stack_mix(0, facts->inlined_in), facts->line);
    hash = hash_string(hash_string(hash, name), file);
    bucket += hash % BUCKETS;
    struct entry *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE), *made = NULL;
    do {
        for (const struct entry *entry = first; entry; entry = entry->next)
            if (entry->hash == hash && is_same(&entry->record, facts, name, file))
                return entry->record.frame;
        made = made ? made : make(facts, name, file, hash);
        if (!made)
            return 0;
        made->next = first;
    } while (!__atomic_compare_exchange_n(bucket, &first, made, false, __ATOMIC_ACQ_REL,
                                          __ATOMIC_ACQUIRE));
    return made->record.frame;
}

static struct entry *entry_of(uint64_t frame)
{
    struct entry **table = __atomic_load_n(&buckets, __ATOMIC_ACQUIRE);
    if (!table || ptap_frame_kind(frame) != PTAP_FRAME_LANGUAGE)
        return NULL;
    struct entry *entry = __atomic_load_n(&table[frame % BUCKETS], __ATOMIC_ACQUIRE);
    while (entry && entry->record.frame != frame)
        entry = entry->next;
    return entry;
}

const struct ptap_language_record *ptap_language_frame_record(uint64_t frame)
{
    const struct entry *entry = entry_of(frame);
    return entry ? &entry->record : NULL;
}

/* A definition bypasses the stage, so it is in the ring before any thread relies on it. */
bool ptap_language_frames_introduce(struct ptap_context *context, const uint64_t *frames,
                                    uint32_t count)
{
    for (uint32_t index = 0; index < count; index++)
        for (struct entry *entry = entry_of(frames[index]); entry;
             entry = entry_of(entry->record.inlined_in)) {
            if (__atomic_load_n(&entry->is_sent, __ATOMIC_ACQUIRE))
                continue;
            if (!ptap_host_output(context, &entry->header,
                                  sizeof entry->header + ptap_padded(entry->header.size)))
                return false;
            __atomic_store_n(&entry->is_sent, 1, __ATOMIC_RELEASE);
        }
    return true;
}
