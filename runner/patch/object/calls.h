/* The instructions at which a binary may make a system call that must be announced to the
   supervisor (see ptap_call_is_announced()), or use the register through which handlers find their
   context. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_CALLS_H
#define PTAP_RUNNER_PATCH_OBJECT_CALLS_H

#include "runner/patch/object/call_places.h"
#include "runner/patch/object/hooks.h"

/* Which of a binary's calls can have no hook. */
enum unseen_calls {
    UNSEEN_NONE,
    UNSEEN_OPENS,
    UNSEEN_ANY,
};

/* Adds a PTAP_HOOK_CALL at or shortly before each such instruction, and each that opens a file. */
enum unseen_calls calls_add_hooks(struct hooks *hooks, struct binary *binary);
/* call_places_search(), by way of the disk cache. */
void calls_find_places(struct call_places *places, struct binary *binary);

enum {
    CALLS_MOST_LEAD = 64, /* how many bytes a hook may lie before its system call */
};

#endif
