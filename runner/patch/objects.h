/* The ELF files that traced processes have mapped, and how each is patched in each of them. */
#ifndef PTAP_RUNNER_PATCH_OBJECTS_H
#define PTAP_RUNNER_PATCH_OBJECTS_H

#include "runner/patch/hooks.h"
#include "support/table.h"

typedef VECTOR(uint32_t) numbers;
typedef VECTOR(uint64_t) addresses;

/* A function, or a run of code that nothing describes, and which of its object's hooks it has.
   Those that have been joined are planned as one unit, in the name of their leader. */
struct hooked_unit {
    struct unit_part part;
    size_t first_hook, hook_count;
    uint32_t joined_to;     /* the one that was its leader when it was joined; or itself */
    struct ptap_range span; /* of itself and all that were joined to it */
};

/* An entry of an index by address. */
struct located {
    uint64_t address;
    uint32_t number;
};

struct locations {
    struct located *items;
    size_t count, capacity;
};

/* One ELF file, in however many processes. */
struct object {
    struct binary *binary;
    uint32_t number;
    uint32_t in_module; /* its index among the module's objects, or PTAP_NONE */
    uint64_t modified;
    uint64_t code_start, code_end, start, end;
    bool is_vdso;
    bool announced;
    struct ptap_mapping tables; /* all but the addresses */
    struct hooks hooks;
    /* What one process has asked for, the others get without a pause for each. */
    struct hooks return_sites;
    numbers changed_units; /* each time that one got a return site or an entrance, or was joined */
    VECTOR(struct hooked_unit) units;
    struct locations unit_starts;
    VECTOR(struct plan *) plans;
    struct table plan_numbers; /* by all that a plan depends on; each plus one */
    addresses goroutine_lists; /* variables, one of which is Go's list of all goroutines */
    struct crossings crossings;
    struct padding padding;
};

/* Memory that was mapped into a target for stubs. */
struct region {
    uint64_t start, size, used;
};

/* All that one address space has of it. */
struct stub_memory {
    VECTOR(struct region) unused; /* of objects that have been unloaded */
};

/* A region in which jumps of one distance land: see shadows.c. */
struct shadow {
    uint64_t start, end;
    int32_t distance;
    uint8_t guards; /* the bytes of the distance that trap */
};

/* A plan in one mapping. */
struct stub {
    uint64_t address;      /* or 0 */
    uint64_t relays;       /* one for each window, if it is out of their reach; or 0 */
    uint32_t shadow_count; /* its windows use none that came later */
    bool is_hopeless;      /* there is no place for it that jumps can reach */
    bool is_relinked;      /* some of its exits lead into other stubs */
};

/* An object in one address space. */
struct mapping {
    struct object *object;
    uint64_t bias;
    struct ptap_range code;    /* of the object's own addresses: all, or the piece that is mapped */
    numbers active;            /* by unit: the plan that is applied, plus one */
    VECTOR(struct stub) stubs; /* by plan */
    struct locations stub_starts;
    size_t changes_seen; /* how many of its object's `changed_units` are right */
    uint64_t arming;     /* the supervisor's `arming` for which all its units are right */
    VECTOR(struct region) regions;
    VECTOR(struct shadow) shadows;
    VECTOR(uint8_t) spare_code; /* what was after its code, where there are now relays */
    addresses left_out;         /* sorted: see planning.c */
    addresses raised;           /* semaphores, sorted */
    bool is_unsettled;          /* some have been left out since all its units were right */
    bool awaits_data;           /* a semaphore that is wanted is not mapped yet */
};

static inline bool mapping_has(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->bias >= mapping->code.start &&
           address - mapping->bias < mapping->code.end;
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

#endif
