/* The static markers in a binary: SDT notes, and the trace sites of include/ptap/trace.h. */
#ifndef PTAP_BINARY_ELF_MARKERS_H
#define PTAP_BINARY_ELF_MARKERS_H

#include "binary/values/location.h"

#define MARKER_ARGUMENTS_MOST 12
#define MARKER_SECTION ".note.stapsdt"

struct marker {
    uint64_t address;
    uint64_t semaphore; /* or 0 */
    const char *provider, *name;
    const char *operands[MARKER_ARGUMENTS_MOST]; /* as the compiler wrote them: "-4@%edi" */
    unsigned operand_count;
    /* Of a trace site; otherwise NULL. The file has no "./" or "../" at its start. */
    const char *file, *line, *format;
};

typedef VECTOR(struct marker) marker_list;

/* In `arena`, with strings that last as long as both it and the binary. */
marker_list binary_markers(struct binary *binary, struct arena *arena);
marker_list binary_trace_sites(struct binary *binary, struct arena *arena);

/* For point_describe(): finds the function around a marker's point. */
void marker_find_function(struct code_point *point);

/* An operand's value, extended to 64 bits; a floating-point number becomes the bits of a double.
   The frame needs its catalog and bias, and says why if the result is NULL. */
const struct term *machine_marker_operand(struct frame *frame, struct code_point *point,
                                          const char *operand);

#endif
