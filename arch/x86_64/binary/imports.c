/* Finds the code that calls other objects' functions, by the slot of the global offset table that
   it reads. So it does not matter which linker laid out the stubs, or whether there are any. */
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
    THROUGH_SLOT_SIZE = 6,
    BND_PREFIX = 0xf2,
};

static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};

struct slot {
    uint64_t address;
    const char *name;
};

typedef VECTOR(struct slot) slot_list;

static const char *relocation_name(struct binary *binary, const Elf64_Rela *relocation,
                                   uint64_t symbols)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    if (type == R_X86_64_IRELATIVE) {
        struct symbol_list *own = binary_own_symbols(binary);
        const struct symbol *symbol = symbol_starting_at(own, relocation->r_addend);
        while (symbol && symbol->type != STT_GNU_IFUNC)
            symbol = symbol < &VECTOR_LAST(&own->symbols) && symbol[1].address == symbol->address
                         ? symbol + 1
                         : NULL;
        return symbol ? symbol->name : NULL;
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
            VECTOR_PUSH(slots, {relocations[i].r_offset, name});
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
    VECTOR_SORT(&slots, compare_first_address);
    return slots;
}

/* Adds whatever in the code looks like a call or a jump through a slot. */
static void scan(const struct binary *binary, const slot_list *slots, uint64_t start, size_t size,
                 import_list *imports)
{
    const uint8_t *code = BINARY_OBJECT(binary, start, size, uint8_t);
    for (size_t at = 0; code && at + THROUGH_SLOT_SIZE <= size; at++) {
        if (code[at] != INDIRECT ||
            (code[at + 1] != CALL_THROUGH_SLOT && code[at + 1] != JUMP_THROUGH_SLOT))
            continue;
        int32_t distance;
        memcpy(&distance, code + at + 2, sizeof distance);
        uint64_t end = start + at + THROUGH_SLOT_SIZE;
        size_t count = COUNT_UP_TO(slots, address, end + distance);
        if (count && slots->items[count - 1].address == end + distance)
            VECTOR_PUSH(imports, {slots->items[count - 1].name, start + at, end,
                                  code[at + 1] == CALL_THROUGH_SLOT});
    }
}

static uint64_t start_of_stub(const struct binary *binary, uint64_t jump)
{
    const uint8_t *before =
        BINARY_OBJECT(binary, jump - sizeof endbr64 - 1, sizeof endbr64 + 1, uint8_t);
    if (before && memcmp(before + 1, endbr64, sizeof endbr64) == 0)
        return jump - sizeof endbr64;
    if (before && before[sizeof endbr64] == BND_PREFIX &&
        memcmp(before, endbr64, sizeof endbr64) == 0)
        return jump - sizeof endbr64 - 1;
    return jump;
}

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

void binary_plt_stubs(struct binary *binary, import_list *imports)
{
    slot_list slots = read_slots(binary);
    size_t first = imports->count;
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        if (elf_section_named(binary->file.elf, stub_sections[i], &header))
            scan(binary, &slots, header.sh_addr, header.sh_size, imports);
    for (size_t i = first; i < imports->count; i++)
        imports->items[i].start = start_of_stub(binary, imports->items[i].start);
    VECTOR_RELEASE(&slots);
}

static bool is_in_stub_section(const struct binary *binary, uint64_t address)
{
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
        if (elf_section_named(binary->file.elf, stub_sections[i], &header) &&
            address - header.sh_addr < header.sh_size)
            return true;
    return false;
}

/* Candidates come in order, so decoding goes on from `last` while it stays in one function. */
static bool is_instruction(struct binary *binary, struct import *import, struct instruction *last)
{
    uint64_t start, end;
    if (!binary_code_around(binary, import->start, &start, &end))
        return false;
    if (last->address < start || last->address > import->start)
        *last = (struct instruction){.address = start};
    while (instruction_end(last) < import->end)
        if (!instruction_at(binary, instruction_end(last), last))
            return false;
    import->start = last->address;
    return instruction_end(last) == import->end && instruction_reference(last) &&
           last->flow != FLOW_NEXT;
}

void binary_got_calls(struct binary *binary, import_list *imports)
{
    slot_list slots = read_slots(binary);
    import_list candidates = {0};
    VECTOR_EACH (segment, &binary->segments)
        if (segment->executable)
            scan(binary, &slots, segment->address, segment->file_size, &candidates);
    struct instruction last = {0};
    VECTOR_EACH (candidate, &candidates)
        if (!is_in_stub_section(binary, candidate->start) &&
            is_instruction(binary, candidate, &last))
            VECTOR_PUSH(imports, *candidate);
    VECTOR_RELEASE(&candidates);
    VECTOR_RELEASE(&slots);
}
