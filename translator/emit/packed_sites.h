/* Sites as data, for a script that has too many to write out in C. */
#ifndef PTAP_TRANSLATOR_EMIT_PACKED_SITES_H
#define PTAP_TRANSLATOR_EMIT_PACKED_SITES_H

#include "translator/emit/emitter.h"

bool packs_sites(const struct emitter *emitter);
/* Fills the emitter's data, and defines module_sites, module_ranges, module_site_strings and
   module_site_pointers in the C. */
void add_packed_sites(struct emitter *emitter, struct text *output);

#endif
