/* Writes a small ELF shared object, which is only to be read again by binary_open(). Each section
   that has an address becomes a segment. Start from a zeroed writer. */
#ifndef PTAP_BINARY_KERNEL_WRITER_H
#define PTAP_BINARY_KERNEL_WRITER_H

#include "support/text.h"
#include "support/vector.h"

#include <elf.h>

struct elf_writer {
    struct text file, section_names, symbol_names;
    VECTOR(Elf64_Shdr) sections;
    VECTOR(Elf64_Sym) symbols;
};

/* `header` gives the type, flags, address and size. With no `bytes` the contents are zeros. */
void writer_add_section(struct elf_writer *writer, const char *name, Elf64_Shdr header,
                        const void *bytes);
/* A section that is not loaded. */
void writer_add_text(struct elf_writer *writer, const char *name, const struct text *contents);
/* The symbol's section is the one that holds its value, and must have been added. */
void writer_add_symbol(struct elf_writer *writer, const char *name, Elf64_Sym symbol);
/* Releases the writer. The caller releases the file. */
struct text writer_finish(struct elf_writer *writer);

#endif
