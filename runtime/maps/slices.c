/* Walking slices, and keeping the indexes for them. */
#include "runtime/maps/slices.h"

#include "runtime/maps/map_search.h"

static void pick_keys(int64_t *picked, const int64_t *keys, unsigned given)
{
    for (; given; given &= given - 1)
        *picked++ = keys[__builtin_ctz(given)];
}

/* Where the index keeps the first entry of the slice for `keys`, or NULL. */
static struct ptap_entry **head_of(struct ptap_map *map, const struct ptap_map_type *type,
                                   unsigned index, const int64_t *keys)
{
    int64_t picked[PTAP_KEYS_MAX];
    pick_keys(picked, keys, type->indexes[index].given);
    return ptap_map_find(&map->indexes[index], &type->indexes[index].type, picked);
}

/* The type's `index_count`, if it has none for these keys. */
static unsigned index_for(const struct ptap_map_type *type, unsigned given)
{
    unsigned index = 0;
    while (index < type->index_count && type->indexes[index].given != given)
        index++;
    return index;
}

static struct ptap_entry *search_from(struct ptap_context *context, struct ptap_entry *entry,
                                      const struct ptap_map_type *type, const int64_t *keys,
                                      unsigned given)
{
    for (; entry && !ptap_entry_matches(entry, type, keys, given); entry = entry->next)
        ptap_host_yield(context);
    return entry;
}

struct ptap_entry *ptap_slice_first(struct ptap_context *context, struct ptap_map *map,
                                    const struct ptap_map_type *type, const int64_t *keys,
                                    unsigned given)
{
    unsigned index = index_for(type, given);
    if (index == type->index_count || !map->first)
        return search_from(context, map->first, type, keys, given);
    struct ptap_entry **head = head_of(map, type, index, keys);
    return head ? *head : NULL;
}

struct ptap_entry *ptap_slice_next(struct ptap_context *context, struct ptap_entry *entry,
                                   const struct ptap_map_type *type, const int64_t *keys,
                                   unsigned given)
{
    unsigned index = index_for(type, given);
    return index < type->index_count ? ptap_entry_links(entry, type)[index].next
                                     : search_from(context, entry->next, type, keys, given);
}

void ptap_slice_delete(struct ptap_context *context, struct ptap_map *map,
                       const struct ptap_map_type *type, const int64_t *keys, unsigned given)
{
    for (struct ptap_entry *entry = ptap_slice_first(context, map, type, keys, given), *next; entry;
         entry = next) {
        next = ptap_slice_next(context, entry, type, keys, given);
        ptap_map_remove(map, type, entry);
        ptap_host_yield(context);
    }
}

static void append(struct ptap_entry **head, const struct ptap_map_type *type, unsigned index,
                   struct ptap_entry *entry)
{
    struct ptap_links *links = ptap_entry_links(entry, type) + index;
    *links = (struct ptap_links){NULL, entry};
    if (!*head) {
        *head = entry;
        return;
    }
    struct ptap_links *first = ptap_entry_links(*head, type) + index;
    links->previous = first->previous;
    ptap_entry_links(first->previous, type)[index].next = entry;
    first->previous = entry;
}

static void remove_from(struct ptap_map *map, const struct ptap_map_type *type, unsigned index,
                        struct ptap_entry *entry)
{
    struct ptap_links links = ptap_entry_links(entry, type)[index];
    struct ptap_entry **head = head_of(map, type, index, entry->keys);
    *(*head == entry ? head : &ptap_entry_links(links.previous, type)[index].next) = links.next;
    const struct ptap_map_type *index_type = &type->indexes[index].type;
    if (*head)
        ptap_entry_links(links.next ? links.next : *head, type)[index].previous = links.previous;
    else
        ptap_map_remove(&map->indexes[index], index_type, ptap_entry_of(head, index_type));
}

bool ptap_indexes_add(struct ptap_context *context, struct ptap_map *map,
                      const struct ptap_map_type *type, struct ptap_entry *entry)
{
    if (!map->indexes &&
        !(map->indexes = ptap_host_allocate(type->index_count * sizeof *map->indexes))) {
        ptap_out_of_memory(context);
        return false;
    }
    for (unsigned index = 0; index < type->index_count; index++) {
        int64_t picked[PTAP_KEYS_MAX];
        pick_keys(picked, entry->keys, type->indexes[index].given);
        struct ptap_entry **head =
            ptap_map_add(context, &map->indexes[index], &type->indexes[index].type, picked);
        if (!head) {
            while (index--)
                remove_from(map, type, index, entry);
            return false;
        }
        append(head, type, index, entry);
    }
    return true;
}

void ptap_indexes_remove(struct ptap_map *map, const struct ptap_map_type *type,
                         struct ptap_entry *entry)
{
    for (unsigned index = 0; index < type->index_count; index++)
        remove_from(map, type, index, entry);
}

void ptap_indexes_reorder(struct ptap_context *context, struct ptap_map *map,
                          const struct ptap_map_type *type)
{
    for (unsigned index = 0; index < type->index_count; index++) {
        for (struct ptap_entry *slice = map->indexes[index].first; slice; slice = slice->next) {
            *(struct ptap_entry **)ptap_entry_value(slice, &type->indexes[index].type) = NULL;
            ptap_host_yield(context);
        }
        for (struct ptap_entry *entry = map->first; entry; entry = entry->next) {
            append(head_of(map, type, index, entry->keys), type, index, entry);
            ptap_host_yield(context);
        }
    }
}
