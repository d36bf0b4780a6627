/* Sections compressed with zstd, which an older libelf cannot read. */
#ifndef PTAP_BINARY_ELF_ZSTD_SECTIONS_H
#define PTAP_BINARY_ELF_ZSTD_SECTIONS_H

#include <gelf.h>

/* A descriptor of a copy with such sections expanded; -1 if there are none, or it fails. */
int elf_expand_zstd(Elf *elf);

#endif
