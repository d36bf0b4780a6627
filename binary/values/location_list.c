/* Picks the expression that holds at a frame's point from a location attribute. */
#include "binary/elf/instruction.h"
#include "binary/values/expression.h"

#include <dwarf.h>

#define PADDING_MOST 256

bool attribute_is_list(Dwarf_Attribute *attribute)
{
    unsigned form = dwarf_whatform(attribute);
    return form == DW_FORM_sec_offset || form == DW_FORM_loclistx || form == DW_FORM_data4 ||
           form == DW_FORM_data8;
}

/* A variable can change between two lines with no instruction in between. An empty range then
   holds what it was at the start of a function, and the range that follows what it became. */
static bool find_at_start(Dwarf_Attribute *attribute, uint64_t address, Dwarf_Op **operations,
                          size_t *count)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t offset = 0; (offset = dwarf_getlocations(attribute, offset, &base, &start, &end,
                                                            operations, count)) > 0;)
        if (start == address || (start < address && address < end))
            return true;
    return false;
}

/* LLVM starts its lists after what options put first in a function: a landing mark, room for a
   patch, or a profiler's call. That call comes before any frame, and keeps all arguments. */
static bool find_after_padding(const struct code_point *point, Dwarf_Attribute *attribute,
                               Dwarf_Op **operations, size_t *count)
{
    INSTRUCTION_EACH (each, point->binary, point->entry, point->entry + PADDING_MOST) {
        bool is_call = instruction_is_call(&each);
        if (!is_call && !instruction_is_nop(&each) && !(each.flags & INSTRUCTION_LANDING))
            break;
        if (find_at_start(attribute, instruction_end(&each), operations, count))
            return true;
        if (is_call)
            break;
    }
    return false;
}

bool expression_find(struct frame *frame, Dwarf_Attribute *attribute, Dwarf_Op **operations,
                     size_t *count)
{
    /* Go writes expressions as blocks, which libdw refuses after DWARF 3. Short ones read alike. */
    if (attribute->form == DW_FORM_block1 && *attribute->valp < 0x80)
        attribute->form = DW_FORM_exprloc;
    if (!attribute_is_list(attribute))
        return dwarf_getlocation(attribute, operations, count) == 0;
    const struct code_point *point = frame->point;
    if (!point)
        return false;
    if ((point->kind == POINT_INLINE || frame_is_at_entry(frame)) &&
        find_at_start(attribute, point->address, operations, count))
        return true;
    /* Go's lists start at the first instruction, and may end within the stack check. */
    if (point->go && frame_is_at_entry(frame))
        return find_at_start(attribute, point->entry, operations, count);
    if (frame_is_at_entry(frame))
        return find_after_padding(point, attribute, operations, count);
    return dwarf_getlocation_addr(attribute, point->address, operations, count, 1) > 0;
}
