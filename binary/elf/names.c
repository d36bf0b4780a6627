/* Linker names as people write them: demangled, and apart from a compiler's suffixes. */
#include "binary/elf/symbols.h"

#include <libiberty/demangle.h>
#include <string.h>

static const char *const copy_words[] = {
    "cold", "isra",  "constprop", "part",        "lto_priv", "localalias",
    "llvm", "clone", "__uniq",    "specialized", "argelim",
};

/* Go's names have dots of their own, so a suffix is only known words and numbers. */
static bool is_copy_suffix(const char *suffix)
{
    bool has_word = false;
    while (*suffix++ == '.') {
        size_t length = strcspn(suffix, ".");
        bool known = has_word && length && strspn(suffix, "0123456789") == length;
        for (size_t i = 0; i < COUNT_OF(copy_words) && !known; i++)
            known = strlen(copy_words[i]) == length && !memcmp(suffix, copy_words[i], length);
        if (!known)
            return false;
        has_word = true;
        suffix += length;
    }
    return has_word;
}

const char *name_copy_suffix(const char *name)
{
    const char *dot = strchrnul(name, '.');
    while (*dot && (dot == name || !is_copy_suffix(dot)))
        dot = strchrnul(dot + 1, '.');
    return dot;
}

/* "name[abi:cxx11]" is "name" in the source. */
static void remove_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

const char *name_demangle(const char *name, bool with_parameters, struct arena *arena)
{
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return name;
    const char *suffix = name_copy_suffix(name);
    const char *mangled = *suffix ? arena_copy(arena, name, suffix - name) : name;
    int options = DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0);
    char *demangled = cplus_demangle(mangled, options);
    if (!demangled)
        return name;
    remove_abi_tags(demangled);
    bool is_noise = strncmp(suffix, ".llvm.", strlen(".llvm.")) == 0;
    name = arena_format(arena, "%s%s", demangled, is_noise ? "" : suffix);
    free(demangled);
    return name;
}
