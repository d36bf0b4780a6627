/* Unwind rules from a Go program's table of functions. */
#ifndef PTAP_BINARY_UNWIND_GO_FRAMES_H
#define PTAP_BINARY_UNWIND_GO_FRAMES_H

#include "binary/unwind/inference.h"

/* Adds nothing if there is no table. */
void go_table_add_frames(const struct binary *binary, inferred_rows *rows);

#endif
