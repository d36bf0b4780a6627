/* Finds the code that calls other objects' functions, by the slot of the global offset table that
   it reads. So it does not matter which linker laid out the stubs, or whether there are any. */
#include "arch/x86_64/binary/held_imports.h"
#include "binary/elf/dynamic.h"
#include "binary/elf/instruction.h"
#include "binary/elf/sections.h"
#include "binary/elf/state.h"
#include "support/order.h"

#include <string.h>

enum {
    INDIRECT = 0xff,
    CALL_THROUGH_SLOT = 0x15, /* the byte after it */
    JUMP_THROUGH_SLOT = 0x25,
    LOAD = 0x8b,
    THROUGH_SLOT_SIZE = 6, /* from the opcode on */
    LONGEST_STUB = 32,
};

struct slot {
    uint64_t address;
    const char *name;
    bool is_lazy; /* of the kind that a linker makes for a stub */
};

typedef VECTOR(struct slot) slot_list;

static const char *relocation_name(struct binary *binary, const Elf64_Rela *relocation,
                                   uint64_t symbols)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    if (type == R_X86_64_IRELATIVE) {
        SYMBOL_EACH_AT (symbol, binary_own_symbols(binary), relocation->r_addend)
            if (symbol->type == STT_GNU_IFUNC)
                return symbol->name;
        return NULL;
    }
    if (!symbols || (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT))
        return NULL;
    const Elf64_Sym *symbol =
        BINARY_OBJECT(binary, symbols + ELF64_R_SYM(relocation->r_info) * sizeof *symbol,
                      sizeof *symbol, Elf64_Sym);
    return symbol && ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT
               ? dynamic_string(binary, symbol->st_name)
               : NULL;
}

static void add_slots(struct binary *binary, uint64_t address, uint64_t size, slot_list *slots)
{
    const Elf64_Rela *relocations =
        address ? BINARY_OBJECT(binary, address, size, Elf64_Rela) : NULL;
    uint64_t symbols = dynamic_value(binary, DT_SYMTAB);
    for (size_t i = 0; relocations && i < size / sizeof *relocations; i++) {
        const char *name = relocation_name(binary, &relocations[i], symbols);
        if (name && *name)
            VECTOR_PUSH(slots, {relocations[i].r_offset, name,
                                ELF64_R_TYPE(relocations[i].r_info) == R_X86_64_JUMP_SLOT});
    }
}

static slot_list read_slots(struct binary *binary)
{
    slot_list slots = {0};
    GElf_Shdr header;
    if (dynamic_value(binary, DT_JMPREL))
        add_slots(binary, dynamic_value(binary, DT_JMPREL), dynamic_value(binary, DT_PLTRELSZ),
                  &slots);
    else if (elf_section_named(binary->file.elf, ".rela.plt", &header)) /* a static program */
        add_slots(binary, header.sh_addr, header.sh_size, &slots);
    add_slots(binary, dynamic_value(binary, DT_RELA), dynamic_value(binary, DT_RELASZ), &slots);
    VECTOR_SORT_BY_ADDRESS(&slots);
    return slots;
}

static const struct slot *slot_at(const slot_list *slots, uint64_t address)
{
    size_t count = COUNT_UP_TO(slots, address, address);
    return count && slots->items[count - 1].address == address ? &slots->items[count - 1] : NULL;
}

static bool may_read_slot(const uint8_t *code)
{
    return (code[0] == INDIRECT &&
            (code[1] == CALL_THROUGH_SLOT || code[1] == JUMP_THROUGH_SLOT)) ||
           (code[0] == LOAD && (code[1] & 0xc7) == 5);
}

