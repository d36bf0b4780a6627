/* The ELF files that traced processes have mapped, and how each is patched in each of them. */
#ifndef PTAP_RUNNER_SUPERVISOR_OBJECTS_H
#define PTAP_RUNNER_SUPERVISOR_OBJECTS_H

#include "runner/patch/hooks.h"
#include "support/table.h"

typedef VECTOR(uint32_t) numbers;
typedef VECTOR(uint64_t) addresses;

/* A unit that has hooks, and which of its object's those are. */
struct hooked_unit {
    uint64_t start, end;
    size_t first_hook, hook_count;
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
    numbers return_units; /* in the order in which they got one */
    VECTOR(struct hooked_unit) units;
    struct locations unit_starts;
    VECTOR(struct plan *) plans;
    struct table plan_numbers, far_plan_numbers; /* by hooks; each plus one */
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

/* An object in one address space. */
struct mapping {
    struct object *object;
    uint64_t bias;
    numbers active;  /* by unit: the plan that is applied, plus one */
    addresses stubs; /* by plan: where its stub is, or 0 */
    struct locations stub_starts;
    size_t return_sites_seen; /* how many of its object's `return_units` are right */
    uint64_t arming;          /* the supervisor's `arming` for which all its units are right */
    VECTOR(struct region) regions;
    int32_t shadow; /* the distance from a split window to its second jump; or 0 */
    bool lacks_shadow;
    bool is_far;      /* there is no more room for stubs within reach of it */
    addresses raised; /* semaphores, sorted */
    bool awaits_data; /* a semaphore that is wanted is not mapped yet */
};

#endif
