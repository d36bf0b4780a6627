/* The calls that the compiler has inlined at an address. */
#include "binary/dwarf/functions.h"

#include <dwarf.h>

struct inlined_range {
    uint64_t start, size;
    struct function_copy *copy;
};

typedef VECTOR(struct inlined_range) inlined_ranges;

/* Those of all the copies in a machine function, outer ones first. They are kept, since a count by
   instruction asks about an interpreter's loop ten thousand times. */
static const inlined_ranges *ranges_in(struct binary *binary, struct function_copy *machine)
{
    void **known = table_slot_bytes(&binary->functions->inlined_ranges, &machine->machine,
                                    sizeof machine->machine);
    if (*known)
        return *known;
    inlined_ranges *ranges = *known = ARENA_NEW(&binary->arena, inlined_ranges);
    struct function_copy *last = machine_function_end(binary, machine);
    for (struct function_copy *copy = machine + 1; copy < last; copy++) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&copy->die, at, &base, &start, &end)) > 0;)
            if (start < end)
                VECTOR_PUSH_IN(&binary->arena, ranges, {start, end - start, copy});
    }
    return ranges;
}

struct function_copy *innermost_copy_at(struct binary *binary, uint64_t address)
{
    struct function_copy *innermost = machine_function_at(binary, address);
    if (!innermost)
        return NULL;
    const inlined_ranges *ranges = ranges_in(binary, innermost);
    VECTOR_EACH (range, ranges)
        if (address - range->start < range->size &&
            range->copy->parent == innermost - binary->functions->copies.items)
            innermost = range->copy;
    return innermost;
}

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
