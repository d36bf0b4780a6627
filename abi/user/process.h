/* What the runner tells the user host about one traced process. */
#ifndef PTAP_ABI_USER_PROCESS_H
#define PTAP_ABI_USER_PROCESS_H

#include "abi/image.h"
#include "abi/module.h"
#include "abi/user/call_kinds.h"
#include "abi/user/probed_calls.h"

/* The signals that a probe can raise: SIGILL, SIGTRAP, SIGBUS and SIGSEGV. */
#define PTAP_FORCED_SIGNALS                                                                        \
    {                                                                                              \
        4, 5, 7, 11                                                                                \
    }
#define PTAP_FORCED_SIGNAL_COUNT 4

#define PTAP_TASK_NAME_SIZE 16
#define PTAP_PATH_SIZE 512
#define PTAP_PATCHED_RANGES 16

/* A process's code cache, which lies in the memory of the one run that has itrace or btrace. */
struct ptap_code_cache {
    const uint8_t *start;
    uint64_t *known_blocks;
    uint64_t system_call, entrance, way_on;
    /* The code that tallied blocks take to stay as it is: ending with zeros; or NULL.
     */
    const struct ptap_range *trusted;
    uint32_t generation; /* blocks of other generations are forgotten */
    uint8_t tenant;      /* that run's tag: see secondary.h */
};

/* What a thread may keep of the kernel's answers: see runner/ptrace/keeping.c. */
enum ptap_kept {
    PTAP_KEPT_IDS, /* of its users, its groups and its session */
    PTAP_KEPT_NAME,
    PTAP_KEPT_KINDS
};

/* What a process may have done, after which no hook would see such a fact change. */
enum ptap_escape {
    PTAP_ESCAPE_BY_CODE = 1, /* made code */
    PTAP_ESCAPE_BY_FILE = 2, /* opened a file with a name that the hook could not see */
};

struct ptap_keeping {
    /* An answer holds for as long as its kind's epoch stays the same. With 0, none is to be kept.
     */
    uint32_t epochs[PTAP_KEPT_KINDS];
    uint8_t is_wanted; /* some thread often asks the kernel */
    /* Only in the primary's commons: the escapes so far, and those on which the epochs depend. */
    uint8_t escapes, minded_escapes;
};

struct ptap_process {
    struct ptap_keeping keeping;
    const struct ptap_image *image;
    int (*clock_gettime)(int clock, void *time); /* the vDSO's, or NULL */
    int (*getcpu)(unsigned *cpu, unsigned *node, void *unused);
    const struct ptap_call_sites *call_sites; /* or NULL */
    /* Only in the primary's commons: a bit for each run that has probes on system calls; and
       whether the supervisor is to see the calls that make code. */
    uint8_t call_tenants, watches_new_code;
    struct ptap_range net; /* likewise: where it need not */
    uint64_t address_space;
    uint64_t least_remap[PTAP_REMAPS]; /* see ptap_remap_is_announced() */
    /* They cover all the pages that have patches, and end with one of zeros if there are fewer. */
    struct ptap_range patched[PTAP_PATCHED_RANGES];
    uint64_t arguments, arguments_end, environment, environment_end;
    int32_t pid, ppid, pgrp, sid;
    uint32_t uid, euid, gid, egid;
    uint32_t
        may_ask_kernel; /* no filter or namespace comes between the process and the true facts */
    uint32_t unloads;   /* how many times code has been unmapped */
    uint32_t leaving;   /* the runner is detaching: wait for nothing */
    uint32_t in_target_set;
    struct ptap_code_cache code_cache;           /* only in the primary's commons */
    const struct ptap_site *const *trace_sites;  /* ending with NULL; or NULL */
    uint64_t handlers[PTAP_FORCED_SIGNAL_COUNT]; /* of those signals, as last seen */
    char parent_name[PTAP_TASK_NAME_SIZE];
    char executable[PTAP_PATH_SIZE];
};

/* Whether a call with these arguments may discard patched pages. Allocators make many that cannot.
 */
static inline bool ptap_discard_is_announced(const struct ptap_process *process, long number,
                                             uint64_t start, uint64_t size, uint64_t advice)
{
    if (!ptap_call_may_discard(number) || !ptap_advice_discards(advice))
        return false;
    for (unsigned index = 0; index < PTAP_PATCHED_RANGES && process->patched[index].end; index++)
        if (start < process->patched[index].end && start + size > process->patched[index].start)
            return true;
    return false;
}

#endif
