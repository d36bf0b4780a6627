/* Demangles names with libiberty, and knows the suffixes that compilers add to them. */
#include "binary/elf/names.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* libiberty reads no C++ name that is longer. */
    LONGEST_MANGLED_NAME = 1024,
};

static bool is_one_of(const char *word, size_t length, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == length && memcmp(word, *words, length) == 0)
            return true;
    return false;
}

/* Go's names have dots of their own, and "(*T).clone" is a method. So a suffix is only known words,
   with the numbers that compilers give them. */
static bool is_copy_suffix(const char *suffix)
{
    static const char *const numbered[] = {"isra",  "constprop", "part",        "lto_priv", "llvm",
                                           "clone", "__uniq",    "specialized", "__part",   NULL};
    static const char *const others[] = {"cold", "localalias", "argelim", "argprom",
                                         "eh",   "cfi",        NULL};
    bool has_word = false;
    while (*suffix++ == '.') {
        size_t length = strcspn(suffix, ".");
        bool has_number = suffix[length] && isdigit((unsigned char)suffix[length + 1]);
        if (!(has_word && length && strspn(suffix, "0123456789") == length) &&
            !(has_number && is_one_of(suffix, length, numbered)) &&
            !is_one_of(suffix, length, others))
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

void name_remove_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

const char *name_piece_suffix(const char *mangled)
{
    static const char *const pieces[] = {"actor",
                                         "resume",
                                         "destroy",
                                         "cleanup",
                                         "_omp_fn",
                                         "omp_outlined",
                                         "resolver",
                                         "__await_suspend_wrapper__init",
                                         "__await_suspend_wrapper__await",
                                         "__await_suspend_wrapper__yield",
                                         "__await_suspend_wrapper__final",
                                         NULL};
    /* gcc's type for a coroutine's frame has a dot in its name too, and Rust's legacy mangling has
     * ".." for "::". */
    const char *dot = strchrnul(mangled, '.');
    while (*dot &&
           (dot == mangled || dot[-1] == '.' || !is_one_of(dot + 1, strcspn(dot + 1, "."), pieces)))
        dot = strchrnul(dot + 1, '.');
    return dot;
}

/* C++20 puts a function's "requires" clause after its parameters, from a Q on. libiberty does not
   know that form, but can read all before it. */
static char *demangle(const char *name, int options)
{
    char *demangled = cplus_demangle(name, options);
    for (const char *at = name; !demangled && options & DMGL_PARAMS && (at = strchr(at + 1, 'Q')) &&
                                at - name < LONGEST_MANGLED_NAME;) {
        char *start = memory_format("%.*s", (int)(at - name), name);
        demangled = cplus_demangle(start, options);
        free(start);
    }
    return demangled;
}

char *name_demangle_as(const char *name, enum name_style style)
{
    static const int options[] = {[NAME_SHOWN] = 0,
                                  [NAME_NO_RESULT] = DMGL_PARAMS | DMGL_RET_DROP,
                                  [NAME_WHOLE] = DMGL_PARAMS,
                                  [NAME_VERBOSE] = DMGL_PARAMS | DMGL_VERBOSE};
    if (!name_is_mangled(name))
        return NULL;
    const char *suffix = name_copy_suffix(name);
    char *cut = *suffix ? memory_format("%.*s", (int)(suffix - name), name) : NULL;
    char *demangled = demangle(cut ?: name, DMGL_AUTO | DMGL_ANSI | options[style]);
    if (demangled && style == NAME_SHOWN) {
        name_remove_abi_tags(demangled);
        if (*name_piece_suffix(cut ?: name)) {
            char *function = demangled;
            demangled = memory_format("%s%s", function, name_piece_suffix(cut ?: name));
            free(function);
        }
    }
    free(cut);
    return demangled;
}

/* Whether template arguments have a constraint (Q, Tk) or a parameter's type (Tn), before any local
   name (Z) in them. With that, they may be the arguments of a class and not of the function. */
static bool is_constrained(const char *arguments)
{
    for (const char *at = arguments; *at && *at != 'Z'; at++)
        if (*at == 'Q' || (*at == 'T' && (at[1] == 'k' || at[1] == 'n')))
            return true;
    return false;
}

/* Reads what it can of a name in a form of C++20 that libiberty does not know: the name of a
   constrained template up to its arguments, and that of a constrained friend without its mark. */
static char *demangle_start(const char *name)
{
    char *demangled = NULL;
    size_t length = strlen(name);
    for (size_t i = length; length <= LONGEST_MANGLED_NAME && !demangled && i-- > 3;) {
        bool is_friend =
            name[i] == 'F' && name[i - 1] == 'E' && isalnum((unsigned char)name[i + 1]);
        if (!is_friend && (name[i] != 'I' || !is_constrained(name + i)))
            continue;
        char *start = memory_format("%.*s%s", (int)i, name, is_friend ? name + i + 1 : "E");
        demangled = name_demangle_as(start, NAME_SHOWN);
        free(start);
    }
    return demangled;
}

const char *name_demangle(const char *name, struct arena *arena)
{
    if (!name_is_mangled(name))
        return name;
    char *demangled = name_demangle_as(name, NAME_SHOWN) ?: demangle_start(name);
    if (!demangled)
        return name;
    const char *suffix = name_copy_suffix(name);
    bool is_noise = strncmp(suffix, ".llvm.", strlen(".llvm.")) == 0;
    name = arena_format(arena, "%s%s", demangled, is_noise ? "" : suffix);
    free(demangled);
    return name;
}

/* The path's root is Y for a trait's own item. N, with a letter, nests, and I adds arguments. */
bool name_is_default_method(const char *name)
{
    if (!name || strncmp(name, "_R", 2) != 0)
        return false;
    for (name += 2; *name == 'I' || (*name == 'N' && name[1]);)
        name += *name == 'I' ? 1 : 2;
    return *name == 'Y';
}

bool name_is_shim(const char *shown)
{
    const char *last = strrchr(shown, '{');
    return last && (strncmp(last, "{shim:", strlen("{shim:")) == 0 || strstr(last, ".shim"));
}

bool name_is_go_mark(const char *name)
{
    static const char *const marks[] = {
        "runtime.text",     "runtime.etext",  "go:buildid", "go.buildid",
        "go:textfipsstart", "go:textfipsend", NULL};
    return (*name == 'r' || *name == 'g') && is_one_of(name, strlen(name), marks);
}
