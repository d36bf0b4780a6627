/* What the files of binary/ share about an open binary. Each part is filled on first use. */
#ifndef PTAP_BINARY_ELF_INTERNAL_H
#define PTAP_BINARY_ELF_INTERNAL_H

#include "binary/dwarf/debuginfo.h"
#include "binary/elf/go_module.h"
#include "binary/elf/symbols.h"
#include "support/table.h"
#include "support/text.h"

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
    const uint8_t *image;
    size_t image_size;
    bool is_from_memory;
    VECTOR(struct binary_segment) segments;

    struct symbol_list own_symbols, all_symbols;
    Elf *mini_elf; /* MiniDebugInfo, and its bytes */
    struct text mini_image;

    VECTOR(struct frame_entry) frames;
    Dwarf_CFI *eh_frame;
    struct text unwind_table;

    struct elf_file debug_file, shared_file; /* the latter is what dwz factored out */
    struct elf_file expanded_file;
    struct text refusals; /* sentences on debug files that would not do */
    Dwarf *dwarf, *shared_dwarf;
    const char *missing_split_file; /* the first */
    VECTOR(Dwarf_Die) units;
    VECTOR(struct unit_range) unit_ranges;

    struct table full_paths; /* by the address of a file name in a line table */
    struct function_index *functions;
    struct table cold_parts; /* by the name of the function */
    struct binary *vdso;
    struct go_table go_table;
    struct code_survey survey;

    bool is_go, searched_folders, asked_servers, dwarf_is_unusable;
    /* Which parts have been filled. */
    bool read_own_symbols, read_all_symbols, read_frames, compiled_unwind_table, read_units,
        read_unit_ranges, read_cold_parts;
};

/* binary.c */

bool elf_file_open(struct elf_file *file, const char *path, struct arena *arena);
/* Takes over the descriptor, which may be -1. */
bool elf_file_adopt(struct elf_file *file, int descriptor, const char *path);
void elf_file_close(struct elf_file *file);
/* A section that has contents, or NULL. `header` may be NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* The contents of ".debug_SUFFIX", decompressed; or NULL. */
Elf_Data *elf_debug_section(Elf *elf, const char *suffix);
bool elf_has_dwarf(Elf *elf);
/* In hexadecimal; NULL if there is none. */
const char *elf_build_id(Elf *elf, struct arena *arena);
const char *hexadecimal(const uint8_t *bytes, size_t size, struct arena *arena);
bool binary_program_header(const struct binary *binary, uint32_t type, GElf_Phdr *header);
/* NULL unless the file has all `size` bytes, and they are aligned as the type that is to be read.
 */
const void *binary_object(const struct binary *binary, uint64_t address, size_t size,
                          size_t alignment);
#define BINARY_OBJECT(binary, address, size, type)                                                 \
    ((const type *)binary_object(binary, address, size, _Alignof(type)))
bool binary_is_code(const struct binary *binary, uint64_t address);
/* The end of the section of code that holds `address`; the address itself if there is none. */
uint64_t binary_section_end(const struct binary *binary, uint64_t address);

static inline bool binary_is_go(const struct binary *binary)
{
    return binary->is_go;
}

/* loaded.c */

/* This kernel's vDSO, which is closed with `owner`; or NULL. */
struct binary *binary_vdso(struct binary *owner);

/* debug_file.c */

/* The separate debug file, or NULL. Servers are asked only if `download`. */
Elf *binary_debug_file(struct binary *binary, bool download);
/* Opens `shared_file`, which the debuginfo in `holder` names. */
bool binary_find_shared_file(struct binary *binary, const struct elf_file *holder, const char *name,
                             const char *build_id, bool download);
Elf *binary_mini_debuginfo(struct binary *binary);
void binary_explain_no_debuginfo(struct binary *binary, struct failure *failure);

/* zstd_sections.c */

/* A descriptor of a copy with such sections expanded; -1 if there are none, or it fails. */
int elf_expand_zstd(Elf *elf);

/* package.c */

/* The Debian package that installed the file, or NULL. */
const char *binary_package(struct binary *binary);

/* debuginfo.c */

/* As binary_dwarf(), but it asks no server: a stopped target may be waiting. */
Dwarf *binary_local_dwarf(struct binary *binary);

/* The functions behind binary_compile_table(). Each leaves `table` empty if it has nothing. */

void compile_unwind_table(struct binary *binary, struct text *table);
void compile_symbol_table(struct binary *binary, struct text *table);
void compile_line_table(struct binary *binary, struct text *table);

/* Orders two numbers for qsort(). */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* For qsort(), of items whose first member is a uint64_t. */
int compare_first_address(const void *left, const void *right);

#endif
