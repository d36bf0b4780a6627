/* One function's name is spelt in many ways, by demanglers, by DWARF and by people:

       void put<const char *>(const char *)        <shop::Cart>::with::<u8>
       put<char const*>(char const*)               shop::Cart::with<u8>

   A *spelling* is a name rewritten in the one way of the second line, so that two can be compared.
 */
#ifndef PTAP_BINARY_SEARCH_SPELLING_H
#define PTAP_BINARY_SEARCH_SPELLING_H

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>

struct spelling {
    char *path;       /* the scopes and the name, without the type of the result */
    char *parameters; /* from the opening parenthesis, with any qualifiers; or NULL */
};

struct spelling spelling_make(const char *name);
void spelling_release(struct spelling *spelling);

/* What the one who asks may leave out of a name. Each allows all that the one before it does. */
enum omission {
    OMIT_NOTHING,
    OMIT_TAGS,      /* [abi:cxx11] */
    OMIT_ARGUMENTS, /* of templates and generics, and a closure's number */
    OMIT_IMPLIED,   /* what source code need not say, such as default arguments and hidden scopes */
};

/* Both are paths, or both are parameters. */
bool spelling_fits(const char *wanted, const char *name, enum omission omission);
/* What follows the outermost scope of a path, or NULL if it has none. */
const char *spelling_inner(const char *path);
/* The path without the arguments of templates and generics. For free(). */
char *spelling_without_arguments(const char *path);
/* Drops the scopes of each parameter's type, but not those within its template arguments. */
void spelling_drop_scopes(char *parameters);
/* Rust's "<Type as Trait>::f" as "Type::f", or as "Trait::f". NULL for other paths. For free(). */
char *spelling_of_method(const char *path, bool by_trait);

/* An item is a word, "operator" with its brackets, a quotation, a bracketed group or a character.
 */
const char *name_skip_item(const char *at);
/* The length of "operator" at the start of a word, with any brackets that name it; or else 0. */
size_t name_operator_length(const char *at);

static inline bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           character & 0x80;
}

#endif
