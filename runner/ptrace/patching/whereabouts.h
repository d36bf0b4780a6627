/* Where an address is among the patches. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_WHEREABOUTS_H
#define PTAP_RUNNER_PTRACE_PATCHING_WHEREABOUTS_H

#include "runner/ptrace/threads/tracees.h"

/* Where a thread goes on that has arrived at a patched instruction; or 0. */
uint64_t patches_label(const struct space *space, uint64_t address);
/* Likewise for a thread whose hooks have run; `address` itself if it is not patched. */
uint64_t patches_body(const struct space *space, uint64_t address);
/* Whether `address` is past a window's start, where no thread may go on. */
bool patches_is_within_window(const struct space *space, uint64_t address);
/* Puts the file's bytes back in a copy of the code from `address` on. */
void patches_undraw(const struct mapping *mapping, uint64_t address, uint8_t *bytes, size_t size);
/* Whether `address` is on the way from a window to its stub, and if so where that window starts. */
bool patches_detour(const struct space *space, uint64_t address, uint64_t *start);
/* The plan whose stub has that address, plus one; or 0. */
uint32_t patches_stub_at(const struct mapping *mapping, uint64_t address);
/* Whether `address` is in a stub or on the way to one. `original` is made absolute. */
bool patches_origin(const struct space *space, uint64_t address, struct origin *origin);
/* Puts a thread at an absolute origin's `original`, and undoes ptap's use of its stack. */
void patches_pop(const struct space *space, const struct origin *origin, struct machine *machine);

struct inlay_address {
    const struct inlay *inlay;
    const struct inlay_place *place;
    uint64_t stub, bias;
};

/* Whether `address` is that of an instruction of an inlay. */
bool patches_inlay(const struct space *space, uint64_t address, struct inlay_address *found);

static inline bool inlay_is_entered(const struct inlay_address *address)
{
    return address->place->offset != address->inlay->start;
}

/* Whether the system call that ends at `end` has that hook: PTAP_HOOK_SYSCALL, or the return's. */
bool patches_hook_call(const struct space *space, uint64_t end, enum ptap_hook_kind kind);

#endif
