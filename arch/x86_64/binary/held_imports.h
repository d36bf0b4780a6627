/* Calls of an import whose address a register holds, as when a compiler loads it once for a loop.
 */
#ifndef PTAP_ARCH_X86_64_BINARY_HELD_IMPORTS_H
#define PTAP_ARCH_X86_64_BINARY_HELD_IMPORTS_H

#include "binary/elf/instruction.h"

/* Adds those in the function from `start` to `end`. `loads` are its instructions that load an
   import's address, in order. */
void x86_add_held_imports(const struct binary *binary, uint64_t start, uint64_t end,
                          const import_list *loads, import_list *imports);

#endif
