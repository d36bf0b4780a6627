/* The dynamic segment, read as the loader reads it: a file needs no section headers for this. */
#ifndef PTAP_BINARY_ELF_DYNAMIC_H
#define PTAP_BINARY_ELF_DYNAMIC_H

#include "binary/elf/binary.h"

#include <elf.h>

const Elf64_Dyn *dynamic_entries(const struct binary *binary, size_t *count);
/* The value of the first entry with that tag, or 0. */
uint64_t dynamic_value(const struct binary *binary, int64_t tag);
/* The string that such an entry names, or NULL. */
const char *dynamic_tag_string(const struct binary *binary, int64_t tag);
/* NULL if the offset is bad. */
const char *dynamic_string(const struct binary *binary, uint64_t offset);
/* `count` covers the defined symbols; a relocation may name a later one. */
const Elf64_Sym *dynamic_symbols(const struct binary *binary, size_t *count);
/* The version under which a symbol is defined, or NULL. */
const char *dynamic_version(const struct binary *binary, size_t symbol, bool *old);
/* The loader that a program asks for, or NULL. */
const char *dynamic_interpreter(const struct binary *binary);

#endif
