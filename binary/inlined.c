/* The calls that the compiler has inlined at an address. */
#include "binary/functions.h"
#include "binary/lines.h"

#include <dwarf.h>

static const char *call_file(struct binary *binary, Dwarf_Die *die)
{
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (!dwarf_hasattr(die, DW_AT_call_file) || !dwarf_diecu(die, &unit, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    const char *file = dwarf_filesrc(files, die_number(die, DW_AT_call_file), NULL, NULL);
    return file ? binary_full_path(binary, &unit, file) : NULL;
}

size_t binary_inlined_at(struct binary *binary, uint64_t address, struct binary_inlined *calls,
                         size_t most)
{
    size_t count = 0;
    for (struct function_copy *copy = innermost_copy_at(binary, address);
         copy && copy->parent != NO_COPY && count < most;
         copy = &binary_functions(binary)->copies.items[copy->parent])
        calls[count++] =
            (struct binary_inlined){source_shown_name(binary, copy), call_file(binary, &copy->die),
                                    die_number(&copy->die, DW_AT_call_line)};
    return count;
}
