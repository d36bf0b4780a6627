/* Where formatted text goes: a buffer, which cuts it off, or the staged output, which is sent
   whenever it fills. */
#ifndef PTAP_RUNTIME_CORE_SINK_H
#define PTAP_RUNTIME_CORE_SINK_H

#include "runtime/core/context.h"
#include "runtime/core/words.h"

struct ptap_sink {
    char *next, *end;
    struct ptap_context *output; /* NULL for a buffer */
};

static inline struct ptap_sink ptap_sink_to_buffer(char *buffer, size_t size)
{
    return (struct ptap_sink){buffer, buffer + size - 1, NULL};
}

/* No other output may be made until the sink is closed. */
void ptap_sink_to_output(struct ptap_sink *sink, struct ptap_context *context);
void ptap_sink_close(struct ptap_sink *sink);

void ptap_sink_overflow(struct ptap_sink *sink, const char *bytes, size_t size);
void ptap_sink_repeat(struct ptap_sink *sink, char byte, int64_t count);
/* As ptap_format(). */
void ptap_sink_format(struct ptap_sink *sink, const char *format, ...) PTAP_PRINTF_LIKE(2, 3);

static inline void ptap_sink_add(struct ptap_sink *sink, const char *bytes, size_t size)
{
    if (PTAP_UNLIKELY(size > (size_t)(sink->end - sink->next))) {
        ptap_sink_overflow(sink, bytes, size);
        return;
    }
    ptap_copy(sink->next, bytes, size);
    sink->next += size;
}

static inline void ptap_sink_add_byte(struct ptap_sink *sink, char byte)
{
    if (PTAP_LIKELY(sink->next < sink->end))
        *sink->next++ = byte;
    else
        ptap_sink_overflow(sink, &byte, 1);
}

#endif
