/* C's printf, for the messages of trace sites. It needs no host: the runner formats the records of
   empty handlers with it, and a module makes $$message with it. */
#ifndef PTAP_RUNTIME_LIBRARY_TRACE_FORMAT_H
#define PTAP_RUNTIME_LIBRARY_TRACE_FORMAT_H

#include "abi/module.h"
#include "abi/records.h"

struct ptap_conversion {
    const char *start; /* its percent sign */
    bool left, plus, space, alternate, zero;
    char letter;
    unsigned bits;        /* of an integer */
    int width, precision; /* the second is negative if there is none */
    unsigned argument;    /* from 0; PTAP_NONE if it takes none */
    uint64_t value;
};

/* Set `cursor` to the format and, to have values, the next two. */
struct ptap_trace_reader {
    const char *cursor;
    const uint64_t *arguments;
    unsigned count, next;
};

/* False, with the cursor at the end, if there is no more. */
bool ptap_trace_next(struct ptap_trace_reader *reader, struct ptap_conversion *conversion);

static inline bool ptap_trace_is_float(const struct ptap_conversion *conversion)
{
    char letter = (char)(conversion->letter | 0x20);
    return letter == 'a' || (letter >= 'e' && letter <= 'g');
}

/* Text that is cut at `size` bytes, while `length` goes on. It is given no final zero. */
struct ptap_trace_text {
    char *bytes;
    size_t size, length;
};

static inline void ptap_trace_put(struct ptap_trace_text *text, char byte)
{
    if (text->length < text->size)
        text->bytes[text->length] = byte;
    text->length++;
}

/* Adds the message. The record, of `size` bytes, need not be sound. */
void ptap_trace_format(struct ptap_trace_text *text, const struct ptap_site *site,
                       const struct ptap_trace_record *record, size_t size);

/* Adds a finite double, without its sign and without the "0x" of %a. */
void ptap_trace_put_double(struct ptap_trace_text *text, const struct ptap_conversion *conversion);

#endif
