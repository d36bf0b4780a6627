/* Where the script's output goes: standard output, a file, or a series of files. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_SINK_H
#define PTAP_RUNNER_FRONT_VIEWS_SINK_H

#include "runner/session/options.h"
#include "support/failure.h"
#include "support/text.h"
#include "support/vector.h"

struct sink {
    const struct runner_options *options;
    int descriptor;
    int error;          /* of the first write that failed; the rest is then thrown away */
    bool is_abandoned;  /* set by another thread: write no more */
    uint64_t unwritten; /* bytes thrown away, with those that a reader left in its pipe */
    struct text pending;
    uint64_t size;        /* of the current file, with what is pending */
    VECTOR(char *) paths; /* of the files that have not been removed */
    unsigned file_number;
    bool is_file_done; /* the next is made when there is something to write */
};

bool sink_open(struct sink *sink, const struct runner_options *options, struct failure *failure);
/* The bytes stay together in one file. */
void sink_write(struct sink *sink, const void *bytes, size_t size);
/* Under -S, goes on to the next file unless so many more bytes fit in this one. */
void sink_make_room(struct sink *sink, size_t size);
void sink_flush(struct sink *sink);
/* Without -o it does nothing. */
void sink_switch_file(struct sink *sink);
/* Ends the file of one interval. */
void sink_end_file(struct sink *sink);
const char *sink_name(const struct sink *sink);
/* Some file systems say only now that they could not write. */
bool sink_close(struct sink *sink, struct failure *failure);

#endif
