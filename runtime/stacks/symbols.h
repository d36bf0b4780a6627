/* Names for addresses, for scripts that compute with them. Symbols need PTAP_NEEDS_SYMBOLS, and
   lines PTAP_NEEDS_LINES. */
#ifndef PTAP_RUNTIME_STACKS_SYMBOLS_H
#define PTAP_RUNTIME_STACKS_SYMBOLS_H

#include "runtime/stacks/frame_text.h"
#include "runtime/stacks/unwind.h"

/* The loaded object whose code or data holds `address`, or NULL. */
const struct ptap_mapping *ptap_object_at(struct ptap_context *context, uint64_t address);

/* All that is known of a frame, or of any address. */
void ptap_describe(struct ptap_context *context, uint64_t frame, struct ptap_frame_facts *facts);
void ptap_describe_in(const struct ptap_image *image, uint64_t frame,
                      struct ptap_frame_facts *facts);

enum ptap_description {
    PTAP_DESCRIBE_NAME,      /* "foo" */
    PTAP_DESCRIBE_SYMBOL,    /* "foo+0x4/0x2a [/path/prog]" */
    PTAP_DESCRIBE_FILE,      /* "/path/foo.c" */
    PTAP_DESCRIBE_LINE,      /* "12" */
    PTAP_DESCRIBE_FILE_LINE, /* "/path/foo.c:12" */
};

/* Fills a string's destination; with the address in hexadecimal, if no more is known. */
void ptap_describe_as(struct ptap_context *context, char *destination, uint64_t frame,
                      enum ptap_description description);

#endif
