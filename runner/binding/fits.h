/* Which files a module's patterns are for. */
#ifndef PTAP_RUNNER_BINDING_FITS_H
#define PTAP_RUNNER_BINDING_FITS_H

#include "binary/elf/binary.h"
#include "runner/session/module.h"

/* The module's object of which the file is another build, at the same path; or PTAP_NONE. */
uint32_t fits_find_former_build(const struct module *module, struct binary *binary);
/* Whether the pattern is to be bound to the file, which is the module's object `in_module` or none.
 */
bool fits_pattern(const struct module *module, const struct ptap_pattern *pattern,
                  struct binary *binary, uint32_t in_module);
/* The kinds of its sites, as bits. */
uint32_t fits_kinds(const struct module *module, const struct ptap_pattern *pattern);

#endif
