/* Sites as data, for a script that has too many to write out in C. */
#ifndef PTAP_TRANSLATOR_EMIT_PACKED_SITES_H
#define PTAP_TRANSLATOR_EMIT_PACKED_SITES_H

#include "translator/emit/emitter.h"

/* The fields that a struct ptap_site takes from a struct site as they are, packed or not. Each
   comes with the function that writes it in C. */
#define SITE_NUMBERS(each)                                                                         \
    each(scope, index_text) each(object, index_text) each(flags, hex_text) each(address, hex_text) \
        each(first_range, c_number) each(range_count, c_number) each(parameter, c_number)          \
            each(spread, c_number) each(semaphore, hex_text)
#define SITE_STRINGS(each)                                                                         \
    each(provider, c_string) each(name, c_string) each(format, c_string) each(function, c_string)  \
        each(point, c_string)

/* A site without what only the translator has a use for. */
static inline struct site site_for_module(struct site site)
{
    site.first_range = site.range_count ? site.first_range : 0;
    site.name = site.provider ? site.name : NULL;
    return site;
}

bool packs_sites(const struct emitter *emitter);
/* Fills the emitter's data, and defines module_sites, module_ranges, module_site_strings and
   module_site_pointers in the C. */
void add_packed_sites(struct emitter *emitter, struct text *output);

#endif
