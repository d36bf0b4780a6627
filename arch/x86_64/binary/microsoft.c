/* clang's debuginfo says that a function has Microsoft's convention, but gcc's does not. There it
   shows in the registers that the function preserves, and in where it keeps its parameters. */
#include "arch/x86_64/binary/microsoft.h"

#include "arch/x86_64/binary/registers.h"
#include "binary/values/expression.h"
#include "binary/values/machine.h"
#include "binary/values/scope.h"

#include <dwarf.h>

enum {
    CONVENTION_LLVM_WIN64 = 0xc1,
    WORD = sizeof(uint64_t),
    SYSTEM_V_REGISTERS = 6,
    SYSTEM_V_BEFORE_RCX = 3,
};

static const unsigned arguments[] = {RCX, RDX, R8, R9};

static bool is_word(struct datatype type)
{
    enum datatype_kind kind = datatype_kind(type);
    uint64_t size;
    return kind == DATATYPE_POINTER || kind == DATATYPE_REFERENCE ||
           (kind == DATATYPE_INTEGER && datatype_size(type, &size) && size <= WORD);
}

/* These two count the general registers that System V may use, at most. */
static unsigned registers_for(struct datatype type)
{
    return is_word(type) ? 1 : 2;
}

static unsigned registers_for_result(struct frame *frame)
{
    struct datatype result = datatype_of(&frame->point->subprogram);
    return datatype_kind(result) != DATATYPE_VOID && !is_word(result);
}

static bool lives_in_callers_frame(Dwarf_Die *parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    return dwarf_attr(parameter, DW_AT_location, &attribute) && !attribute_is_list(&attribute) &&
           dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1 &&
           operations->atom == DW_OP_fbreg && (int64_t)operations->number >= 0;
}

/* Under System V, the caller has no room for an argument that it passes in a register. */
static bool has_home(struct frame *frame)
{
    unsigned used = registers_for_result(frame);
    DIE_EACH_CHILD (child, &frame->point->subprogram) {
        if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
            break;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        used += registers_for(datatype_of(&child));
        if (used <= SYSTEM_V_REGISTERS && is_word(datatype_of(&child)) &&
            lives_in_callers_frame(&child))
            return true;
    }
    return false;
}

/* A function that preserves every register, as an interrupt's handler does, saves these too. */
static bool preserves_string_registers(const struct code_point *point)
{
    uint32_t saved = binary_saved_registers(point->binary, point->entry);
    return saved & (1U << RSI | 1U << RDI) && !(saved & (1U << RAX | 1U << RCX | 1U << RDX));
}

bool machine_has_second_convention(struct frame *frame)
{
    uint64_t convention;
    if (die_constant(&frame->point->subprogram, DW_AT_calling_convention, &convention))
        return convention == CONVENTION_LLVM_WIN64;
    return scope_compilation(frame).is_gcc && !frame->point->clone &&
           (has_home(frame) || preserves_string_registers(frame->point));
}

/* Unoptimised code stores every argument, so under System V it would read rdi first. */
bool microsoft_is_likely(struct frame *frame)
{
    struct compilation compilation = scope_compilation(frame);
    if (!compilation.is_gcc || !machine_reads_argument(frame, RCX) ||
        machine_reads_argument(frame, RDI) || machine_reads_argument(frame, RSI))
        return false;
    unsigned used = registers_for_result(frame);
    DIE_EACH_CHILD (child, &frame->point->subprogram)
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            used += registers_for(datatype_of(&child));
        else if (dwarf_tag(&child) == DW_TAG_unspecified_parameters ||
                 dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
            used += SYSTEM_V_REGISTERS;
    return !compilation.is_optimised || used <= SYSTEM_V_BEFORE_RCX;
}

bool microsoft_is_indirect(uint64_t size)
{
    return size > WORD || size & (size - 1);
}

struct location microsoft_argument(struct frame *frame, size_t position, bool is_float)
{
    if (position >= COUNT_OF(arguments))
        return location_in_memory(frame, term_offset(frame->terms,
                                                     machine_entry_frame_address(frame->terms),
                                                     (int64_t)(position * WORD)));
    unsigned number = is_float ? XMM0 + position : arguments[position];
    return location_whole(frame, (struct piece){.kind = PIECE_REGISTER, .number = number});
}
