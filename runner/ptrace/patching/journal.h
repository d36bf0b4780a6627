/* What ptap writes beside its stubs, so that a later one can clear up if it is killed. The part of
   a region that has stubs starts at a page, with a heading. Entries follow, up to one of size 0. */
#ifndef PTAP_RUNNER_PTRACE_PATCHING_JOURNAL_H
#define PTAP_RUNNER_PTRACE_PATCHING_JOURNAL_H

#include "runner/ptrace/patching/canvas.h"
#include "runner/ptrace/threads/tracees.h"

/* "ptapjrn2". Another layout needs another number. */
#define JOURNAL_MAGIC 0x326e726a70617470ULL

struct journal_heading {
    uint64_t magic, address; /* its own */
    struct ptap_range region, commons;
};

enum journal_kind {
    JOURNAL_STUB,   /* one follows */
    JOURNAL_CODE,   /* the range may have been patched, with the pieces that follow */
    JOURNAL_MEMORY, /* the range has been mapped */
};

struct journal_entry {
    uint64_t size; /* up to the next */
    uint64_t kind;
    struct ptap_range range;
};

/* Bytes that a plan writes, at an offset from the start of its range. */
struct journal_piece {
    uint32_t offset;
    uint8_t size, bytes[11];
};

struct journal_pieces {
    struct journal_piece *items;
    size_t count, capacity;
};

/* Adds those of a plan, given what drawing_make() has made of it. With NULL they are blank. */
void journal_cut_pieces(const struct plan *plan, const uint8_t *patched,
                        struct journal_pieces *pieces);

struct journal_ranges {
    struct ptap_range *items;
    size_t count, capacity;
};

/* A plan that may be in the code. */
struct journal_plan {
    struct ptap_range range;
    struct journal_pieces pieces;
    bool is_untouched; /* by anything but ptap, when that was last looked at */
};

/* All the journals of a space. Everything is sorted, and ranges that overlap are merged. */
struct journal {
    VECTOR(struct journal_plan) plans;
    struct journal_ranges code, memory;
};

/* `journal` starts zeroed. */
void journal_read(const struct space *space, struct journal *journal);
bool journal_ranges_have(const struct journal_ranges *ranges, uint64_t address);
/* Takes the plans out of a paused space's code, but for those that something else has changed
   since. False if some jump may be left. */
bool journal_take_out(struct journal *journal, struct canvas *canvas);
void journal_release(struct journal *journal);

#endif
