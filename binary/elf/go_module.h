/* The record, runtime.firstmoduledata, by which a Go program's runtime finds its own tables. */
#ifndef PTAP_BINARY_ELF_GO_MODULE_H
#define PTAP_BINARY_ELF_GO_MODULE_H

#include "binary/elf/binary.h"

#define GO_MAGIC_1_18 0xfffffff0U
#define GO_MAGIC_1_20 0xfffffff1U

/* It starts the table of functions. The last five are offsets from it. */
struct go_header {
    uint32_t magic;
    uint8_t padding[2], instruction_unit, pointer_size;
    uint64_t function_count, file_count;
    uint64_t unused; /* up to Go 1.25 the start of the text, if the linker filled it in */
    uint64_t names, units, files, programs, functions;
};

struct go_table {
    const struct go_header *header; /* or NULL */
    uint64_t size;                  /* the bytes that may be read from there */
    uint64_t text;                  /* what the functions' entries count from */
};

/* Finds the table. It has no header unless the record and the table agree on where the code is. */
struct go_table go_module_table(const struct binary *binary);

#endif
