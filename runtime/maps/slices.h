/* Slices: the entries that agree in some of their keys. `given` has a bit for each of those.

   An array can have an index for a choice of keys. That is another map, from those keys to the
   first entry that has them. Such entries are linked to each other, in the order of the array's
   list. */
#ifndef PTAP_RUNTIME_MAPS_SLICES_H
#define PTAP_RUNTIME_MAPS_SLICES_H

#include "runtime/maps/map.h"

/* These give a slice's entries in the order of the list, and then NULL. */
struct ptap_entry *ptap_slice_first(struct ptap_context *context, struct ptap_map *map,
                                    const struct ptap_map_type *type, const int64_t *keys,
                                    unsigned given);
struct ptap_entry *ptap_slice_next(struct ptap_context *context, struct ptap_entry *entry,
                                   const struct ptap_map_type *type, const int64_t *keys,
                                   unsigned given);
void ptap_slice_delete(struct ptap_context *context, struct ptap_map *map,
                       const struct ptap_map_type *type, const int64_t *keys, unsigned given);

/* For a new entry, which is last in the list. False, having changed nothing, after an error. */
bool ptap_indexes_add(struct ptap_context *context, struct ptap_map *map,
                      const struct ptap_map_type *type, struct ptap_entry *entry);
void ptap_indexes_remove(struct ptap_map *map, const struct ptap_map_type *type,
                         struct ptap_entry *entry);
/* After the list has been reordered. */
void ptap_indexes_reorder(struct ptap_context *context, struct ptap_map *map,
                          const struct ptap_map_type *type);

#endif
