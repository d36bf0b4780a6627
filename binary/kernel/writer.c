/* The file is the ELF header, the sections' contents, the program headers and the section headers.
 */
#include "binary/kernel/writer.h"

#include "machine/binary/files.h"

enum {
    ALIGNMENT = 16,
};

static void add_zeros(struct text *text, size_t count)
{
    text_reserve(text, count);
    memset(text->bytes + text->length, 0, count + 1);
    text->length += count;
}

static uint64_t aligned_end(struct text *file)
{
    add_zeros(file, file->length ? -file->length % ALIGNMENT : sizeof(Elf64_Ehdr));
    return file->length;
}

static uint32_t add_name(struct text *names, const char *name)
{
    add_zeros(names, !names->length);
    uint32_t offset = names->length;
    text_add_bytes(names, name, strlen(name) + 1);
    return offset;
}

static void add_contents(struct elf_writer *writer, Elf64_Shdr header, const void *bytes)
{
    if (!writer->sections.count)
        VECTOR_PUSH(&writer->sections, (Elf64_Shdr){0});
    header.sh_offset = aligned_end(&writer->file);
    if (bytes)
        text_add_bytes(&writer->file, bytes, header.sh_size);
    else if (header.sh_type != SHT_NOBITS)
        add_zeros(&writer->file, header.sh_size);
    VECTOR_PUSH(&writer->sections, header);
}

void writer_add_section(struct elf_writer *writer, const char *name, Elf64_Shdr header,
                        const void *bytes)
{
    header.sh_name = add_name(&writer->section_names, name);
    add_contents(writer, header, bytes);
}

void writer_add_text(struct elf_writer *writer, const char *name, const struct text *contents)
{
    writer_add_section(writer, name,
                       (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_size = contents->length},
                       contents->bytes);
}

void writer_add_symbol(struct elf_writer *writer, const char *name, Elf64_Sym symbol)
{
    if (!writer->symbols.count)
        VECTOR_PUSH(&writer->symbols, (Elf64_Sym){0});
    symbol.st_name = add_name(&writer->symbol_names, name);
    symbol.st_shndx = SHN_ABS;
    VECTOR_EACH (section, &writer->sections)
        if (section->sh_flags & SHF_ALLOC && symbol.st_value - section->sh_addr < section->sh_size)
            symbol.st_shndx = section - writer->sections.items;
    VECTOR_PUSH(&writer->symbols, symbol);
}

static void add_tables(struct elf_writer *writer)
{
    size_t locals = 0;
    while (locals < writer->symbols.count &&
           ELF64_ST_BIND(writer->symbols.items[locals].st_info) == STB_LOCAL)
        locals++;
    writer_add_section(writer, ".strtab",
                       (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_size = writer->symbol_names.length},
                       writer->symbol_names.bytes);
    writer_add_section(writer, ".symtab",
                       (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                                    .sh_size = writer->symbols.count * sizeof(Elf64_Sym),
                                    .sh_link = writer->sections.count - 1,
                                    .sh_info = locals,
                                    .sh_entsize = sizeof(Elf64_Sym)},
                       writer->symbols.items);
    Elf64_Shdr names = {.sh_type = SHT_STRTAB,
                        .sh_name = add_name(&writer->section_names, ".shstrtab")};
    names.sh_size = writer->section_names.length;
    add_contents(writer, names, writer->section_names.bytes);
}

static unsigned add_segments(struct elf_writer *writer)
{
    unsigned count = 0;
    VECTOR_EACH (section, &writer->sections) {
        if (!(section->sh_flags & SHF_ALLOC) || !section->sh_size)
            continue;
        Elf64_Phdr segment = {.p_type = PT_LOAD,
                              .p_flags = PF_R | (section->sh_flags & SHF_WRITE ? PF_W : 0) |
                                         (section->sh_flags & SHF_EXECINSTR ? PF_X : 0),
                              .p_offset = section->sh_offset,
                              .p_vaddr = section->sh_addr,
                              .p_filesz = section->sh_type == SHT_NOBITS ? 0 : section->sh_size,
                              .p_memsz = section->sh_size,
                              .p_align = 1};
        text_add_bytes(&writer->file, &segment, sizeof segment);
        count++;
    }
    return count;
}

struct text writer_finish(struct elf_writer *writer)
{
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = ELF_MACHINE,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_shentsize = sizeof(Elf64_Shdr),
    };
    add_tables(writer);
    header.e_phoff = aligned_end(&writer->file);
    header.e_phnum = add_segments(writer);
    header.e_shoff = aligned_end(&writer->file);
    header.e_shnum = writer->sections.count;
    header.e_shstrndx = writer->sections.count - 1;
    text_add_bytes(&writer->file, writer->sections.items, header.e_shnum * sizeof(Elf64_Shdr));
    memcpy(writer->file.bytes, &header, sizeof header);
    text_release(&writer->section_names);
    text_release(&writer->symbol_names);
    VECTOR_RELEASE(&writer->sections);
    VECTOR_RELEASE(&writer->symbols);
    return writer->file;
}
