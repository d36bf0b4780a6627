/* Reads a table of the target's byte by byte, with one read of its memory for many bytes. */
#ifndef PTAP_RUNTIME_STACKS_LANGUAGES_BYTE_STREAM_H
#define PTAP_RUNTIME_STACKS_LANGUAGES_BYTE_STREAM_H

#include "runtime/stacks/language.h"

/* Set the first three fields, and leave the rest zero. `at` may be moved at any time. */
struct ptap_byte_stream {
    struct ptap_context *context;
    uint64_t at, end;
    uint64_t block; /* the address of `bytes`, which is aligned and so lies in one page */
    bool has_failed;
    uint8_t bytes[64];
};

static inline bool ptap_stream_has_more(const struct ptap_byte_stream *stream)
{
    return stream->at < stream->end && !stream->has_failed;
}

/* Fails, and gives 0 from then on, at the end or at memory that cannot be read. */
static inline uint8_t ptap_stream_next(struct ptap_byte_stream *stream)
{
    uint64_t block = stream->at - stream->at % sizeof stream->bytes;
    stream->has_failed = !ptap_stream_has_more(stream) ||
                         (block != stream->block && !ptap_host_read(stream->context, stream->bytes,
                                                                    block, sizeof stream->bytes));
    stream->block = block;
    return stream->has_failed ? 0 : stream->bytes[stream->at++ - block];
}

/* For numbers that have their sign in the lowest bit: 0, -1, 1, -2 and so on. */
static inline int64_t ptap_from_zigzag(uint64_t number)
{
    return (int64_t)(number >> 1 ^ -(number & 1));
}

#endif
