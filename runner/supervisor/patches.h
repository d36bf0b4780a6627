/* What is loaded in an address space, and the jumps and stubs that are written into it. */
#ifndef PTAP_RUNNER_SUPERVISOR_PATCHES_H
#define PTAP_RUNNER_SUPERVISOR_PATCHES_H

#include "runner/supervisor/state.h"

struct injection;

/* objects.c and mappings.c: what is loaded where. */

struct object *object_for(struct supervisor *supervisor, pid_t task, const struct loaded_map *map,
                          const struct loaded_region *region);
/* The same, but only if it has been opened already. */
struct object *object_known(const struct supervisor *supervisor,
                            const struct loaded_region *region);
/* Gives its tables to handlers and its file to the front end, once. */
void object_announce(struct supervisor *supervisor, struct object *object, pid_t task);
void locations_add(struct locations *locations, uint64_t address, uint32_t number);
uint32_t object_unit_at(struct object *object, uint64_t address);
/* False if nothing can return there. */
bool object_add_return_site(struct object *object, uint64_t address, uint16_t flags);
struct ptap_action hook_action(const struct module *module, const struct hook *hook);
/* The plan for these hooks, which are those of one unit; its number plus one. */
uint32_t object_plan(struct supervisor *supervisor, struct object *object,
                     const struct hooks *hooks, bool is_far);
/* Reads the space's map again. True if the objects in it have changed. */
bool mappings_refresh(struct supervisor *supervisor, struct space *space);
/* Likewise for a paused space, whose map was read just before. No file is opened: if it returns
   true, `map_changed` stays set. If not, pointers to mappings are still good. */
bool mappings_confirm(struct supervisor *supervisor, struct space *space);
struct mapping *mapping_at(const struct space *space, uint64_t address);
/* The last `size` bytes of its last page of code, if they are unused; or 0. */
uint64_t mapping_spare_code(const struct mapping *mapping, size_t size);
void mapping_copy(struct mapping *copy, const struct mapping *mapping);
void mapping_release(struct mapping *mapping);

/* regions.c: memory within a jump's reach. */

/* Makes sure that the mapping has room for `count` stubs of `size` bytes in all: within reach,
   unless it is far. */
bool regions_reserve(struct injection *injection, struct space *space, struct mapping *mapping,
                     size_t size, size_t count);
/* 0 if there is no room. */
uint64_t regions_take(struct mapping *mapping, size_t size);
void regions_add_shadow(struct injection *injection, struct space *space, struct mapping *mapping);
/* Where it can, it does the first work of those two with one system call, for a shorter pause. */
void regions_add_both(struct injection *injection, struct space *space, struct mapping *mapping,
                      size_t size, size_t count);
void regions_drop_unused(struct injection *injection, struct space *space);
void regions_inherit(struct stub_memory *child, const struct stub_memory *parent);
void regions_release(struct stub_memory *memory);

/* canvas.c: many small changes to a paused space's memory, made with few system calls. */

/* All but `space` and `first` starts zeroed. */
struct canvas {
    const struct space *space;
    struct canvas *first; /* one whose changes must reach the space before this one's; or NULL */
    uint64_t start;
    size_t size, changed_start, changed_end;
    uint8_t *bytes;
    bool has_failed;
};

/* A copy of that memory, which lasts until the next call; or NULL. */
uint8_t *canvas_view(struct canvas *canvas, uint64_t address, size_t size);
/* Says that part of the last view has been changed. */
void canvas_touch(struct canvas *canvas, uint64_t address, size_t size);
void canvas_write(struct canvas *canvas, uint64_t address, const void *bytes, size_t size);
/* Writes what is left. False if anything could not be written. */
bool canvas_finish(struct canvas *canvas);

/* patches.c: writing and removing jumps. */

struct change {
    struct mapping *mapping;
    uint32_t unit, plan; /* the plan's number plus one, or 0 for none */
};

struct changes {
    struct change *items;
    size_t count, capacity;
};

/* Maps the memory that the changes need. False if a mapping has turned out to be far, and they must
   be planned again. */
bool patches_reserve(struct injection *injection, struct space *space,
                     const struct changes *changes);
/* With the injection ended. */
void patches_apply(struct supervisor *supervisor, struct space *space,
                   const struct changes *changes);
/* Whether the code still has any of the jumps or traps that were put in it. */
bool patches_are_there(const struct space *space, const struct mapping *mapping);
void patches_remove(struct supervisor *supervisor, struct space *space);
/* For a space whose patches are not known: all that may have one is made what its file has. */
void patches_wipe(struct space *space);
/* For -v: how many instructions got a jump, a hop and a trap. */
void patches_report(struct supervisor *supervisor, const struct space *space,
                    const struct mapping *mapping);

/* whereabouts.c: where a thread is among the patches. */

/* Where a thread goes on that has arrived at a patched instruction; or 0. */
uint64_t patches_label(const struct space *space, uint64_t address);
/* Likewise for one whose hooks have run; `address` itself if it is not patched. */
uint64_t patches_body(const struct space *space, uint64_t address);
/* Whether it is past a window's start, where a thread that arrives is trapped. */
bool patches_is_within_window(const struct space *space, uint64_t address);
/* Puts the file's bytes back in a copy of the code from `address` on. */
void patches_undraw(const struct mapping *mapping, uint64_t address, uint8_t *bytes, size_t size);
/* Whether `address` is that of a window's second jump, and if so of which window. */
bool patches_detour(const struct space *space, uint64_t address, uint64_t *window);
/* Whether `address` is in a stub or on the way to one. `original` is made absolute. */
bool patches_place(const struct space *space, uint64_t address, struct place *place);

#endif
