/* What ptap writes beside its stubs, so that a later one can clear up if it is killed. The part of
   a region that has stubs starts at a page, with a heading. Entries follow, up to one of size 0. */
#ifndef PTAP_RUNNER_SUPERVISOR_JOURNAL_H
#define PTAP_RUNNER_SUPERVISOR_JOURNAL_H

#include "runtime/abi.h"

/* "ptapjrn1". Another layout needs another number. */
#define JOURNAL_MAGIC 0x316e726a70617470ULL

struct journal_heading {
    uint64_t magic, address; /* its own */
    struct ptap_range region, commons;
};

enum journal_kind {
    JOURNAL_CODE,   /* may have been patched, to lead to the stub that follows */
    JOURNAL_MEMORY, /* has been mapped */
};

struct journal_entry {
    uint64_t size; /* up to the next */
    uint64_t kind;
    struct ptap_range range;
};

#endif
