/* What the runner tells a module of the objects that a process has loaded. */
#ifndef PTAP_ABI_IMAGE_H
#define PTAP_ABI_IMAGE_H

#include "abi/languages.h"

/* One loaded object's code, with the tables that the module needs (NULL if there is none). */
struct ptap_mapping {
    uint64_t start, end, bias;
    const char *path;
    const char *identity;
    const struct ptap_unwind_table *unwind;
    const struct ptap_symbol_table *symbols;
    const struct ptap_line_table *lines;
    const struct ptap_language_table *language;
    uint32_t number; /* by which the runner knows the file */
};

/* What a process has loaded at one time, sorted by address. An image never changes: loading or
   unloading makes a new one with a new `id`, which is never 0. */
struct ptap_image {
    uint32_t id, mapping_count;
    union {
        uint16_t
            languages[PTAP_LANGUAGES]; /* one more than the index of each one's mapping, or 0 */
        uint64_t has_languages;
    };
    struct ptap_mapping mappings[];
};

_Static_assert(PTAP_LANGUAGES <= 4, "has_languages covers them all");

/* For whoever makes an image. Of two files that implement one language, the first counts. */
static inline void ptap_image_find_languages(struct ptap_image *image)
{
    for (uint32_t place = image->mapping_count; place > 0; place--) {
        const struct ptap_language_table *table = image->mappings[place - 1].language;
        if (table && table->language < PTAP_LANGUAGES && place == (uint16_t)place)
            image->languages[table->language] = place;
    }
}

#endif
