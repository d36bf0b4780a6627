/* The static markers in a binary: SDT notes, and the trace sites of include/ptap/trace.h. */
#ifndef PTAP_BINARY_ELF_MARKERS_H
#define PTAP_BINARY_ELF_MARKERS_H

#include "binary/elf/binary.h"
#include "support/vector.h"

#define MARKER_ARGUMENTS_MOST 12
#define MARKER_SECTION ".note.stapsdt"

struct marker {
    uint64_t address;
    uint64_t semaphore; /* or 0 */
    const char *provider, *name;
    const char *operands[MARKER_ARGUMENTS_MOST]; /* as compiled: "SIZE@OPERAND" */
    unsigned operand_count;
    /* Of a trace site; otherwise NULL. The file has no "./" or "../" at its start. */
    const char *file, *line, *format;
};

typedef VECTOR(struct marker) marker_list;

/* In `arena`, with strings that last as long as both it and the binary. */
marker_list binary_markers(struct binary *binary, struct arena *arena);
marker_list binary_trace_sites(struct binary *binary, struct arena *arena);

#endif
