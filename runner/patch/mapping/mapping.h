/* A mapping: an object in one address space, and how it is patched there. */
#ifndef PTAP_RUNNER_PATCH_MAPPING_MAPPING_H
#define PTAP_RUNNER_PATCH_MAPPING_MAPPING_H

#include "machine/abi/page.h"
#include "runner/patch/object/object.h"
#include "support/proc/pages.h"

#define IN_PAGE (page_size() - 1)

/* Memory that was mapped into a target for stubs. */
struct region {
    uint64_t start, size, used;
    tenant_set
        secondaries; /* those of the plan of each stub in it, so that it can go when one does */
    bool is_in_gap;  /* see holes.h */
};

/* An address space's regions that belong to no mapping. */
struct stub_memory {
    VECTOR(struct region)
    unused; /* of objects that have been unloaded, and of secondaries that have left */
};

/* A region in which jumps of one distance land: see shadows.h. */
struct shadow {
    uint64_t start, end;
    int32_t distance;
    uint8_t guards; /* the parts of the distance that trap, as a window's `guards` */
};

/* A plan in one mapping. */
struct stub {
    uint64_t address;      /* or 0 */
    uint64_t relays;       /* one for each window, if the stub is out of their reach; or 0 */
    uint32_t shadow_count; /* its windows use only the mapping's first so many shadows */
    bool is_hopeless;      /* there is no room for it that its jumps can reach */
    bool is_relinked;      /* some of its exits lead into other stubs */
};

/* An object in one address space. */
struct mapping {
    struct object *object;
    uint64_t bias;
    struct ptap_range code;    /* of the object's own addresses: all, or the piece that is mapped */
    numbers active;            /* by unit: the plan that is applied, plus one */
    VECTOR(struct stub) stubs; /* by plan */
    struct address_index stub_starts;
    size_t changes_seen; /* how many of its object's `changed_units` are right */
    uint64_t arming;     /* the supervisor's `arming` for which all its units are right */
    VECTOR(struct region) regions;
    VECTOR(struct shadow) shadows;
    VECTOR(uint8_t) spare_code; /* what was after its code, where there are now relays */
    addresses left_out;         /* sorted: see runner/ptrace/patching/planning.c */
    addresses raised;           /* semaphores, sorted */
    uint64_t lone_writing;      /* the number of the one that patched it; or 0 */
    bool is_being_loaded;       /* the loader has mapped it, and still waits */
    bool is_piece;              /* it is only some code, mapped or copied a second time */
    bool is_found;              /* in the map that is being followed */
    bool is_unsettled;          /* its hooks have changed since all its units were right */
    bool is_distrusted;         /* the program may change its code at any time */
    bool awaits_data;           /* a semaphore that is wanted is not mapped yet */
};

static inline bool mapping_has(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->bias >= mapping->code.start &&
           address - mapping->bias < mapping->code.end;
}

/* Whether the program would have to make a system call that ptap sees before it could change those
   pages of the code that are private and not writable. */
static inline bool mapping_is_trusted(const struct mapping *mapping)
{
    return !mapping->is_piece && !mapping->is_distrusted;
}

/* The part of its code that lies between two addresses of the space, in the object's own addresses;
   or two zeros. */
static inline struct ptap_range mapping_part(const struct mapping *mapping, uint64_t start,
                                             uint64_t end)
{
    uint64_t first = mapping->bias + mapping->code.start, last = mapping->bias + mapping->code.end;
    first = start > first ? start : first;
    last = end < last ? end : last;
    return first < last ? (struct ptap_range){first - mapping->bias, last - mapping->bias}
                        : (struct ptap_range){0};
}

static inline const struct plan *plan_of(const struct mapping *mapping, uint32_t number)
{
    return number ? mapping->object->plans.items[number - 1] : NULL;
}

static inline struct stub *stub_of(const struct mapping *mapping, uint32_t number)
{
    return &mapping->stubs.items[number - 1];
}

static inline uint32_t active_plan(const struct mapping *mapping, uint32_t unit)
{
    return unit < mapping->active.count ? mapping->active.items[unit] : 0;
}

/* The address of the last `size` bytes of the mapping's last page of code, if they are unused; or
   0. */
uint64_t mapping_spare_code(const struct mapping *mapping, size_t size);
void mapping_copy(struct mapping *copy, const struct mapping *mapping);
void mapping_release(struct mapping *mapping);

#endif
