/* All the instructions at which a binary makes system calls, for the probes on them. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_CALL_PLACES_H
#define PTAP_RUNNER_PATCH_OBJECT_CALL_PLACES_H

#include "binary/elf/binary.h"
#include "support/vector.h"

enum call_way {
    CALL_WAY_HOOKED,
    CALL_WAY_UNMAPS_STACK, /* only its entry can have a hook */
    /* The rest get no hooks. */
    CALL_WAY_ENDS_THREAD,    /* the thread may have given its stack away */
    CALL_WAY_BARE_SIGRETURN, /* unwinders know it only by its bytes */
    CALL_WAY_DOUBTFUL,       /* it may be data, or no instruction leads into it */
};

struct call_place {
    uint64_t end;   /* of the call instruction */
    int32_t number; /* or -1, if it is not always the same */
    uint8_t way;
    uint8_t previous; /* how far before `end` the instruction before it starts */
    /* If nothing describes the code: how much of it before and after `end` is sure to be code. */
    uint8_t before, after;
};

/* By address. */
struct call_places {
    struct call_place *items;
    size_t count, capacity;
};

void call_places_search(struct call_places *places, struct binary *binary);
/* Whether some way of running these bytes could make a system call. */
bool call_places_may_be_in(const uint8_t *bytes, size_t size);

#endif
