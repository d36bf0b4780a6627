/* Any bytes as the text of a format. What is not UTF-8 becomes U+FFFD. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_ESCAPE_H
#define PTAP_RUNNER_FRONT_VIEWS_ESCAPE_H
#include <stdbool.h>

#include "support/text.h"

/* Whether it is ASCII, and no control character. */
static inline bool escape_is_printable(char byte)
{
    return byte >= ' ' && byte <= '~';
}

/* With its quotes. */
void escape_json_bytes(struct text *text, const char *bytes, size_t size);
void escape_json(struct text *text, const char *string);
/* For an element's content or an attribute's value. Control characters become U+FFFD too. */
void escape_xml(struct text *text, const char *string);
/* For a line of text: control characters become spaces. */
void escape_plain(struct text *text, const char *string);
/* For a help text or, without its quotes, a label's value. Otherwise it is as escape_plain(). */
void escape_prometheus(struct text *text, const char *string, bool is_label);

#endif
