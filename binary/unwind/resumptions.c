/* Landing pads, from the call-site tables that C++, Rust and C with cleanups all use; and Go's
   counterpart. */
#include "binary/unwind/resumptions.h"

#include "binary/dwarf/frames.h"
#include "binary/elf/go_table.h"
#include "binary/elf/state.h"
#include "binary/elf/symbols.h"

#include <dwarf.h>
#include <string.h>

static void read_call_sites(struct binary *binary, const struct frame_entry *entry,
                            void (*found)(void *data, uint64_t address), void *data)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, entry->handlers, &size);
    if (!bytes)
        return;
    struct byte_reader reader = {bytes, bytes + size, false};
    struct frame_common base_encoding = {.address_encoding = read_fixed(&reader, 1),
                                         .section_shift = entry->handlers - (uintptr_t)bytes};
    uint64_t base = base_encoding.address_encoding == DW_EH_PE_omit
                        ? entry->start
                        : read_frame_address(&reader, &base_encoding);
    if (read_fixed(&reader, 1) != DW_EH_PE_omit)
        read_unsigned(&reader); /* where the types are */
    uint8_t encoding = read_fixed(&reader, 1);
    uint64_t length = read_unsigned(&reader);
    const uint8_t *table = read_block(&reader, length);
    if (reader.failed)
        return;
    for (reader = (struct byte_reader){table, table + length, false}; reader.at < reader.end;) {
        uint64_t start = read_encoded(&reader, encoding);
        read_encoded(&reader, encoding); /* the call site's length */
        uint64_t pad = read_encoded(&reader, encoding);
        read_unsigned(&reader); /* the action */
        /* The parts of a split function each have a table, and its length spans the later ones. */
        if (reader.failed || start >= entry->end - entry->start)
            break;
        if (pad)
            found(data, base + pad);
    }
}

void binary_each_landing_pad(struct binary *binary, void (*found)(void *data, uint64_t address),
                             void *data)
{
    binary_read_frames(binary);
    VECTOR_EACH (entry, &binary->frames)
        if (entry->handlers)
            read_call_sites(binary, entry, found, data);
}

static uint64_t go_function(struct binary *binary, const char *name)
{
    const struct symbol *symbol =
        binary_is_go(binary) ? symbol_named(binary, binary_symbols(binary), name) : NULL;
    return symbol ? symbol->address : 0;
}

uint64_t binary_recovery_callee(struct binary *binary)
{
    return go_function(binary, "runtime.deferreturn");
}

uint64_t binary_goroutine_adder(struct binary *binary)
{
    return go_function(binary, "runtime.allgadd");
}

bool binary_is_in_preemption(struct binary *binary, uint64_t address)
{
    static const char prefix[] = "runtime.asyncPreempt";
    const struct symbol *symbol = symbol_covering(binary, binary_symbols(binary), address);
    return symbol && strncmp(symbol->name, prefix, sizeof prefix - 1) == 0;
}

bool binary_is_preempted(struct binary *binary)
{
    return binary_is_go(binary);
}

static bool value_at(const struct go_function *function, struct byte_reader program,
                     uint64_t address, int32_t *value)
{
    struct go_stretch stretch = go_stretch_before(function);
    bool is_found = false;
    while (!is_found && go_stretch_next(function, &program, &stretch))
        is_found = address < stretch.end;
    *value = stretch.value;
    return is_found;
}

/* What Go's runtime believes of a thread that a signal finds at some address. */
struct go_belief {
    struct go_function function;
    int32_t depth, preemption;
};

/* False in padding, of which the tables say nothing. */
static bool read_belief(struct go_belief *belief, uint64_t address)
{
    const struct go_function *function = &belief->function;
    value_at(function, function->preemption_program, address, &belief->preemption);
    if (function->flags & GO_IS_ASSEMBLY)
        belief->preemption = GO_PREEMPTION_FORBIDDEN;
    return value_at(function, function->stack_program, address, &belief->depth);
}

/* The frame of a preempted goroutine is searched for pointers word by word, arguments included. So
   it may be taken for another function's, if that is as deep and has as many bytes of arguments. */
bool binary_allows_detour(const struct binary *binary, uint64_t site, uint64_t detour)
{
    struct go_belief truth, belief;
    if (!go_function_around(&binary->go_table, detour, &belief.function))
        return true;
    if (!read_belief(&belief, detour))
        return false;
    if (belief.preemption == GO_PREEMPTION_FORBIDDEN)
        return true;
    if (!go_function_around(&binary->go_table, site, &truth.function) ||
        !read_belief(&truth, site) || truth.depth != belief.depth ||
        truth.function.argument_size > belief.function.argument_size)
        return false;
    if (belief.preemption == GO_PREEMPTION_RESTARTS_FUNCTION)
        return truth.preemption == belief.preemption &&
               truth.function.start == belief.function.start;
    return belief.preemption == GO_PREEMPTION_ALLOWED && truth.preemption == belief.preemption;
}
