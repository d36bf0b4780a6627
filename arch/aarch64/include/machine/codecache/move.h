/* What the architecture's own files keep of an instruction that is being moved. */
#ifndef PTAP_MACHINE_CODECACHE_MOVE_H
#define PTAP_MACHINE_CODECACHE_MOVE_H

#include <stdint.h>

typedef uint32_t movable_details; /* its word */

#endif
