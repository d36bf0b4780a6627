#include "runner/front/names/language_frames.h"

#include <string.h>

bool language_frames_define(struct language_frames *frames, const char *bytes, size_t size)
{
    const struct ptap_language_record *record = (const struct ptap_language_record *)bytes;
    if (size <= sizeof *record || bytes[size - 1] || record->file >= size - sizeof *record)
        return false;
    /* A module has room for only so many, so any more are forged. */
    if (frames->bytes > PTAP_KNOWN_STACKS_SIZE)
        return false;
    void **entry = table_slot_bytes(&frames->records, &record->frame, sizeof record->frame);
    if (!*entry) {
        *entry = memcpy(arena_allocate(&frames->arena, size), bytes, size);
        frames->bytes += size;
    }
    return true;
}

bool language_frames_describe(const struct language_frames *frames, uint64_t frame,
                              struct ptap_frame_facts *facts)
{
    const struct ptap_language_record *record =
        table_get_bytes(&frames->records, &frame, sizeof frame);
    if (record)
        *facts = ptap_language_facts(record);
    return record;
}

void language_frames_release(struct language_frames *frames)
{
    table_release(&frames->records);
    arena_release(&frames->arena);
}
