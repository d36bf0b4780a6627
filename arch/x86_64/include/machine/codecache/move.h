/* What the architecture's own files keep of an instruction that is being moved. */
#ifndef PTAP_MACHINE_CODECACHE_MOVE_H
#define PTAP_MACHINE_CODECACHE_MOVE_H

#include <Zydis/Zydis.h>

typedef ZydisDecodedInstruction movable_details;

#endif
