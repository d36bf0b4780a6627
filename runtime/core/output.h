/* Output. A handler's records are staged in its context and sent together, before it unlocks. */
#ifndef PTAP_RUNTIME_CORE_OUTPUT_H
#define PTAP_RUNTIME_CORE_OUTPUT_H

#include "runtime/core/context.h"

#define PTAP_RECORD_MAX (PTAP_STAGE_SIZE - sizeof(struct ptap_record))

void ptap_output_text(struct ptap_context *context, const void *bytes, size_t size);
void ptap_output_string(struct ptap_context *context, const char *string);
/* Stages a record, cut to PTAP_RECORD_MAX bytes. */
void ptap_output_record(struct ptap_context *context, enum ptap_record_kind kind, const void *bytes,
                        size_t size);

/* To build a record in place: reserve up to PTAP_RECORD_MAX bytes, which are aligned to 8, fill
   some, and commit those with no other output in between. A reservation may be abandoned. */
void *ptap_output_reserve(struct ptap_context *context, size_t size);
void ptap_output_commit(struct ptap_context *context, enum ptap_record_kind kind, size_t size);

/* Sends what is staged. The end of a handler does this by itself. */
void ptap_output_flush(struct ptap_context *context);

#endif
