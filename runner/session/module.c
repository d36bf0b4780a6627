/* Reading a module. It is a shared object with no dependencies and only relative relocations, so
   loading it is a copy and some additions. */
#include "runner/session/module.h"

#include "machine/session/relocations.h"
#include "support/install/version.h"
#include "support/proc/pages.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_IMAGE = 1 << 30,
    LARGEST_STACK = 1 << 30,
    MOST_HIT_ROWS = 64,
    SECTION_PACKED_RELOCATIONS = 19, /* SHT_RELR, which <elf.h> has only since glibc 2.36 */
};

#define LARGEST_HEAP (1ULL << 38)

static size_t whole_pages(size_t size)
{
    return (size + page_size() - 1) & -page_size();
}

/* `count` items at an address from `base` on, in the runner's copy; or NULL. */
static void *locate(const struct module *module, const void *address, size_t count, size_t size)
{
    uint64_t offset = (uint64_t)address - module->base;
    if (!count)
        return module->image;
    return offset < module->size && count <= (module->size - offset) / size ? module->image + offset
                                                                            : NULL;
}

static bool copy_segments(struct module *module, Elf *elf)
{
    size_t count, file_size, writable = SIZE_MAX;
    const char *file = elf_rawfile(elf, &file_size);
    GElf_Phdr header;
    if (!file || elf_getphdrnum(elf, &count) != 0)
        return false;
    for (size_t index = 0; index < count && gelf_getphdr(elf, (int)index, &header); index++) {
        if (header.p_type != PT_LOAD)
            continue;
        if (header.p_vaddr > LARGEST_IMAGE || header.p_memsz > LARGEST_IMAGE ||
            header.p_filesz > header.p_memsz || header.p_offset > file_size ||
            header.p_filesz > file_size - header.p_offset)
            return false;
        if (whole_pages(header.p_vaddr + header.p_memsz) > module->size)
            module->size = whole_pages(header.p_vaddr + header.p_memsz);
        if (header.p_flags & PF_X)
            module->code_size = whole_pages(header.p_vaddr + header.p_memsz);
        if (header.p_flags & PF_W && header.p_vaddr < writable)
            writable = header.p_vaddr;
    }
    /* The byte after the image stays zero, and ends any string. */
    module->image = memory_allocate(module->size + 1);
    for (size_t index = 0; index < count && gelf_getphdr(elf, (int)index, &header); index++)
        if (header.p_type == PT_LOAD)
            memcpy(module->image + header.p_vaddr, file + header.p_offset, header.p_filesz);
    return module->code_size && writable >= module->code_size;
}

static uint64_t find_symbol(Elf *elf, const char *wanted)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        for (int index = 0; gelf_getsym(elf_getdata(section, NULL), index, &symbol); index++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && strcmp(name, wanted) == 0)
                return symbol.st_value;
        }
    }
    return 0;
}

/* Without an addend of its own, a relocation has it in the word that it changes. */
static bool relocate_word(struct module *module, uint64_t offset, const int64_t *addend)
{
    uint64_t value;
    if (offset > module->size - sizeof value)
        return false;
    memcpy(&value, addend ? (const void *)addend : module->image + offset, sizeof value);
    value += module->base;
    memcpy(module->image + offset, &value, sizeof value);
    return true;
}

static bool relocate_entry(struct module *module, uint64_t offset, uint64_t info,
                           const int64_t *addend)
{
    return GELF_R_TYPE(info) == RELOCATION_NONE ||
           (GELF_R_TYPE(info) == RELOCATION_RELATIVE && relocate_word(module, offset, addend));
}

/* An even entry is the offset of a word. An odd one has a bit for each of the next 63 words. */
static bool relocate_packed(struct module *module, const Elf_Data *data)
{
    uint64_t entry, next = 0;
    for (size_t at = 0; at + sizeof entry <= data->d_size; at += sizeof entry) {
        memcpy(&entry, (const char *)data->d_buf + at, sizeof entry);
        bool is_bitmap = entry & 1;
        uint64_t first = is_bitmap ? next : entry, bits = is_bitmap ? entry >> 1 : 1;
        for (uint64_t offset = first; bits; bits >>= 1, offset += sizeof entry)
            if (bits & 1 && !relocate_word(module, offset, NULL))
                return false;
        next = first + (is_bitmap ? 63 : 1) * sizeof entry;
    }
    return true;
}

static bool relocate_section(struct module *module, Elf_Scn *section, uint32_t type)
{
    if (type == SECTION_PACKED_RELOCATIONS) {
        const Elf_Data *data = elf_rawdata(section, NULL);
        return data && relocate_packed(module, data);
    }
    Elf_Data *data = type == SHT_RELA || type == SHT_REL ? elf_getdata(section, NULL) : NULL;
    GElf_Rela full;
    GElf_Rel brief;
    bool sound = true;
    for (int index = 0; sound && gelf_getrela(data, index, &full); index++)
        sound = relocate_entry(module, full.r_offset, full.r_info, &full.r_addend);
    for (int index = 0; sound && gelf_getrel(data, index, &brief); index++)
        sound = relocate_entry(module, brief.r_offset, brief.r_info, NULL);
    return sound;
}

