/* Finds the code that calls other objects' functions, by the slot of the global offset table that
   it reads. So it does not matter which linker laid out the stubs, or whether there are any. */
#include "binary/conventions/imports.h"

#include "binary/elf/dynamic.h"
#include "binary/elf/instruction.h"
#include "binary/elf/sections.h"
#include "binary/elf/state.h"
#include "machine/binary/files.h"
#include "support/order.h"

enum {
    LONGEST_STUB = 32,
};

static const char *relocation_name(struct binary *binary, const Elf64_Rela *relocation,
                                   uint64_t symbols)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    if (type == ELF_RESOLVER_RELOCATION) {
        SYMBOL_EACH_AT (symbol, binary_own_symbols(binary), relocation->r_addend)
            if (symbol->type == STT_GNU_IFUNC)
                return symbol->name;
        return NULL;
    }
    if (!symbols || (type != ELF_STUB_RELOCATION && type != ELF_ADDRESS_RELOCATION))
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
                                ELF64_R_TYPE(relocations[i].r_info) == ELF_STUB_RELOCATION});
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

/* Adds whatever in the code looks like a call or a jump through a slot, or a load from one. */
static void scan(const struct binary *binary, const slot_list *slots, bool only_lazy,
                 import_list *imports)
{
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t start = segment->address, size = segment->executable ? segment->file_size : 0;
        const uint8_t *code = BINARY_OBJECT(binary, start, size, uint8_t);
        if (code)
            machine_find_slot_readers(code, size, start, slots, only_lazy, imports);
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
        if (machine_uses_slot(binary, &each))
            VECTOR_PUSH(each.flow == FLOW_NEXT ? &loads : imports, import);
    }
    if (loads.count)
        add_held_imports(binary, start, end, &loads, imports);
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
