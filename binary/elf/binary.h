/* One ELF file: its identity, segments and symbols. Debuginfo is found and read only when it is
   first needed. Addresses are the file's own, as linked. A binary is for one thread at a time. */
#ifndef PTAP_BINARY_ELF_BINARY_H
#define PTAP_BINARY_ELF_BINARY_H

#include "support/digest.h"
#include "support/failure.h"

#include <stdint.h>

struct binary;

/* Each returns NULL for what is not an executable or shared object for this machine, and says what
   it is instead. `path` is the name to show, and the place from which debuglinks are followed. */
struct binary *binary_open(const char *path, struct failure *failure);
/* Takes over the descriptor, also on failure. Debuginfo is looked for under `root` as well, if that
   is not NULL ("/proc/PID/root"). */
struct binary *binary_open_descriptor(int descriptor, const char *path, const char *root,
                                      struct failure *failure);
void binary_close(struct binary *binary);

const char *binary_path(const struct binary *binary);
int binary_descriptor(const struct binary *binary);
/* The build id in hexadecimal, or a digest of all the loaded bytes if there is none. */
const char *binary_identity(struct binary *binary);
/* Whether it is the file that has this identity, as far as a copy from memory can tell. */
bool binary_has_identity(struct binary *binary, const char *identity);
/* False for a shared library. */
bool binary_is_executable(struct binary *binary);
/* Whether it is a dynamic loader, such as ld.so. */
bool binary_is_loader(struct binary *binary);
/* Whether it is that and nothing more. musl's loader is the C library too. */
bool binary_is_only_loader(struct binary *binary);
bool binary_has_section(const struct binary *binary, const char *name);

struct binary_segment {
    uint64_t address, memory_size, offset, file_size;
    bool executable, writable;
};

/* The loadable segments, in order. */
const struct binary_segment *binary_segments(const struct binary *binary, size_t *count);
/* The file's bytes at `address`, and in `size` how many follow in that segment; or NULL. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *size);

/* Gives back the memory in which the segments were read, after a pass over a large part of them. */
void binary_drop_pages(const struct binary *binary);

struct binary_symbol {
    const char *name; /* demangled, without a version */
    uint64_t address, size;
};

/* The function or object that covers `address`, from the best symbol tables that can be had. */
bool binary_symbol_at(struct binary *binary, uint64_t address, struct binary_symbol *symbol);
/* A defined symbol from the file's own tables. Quick: it looks for no debuginfo. */
bool binary_own_symbol(struct binary *binary, const char *name, struct binary_symbol *symbol);
/* The run of code around `address` that can be decoded from its start: the frame description
   entry, or else the function symbol, that covers it. */
bool binary_code_around(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end);
/* The lowest start of such a run at or above `address`, or UINT64_MAX. */
uint64_t binary_next_code(struct binary *binary, uint64_t address);
bool binary_line_at(struct binary *binary, uint64_t address, const char **file, unsigned *line);

/* A function that was inlined, and the place of the call. */
struct binary_inlined {
    const char *name;
    const char *call_file; /* or NULL */
    unsigned call_line;
};

/* Fills in those whose code is at `address`, innermost first, and returns their number. */
size_t binary_inlined_at(struct binary *binary, uint64_t address, struct binary_inlined *calls,
                         size_t most);

enum binary_frame {
    BINARY_FRAME_UNKNOWN,
    BINARY_FRAME_EMPTY, /* the stack is as it was at the entry */
    BINARY_FRAME_IN_USE,
};

/* The state of the function's frame when the instruction at `address` is about to run. */
enum binary_frame binary_frame_at(struct binary *binary, uint64_t address);
/* Whether that was worked out from the code, for want of call frame information. */
bool binary_frame_is_inferred(struct binary *binary, uint64_t address);
/* A bit, by DWARF's number, for each general register that the call frame information of the code
   around `address` says is saved anywhere in it. */
uint32_t binary_saved_registers(struct binary *binary, uint64_t address);

enum binary_table {
    BINARY_UNWIND_TABLE,   /* struct ptap_unwind_table */
    BINARY_SYMBOL_TABLE,   /* struct ptap_symbol_table */
    BINARY_LINE_TABLE,     /* struct ptap_line_table */
    BINARY_LANGUAGE_TABLE, /* struct ptap_language_table */
};

/* For caching what is made from the file and its debuginfo. */
struct digest binary_cache_key(struct binary *binary);

/* A table for runtime/core/ to read: bytes with no pointer in them, to be copied to any address
   that is a multiple of 8. The caller frees it. NULL if the file has nothing to put in it. */
void *binary_compile_table(struct binary *binary, enum binary_table table, size_t *size);

/* NULL unless the file has all `size` bytes, and they are aligned as the type that is to be read.
 */
const void *binary_object(const struct binary *binary, uint64_t address, size_t size,
                          size_t alignment);
#define BINARY_OBJECT(binary, address, size, type)                                                 \
    ((const type *)binary_object(binary, address, size, _Alignof(type)))
bool binary_is_code(const struct binary *binary, uint64_t address);
/* How many of the bytes between the two addresses are in executable segments. */
uint64_t binary_code_between(const struct binary *binary, uint64_t start, uint64_t end);
/* The end of the section of code that holds `address`; the address itself if there is none. */
uint64_t binary_section_end(const struct binary *binary, uint64_t address);

#endif
