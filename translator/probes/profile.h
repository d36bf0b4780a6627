/* Samples by the clock. */
#ifndef PTAP_TRANSLATOR_PROBES_PROFILE_H
#define PTAP_TRANSLATOR_PROBES_PROFILE_H

#include "translator/semantics/family.h"

/* For timer.profile, or for one of the two clocks among perf's events. */
void profile_resolve(struct resolution *resolution);

#endif
