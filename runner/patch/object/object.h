/* An object: an ELF file that traced processes have mapped, with its hooks and its plans. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_OBJECT_H
#define PTAP_RUNNER_PATCH_OBJECT_OBJECT_H

#include "abi/image.h"
#include "runner/binding/job.h"
#include "runner/patch/code/padding.h"
#include "runner/patch/object/address_index.h"
#include "runner/patch/object/call_places.h"
#include "runner/patch/object/calls.h"
#include "runner/patch/object/hooks.h"
#include "runner/patch/plan/plan.h"
#include "support/table.h"

typedef VECTOR(uint32_t) numbers;
typedef VECTOR(uint64_t) addresses;
int addresses_compare(const void *left, const void *right);

/* A function, or a run of code that nothing describes, and which of its object's hooks it has.
   Units that have been joined are planned as one unit, in the name of their leader. */
struct hooked_unit {
    struct unit_part part;
    size_t first_hook, hook_count;
    uint32_t joined_to;     /* its leader at the time when it was joined; or itself */
    struct ptap_range span; /* of itself and all that were joined to it */
};

/* How far one of the module's patterns has been bound to an object. */
enum bound {
    BOUND_UNSEEN,
    BOUND_FOREIGN, /* it is not meant for that file */
    BOUND_WANTED,
    BOUND_ASKED,
    BOUND_EMPTY,
    BOUND_SITES,
};

/* What an object is to one run. */
struct match {
    bool is_made;
    bool is_published;  /* handlers have its tables, and the front end has its file */
    uint32_t in_module; /* its index among the module's objects, or PTAP_NONE */
    /* That, or the object of which it is a new build, for the scopes of sites. */
    uint32_t stands_for;
    uint8_t *bound; /* by pattern: enum bound */
    numbers data_sites;
    struct binding_job job;
    struct ptap_mapping tables; /* all but the addresses */
};

/* One ELF file, in however many processes. */
struct object {
    struct binary *binary;
    uint32_t number;
    struct match matches[PTAP_MOST_TENANTS];
    uint64_t inode, modified;
    uint64_t code_start, code_end, start, end;
    bool is_vdso;
    bool is_only_loader;        /* see binary_is_only_loader() */
    addresses text_relocations; /* sorted: the words of its code that the loader writes */
    bool is_probed;             /* some module has been built with it, or has been bound to it */
    struct hooks hooks;
    /* The return sites that any process has asked for. The others get them without a pause for
       each. */
    struct hooks return_sites;
    enum unseen_calls unseen_calls;
    struct call_places call_places;
    bool has_call_places;  /* they are looked for when a probe on system calls first needs them */
    numbers changed_units; /* an entry each time a unit gets a return site or an entrance, or is
                              joined */
    VECTOR(struct hooked_unit) units;
    struct address_index unit_starts;
    VECTOR(struct plan *) plans; /* NULL where one has been dropped */
    numbers dropped_plans;       /* those places */
    struct table plan_numbers;   /* by all that a plan depends on; each plus one */
    struct table fast_paths;     /* by the handler's address */
    addresses goroutine_lists;   /* variables, one of which is Go's list of all goroutines */
    struct crossings crossings;
    struct padding padding;
};

/* Takes over the binary, and finds ptap's own hooks. */
struct object *object_make(struct binary *binary, bool is_vdso);
/* Whether the loader writes to any of that code. */
bool object_is_relocated(const struct object *object, uint64_t start, uint64_t end);
/* Makes the match of the run with that tag, and adds the hooks of the sites that its module was
   built with. `in_module` is as in the match. */
void object_introduce(struct object *object, uint8_t tag, const struct module *module,
                      uint32_t in_module);
/* Adds the hooks of one of that module's sites. */
void object_add_site(struct object *object, uint8_t tag, const struct module *module,
                     uint32_t site);
/* Takes out the hooks and the match of the run with that number. */
void object_forget(struct object *object, unsigned tenant);
/* To be called after hooks have been added. */
void object_index_hooks(struct object *object);
/* Adds the hooks that catch a return to `address`. False if nothing can return there. */
bool object_add_return_site(struct object *object, uint8_t tag, uint64_t address, uint16_t flags);

#endif
