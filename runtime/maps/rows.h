/* What @export_counter and its siblings send: see abi/rows.h. */
#ifndef PTAP_RUNTIME_MAPS_ROWS_H
#define PTAP_RUNTIME_MAPS_ROWS_H

#include "runtime/core/summaries.h"
#include "runtime/maps/map.h"

/* Each raises an error unless a summary probe is running. */

/* `value` points to a number, a string or a statistic, whichever the metric takes. Only a statistic
   has a shape, and it may be NULL. */
void ptap_export(struct ptap_context *context, const struct ptap_metric *metric,
                 const int64_t *keys, unsigned string_keys, const void *value,
                 const struct ptap_shape *shape);
void ptap_export_map(struct ptap_context *context, const struct ptap_metric *metric,
                     struct ptap_map *map, const struct ptap_map_type *type);

#endif
