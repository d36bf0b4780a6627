/* Only the record says where Go's code starts: an external linker puts C code before it in .text.
   From Go 1.26 the record has a section; before, it is known by its first word, which points to the
   table. The table's own section is no help, since a linker may merge it into another. */
#include "binary/elf/go_module.h"

#include "binary/elf/dynamic.h"
#include "binary/elf/sections.h"
#include "binary/elf/state.h"
#include "machine/binary/files.h"

#include <string.h>

struct go_slice {
    uint64_t address, length, capacity;
};

/* Its start, which has been the same since Go 1.16. */
struct go_module {
    uint64_t header;
    struct go_slice names, units, files, programs, records, functions;
    uint64_t buckets, lowest_pc, highest_pc, text;
};

struct finder {
    const struct binary *binary;
    const Elf64_Rela *relocations;
    size_t relocation_count;
    struct go_table table;
};

static const struct go_header *header_at(const struct binary *binary, uint64_t address)
{
    const struct go_header *header =
        BINARY_OBJECT(binary, address, sizeof *header, struct go_header);
    return header && (header->magic == GO_MAGIC_1_18 || header->magic == GO_MAGIC_1_20) &&
                   header->pointer_size == sizeof(uint64_t)
               ? header
               : NULL;
}

static bool is_relative(const Elf64_Rela *relocation)
{
    return ELF64_R_TYPE(relocation->r_info) == ELF_RELATIVE_RELOCATION;
}

/* lld leaves a pointer's place empty, and has its value only in the relocation. */
static bool read_module(const struct finder *finder, uint64_t address, struct go_module *module)
{
    const void *bytes = BINARY_OBJECT(finder->binary, address, sizeof *module, uint8_t);
    if (!bytes)
        return false;
    memcpy(module, bytes, sizeof *module);
    for (size_t i = 0; i < finder->relocation_count; i++) {
        const Elf64_Rela *relocation = &finder->relocations[i];
        uint64_t offset = relocation->r_offset - address;
        if (is_relative(relocation) && offset <= sizeof *module - sizeof(uint64_t))
            memcpy((char *)module + offset, &relocation->r_addend, sizeof(uint64_t));
    }
    return true;
}

static uint64_t entry_of(const struct go_table *table, uint64_t number)
{
    uint32_t offset;
    memcpy(&offset,
           (const char *)table->header + table->header->functions + 2 * sizeof offset * number,
           sizeof offset);
    return table->text + offset;
}

/* The runtime makes the same test of the first and last entries when it starts. */
static bool try_module(struct finder *finder, uint64_t address)
{
    const struct binary *binary = finder->binary;
    struct go_module module;
    const struct go_header *header =
        read_module(finder, address, &module) ? header_at(binary, module.header) : NULL;
    if (!header)
        return false;
    size_t size;
    binary_bytes(binary, module.header, &size);
    struct go_table table = {header, size, module.text};
    if (header->names >= size || header->programs >= size || header->functions >= size ||
        header->function_count >= (size - header->functions) / (2 * sizeof(uint32_t)) ||
        module.names.address != module.header + header->names ||
        module.lowest_pc != entry_of(&table, 0) ||
        module.highest_pc != entry_of(&table, header->function_count) ||
        !binary_is_code(binary, module.lowest_pc) || !binary_is_code(binary, module.highest_pc - 1))
        return false;
    finder->table = table;
    return true;
}

/* The names follow the header closely, so few pairs of words need a second look. */
static bool search_segment(struct finder *finder, const struct binary_segment *segment)
{
    enum {
        FARTHEST_NAMES = 4096
    };
    uint64_t skipped = -segment->address % sizeof(uint64_t), start = segment->address + skipped;
    size_t count =
        segment->file_size > skipped ? (segment->file_size - skipped) / sizeof(uint64_t) : 0;
    const uint64_t *words = BINARY_OBJECT(finder->binary, start, count * sizeof *words, uint64_t);
    for (size_t i = 0; words && i + 1 < count; i++)
        if (words[i + 1] - words[i] - 1 < FARTHEST_NAMES && header_at(finder->binary, words[i]) &&
            try_module(finder, start + i * sizeof *words))
            return true;
    return false;
}

static void search(struct finder *finder)
{
    VECTOR_EACH (segment, &finder->binary->segments)
        if (segment->writable && search_segment(finder, segment))
            return;
    for (size_t i = 0; i < finder->relocation_count; i++) {
        const Elf64_Rela *relocation = &finder->relocations[i];
        if (is_relative(relocation) && header_at(finder->binary, relocation->r_addend) &&
            try_module(finder, relocation->r_offset))
            return;
    }
}

struct go_table go_module_table(const struct binary *binary)
{
    uint64_t address = dynamic_value(binary, DT_RELA), size = dynamic_value(binary, DT_RELASZ);
    struct finder finder = {
        binary, .relocations = address ? BINARY_OBJECT(binary, address, size, Elf64_Rela) : NULL};
    finder.relocation_count = finder.relocations ? size / sizeof(Elf64_Rela) : 0;
    GElf_Shdr section;
    if (elf_section_named(binary->file.elf, ".go.module", &section))
        try_module(&finder, section.sh_addr);
    else
        search(&finder);
    return finder.table;
}