/* Sections that are not loaded hold what the linker has already done (--emit-relocs). */
static bool relocate(struct module *module, Elf *elf, struct failure *failure)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        if (header.sh_type >= SHT_LOOS && header.sh_type < SHT_GNU_ATTRIBUTES)
            return fail(failure,
                        "its linker made a section of type %#x, which ptap cannot load (Android's "
                        "relocations, perhaps); choose another compiler with PTAP_CC",
                        header.sh_type);
        if (!relocate_section(module, section, header.sh_type))
            return fail(failure, "it is damaged; build it again");
    }
    return true;
}

static bool copy_out(const struct module *module, uint64_t offset, void *to, size_t size)
{
    const void *from = offset ? locate(module, (void *)(module->base + offset), 1, size) : NULL;
    return from && memcpy(to, from, size);
}

static void *copy_table(const struct module *module, const void *address, size_t count, size_t size)
{
    const void *from = locate(module, address, count, size);
    return from ? memcpy(memory_allocate(count * size), from, count * size) : NULL;
}

#define COPY_TABLE(name, count)                                                                    \
    (module->name =                                                                                \
         copy_table(module, module->about.name, module->about.count, sizeof *module->name))

static bool adopt_string(const struct module *module, const char **string)
{
    *string = *string ? locate(module, *string, 1, 1) : "";
    return *string;
}

static bool is_index(uint32_t index, uint32_t count)
{
    return index == PTAP_NONE || index < count;
}

static bool adopt_site(struct module *module, struct ptap_site *site)
{
    const struct ptap_module *about = &module->about;
    if (site->kind >= PTAP_SITE_KINDS)
        return false;
    module->site_kinds |= MODULE_KIND(site->kind);
    return site->probe < about->probe_count && is_index(site->scope, about->scope_count) &&
           is_index(site->object, about->object_count) &&
           (!site->range_count ||
            (uint64_t)site->first_range + site->range_count <= about->range_count) &&
           (site->kind != PTAP_SITE_TIMER || site->parameter > 0) &&
           (site->kind != PTAP_SITE_PROFILE || site->parameter > 1) &&
           (site->kind != PTAP_SITE_DATA || (uint64_t)site->parameter <= PTAP_LONGEST_DATA) &&
           adopt_string(module, &site->point) && adopt_string(module, &site->function) &&
           adopt_string(module, &site->provider) && adopt_string(module, &site->name) &&
           adopt_string(module, &site->format);
}

static bool adopt_pattern(const struct module *module, struct ptap_pattern *pattern)
{
    return pattern->scope < module->about.scope_count && pattern->model_count &&
           (uint64_t)pattern->first_model + pattern->model_count <= module->about.model_count &&
           adopt_string(module, &pattern->files) && adopt_string(module, &pattern->owner) &&
           adopt_string(module, &pattern->known) && adopt_string(module, &pattern->request);
}

/* The runner will write to the module's description and to that of its counts. */
static bool adopt_patterns(struct module *module)
{
    const struct ptap_module *about = &module->about;
    uint64_t hits = (uint64_t)about->hits - module->base;
    bool sound = COPY_TABLE(patterns, pattern_count) && COPY_TABLE(models, model_count);
    for (uint32_t index = 0; sound && index < about->model_count; index++)
        sound = adopt_site(module, &module->models[index]);
    for (uint32_t index = 0; sound && index < about->pattern_count; index++)
        sound = adopt_pattern(module, &module->patterns[index]);
    module->site_total = module->site_promised = module->site_room = about->site_count;
    return sound && (!about->pattern_count ||
                     (module->about_address - module->base >= module->code_size &&
                      hits >= module->code_size &&
                      copy_out(module, hits, &module->hits, sizeof module->hits) &&
                      (uint64_t)module->hits.own_rows + module->hits.shared_rows <= MOST_HIT_ROWS));
}

/* A string that lies outside the module is found out by adopt_site(). */
static void unpack_string(const struct module *module, const char **string)
{
    if (*string)
        *string = (const char *)((uintptr_t)module->about.site_strings + (uintptr_t)*string - 1);
}

static bool unpack_pointer(const struct module *module, void *field)
{
    uintptr_t number;
    memcpy(&number, field, sizeof number);
    const char *pointers = locate(module, module->about.site_pointers, number, sizeof number);
    return !number ||
           (pointers && memcpy(field, pointers + (number - 1) * sizeof number, sizeof number));
}

static bool unpack_sites(struct module *module)
{
    const struct ptap_module *about = &module->about;
    struct ptap_site *sites = locate(module, about->sites, about->site_count, sizeof *sites);
    if (!sites || (uintptr_t)sites % _Alignof(struct ptap_site))
        return false;
    for (struct ptap_site *site = sites; site < sites + about->site_count; site++) {
        const char **strings[] = {&site->point, &site->function, &site->provider, &site->name,
                                  &site->format};
        for (size_t index = 0; index < COUNT_OF(strings); index++)
            unpack_string(module, strings[index]);
        if (!unpack_pointer(module, &site->handler) || !unpack_pointer(module, &site->data))
            return false;
    }
    return true;
}

