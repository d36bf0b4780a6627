/* Linker names as people write them: demangled, and apart from a compiler's suffixes. */
#ifndef PTAP_BINARY_ELF_NAMES_H
#define PTAP_BINARY_ELF_NAMES_H

#include "support/arena.h"

#include <stdbool.h>

/* Whether it starts as the names of C++ and Rust do. */
static inline bool name_is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

enum name_style {
    NAME_SHOWN,     /* without parameters and ABI tags */
    NAME_NO_RESULT, /* as NAME_WHOLE, without the type of a template's result */
    NAME_WHOLE,     /* as nm -C has it */
    NAME_VERBOSE,   /* as gdb has it: with Rust's hashes, and nothing of std abbreviated */
};

/* Leaves out name_copy_suffix(). NULL if the demangler cannot read all that is needed. For free().
 */
char *name_demangle_as(const char *name, enum name_style style);
/* A C++ or Rust name demangled, with any suffix such as ".cold" kept; any other as it is. */
const char *name_demangle(const char *name, struct arena *arena);
/* Where the suffix that a compiler gave to its copy of a function starts (".isra.0", ".cold",
   ".lto_priv.1"), or the end of the name. */
const char *name_copy_suffix(const char *name);
/* The pieces of a coroutine, the bodies of OpenMP's regions and the resolver that chooses among a
   function's versions are named after their function, but a call of one is no call of that. Returns
   where such a suffix starts, or the end of the name. */
const char *name_piece_suffix(const char *mangled);
/* "name[abi:cxx11]" is "name" in the source. */
void name_remove_abi_tags(char *name);
/* Whether Rust's v0 mangling says that the function's body is in a trait. `name` may be NULL. */
bool name_is_default_method(const char *name);
/* Whether a demangled name is that of a shim, which rustc makes to pass on a call that comes
   through a pointer. */
bool name_is_shim(const char *shown);
/* Whether Go's linker gave the name to a place in the code that is no function. */
bool name_is_go_mark(const char *name);

#endif
