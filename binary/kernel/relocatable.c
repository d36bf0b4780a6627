/* libdwfl lays the sections out and relocates them in memory, and this file writes the result. */
#include "binary/kernel/relocatable.h"

#include "binary/kernel/writer.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>

static int open_debug_file(Dwfl_Module *module, void **debug_path, const char *name,
                           Dwarf_Addr base, const char *path, const char *link, GElf_Word checksum,
                           char **opened)
{
    (void)module, (void)name, (void)base, (void)path, (void)link, (void)checksum, (void)opened;
    return open(*debug_path, O_RDONLY | O_CLOEXEC);
}

static void copy_sections(struct elf_writer *writer, Elf *elf, bool copies_debuginfo)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || !(copies_debuginfo ? strncmp(name, ".debug_", strlen(".debug_")) == 0
                                        : header.sh_flags & SHF_ALLOC))
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_size)
            writer_add_section(writer, name,
                               (Elf64_Shdr){.sh_type = header.sh_type,
                                            .sh_flags = header.sh_flags & ~SHF_LINK_ORDER,
                                            .sh_addr = copies_debuginfo ? 0 : header.sh_addr,
                                            .sh_size = data->d_size,
                                            .sh_addralign = header.sh_addralign},
                               data->d_buf);
    }
}

static void copy_symbols(struct elf_writer *writer, Dwfl_Module *module)
{
    int count = dwfl_module_getsymtab(module);
    for (int index = 1; index < count; index++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(module, index, &symbol, &address, &section, NULL, NULL);
        if (!name || !*name || section == SHN_UNDEF || section == (GElf_Word)-1)
            continue;
        symbol.st_value = address;
        writer_add_symbol(writer, name, symbol);
    }
}

bool relocatable_link(const char *path, const char *debug_path, struct text *file,
                      struct failure *failure)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = open_debug_file,
                                             .section_address = dwfl_offline_section_address};
    Dwarf_Addr bias;
    void **own_data = NULL;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_offline(session, "", path, -1);
    dwfl_report_end(session, NULL, NULL);
    if (dwfl_module_info(module, &own_data, NULL, NULL, NULL, NULL, NULL, NULL))
        *own_data = (void *)debug_path;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    Elf *elf = dwarf ? dwfl_module_getelf(module, &bias) : NULL;
    if (elf) {
        struct elf_writer writer = {0};
        copy_sections(&writer, elf, false);
        copy_sections(&writer, dwarf_getelf(dwarf), true);
        copy_symbols(&writer, module);
        *file = writer_finish(&writer);
    } else {
        failure_set(failure, "cannot read the debuginfo in %s: %s", debug_path, dwfl_errmsg(-1));
    }
    dwfl_end(session);
    return elf;
}
