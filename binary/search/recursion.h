/* Whether the compiler has replaced a function's calls of itself by a loop. */
#ifndef PTAP_BINARY_SEARCH_RECURSION_H
#define PTAP_BINARY_SEARCH_RECURSION_H

#include "binary/search/search.h"

enum recursion {
    RECURSION_KEPT, /* or there was none */
    RECURSION_PERHAPS_LOOPED,
    RECURSION_LOOPED,
};

/* The source file that was read last. A zeroed one is empty. */
struct source_text {
    const char *path;
    struct text contents;
    VECTOR(size_t) line_starts;
};

/* For the entry of a machine function. */
enum recursion recursion_of(const struct found_point *function, struct source_text *source);
void source_text_release(struct source_text *source);

#endif
