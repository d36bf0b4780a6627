/* The dynamic segment. Every address and offset in it is checked against the file. */
#include "binary/elf/dynamic.h"

#include "binary/elf/state.h"

#include <string.h>

enum {
    VERSION_IS_OLD = 0x8000,
};

const Elf64_Dyn *dynamic_entries(const struct binary *binary, size_t *count)
{
    GElf_Phdr header;
    *count = 0;
    if (!binary_program_header(binary, PT_DYNAMIC, &header))
        return NULL;
    const Elf64_Dyn *entries = BINARY_OBJECT(binary, header.p_vaddr, header.p_filesz, Elf64_Dyn);
    while (entries && *count < header.p_filesz / sizeof *entries && entries[*count].d_tag)
        ++*count;
    return entries;
}

uint64_t dynamic_value(const struct binary *binary, int64_t tag)
{
    size_t count;
    const Elf64_Dyn *entries = dynamic_entries(binary, &count);
    for (size_t i = 0; i < count; i++)
        if (entries[i].d_tag == tag)
            return entries[i].d_un.d_val;
    return 0;
}

static const char *string_at(const struct binary *binary, uint64_t address)
{
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, address, &size);
    return bytes && memchr(bytes, 0, size) ? (const char *)bytes : NULL;
}

const char *dynamic_string(const struct binary *binary, uint64_t offset)
{
    uint64_t strings = dynamic_value(binary, DT_STRTAB);
    return strings ? string_at(binary, strings + offset) : NULL;
}

const char *dynamic_tag_string(const struct binary *binary, int64_t tag)
{
    uint64_t offset = dynamic_value(binary, tag);
    return offset ? dynamic_string(binary, offset) : NULL;
}

const char *dynamic_interpreter(const struct binary *binary)
{
    GElf_Phdr header;
    return binary_program_header(binary, PT_INTERP, &header) ? string_at(binary, header.p_vaddr)
                                                             : NULL;
}

/* The last symbol ends the chain of the highest bucket. */
static size_t count_by_gnu_hash(const struct binary *binary, uint64_t address)
{
    size_t size;
    binary_bytes(binary, address, &size);
    const uint32_t *words = BINARY_OBJECT(binary, address, size, uint32_t);
    if (!words || size < 4 * sizeof *words)
        return 0;
    size_t word_count = size / sizeof *words, first_hashed = words[1];
    size_t buckets = 4 + 2 * (size_t)words[2], chains = buckets + words[0], last = 0;
    if (chains > word_count)
        return 0;
    for (size_t i = buckets; i < chains; i++)
        if (words[i] > last)
            last = words[i];
    if (last < first_hashed)
        return first_hashed;
    while (chains + last - first_hashed < word_count && !(words[chains + last - first_hashed] & 1))
        last++;
    return last + 1;
}

const Elf64_Sym *dynamic_symbols(const struct binary *binary, size_t *count)
{
    uint64_t table = dynamic_value(binary, DT_SYMTAB), hash = dynamic_value(binary, DT_HASH);
    uint64_t gnu_hash = dynamic_value(binary, DT_GNU_HASH);
    const uint32_t *words = hash ? BINARY_OBJECT(binary, hash, 2 * sizeof *words, uint32_t) : NULL;
    *count = words ? words[1] : gnu_hash ? count_by_gnu_hash(binary, gnu_hash) : 0;
    const Elf64_Sym *symbols =
        table ? BINARY_OBJECT(binary, table, *count * sizeof *symbols, Elf64_Sym) : NULL;
    if (!symbols)
        *count = 0;
    return symbols;
}

const char *dynamic_version(const struct binary *binary, size_t symbol, bool *old)
{
    uint64_t address = dynamic_value(binary, DT_VERDEF);
    uint64_t numbers = address ? dynamic_value(binary, DT_VERSYM) : 0;
    const uint16_t *number =
        numbers ? BINARY_OBJECT(binary, numbers + 2 * symbol, 2, uint16_t) : NULL;
    *old = number && *number & VERSION_IS_OLD;
    if (!number || (*number & ~VERSION_IS_OLD) <= VER_NDX_GLOBAL)
        return NULL;
    for (;;) {
        const Elf64_Verdef *definition =
            BINARY_OBJECT(binary, address, sizeof *definition, Elf64_Verdef);
        if (!definition)
            return NULL;
        if (definition->vd_ndx == (*number & ~VERSION_IS_OLD)) {
            const Elf64_Verdaux *name =
                BINARY_OBJECT(binary, address + definition->vd_aux, sizeof *name, Elf64_Verdaux);
            return name ? dynamic_string(binary, name->vda_name) : NULL;
        }
        if (!definition->vd_next)
            return NULL;
        address += definition->vd_next;
    }
}
