/* Output. A handler's records are staged in its context and sent together, before it unlocks. */
#ifndef PTAP_RUNTIME_CORE_OUTPUT_H
#define PTAP_RUNTIME_CORE_OUTPUT_H

#include "runtime/core/context.h"

/* A stage may start with an empty record. */
#define PTAP_RECORD_MAX (PTAP_STAGE_SIZE - 2 * sizeof(struct ptap_record))

void ptap_output_text(struct ptap_context *context, const void *bytes, size_t size);
void ptap_output_string(struct ptap_context *context, const char *string);
/* Stages a record, cut to PTAP_RECORD_MAX bytes. */
void ptap_output_record(struct ptap_context *context, enum ptap_record_kind kind, const void *bytes,
                        size_t size);

/* To build a record in place: reserve up to PTAP_RECORD_MAX bytes, which are aligned to 8, fill
   some, and commit those with no other output in between. A reservation may be abandoned. */
void *ptap_output_reserve(struct ptap_context *context, size_t size);
void ptap_output_commit(struct ptap_context *context, enum ptap_record_kind kind, size_t size);

/* Says that a record which belonged here is lost, and has been counted. */
void ptap_output_gap(struct ptap_context *context, uint32_t outline);

/* Sends what is staged. The end of a handler does this by itself. */
void ptap_output_flush(struct ptap_context *context);

static inline uint32_t ptap_padded(uint32_t size)
{
    return (size + 7) & ~7U;
}

/* To write text in place: open room for up to PTAP_RECORD_MAX bytes, and close it at their end. */
static inline char *ptap_text_open(struct ptap_context *context, size_t size)
{
    if (PTAP_LIKELY(!context->staged))
        return context->stage + sizeof(struct ptap_record);
    if (context->text_open && context->staged + size <= PTAP_STAGE_SIZE)
        return context->stage + context->staged;
    return ptap_output_reserve(context, size);
}

static inline void ptap_text_close(struct ptap_context *context, const char *end)
{
    uint32_t start = context->text_open, staged = end - context->stage;
    if (!start)
        start = ptap_padded(context->staged) + sizeof(struct ptap_record);
    if (staged == start)
        return;
    ((struct ptap_record *)(context->stage + start))[-1] =
        (struct ptap_record){PTAP_RECORD_TEXT, staged - start};
    context->text_open = start;
    context->staged = staged;
}

#endif
