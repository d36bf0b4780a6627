/* libdw reads packages only from version 0.191, but it does open the .dwo file that a skeleton unit
   names. So for each unit a copy of the package gets section headers that show only that unit's
   share, and for the length of one call the skeleton names that copy. */
#include "binary/dwarf/split_package.h"

#include "binary/elf/sections.h"
#include "support/file.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct index_header {
    uint16_t version, padding;
    uint32_t column_count, unit_count, slot_count;
} __attribute__((packed)); /* llvm-dwp does not align the section */

/* What a column stands for, in DWARF 5 and in the GNU extension before it. */
static const char *const column_sections[][2] = {
    [1] = {".debug_info.dwo", ".debug_info.dwo"},
    [3] = {".debug_abbrev.dwo", ".debug_abbrev.dwo"},
    [4] = {".debug_line.dwo", ".debug_line.dwo"},
    [5] = {".debug_loclists.dwo", ".debug_loc.dwo"},
    [6] = {".debug_str_offsets.dwo", ".debug_str_offsets.dwo"},
    [8] = {".debug_rnglists.dwo", NULL},
};

static bool index_is_whole(const Elf_Data *index)
{
    const struct index_header *header = index ? index->d_buf : NULL;
    return header && index->d_size >= sizeof *header && header->column_count <= 16 &&
           index->d_size >= sizeof *header + 12ULL * header->slot_count +
                                4ULL * header->column_count * (2ULL * header->unit_count + 1);
}

static bool open_beside(struct binary *binary, const struct elf_file *file,
                        struct split_package *package)
{
    return file->elf &&
           elf_file_open(&package->file, arena_format(&binary->arena, "%s.dwp", file->path),
                         &binary->arena);
}

void split_package_open(struct binary *binary, struct split_package *package)
{
    *package = (struct split_package){.copy = -1};
    if (_ELFUTILS_PREREQ(0, 191) || (!open_beside(binary, &binary->file, package) &&
                                     !open_beside(binary, &binary->debug_file, package)))
        return;
    size_t size;
    const char *image = elf_rawfile(package->file.elf, &size);
    package->copy = memfd_create("ptap-dwp", MFD_CLOEXEC);
    if (!image || package->copy < 0 || !file_write_descriptor(package->copy, image, size))
        return;
    const Elf_Data *index = elf_debug_section(package->file.elf, "cu_index");
    package->index = index_is_whole(index) ? index : NULL;
}

void split_package_close(struct split_package *package)
{
    elf_file_close(&package->file);
    if (package->copy >= 0)
        close(package->copy);
}

static uint32_t word_at(const uint8_t *words, size_t index)
{
    uint32_t word;
    memcpy(&word, words + index * sizeof word, sizeof word);
    return word;
}

/* The unit's row in the index, counted from 1; or 0. */
static uint32_t find_row(const struct index_header *header, uint64_t id)
{
    const uint8_t *ids = (const uint8_t *)(header + 1),
                  *rows = ids + sizeof id * header->slot_count;
    uint32_t mask = header->slot_count - 1, slot = id & mask;
    for (uint32_t tried = 0; tried < header->slot_count && word_at(rows, slot); tried++) {
        if (memcmp(ids + sizeof id * slot, &id, sizeof id) == 0)
            return word_at(rows, slot) <= header->unit_count ? word_at(rows, slot) : 0;
        slot = (slot + ((id >> 32 & mask) | 1)) & mask;
    }
    return 0;
}

static bool show_share(struct split_package *package, const char *name, uint64_t offset,
                       uint64_t size)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(package->file.elf, name, &header);
    if (!section)
        return true;
    if (header.sh_flags & SHF_COMPRESSED || offset + size > header.sh_size)
        return false;
    header.sh_offset += offset;
    header.sh_size = size;
    if (!size)
        header.sh_name = 0;
    uint64_t place =
        elf64_getehdr(package->file.elf)->e_shoff + elf_ndxscn(section) * sizeof header;
    return pwrite(package->copy, &header, sizeof header, place) == sizeof header;
}

static bool show_unit(struct split_package *package, uint64_t id)
{
    const struct index_header *header = package->index->d_buf;
    size_t row = find_row(header, id), columns = header->column_count;
    const uint8_t *table = (const uint8_t *)(header + 1) + 12ULL * header->slot_count;
    for (size_t column = 0; row && column < columns; column++) {
        uint32_t kind = word_at(table, column);
        const char *name =
            kind < COUNT_OF(column_sections) ? column_sections[kind][header->version < 5] : NULL;
        if (name && !show_share(package, name, word_at(table, row * columns + column),
                                word_at(table, (header->unit_count + row) * columns + column)))
            return false;
    }
    return row && show_share(package, ".debug_types.dwo", 0, 0) &&
           show_share(package, ".debug_cu_index", 0, 0) &&
           show_share(package, ".debug_tu_index", 0, 0);
}

const char *split_file_name(Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
                                ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
}

Dwarf_Die split_unit_of(struct split_package *package, Dwarf_Die *skeleton)
{
    Dwarf_Die split = {0};
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    Elf_Data *strings = elf_debug_section(dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)), "str");
    void *true_strings = strings ? strings->d_buf : NULL;
    uintptr_t offset = (uintptr_t)split_file_name(skeleton) - (uintptr_t)true_strings;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", package->copy);
    if (package->index && strings && offset < strings->d_size && show_unit(package, id))
        strings->d_buf = (void *)((uintptr_t)path - offset);
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    if (strings)
        strings->d_buf = true_strings;
    return split;
}
