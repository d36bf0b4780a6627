/* Landing pads, from the call-site tables that C++, Rust and C with cleanups all use; and Go's
   counterpart. */
#include "binary/unwind/resumptions.h"

#include "binary/dwarf/frames.h"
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
