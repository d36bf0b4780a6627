/* The ring through which records go from handlers to the front end. */
#ifndef PTAP_ABI_USER_RING_H
#define PTAP_ABI_USER_RING_H

#include "abi/records.h"

/* Writers take turns under the lock; a writer that dies leaves `head` as it was. */
struct ptap_ring {
    uint64_t before[8]; /* the writers' fields have cache lines to themselves */
    uint32_t writer;    /* the lock: its owner's id, or 0 */
    uint32_t waits;     /* a writer that finds no room waits for it */
    uint64_t head;
    uint8_t *bytes;
    uint64_t size;        /* a power of two */
    uint32_t gap;         /* the outline of what was lost since the last write: see abi/gaps.h */
    uint32_t has_backlog; /* under the kernel runtime: records wait in the module's own ring */
    uint64_t lost_records, lost_bytes;
    uint64_t after[8];
    uint64_t tail;
    uint32_t reader_asleep, writers_asleep; /* futexes */
};

/* What `reader_asleep` holds, unless it is 0. */
enum ptap_reader_sleep {
    PTAP_READER_NAPS = 1, /* and will soon look again by itself */
    PTAP_READER_SLEEPS,   /* until a writer wakes it */
};

/* What `writers_asleep` holds, unless it is 0. */
enum ptap_sleepers {
    PTAP_ASLEEP_AFTER_HANDLER = 1,
    PTAP_ASLEEP_IN_HANDLER, /* at least one writer, which may hold locks */
};

/* The last bytes of the ring are kept for warnings and errors. */
#define PTAP_RING_RESERVE (64 * 1024)

#endif
