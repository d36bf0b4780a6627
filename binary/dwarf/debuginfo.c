/* Opens a binary's DWARF, lists its compilation units, and finds the unit and line of an address.
 */
#include "binary/dwarf/expansion.h"
#include "binary/dwarf/split_package.h"
#include "binary/elf/debug_file.h"
#include "binary/elf/sections.h"
#include "support/order.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <string.h>

/* When only strings are shared, libdw takes the file for one without DWARF. So in this process's
   copy the build id's note, which has served its purpose, gets the name of a section that is never
   read from such a file. */
static Dwarf *begin_shared(Elf *elf)
{
    static const char disguise[] = ".debug_frame";
    GElf_Shdr header;
    size_t names;
    if (!elf_has_dwarf(elf) && elf_section_named(elf, ".note.gnu.build-id", &header) &&
        elf_getshdrstrndx(elf, &names) == 0)
        memcpy(elf_strptr(elf, names, header.sh_name), disguise, sizeof disguise);
    return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

static bool attach_shared_file(struct binary *binary, const struct elf_file *holder, bool download)
{
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &name, &id);
    if (size <= 1)
        return true;
    if (binary_find_shared_file(binary, holder, name, hexadecimal(id, size, &binary->arena),
                                download))
        binary->shared_dwarf = begin_shared(binary->shared_file.elf);
    if (!binary->shared_dwarf) {
        text_add_format(&binary->refusals, "; %s needs %s, made by dwz, which is missing",
                        holder->path, name);
        return false;
    }
    dwarf_setalt(binary->dwarf, binary->shared_dwarf);
    return true;
}

static Dwarf *open_dwarf(struct binary *binary, bool download)
{
    if (binary->dwarf || binary->dwarf_is_unusable)
        return binary->dwarf;
    const struct elf_file *holder =
        binary_debug_file(binary, download) ? &binary->debug_file : &binary->file;
    if (!elf_has_dwarf(holder->elf))
        return NULL;
    if (elf_file_adopt(&binary->expanded_file, expansion_open(holder), holder->path))
        holder = &binary->expanded_file;
    binary->dwarf = dwarf_begin_elf(holder->elf, DWARF_C_READ, NULL);
    if (!binary->dwarf)
        text_add_format(&binary->refusals, "; the DWARF in %s cannot be read: %s", holder->path,
                        dwarf_errmsg(-1));
    if (!binary->dwarf || !attach_shared_file(binary, holder, download)) {
        dwarf_end(binary->dwarf);
        binary->dwarf = NULL;
        binary->dwarf_is_unusable = true;
    }
    return binary->dwarf;
}

Dwarf *binary_local_dwarf(struct binary *binary)
{
    return open_dwarf(binary, false);
}

Dwarf *binary_dwarf(struct binary *binary, struct failure *failure)
{
    Dwarf *dwarf = open_dwarf(binary, true);
    if (!dwarf && failure)
        binary_explain_no_debuginfo(binary, failure);
    return dwarf;
}

bool binary_has_used_dwarf(const struct binary *binary)
{
    return binary->dwarf;
}

static void read_units(struct binary *binary)
{
    struct split_package package;
    split_package_open(binary, &package);
    Dwarf_CU *unit = NULL;
    Dwarf_Die top;
    uint8_t type;
    while (dwarf_get_units(binary->dwarf, unit, &unit, NULL, &type, &top, NULL) == 0) {
        if (type == DW_UT_skeleton) {
            Dwarf_Die split = split_unit_of(&package, &top);
            if (!split.addr && !binary->missing_split_file)
                binary->missing_split_file = split_file_name(&top);
            VECTOR_PUSH_IN(&binary->arena, &binary->units, split.addr ? split : top);
        } else if (type == DW_UT_compile && dwarf_tag(&top) != DW_TAG_partial_unit) {
            VECTOR_PUSH_IN(&binary->arena, &binary->units, top);
        }
    }
    split_package_close(&package);
    binary->read_units = true;
}

bool binary_dwarf_is_whole(struct binary *binary, struct failure *failure)
{
    size_t count;
    if (!binary_dwarf(binary, failure))
        return false;
    binary_units(binary, &count);
    return !binary->missing_split_file ||
           fail(failure,
                "part of the debuginfo of %s is in %s, which is missing or from another build",
                binary->file.path, binary->missing_split_file);
}

const Dwarf_Die *binary_units(struct binary *binary, size_t *count)
{
    if (!binary->read_units && binary_local_dwarf(binary))
        read_units(binary);
    *count = binary->units.count;
    return binary->units.items;
}

/* From the units themselves, since clang writes no .debug_aranges. */
static void read_unit_ranges(struct binary *binary)
{
    for (size_t i = 0; i < binary->units.count; i++) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(&binary->units.items[i], at, &base, &start, &end)) > 0;)
            if (start < end && binary_is_code(binary, start))
                VECTOR_PUSH_IN(&binary->arena, &binary->unit_ranges, {start, end, i});
    }
    VECTOR_SORT_BY_ADDRESS(&binary->unit_ranges);
    binary->read_unit_ranges = true;
}

bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit)
{
    size_t count;
    const Dwarf_Die *units = binary_units(binary, &count);
    if (count && !binary->read_unit_ranges)
        read_unit_ranges(binary);
    count = COUNT_UP_TO(&binary->unit_ranges, start, address);
    if (!count || address >= binary->unit_ranges.items[count - 1].end)
        return false;
    *unit = units[binary->unit_ranges.items[count - 1].unit];
    return true;
}

Dwarf_Frame *binary_frame_rules(struct binary *binary, uint64_t address)
{
    Dwarf_Frame *frame;
    if (!binary->eh_frame)
        binary->eh_frame = dwarf_getcfi_elf(binary->file.elf);
    if (binary->eh_frame && dwarf_cfi_addrframe(binary->eh_frame, address, &frame) == 0)
        return frame;
    Dwarf_CFI *debug_frame = dwarf_getcfi(binary_local_dwarf(binary));
    return debug_frame && dwarf_cfi_addrframe(debug_frame, address, &frame) == 0 ? frame : NULL;
}
