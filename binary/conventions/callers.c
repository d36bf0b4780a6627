/* Tells whether a function's callers use its result. Where none does, an optimiser may have made
   the function return nothing, and DWARF still describes the result of the source. */
#include "binary/conventions/callers.h"

#include "binary/dwarf/functions.h"
#include "binary/elf/instruction.h"
#include "binary/values/machine.h"

#include <dwarf.h>

#define INSTRUCTIONS_MOST 200
#define CALLERS_MOST 32

struct calls {
    direct_call_list all; /* sorted by target */
    bool are_found;
};

static int compare_calls(const void *left, const void *right)
{
    const struct direct_call *first = left, *second = right;
    if (first->target != second->target)
        return first->target > second->target ? 1 : -1;
    return (first->address > second->address) - (first->address < second->address);
}

static const struct calls *calls_of(struct catalog *catalog)
{
    struct calls *calls = catalog_note(catalog, "calls", sizeof *calls);
    if (calls->are_found)
        return calls;
    size_t count;
    const struct binary_segment *segments = binary_segments(catalog_binary(catalog), &count);
    for (size_t i = 0, size; i < count; i++) {
        const uint8_t *code = binary_bytes(catalog_binary(catalog), segments[i].address, &size);
        if (code && segments[i].executable)
            machine_find_calls(code, size, segments[i].address, &calls->all,
                               catalog_arena(catalog));
    }
    VECTOR_SORT(&calls->all, compare_calls);
    calls->are_found = true;
    return calls;
}

/* The search for a use of one register in which a function may return something. */
struct inquiry {
    struct frame *frame;
    unsigned number;
    unsigned callers_left; /* whose own callers may yet be looked at */
};

static bool is_used_by_callers(struct inquiry *inquiry, uint64_t entry);

/* For a caller that leaves the register as it is, and returns. Its result may be dropped too. */
static bool passes_result_on(struct inquiry *inquiry, uint64_t address)
{
    struct code_point *callee = inquiry->frame->point;
    struct function_copy *caller = machine_function_at(callee->binary, address);
    if (!caller || caller->die.addr == callee->subprogram.addr || !inquiry->callers_left)
        return false;
    inquiry->callers_left--;
    struct datatype own = datatype_of(&callee->subprogram), passed = datatype_of(&caller->die);
    uint64_t own_size, passed_size;
    return datatype_size(own, &own_size) && datatype_size(passed, &passed_size) &&
           own_size == passed_size &&
           (datatype_kind(own) == DATATYPE_FLOAT) == (datatype_kind(passed) == DATATYPE_FLOAT) &&
           is_used_by_callers(inquiry, copy_entry(callee->binary, caller));
}

/* The first use of a register on the one way from `address`, which ends where the flow is in doubt.
   It is USE_NONE only if the way leads to a return. */
static enum use next_use(struct binary *binary, uint64_t address, unsigned number)
{
    struct instruction next;
    for (unsigned i = 0; i < INSTRUCTIONS_MOST; i++) {
        enum use use = machine_use_at(binary, address, number, &next);
        if (use != USE_NONE || next.flow == FLOW_RETURN)
            return use;
        if (next.flow != FLOW_JUMP && (next.flow != FLOW_NEXT || !instruction_goes_on(&next)))
            break;
        address = next.flow == FLOW_JUMP ? next.target : instruction_end(&next);
    }
    return USE_UNKNOWN;
}

bool machine_reads_argument(struct frame *frame, unsigned number)
{
    return next_use(frame->point->binary, frame->point->entry, number) == USE_READ;
}

/* A variadic function stores registers in which it was given nothing. */
static bool takes_argument(struct binary *binary, uint64_t entry, unsigned number)
{
    struct function_copy *function = machine_function_at(binary, entry);
    if (!function)
        return false;
    DIE_EACH_CHILD (child, &function->die)
        if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
            return false;
    return next_use(binary, entry, number) == USE_READ;
}

static bool is_used_from(struct inquiry *inquiry, uint64_t address, unsigned *budget)
{
    struct binary *binary = inquiry->frame->point->binary;
    for (struct instruction next; *budget; --*budget) {
        enum use use = machine_use_at(binary, address, inquiry->number, &next);
        if (use != USE_NONE)
            return use == USE_READ;
        /* The register may be the next call's argument, which that function would then read. */
        if (instruction_is_call(&next))
            return next.flow == FLOW_CALL &&
                   machine_carries_arguments(inquiry->frame, inquiry->number) &&
                   takes_argument(binary, next.target, inquiry->number);
        if (next.flow == FLOW_RETURN)
            return passes_result_on(inquiry, address);
        if (next.flow == FLOW_INDIRECT_JUMP)
            return false;
        address = instruction_end(&next);
        if (!instruction_is_direct_jump(&next))
            continue;
        unsigned share = next.flow == FLOW_BRANCH ? *budget / 2 : *budget - 1;
        *budget -= share;
        if (is_used_from(inquiry, next.target, &share))
            return true;
        if (next.flow == FLOW_JUMP)
            return false;
        *budget += share;
    }
    return false;
}

bool code_may_read_argument(struct frame *frame, unsigned number)
{
    return is_used_from(&(struct inquiry){frame, number, 0}, frame->point->entry,
                        &(unsigned){INSTRUCTIONS_MOST});
}

static const struct direct_call *calls_to(struct frame *frame, uint64_t entry, size_t *count)
{
    const struct calls *calls = calls_of(frame->catalog);
    size_t low = COUNT_BELOW(&calls->all, target, entry);
    *count = COUNT_UP_TO(&calls->all, target, entry) - low;
    return *count ? &calls->all.items[low] : NULL;
}

size_t machine_return_addresses(struct frame *frame, uint64_t *addresses, size_t most)
{
    size_t count, found = 0;
    const struct direct_call *calls = calls_to(frame, frame->point->entry, &count);
    for (size_t i = 0; i < count && found < most; i++)
        if (!calls[i].is_jump)
            addresses[found++] = calls[i].address + calls[i].length;
    return found;
}

static bool is_used_by_callers(struct inquiry *inquiry, uint64_t entry)
{
    size_t count;
    const struct direct_call *calls = calls_to(inquiry->frame, entry, &count);
    for (size_t i = 0; i < count; i++) {
        unsigned budget = INSTRUCTIONS_MOST;
        if (calls[i].is_jump ? passes_result_on(inquiry, calls[i].address)
                             : is_used_from(inquiry, calls[i].address + calls[i].length, &budget))
            return true;
    }
    return !count;
}

bool machine_result_is_used(struct frame *frame, unsigned number)
{
    return is_used_by_callers(&(struct inquiry){frame, number, CALLERS_MOST}, frame->point->entry);
}

/* Either a caller reads the register, or the function sets it and has no use for it itself. */
bool machine_result_is_in(struct frame *frame, unsigned number)
{
    struct code_point *point = frame->point;
    size_t count;
    const struct direct_call *calls = calls_to(frame, frame->point->entry, &count);
    for (size_t i = 0; i < count; i++)
        if (!calls[i].is_jump &&
            next_use(point->binary, calls[i].address + calls[i].length, number) == USE_READ)
            return true;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&point->subprogram, at, &base, &start, &end)) > 0;)
        INSTRUCTION_EACH (each, point->binary, start, end)
            if (machine_is_there_to_set(point->binary, each.address, number) &&
                next_use(point->binary, instruction_end(&each), number) == USE_NONE)
                return true;
    return false;
}
