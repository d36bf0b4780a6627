/* The calls that the compiler has inlined at an address. */
#include "binary/dwarf/functions.h"

#include <dwarf.h>

size_t binary_inlined_at(struct binary *binary, uint64_t address, struct binary_inlined *calls,
                         size_t most)
{
    size_t count = 0;
    for (struct function_copy *copy = innermost_copy_at(binary, address);
         copy && copy->parent != NO_COPY && count < most;
         copy = &binary_functions(binary)->copies.items[copy->parent])
        calls[count++] = (struct binary_inlined){source_shown_name(binary, copy),
                                                 die_file(binary, &copy->die, DW_AT_call_file),
                                                 die_number(&copy->die, DW_AT_call_line)};
    return count;
}
