/* What is loaded in an address space, and the jumps and stubs that are written into it. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_PATCHES_H
#define PTAP_RUNNER_PTRACE_PATCHING_PATCHES_H

#include "runner/ptrace/threads/tracees.h"

#define IN_PAGE ((uint64_t)PTAP_PAGE_SIZE - 1)

struct injection;

/* objects.c and mappings.c: what is loaded where. */

struct object *object_for(struct supervisor *supervisor, pid_t task, const struct loaded_map *map,
                          const struct loaded_region *region);
/* The same, but only if it has been opened already. */
struct object *object_known(const struct supervisor *supervisor,
                            const struct loaded_region *region);
/* Gives its tables to handlers and its file to the front end, once. */
void object_announce(struct supervisor *supervisor, struct object *object, pid_t task);
/* False if nothing can return there. */
bool object_add_return_site(struct object *object, uint64_t address, uint16_t flags);
struct ptap_action hook_action(const struct module *module, const struct hook *hook);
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

/* units.c: what is planned as a whole. */

void locations_add(struct locations *locations, uint64_t address, uint32_t number);
/* The first adds it if need be; the second returns PTAP_NONE. */
uint32_t object_unit_at(struct object *object, uint64_t address);
uint32_t object_known_unit_at(const struct object *object, uint64_t address);
uint32_t object_leader(const struct object *object, uint32_t unit);
/* Adds them in order of address, with the leader. */
void object_members(const struct object *object, uint32_t leader, numbers *members);
/* Joins to it the functions that a hop from `address` can reach. False if there are no more. */
bool object_widen(struct object *object, uint32_t leader, uint64_t address);
/* The plan for these hooks, which are those of its members; its number plus one. */
uint32_t object_plan(const struct module *module, struct object *object, uint32_t leader,
                     const struct hooks *hooks, enum plan_variant variant);

/* planning.c: which plans a space is to have. */

struct change {
    struct mapping *mapping;
    uint32_t unit, plan; /* the plan's number plus one, or 0 for none */
};

struct changes {
    struct change *items;
    size_t count, capacity;
};

/* Adds the hooks that a unit, by itself, should now have, and sorts them. */
void planning_find_hooks(const struct supervisor *supervisor, const struct space *space,
                         const struct mapping *mapping, uint32_t number, struct hooks *hooks);
/* A site that no jump reaches is left out, with a warning or an error. */
void planning_find_changes(struct supervisor *supervisor, const struct space *space,
                           struct changes *changes);
/* After they have been made. Under -v it says how many sites got a jump, a hop and a trap. */
void planning_note_done(struct supervisor *supervisor, const struct space *space);
bool planning_has_return_site(const struct space *space, uint64_t address);

/* ways_in.c: ways into windows that show only at run time. */

/* A thread is going to go on there, or has. The space is updated soon. */
void ways_in_add(struct space *space, uint64_t address);
/* For a paused space: makes those, and the returns of signal handlers, entrances of the changes. */
void ways_in_heed(struct supervisor *supervisor, struct space *space, struct changes *changes);
/* The same for changes that have been planned anew in the same pause. */
void ways_in_learn(struct supervisor *supervisor, struct space *space, struct changes *changes);
/* Adds the addresses to which the signal handlers that a stopped thread is in will return. */
void ways_in_find_frames(const struct supervisor *supervisor, struct thread *thread,
                         addresses *found);
/* For a thread that may have been put back within a window. */
void ways_in_before_resume(struct thread *thread, int signal);

/* goroutines.c. The searches add addresses in that mapping at which a goroutine may go on. */

void goroutines_prepare(struct object *object);
/* For one that may be just entering or leaving its preemption, with that stack pointer. */
void goroutines_search_stack(const struct space *space, const struct mapping *mapping, uint64_t sp,
                             addresses *found);
void goroutines_search(const struct space *space, const struct mapping *mapping, addresses *found);

struct signal_frame {
    uint64_t pc, sp;
};

/* The architecture's. Returns from where to look for the next, or 0 if there is none. */
size_t signal_frame_find(const uint64_t *words, size_t count, size_t from,
                         struct signal_frame *frame);

/* regions.c: memory within a jump's reach. */

