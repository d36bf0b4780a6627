/* An image has no symbols to go by, so its data is searched for each `struct trace_event_call`.
   That starts with an empty list, a pointer to a class and a pointer to a tracepoint. Those two
   start with pointers to the names of the system and of the event. */
#include "binary/kernel/event_systems.h"

#include "support/file.h"
#include "support/install/cache.h"

#include <elfutils/libdwfl.h>

#define CACHE_KIND "events"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
    LONGEST_NAME = 128,
};

struct loaded_section {
    uint64_t address, size;
    const char *bytes;
    bool is_data;
};

typedef VECTOR(struct loaded_section) section_list;

static section_list list_sections(Elf *elf)
{
    section_list sections = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const Elf_Data *data = gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
                                       !(header.sh_flags & SHF_EXECINSTR)
                                   ? elf_getdata(section, NULL)
                                   : NULL;
        if (data && data->d_buf)
            VECTOR_PUSH(&sections,
                        {header.sh_addr, data->d_size, data->d_buf, header.sh_flags & SHF_WRITE});
    }
    return sections;
}

/* `left` becomes the number of bytes there. */
static const char *bytes_at(const section_list *sections, uint64_t address, size_t *left)
{
    VECTOR_EACH (section, sections) {
        *left = section->size - (address - section->address);
        if (address && address - section->address < section->size)
            return section->bytes + (address - section->address);
    }
    *left = 0;
    return NULL;
}

/* The name to which the first member of a struct points, or NULL. */
static const char *name_in(const section_list *sections, uint64_t address)
{
    size_t left;
    const char *bytes = bytes_at(sections, address, &left);
    if (left < sizeof address)
        return NULL;
    memcpy(&address, bytes, sizeof address);
    bytes = bytes_at(sections, address, &left);
    return bytes && *bytes && memchr(bytes, 0, left < LONGEST_NAME ? left : LONGEST_NAME) &&
                   !bytes[strspn(bytes, NAME_CHARACTERS "-")]
               ? bytes
               : NULL;
}

static void find_events(Elf *elf, struct text *lines)
{
    section_list sections = list_sections(elf);
    struct {
        uint64_t list[2], class, tracepoint;
    } call;
    VECTOR_EACH (section, &sections) {
        for (size_t at = 0; section->is_data && at + sizeof call <= section->size;
             at += sizeof(uint64_t)) {
            memcpy(&call, section->bytes + at, sizeof call);
            const char *system =
                call.list[0] || call.list[1] || !call.class ? NULL : name_in(&sections, call.class);
            const char *event = system ? name_in(&sections, call.tracepoint) : NULL;
            if (event)
                text_add_format(lines, "%s:%s\n", system, event);
        }
    }
    VECTOR_RELEASE(&sections);
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum, char **opened)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum,
        (void)opened;
    return -1;
}

/* libdwfl unpacks the file, and relocates a module. */
static void read_image(const char *path, struct text *lines)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file,
                                             .section_address = dwfl_offline_section_address};
    Dwarf_Addr bias;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_offline(session, "", path, -1);
    dwfl_report_end(session, NULL, NULL);
    Elf *elf = dwfl_module_getelf(module, &bias);
    if (elf)
        find_events(elf, lines);
    dwfl_end(session);
}

void event_systems_of_image(const char *path, struct text *lines)
{
    struct cache_entry entry;
    struct digest key = {0};
    size_t start = lines->length;
    if (!file_is_regular(path))
        return;
    digest_add_file_stamp(&key, path);
    if (cache_get(CACHE_KIND, key, &entry)) {
        text_add_bytes(lines, entry.bytes, entry.size);
        cache_release(&entry);
        return;
    }
    read_image(path, lines);
    cache_put(CACHE_KIND, key, text_string(lines) + start, lines->length - start);
}

/* An event's name is the first argument of a macro such as TRACE_EVENT, or else the second. */
static void add_arguments(const char *system, const char *at, struct text *lines)
{
    for (int index = 0; index < 2 && *at == (index ? ',' : '('); index++) {
        at += 1 + strspn(at + 1, " \t\n");
        int length = (int)strspn(at, NAME_CHARACTERS);
        text_add_format(lines, "%s:%.*s\n", system, length, at);
        at += length;
    }
}

void event_systems_of_header(const char *path, struct text *lines)
{
    struct text header = {0};
    char system[LONGEST_NAME] = "";
    file_read(path, &header, NULL);
    for (const char *line = text_string(&header); *line; line += strspn(line, "\n")) {
        size_t macro = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        const char *start = "#define TRACE_SYSTEM";
        if (strncmp(line, start, strlen(start)) == 0 && strspn(line + strlen(start), " \t")) {
            line += strlen(start) + strspn(line + strlen(start), " \t");
            snprintf(system, sizeof system, "%.*s", (int)strcspn(line, " \t\n"), line);
        } else if (*system && macro) {
            add_arguments(system, line + macro, lines);
        }
        line += strcspn(line, "\n");
    }
    text_release(&header);
}
