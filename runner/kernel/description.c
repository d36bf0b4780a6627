/* Reading a .ko without loading it. Its data is laid out and relocated as the kernel would do it,
   which is enough to follow the pointers of its struct ptap_module. */

#include "runner/kernel/description.h"

#include "machine/session/relocations.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_SECTION = 1 << 30,
    SECTION_ALIGNMENT = 64,
    NAME_OFFSET = 24, /* in the kernel's struct module */
};

struct layout {
    struct module *module;
    Elf *elf;
    size_t section_count;
    uint64_t *offsets; /* by section; 0 for one that is not loaded */
};

static bool is_loaded(Elf *elf, size_t index, GElf_Shdr *header)
{
    return gelf_getshdr(elf_getscn(elf, index), header) && header->sh_flags & SHF_ALLOC;
}

static uint64_t reserve(struct module *module, uint64_t size, uint64_t alignment)
{
    uint64_t offset = (module->size + alignment - 1) & -alignment;
    module->size = offset + size;
    return offset;
}

/* Returns the offset of a blank struct ptap_user_host, in which the front end finds its ring; or 0.
 */
static uint64_t copy_sections(struct layout *layout)
{
    struct module *module = layout->module;
    GElf_Shdr header;
    module->size = module->code_size = PTAP_PAGE_SIZE;
    for (size_t index = 1; index < layout->section_count; index++) {
        if (!is_loaded(layout->elf, index, &header))
            continue;
        if (header.sh_size > LARGEST_SECTION || module->size > LARGEST_SECTION)
            return 0;
        layout->offsets[index] = reserve(module, header.sh_size, SECTION_ALIGNMENT);
    }
    uint64_t host = reserve(module, sizeof(struct ptap_user_host), PTAP_PAGE_SIZE);
    module->image = memory_allocate(reserve(module, 0, PTAP_PAGE_SIZE) + 1);
    for (size_t index = 1; index < layout->section_count; index++) {
        Elf_Data *data = is_loaded(layout->elf, index, &header)
                             ? elf_rawdata(elf_getscn(layout->elf, index), NULL)
                             : NULL;
        if (data && data->d_buf && data->d_size <= header.sh_size)
            memcpy(module->image + layout->offsets[index], data->d_buf, data->d_size);
    }
    return host;
}

static uint64_t offset_of(const struct layout *layout, const GElf_Sym *symbol)
{
    return symbol->st_shndx < layout->section_count
               ? layout->offsets[symbol->st_shndx] + symbol->st_value
               : 0;
}

static bool relocate_section(const struct layout *layout, Elf_Scn *section, const GElf_Shdr *header)
{
    struct module *module = layout->module;
    Elf_Data *entries = elf_getdata(section, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(layout->elf, header->sh_link), NULL);
    GElf_Rela entry;
    GElf_Sym symbol;
    if (header->sh_info >= layout->section_count || !layout->offsets[header->sh_info])
        return true;
    for (int index = 0; gelf_getrela(entries, index, &entry); index++) {
        uint64_t at = layout->offsets[header->sh_info] + entry.r_offset;
        if (GELF_R_TYPE(entry.r_info) != RELOCATION_ABSOLUTE)
            continue;
        if (!gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol) ||
            at > module->size - sizeof at)
            return false;
        uint64_t value = module->base + offset_of(layout, &symbol) + entry.r_addend;
        memcpy(module->image + at, &value, sizeof value);
    }
    return true;
}

static uint64_t find_description(const struct layout *layout, Elf_Scn *section,
                                 const GElf_Shdr *header)
{
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(elf_getdata(section, NULL), index, &symbol); index++) {
        const char *name = elf_strptr(layout->elf, header->sh_link, symbol.st_name);
        if (name && strcmp(name, "ptap_module") == 0)
            return offset_of(layout, &symbol);
    }
    return 0;
}

bool kernel_read_module(struct module *module, Elf *elf, struct failure *failure)
{
    struct layout layout = {module, elf, 0, NULL};
    uint64_t about = 0;
    GElf_Shdr header;
    elf_getshdrnum(elf, &layout.section_count);
    layout.offsets = memory_allocate((layout.section_count + 1) * sizeof *layout.offsets);
    uint64_t host = copy_sections(&layout);
    bool is_sound = host;
    for (Elf_Scn *section = NULL; is_sound && (section = elf_nextscn(elf, section));) {
        is_sound = gelf_getshdr(section, &header);
        if (is_sound && header.sh_type == SHT_RELA)
            is_sound = relocate_section(&layout, section, &header);
        else if (is_sound && header.sh_type == SHT_SYMTAB)
            about = find_description(&layout, section, &header);
    }
    free(layout.offsets);
    module->is_kernel = true;
    if (!is_sound || !about)
        return fail(failure, "it is not a ptap module, or it is cut short");
    return module_describe(module, about, host, failure);
}

static char *find_section(const struct text *file, const char *wanted, size_t *size)
{
    Elf *elf = elf_memory(file->bytes, file->length);
    char *bytes = NULL;
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; !bytes && (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, wanted) == 0 && header.sh_offset <= file->length &&
            header.sh_size <= file->length - header.sh_offset) {
            bytes = file->bytes + header.sh_offset;
            *size = header.sh_size;
        }
    }
    elf_end(elf);
    return bytes;
}

const char *kernel_module_information(const struct text *file, const char *key)
{
    size_t size = 0, length = strlen(key);
    const char *lines = find_section(file, ".modinfo", &size);
    for (size_t at = 0; lines && at < size; at += strlen(lines + at) + 1)
        if (strncmp(lines + at, key, length) == 0 && lines[at + length] == '=')
            return lines + at + length + 1;
    return NULL;
}

char *kernel_module_name_field(struct text *file)
{
    size_t size = 0;
    const char *name = kernel_module_information(file, "name");
    char *module = find_section(file, ".gnu.linkonce.this_module", &size);
    bool is_found = name && module && size >= NAME_OFFSET + KERNEL_NAME_SIZE &&
                    strcmp(module + NAME_OFFSET, name) == 0;
    return is_found ? module + NAME_OFFSET : NULL;
}
