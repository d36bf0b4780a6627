/* The string functions that would be slow in the script language. A `destination` is as in
   runtime/core/strings.h, and overlaps no argument. */
#ifndef PTAP_RUNTIME_LIBRARY_TEXT_H
#define PTAP_RUNTIME_LIBRARY_TEXT_H

#include "runtime/core/strings.h"

/* The length of `text`, or `most` if that is less. */
size_t ptap_text_length_within(const char *text, size_t most);
void ptap_text_part(char *destination, const char *text, int64_t start, int64_t length);
/* The offset of the first `part`, or -1. */
int64_t ptap_text_find(const char *text, const char *part);
void ptap_text_replace(char *destination, const char *text, const char *part,
                       const char *replacement);
int64_t ptap_text_to_number(const char *text, uint32_t base);
/* The first token of `text`; or, if that is empty, the next one of the context's last text. */
void ptap_text_token(struct ptap_context *context, char *destination, const char *text,
                     const char *delimiters);

/* Writes bytes as a C literal has them, in at most `most` characters (if that is positive). What is
   `quoted` and cut short ends with `"...`. */
void ptap_text_escape(char *destination, const char *bytes, size_t size, int64_t most, bool quoted);

/* Writes the text in quotes, as a string of JSON or else as a label's value for Prometheus. Bytes
   that are not UTF-8 become U+FFFD. What is cut short still has its last quote. */
void ptap_text_quote(char *destination, const char *text, bool is_json);

static inline bool ptap_text_is_character(uint32_t code)
{
    return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}

#endif
