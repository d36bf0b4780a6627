/* The state of an open binary, which binary.c makes and releases. Each part is filled on first use.
 */
#ifndef PTAP_BINARY_ELF_STATE_H
#define PTAP_BINARY_ELF_STATE_H

#include "binary/elf/binary.h"
#include "binary/elf/go_module.h"
#include "binary/elf/symbols.h"
#include "support/table.h"
#include "support/text.h"

#include <elfutils/libdw.h>
#include <gelf.h>

struct elf_file {
    int descriptor;
    Elf *elf; /* NULL if it is not open */
    const char *path;
};

/* A frame description entry. */
struct frame_entry {
    uint64_t start, end;
    const struct frame_common *common;
    const uint8_t *program, *program_end;
    uint64_t handlers; /* its language-specific data area, or 0 */
};

struct unit_range {
    uint64_t start, end;
    size_t unit;
};

/* See site_check.c. */
struct code_survey {
    uint64_t start, end;
    uint8_t *findings; /* for each byte */
    bool has_computed_jump;
    bool has_nonsense; /* control reaches bytes that are no instruction of a program */
};

struct binary {
    struct arena arena;
    struct elf_file file;
    const char *root, *identity;
    struct digest whole_digest; /* set with `identity`, if the file has no build id */
    const uint8_t *image;
    size_t image_size;
    bool is_from_memory;
    VECTOR(struct binary_segment) segments;

    struct symbol_list own_symbols, all_symbols;
    Elf *mini_elf; /* MiniDebugInfo, and its bytes */
    struct text mini_image;

    VECTOR(struct frame_entry) frames;
    Dwarf_CFI *eh_frame;
    struct text unwind_table; /* of the whole file once that is compiled, and before of one entry */
    const struct frame_entry *unwind_entry;
    unsigned unwind_entry_count; /* how many have had a table so far */

    struct elf_file debug_file, shared_file; /* the latter is what dwz factored out */
    struct elf_file expanded_file;
    struct text refusals; /* sentences on debug files that would not do */
    Dwarf *dwarf, *shared_dwarf;
    const char *missing_split_file; /* the first */
    VECTOR(Dwarf_Die) units;
    VECTOR(struct unit_range) unit_ranges;

    struct table full_paths; /* by the address of a file name in a line table */
    struct function_index *functions;
    void (*release_functions)(struct function_index *index); /* set with `functions` */
    struct table cold_parts;                                 /* by the name of the function */
    struct binary *vdso;
    struct go_table go_table;
    struct code_survey survey;

    bool is_go, searched_folders, asked_servers, dwarf_is_unusable;
    /* Which parts have been filled. */
    bool read_own_symbols, read_all_symbols, read_frames, compiled_unwind_table, read_units,
        read_unit_ranges, read_cold_parts;
};

bool elf_file_open(struct elf_file *file, const char *path, struct arena *arena);
/* Takes over the descriptor, which may be -1. */
bool elf_file_adopt(struct elf_file *file, int descriptor, const char *path);
void elf_file_close(struct elf_file *file);

/* The file itself. */
Elf *binary_elf(const struct binary *binary);
bool binary_program_header(const struct binary *binary, uint32_t type, GElf_Phdr *header);

static inline bool binary_is_go(const struct binary *binary)
{
    return binary->is_go;
}

#endif
