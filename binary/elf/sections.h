/* An ELF file's sections, by name, and its build id. */
#ifndef PTAP_BINARY_ELF_SECTIONS_H
#define PTAP_BINARY_ELF_SECTIONS_H

#include "support/arena.h"

#include <gelf.h>
#include <stdbool.h>

/* A section that has contents, or NULL. `header` may be NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* The contents of ".debug_SUFFIX", decompressed; or NULL. */
Elf_Data *elf_debug_section(Elf *elf, const char *suffix);
bool elf_has_dwarf(Elf *elf);
/* In hexadecimal; NULL if there is none. */
const char *elf_build_id(Elf *elf, struct arena *arena);
const char *hexadecimal(const uint8_t *bytes, size_t size, struct arena *arena);

#endif