static bool adopt_tables(struct module *module)
{
    const struct ptap_module *about = &module->about;
    if (about->site_strings && !unpack_sites(module))
        return false;
    module->fixup_count = module->marks.fixups_end - module->marks.fixups;
    module->fixups =
        copy_table(module, module->marks.fixups, module->fixup_count, sizeof *module->fixups);
    bool sound =
        module->fixups && COPY_TABLE(objects, object_count) && COPY_TABLE(scopes, scope_count) &&
        COPY_TABLE(ranges, range_count) && COPY_TABLE(sites, site_count) &&
        COPY_TABLE(probes, probe_count) && COPY_TABLE(globals, global_count) &&
        locate(module, about->locks, about->lock_count, sizeof *about->locks) &&
        locate(module, about->status, 1, sizeof *about->status) &&
        locate(module, about->probe_states, about->probe_count, sizeof *about->probe_states) &&
        about->context_size >= sizeof(struct ptap_host_context) &&
        about->context_size <= LARGEST_STACK && about->stack_size <= LARGEST_STACK &&
        about->heap_size <= LARGEST_HEAP;
    for (uint32_t index = 0; sound && index < about->object_count; index++)
        sound = adopt_string(module, &module->objects[index].path) &&
                adopt_string(module, &module->objects[index].identity);
    for (uint32_t index = 0; sound && index < about->scope_count; index++)
        sound = is_index(module->scopes[index].executable, about->object_count);
    for (uint32_t index = 0; sound && index < about->site_count; index++)
        sound = adopt_site(module, &module->sites[index]);
    for (uint32_t index = 0; sound && index < about->probe_count; index++)
        sound = adopt_string(module, &module->probes[index].name) &&
                adopt_string(module, &module->probes[index].location);
    for (uint32_t index = 0; sound && index < about->global_count; index++)
        sound = adopt_string(module, &module->globals[index].name);
    return sound && adopt_patterns(module);
}

bool module_describe(struct module *module, uint64_t about, uint64_t host, struct failure *failure)
{
    if (!copy_out(module, about, &module->about, offsetof(struct ptap_module, context_size)) ||
        module->about.magic != PTAP_MAGIC)
        return fail(failure, "it is damaged; build it again");
    if (module->about.version != version_number())
        return fail(failure, "it was built by another version of ptap; build it again from its "
                             "script, with ptap -p4 -m NAME SCRIPT");
    module->host_address = module->base + host;
    module->about_address = module->base + about;
    if (!copy_out(module, about, &module->about, sizeof module->about) ||
        !copy_out(module, host + offsetof(struct ptap_user_host, marks), &module->marks,
                  sizeof module->marks) ||
        !adopt_tables(module))
        return fail(failure, "it is damaged; build it again");
    return true;
}

bool module_read_shared_object(struct module *module, Elf *elf, struct failure *failure)
{
    uint64_t about = find_symbol(elf, "ptap_module"), host = find_symbol(elf, "ptap_user_host");
    GElf_Ehdr header;
    if (!about && gelf_getehdr(elf, &header) && header.e_entry)
        return fail(failure, "it is a program, and not a script or a module; to trace it, use -c");
    if (!about || !host)
        return fail(failure, "it is not a ptap module, or it is cut short");
    if (!copy_segments(module, elf))
        return fail(failure, "it is damaged; build it again");
    return relocate(module, elf, failure) && module_describe(module, about, host, failure);
}

bool module_file_open(struct module_file *file, const char *path, struct failure *failure)
{
    if ((file->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return fail(failure, "cannot read the module %s: %m", path);
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    return true;
}

void module_file_close(const struct module_file *file)
{
    elf_end(file->elf);
    close(file->descriptor);
}

bool module_read(struct module *module, const char *path, uint64_t base, module_reader *reader,
                 struct failure *failure)
{
    struct module_file file;
    *module = (struct module){.base = base};
    if (!module_file_open(&file, path, failure))
        return false;
    bool read = reader(module, file.elf, failure);
    module_file_close(&file);
    if (read)
        return true;
    module_release(module);
    return fail(failure, "cannot run %s: %s", path, failure->message);
}

void module_release(struct module *module)
{
    free(module->image);
    free(module->objects);
    free(module->scopes);
    free(module->ranges);
    free(module->sites);
    free(module->probes);
    free(module->globals);
    free(module->fixups);
    free(module->patterns);
    free(module->models);
    arena_release(&module->bindings);
    *module = (struct module){0};
}

uint64_t module_recovery(const struct module *module, uint64_t address)
{
    for (size_t index = 0; index < module->fixup_count; index++) {
        const struct ptap_fixup *fixup = &module->fixups[index];
        /* Each counts from its own address in the module, which a damaged one may have misaligned.
         */
        uint64_t at = (uint64_t)module->marks.fixups + index * sizeof *fixup;
        if (at + offsetof(struct ptap_fixup, instruction) + fixup->instruction == address)
            return at + offsetof(struct ptap_fixup, recovery) + fixup->recovery;
    }
    return 0;
}
