/* The probe families of static markers and of trace sites. The payload of their sites is a struct
   code_point with a `marker`. */
#ifndef PTAP_TRANSLATOR_PROBES_MARKER_H
#define PTAP_TRANSLATOR_PROBES_MARKER_H

#include "binary/elf/markers.h"
#include "translator/probes/process.h"

extern const struct probe_family mark_family, trace_family;

/* Fills in all but the site's `point` and what tells the two families apart. NULL if the marker
   does not fit the code and `pattern`, which matched it, has a wildcard. */
struct site *marker_add_site(struct resolution *resolution, const struct process_target *target,
                             const struct marker *marker, const char *pattern);
/* For a message: the path of the one file, or "any of the 3 files". */
/* As process_add_model(). */
struct site *marker_add_model(struct resolution *resolution, unsigned flags);
const char *marker_files_text(struct arena *arena, const process_target_list *targets);

/* A call to a function of tapset/markers.stp with the arguments of any of these trace sites. */
const char *marker_trace_call(struct arena *arena, const char *function, const site_list *sites);

#endif