/* Adds whatever in the code looks like a call or a jump through a slot, or a load from one. */
static void scan(const struct binary *binary, const slot_list *slots, bool only_lazy,
                 import_list *imports)
{
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t start = segment->address, size = segment->executable ? segment->file_size : 0;
        const uint8_t *code = BINARY_OBJECT(binary, start, size, uint8_t);
        for (size_t at = 0; code && at + THROUGH_SLOT_SIZE <= size; at++) {
            if (!may_read_slot(code + at))
                continue;
            int32_t distance;
            memcpy(&distance, code + at + 2, sizeof distance);
            uint64_t end = start + at + THROUGH_SLOT_SIZE;
            const struct slot *slot = slot_at(slots, end + distance);
            if (slot && (slot->is_lazy || !only_lazy))
                VECTOR_PUSH(imports,
                            {slot->name, start + at - (code[at] == LOAD), end, false, false});
        }
    }
}

/* A stub is a run of instructions that reads a slot, up to the first that leads elsewhere. Returns
   where the run that starts at `start` ends. */
static uint64_t add_run(const struct binary *binary, const slot_list *slots, uint64_t start,
                        uint64_t limit, import_list *imports)
{
    const struct slot *slot = NULL;
    uint64_t end = start + 1;
    INSTRUCTION_EACH (each, binary, start, limit) {
        end = instruction_end(&each);
        slot = slot ?: slot_at(slots, instruction_reference(&each));
        if (slot && each.flow != FLOW_NEXT)
            VECTOR_PUSH(imports, {slot->name, start, end, false, false});
        if (each.flow != FLOW_NEXT || (each.address == start && each.flags & INSTRUCTION_FILLER))
            break;
    }
    return end;
}

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt"};

void binary_plt_stubs(struct binary *binary, import_list *imports)
{
    slot_list slots = read_slots(binary);
    import_list readers = {0};
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        if (elf_section_named(binary->file.elf, stub_sections[i], &header) &&
            BINARY_OBJECT(binary, header.sh_addr, header.sh_size, uint8_t))
            for (uint64_t at = header.sh_addr, end = at + header.sh_size; at < end;)
                at = add_run(binary, &slots, at, end, imports);
    if (!elf_nextscn(binary->file.elf, NULL))
        scan(binary, &slots, true, &readers);
    VECTOR_EACH (reader, &readers)
        add_run(binary, &slots, reader->start, reader->start + LONGEST_STUB, imports);
    VECTOR_RELEASE(&readers);
    VECTOR_RELEASE(&slots);
}

static bool is_in_stub(struct binary *binary, uint64_t address)
{
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        if (elf_section_named(binary->file.elf, stub_sections[i], &header) &&
            address - header.sh_addr < header.sh_size)
            return true;
    const struct symbol *symbol = symbol_starting_at(binary_symbols(binary), address);
    return symbol && symbol->stub;
}

static void add_calls_in(struct binary *binary, const slot_list *slots, uint64_t start,
                         uint64_t end, import_list *imports)
{
    import_list loads = {0};
    INSTRUCTION_EACH (each, binary, start, end) {
        const struct slot *slot = slot_at(slots, instruction_reference(&each));
        if (!slot || is_in_stub(binary, each.address))
            continue;
        struct import import = {slot->name, each.address, instruction_end(&each),
                                instruction_is_call(&each), false};
        const uint8_t *code =
            BINARY_OBJECT(binary, import.end - THROUGH_SLOT_SIZE, THROUGH_SLOT_SIZE, uint8_t);
        if (code && may_read_slot(code))
            VECTOR_PUSH(each.flow == FLOW_NEXT ? &loads : imports, import);
    }
    if (loads.count)
        x86_add_held_imports(binary, start, end, &loads, imports);
    VECTOR_RELEASE(&loads);
}

/* Only the functions in which some bytes look like a use of a slot are decoded. */
void binary_got_calls(struct binary *binary, import_list *imports)
{
    slot_list slots = read_slots(binary);
    import_list readers = {0};
    scan(binary, &slots, false, &readers);
    uint64_t start, end, done = 0;
    VECTOR_EACH (reader, &readers) {
        if (reader->start < done || !binary_code_around(binary, reader->start, &start, &end))
            continue;
        add_calls_in(binary, &slots, start > done ? start : done, end, imports);
        done = end;
    }
    VECTOR_RELEASE(&readers);
    VECTOR_RELEASE(&slots);
}
