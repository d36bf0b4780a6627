/* Finds an ELF file's sections and its build id. */
#include "binary/elf/sections.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>

const char *hexadecimal(const uint8_t *bytes, size_t size, struct arena *arena)
{
    char *digits = arena_allocate(arena, 2 * size + 1);
    for (size_t i = 0; i < size; i++)
        snprintf(digits + 2 * i, 3, "%02x", bytes[i]);
    return digits;
}

const char *elf_build_id(Elf *elf, struct arena *arena)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return size > 1 ? hexadecimal(bytes, size, arena) : NULL;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    size_t names;
    if (!header)
        header = &unwanted;
    if (!elf || elf_getshdrstrndx(elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

Elf_Data *elf_debug_section(Elf *elf, const char *suffix)
{
    char name[32];
    GElf_Shdr header;
    snprintf(name, sizeof name, ".debug_%s", suffix);
    Elf_Scn *section = elf_section_named(elf, name, &header);
    if (section && header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
        return NULL;
    if (!section) {
        snprintf(name, sizeof name, ".zdebug_%s", suffix);
        section = elf_section_named(elf, name, NULL);
        if (section)
            elf_compress_gnu(section, 0, 0); /* It fails if libdw has done it already. */
    }
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    return data && data->d_buf ? data : NULL;
}

bool elf_has_dwarf(Elf *elf)
{
    return elf_section_named(elf, ".debug_info", NULL) ||
           elf_section_named(elf, ".zdebug_info", NULL);
}
