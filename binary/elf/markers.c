/* Reads the notes that describe markers. Each has three addresses (the marker's, that of the
   section .stapsdt.base, and the semaphore's) and three strings (provider, name and operands). */
#include "binary/elf/markers.h"

#include "binary/elf/sections.h"
#include "binary/elf/state.h"

#include <ctype.h>
#include <string.h>

struct note_kind {
    const char *section, *owner;
    uint32_t type;
};

static const struct note_kind sdt_notes = {MARKER_SECTION, "stapsdt", 3};
static const struct note_kind trace_notes = {".note.ptap", "ptap", 0x54524331};

struct reader {
    struct binary *binary;
    struct arena *arena;
    uint64_t base; /* where .stapsdt.base is now, or 0 */
};

static const char *take_string(const char **cursor, const char *end)
{
    const char *string = *cursor, *zero = string ? memchr(string, 0, end - string) : NULL;
    *cursor = zero ? zero + 1 : NULL;
    return zero ? string : NULL;
}

static bool starts_with_size(const char *text)
{
    text += *text == '-';
    size_t digits = strspn(text, "0123456789");
    return digits && text[digits + (text[digits] == 'f')] == '@';
}

/* In Intel's syntax an operand has spaces of its own. Only the oldest notes give no sizes. */
static void split_operands(struct arena *arena, struct marker *marker, const char *text)
{
    text += strspn(text, " ");
    bool has_sizes = starts_with_size(text);
    while (*text && *text != ':' && marker->operand_count < MARKER_ARGUMENTS_MOST) {
        const char *end = strchrnul(text, ' ');
        while (*end && has_sizes && !starts_with_size(end + 1))
            end = strchrnul(end + 1, ' ');
        marker->operands[marker->operand_count++] = arena_copy(arena, text, end - text);
        text = end + strspn(end, " ");
    }
}

/* A tool that moves a linked file, as prelink does, leaves the notes as they were. */
static bool read_note(const struct reader *reader, const char *bytes, size_t size,
                      struct marker *marker)
{
    uint64_t addresses[3];
    if (size < sizeof addresses)
        return false;
    memcpy(addresses, bytes, sizeof addresses);
    uint64_t moved = reader->base && addresses[1] ? reader->base - addresses[1] : 0;
    const char *cursor = bytes + sizeof addresses, *end = bytes + size;
    *marker = (struct marker){.address = addresses[0] + moved,
                              .semaphore = addresses[2] ? addresses[2] + moved : 0};
    marker->provider = take_string(&cursor, end);
    marker->name = take_string(&cursor, end);
    split_operands(reader->arena, marker, take_string(&cursor, end) ?: "");
    return marker->name && binary_is_code(reader->binary, marker->address);
}

static void read_section(const struct reader *reader, const struct note_kind *kind, Elf_Data *data,
                         marker_list *markers)
{
    GElf_Nhdr note;
    size_t owner, body;
    for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &owner, &body));) {
        const char *bytes = data->d_buf;
        struct marker marker;
        if (note.n_type == kind->type && note.n_namesz == strlen(kind->owner) + 1 &&
            memcmp(bytes + owner, kind->owner, note.n_namesz) == 0 &&
            read_note(reader, bytes + body, note.n_descsz, &marker))
            VECTOR_PUSH_IN(reader->arena, markers, marker);
    }
}

static marker_list read_notes(struct binary *binary, const struct note_kind *kind,
                              struct arena *arena)
{
    Elf *elf = binary_elf(binary);
    GElf_Shdr header;
    struct reader reader = {binary, arena,
                            elf_section_named(elf, ".stapsdt.base", &header) ? header.sh_addr : 0};
    marker_list markers = {0};
    Elf_Scn *section = elf_section_named(elf, kind->section, &header);
    if (section && header.sh_type == SHT_NOTE)
        read_section(&reader, kind, elf_getdata(section, NULL), &markers);
    return markers;
}

static bool is_variable(const struct binary *binary, uint64_t address)
{
    VECTOR_EACH (segment, &binary->segments)
        if (segment->writable && address >= segment->address &&
            address - segment->address + sizeof(uint16_t) <= segment->memory_size)
            return true;
    return false;
}

marker_list binary_markers(struct binary *binary, struct arena *arena)
{
    marker_list markers = read_notes(binary, &sdt_notes, arena);
    VECTOR_EACH (marker, &markers)
        if (!is_variable(binary, marker->semaphore))
            marker->semaphore = 0;
    return markers;
}

static const char *without_leading_dots(const char *path)
{
    while (strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0)
        path = strchr(path, '/') + 1;
    return path;
}

/* The note has the address of "FILE\0FORMAT" for a semaphore, and "line_N" for a name. */
static bool read_trace_text(const struct binary *binary, struct marker *site)
{
    size_t size;
    const char *cursor = (const char *)binary_bytes(binary, site->semaphore, &size);
    const char *end = cursor ? cursor + size : NULL, *file = take_string(&cursor, end);
    site->format = take_string(&cursor, end);
    site->semaphore = 0;
    if (!site->format || strncmp(site->name, "line_", 5) != 0 || !isdigit(site->name[5]))
        return false;
    site->file = without_leading_dots(file);
    site->line = site->name + 5;
    return true;
}

marker_list binary_trace_sites(struct binary *binary, struct arena *arena)
{
    marker_list sites = read_notes(binary, &trace_notes, arena);
    size_t kept = 0;
    VECTOR_EACH (site, &sites)
        if (read_trace_text(binary, site))
            sites.items[kept++] = *site;
    sites.count = kept;
    return sites;
}