/* The free stretch before that region of the space's map, or after the last. */
struct ptap_range regions_gap_before(const struct space *space, size_t index);
bool regions_is_free(const struct space *space, uint64_t start, uint64_t size);
/* 0 if there is none. */
uint64_t regions_choose_place(const struct space *space, const struct mapping *mapping,
                              size_t size);
/* Adds it to the mapping's. With no start, it goes where the kernel likes. */
bool regions_map(struct injection *injection, struct space *space, struct mapping *mapping,
                 struct region region);
void regions_drop_unused(struct injection *injection, struct space *space);
void regions_inherit(struct stub_memory *child, const struct stub_memory *parent);
void regions_release(struct stub_memory *memory);

/* shadows.c: where jumps land that have bytes which trap. */

struct shadow_need {
    uint64_t jump, goal;
    uint8_t guards;
};

/* In one of the mapping's first `count` shadows; or 0. */
uint64_t shadows_landing(const struct mapping *mapping, size_t count,
                         const struct shadow_need *need);
/* One for all of its code, wherever that would lie. */
struct shadow shadows_whole(const struct mapping *mapping, int32_t distance);
bool shadows_add(struct injection *injection, struct space *space, struct mapping *mapping,
                 const struct shadow_need *need);

/* stubs.c: stubs in a paused space, and the ways to them. */

enum installing {
    INSTALLING_DONE,
    INSTALLING_NEEDS_PLANS, /* some have turned out to be hopeless */
    INSTALLING_FAILED,
};

/* Maps and writes those that the changes need. Nothing leads to them yet. */
enum installing stubs_install(struct injection *injection, struct space *space,
                              const struct changes *changes);
/* Where the window's jump is to go; 0 if it is a trap. */
uint64_t stubs_landing(const struct mapping *mapping, uint32_t number, const struct window *window);
/* Makes its exits avoid the insides of the windows that there are now. */
void stubs_relink(const struct supervisor *supervisor, const struct space *space,
                  const struct mapping *mapping, uint32_t number);
void stubs_remove_relays(const struct space *space, const struct mapping *mapping);

/* leftovers.c: what a killed ptap has left. */

/* For a space that has been attached to and not yet written. It is paused only if there is any. */
bool leftovers_clear(struct supervisor *supervisor, struct space *space, struct failure *failure);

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

/* The stretch of code that a plan changes, without the plan and with it. */
struct drawing {
    uint64_t address;
    size_t size;
    const uint8_t *original;
    uint8_t *patched; /* the caller frees it */
};

/* For a plan whose stub is installed. False if its object has no such bytes. */
bool patches_draw(const struct mapping *mapping, uint32_t number, struct drawing *drawing);
/* With their stubs installed and the injection ended. False if the memory cannot be written. */
bool patches_apply(struct supervisor *supervisor, struct space *space,
                   const struct changes *changes);
/* Whether the code still has any of the jumps or traps that were put in it. */
bool patches_are_there(const struct space *space, const struct mapping *mapping);
/* If it fails, some may still lead to their stubs. */
bool patches_remove(struct supervisor *supervisor, struct space *space, struct failure *failure);
/* For a space whose patches are not known: all that may have one is made what its file has. */
void patches_wipe(struct space *space);

/* whereabouts.c: where a thread is among the patches. */

/* Where a thread goes on that has arrived at a patched instruction; or 0. */
uint64_t patches_label(const struct space *space, uint64_t address);
/* Likewise for one whose hooks have run; `address` itself if it is not patched. */
uint64_t patches_body(const struct space *space, uint64_t address);
/* Whether it is past a window's start, where no thread may go on. */
bool patches_is_within_window(const struct space *space, uint64_t address);
/* Puts the file's bytes back in a copy of the code from `address` on. */
void patches_undraw(const struct mapping *mapping, uint64_t address, uint8_t *bytes, size_t size);
/* Whether `address` is on the way from a window to its stub, and if so where that window starts. */
bool patches_detour(const struct space *space, uint64_t address, uint64_t *start);
/* The plan whose stub has that address, plus one; or 0. */
uint32_t patches_stub_at(const struct mapping *mapping, uint64_t address);
/* Whether `address` is in a stub or on the way to one. `original` is made absolute. */
bool patches_origin(const struct space *space, uint64_t address, struct origin *place);

#endif
