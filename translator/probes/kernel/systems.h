/* To which system each of the kernel's tracepoints belongs. */
#ifndef PTAP_TRANSLATOR_PROBES_KERNEL_SYSTEMS_H
#define PTAP_TRANSLATOR_PROBES_KERNEL_SYSTEMS_H

#include "translator/core/translation.h"

/* Of a tracepoint that the module has, or with NULL the kernel. "" if nothing says. */
const char *tracepoint_system(struct translation *translation, const char *module,
                              const char *event);
/* What tracefs or the kernel's headers say of it, wherever it may be; or NULL. */
const char *tracepoint_listed_system(struct translation *translation, const char *event);

#endif
