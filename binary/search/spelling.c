/* Rewrites the names of C++, Rust and Go functions in one spelling, and compares spellings. */
#include "binary/search/spelling.h"

#include "support/text.h"

#include <stdlib.h>

enum {
    DEEPEST_QUALIFIED_TYPE = 64,
};

static const char anonymous[] = "(anonymous namespace)";

static bool starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_among(char character, const char *set)
{
    return character && strchr(set, character);
}

static const char *skip_word(const char *at)
{
    while (is_word_character(*at))
        at++;
    return at;
}

static bool is_word(const char *at, const char *word)
{
    return *at == *word && starts(at, word) && !is_word_character(at[strlen(word)]);
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " ");
}

size_t name_operator_length(const char *at)
{
    static const char *const signs[] = {"()", "[]", "->*", "<=>", "<<=", ">>=", "->",
                                        "<<", ">>", "<=",  ">=",  "<",   ">"};
    if (!is_word(at, "operator"))
        return 0;
    const char *sign = skip_spaces(skip_word(at));
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (starts(sign, signs[i]))
            return sign + strlen(signs[i]) - at;
    return skip_word(at) - at;
}

/* Any item but a group. Rust's legacy mangling makes ".>" of an arrow. */
static const char *skip_token(const char *at)
{
    if (is_word_character(*at))
        return name_operator_length(at) ? at + name_operator_length(at) : skip_word(at);
    if (at[0] == '\'' && at[1] && at[2] == '\'')
        return at + 3;
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++)
            at += *at == '\\' && at[1];
        return at + (*at != 0);
    }
    return at + (is_among(at[0], "-.") && at[1] == '>' ? 2 : *at != 0);
}

/* In these brackets a < or a > may be a comparison, so those are not counted. */
static const char *skip_brackets(const char *at)
{
    size_t depth = 0;
    do {
        depth += is_among(*at, "([{") - is_among(*at, ")]}");
        at = skip_token(at);
    } while (*at && depth);
    return at;
}

const char *name_skip_item(const char *at)
{
    size_t depth = 0;
    do {
        depth += (*at == '<') - (depth && *at == '>');
        bool is_group = is_among(*at, "([{");
        at = is_group ? skip_brackets(at) : skip_token(at);
        /* The demangler writes "(N)<(3)", but gcc's "f()::<lambda()>" is spelt "f()<lambda()>". */
        if (is_group && depth && !starts(at, "<lambda") && !starts(at, "<unnamed"))
            at += strspn(at, "<=");
    } while (*at && depth);
    return at;
}

/* Where the path starts, where the parameters do (or NULL), and where they end. */
struct outline {
    const char *path, *parameters, *end;
};

/* "int (*choose(char))(int)" is a function that returns a pointer to a function. */
static bool wraps_function(const char *group, const char *end)
{
    return is_among(*skip_spaces(end), "([") && end - group > 2 &&
           memchr(group + 1, '(', end - group - 1) && is_among(group[-1], " *&");
}

static struct outline outline_of(const char *name)
{
    struct outline outline = {name, NULL, name + strlen(name)};
    bool in_operator = false, is_special = false;
    for (const char *at = name, *next, *last = name; at < outline.end; last = at, at = next) {
        next = name_skip_item(at);
        in_operator |= name_operator_length(at) != 0;
        /* "non-virtual thunk to f()" and its like start with no type. */
        is_special |= at > name && *next == ' ' && (is_word(at, "to") || is_word(at, "for"));
        if (is_word(at, "decltype")) {
            next = name_skip_item(skip_spaces(next));
        } else if (*at == '(' && at > name && *last != '.' && !starts(at, anonymous)) {
            if (!in_operator && !outline.parameters && wraps_function(at, next)) {
                outline.end = next - 1;
                outline.path = next = at + 1 + strspn(at + 1, "*& ");
            } else {
                outline.parameters = at;
                in_operator = false;
            }
        } else if (starts(at, "::")) {
            outline.parameters = NULL;
        } else if (*at == ' ' && !outline.parameters && !in_operator &&
                   (!is_among(*next, " (<:") || starts(next, anonymous))) {
            outline.path = next = at + strspn(at, "*& ");
        }
    }
    if (!outline.parameters)
        outline.end = name + strlen(name);
    if (!outline.parameters || is_special || outline.path > outline.parameters)
        outline.path = name;
    return outline;
}

struct writer {
    struct text text;
    size_t depth;
    /* By depth: a "const" or "volatile" that stood before a type, and is to follow it. */
    struct level {
        bool is_const, is_volatile, is_parameter;
    } levels[DEEPEST_QUALIFIED_TYPE];
};

static char last_written(const struct writer *writer)
{
    return writer->text.length ? writer->text.bytes[writer->text.length - 1] : 0;
}

static void write_token(struct writer *writer, const char *token, size_t length)
{
    char last = last_written(writer);
    if (is_word_character(*token) && (is_word_character(last) || last == '>'))
        text_add_character(&writer->text, ' ');
    text_add_bytes(&writer->text, token, length);
}

static void write_words(struct writer *writer, const char *words)
{
    write_token(writer, words, strlen(words));
}

static struct level *level_of(struct writer *writer)
{
    return &writer->levels[writer->depth % DEEPEST_QUALIFIED_TYPE];
}

/* A parameter's own qualifiers are no part of its function's type. */
static void end_type(struct writer *writer, char follower)
{
    struct level *level = level_of(writer);
    bool counts = !level->is_parameter || !is_among(follower, ",)");
    if (level->is_const && counts)
        write_words(writer, "const");
    if (level->is_volatile && counts)
        write_words(writer, "volatile");
    level->is_const = level->is_volatile = false;
}

/* "long unsigned int" is "unsigned long". Returns `at` if no integer type starts there. */
static const char *write_integer_type(struct writer *writer, const char *at)
{
    enum {
        SIGNED,
        UNSIGNED,
        SHORT,
        LONG,
        INT,
        CHAR,
        DOUBLE,
        INT128,
        WORDS
    };
    static const char *const words[WORDS] = {"signed", "unsigned", "short",  "long",
                                             "int",    "char",     "double", "__int128"};
    unsigned counts[WORDS] = {0};
    const char *end = at;
    for (size_t i = 0; i < WORDS;) {
        if (!is_word(skip_spaces(end), words[i++]))
            continue;
        counts[i - 1]++;
        end = skip_word(skip_spaces(end));
        i = 0;
    }
    if (end == at)
        return at;
    counts[SIGNED] = counts[SIGNED] && counts[CHAR];
    counts[INT] = !(counts[SHORT] + counts[LONG] + counts[CHAR] + counts[DOUBLE] + counts[INT128]);
    for (size_t i = 0; i < WORDS; i++)
        while (counts[i]--)
            write_words(writer, words[i]);
    return end;
}

/* Mangled names hold no typedefs, so the standard ones are written out. */
static const char *write_typedef(struct writer *writer, const char *at)
{
    static const char *const types[][2] = {
        {"size_t", "unsigned long"},    {"ssize_t", "long"},
        {"ptrdiff_t", "long"},          {"int8_t", "signed char"},
        {"int16_t", "short"},           {"uint16_t", "unsigned short"},
        {"uint8_t", "unsigned char"},   {"int32_t", "int"},
        {"uint32_t", "unsigned int"},   {"int64_t", "long"},
        {"intptr_t", "long"},           {"uint64_t", "unsigned long"},
        {"uintptr_t", "unsigned long"},
    };
    const char *word = at + (starts(at, "std::") ? strlen("std::") : 0);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (is_word(word, types[i][0])) {
            write_words(writer, types[i][1]);
            return skip_word(word);
        }
    }
    return at;
}

static bool is_type_keyword(const char *at)
{
    return is_word(at, "struct") || is_word(at, "class") || is_word(at, "union") ||
           is_word(at, "enum");
}

static const char *write_word_of_type(struct writer *writer, const char *at)
{
    const char *end = skip_word(at), *type_end;
    struct level *level = level_of(writer);
    bool is_moved = is_among(last_written(writer), "(<,") || !writer->depth ||
                    (level->is_parameter && is_among(*skip_spaces(end), ",)"));
    if (is_moved && is_word(at, "const"))
        level->is_const = true;
    else if (is_moved && is_word(at, "volatile"))
        level->is_volatile = true;
    else if (isdigit((unsigned char)*at) && at + strspn(at, "0123456789uUlL") == end)
        write_token(writer, at, strspn(at, "0123456789"));
    else if ((type_end = write_integer_type(writer, at)) != at ||
             (type_end = write_typedef(writer, at)) != at)
        return type_end;
    else if (*end != ' ' || !is_type_keyword(at))
        write_token(writer, at, end - at);
    return end;
}

static const char *write_operator(struct writer *writer, const char *at)
{
    const char *end = at + name_operator_length(at), *sign = skip_spaces(skip_word(at));
    write_words(writer, "operator");
    if (sign < end) {
        write_token(writer, sign, end - sign);
        if (is_among(end[-1], "<>") && is_among(*skip_spaces(end), "<>"))
            text_add_character(&writer->text, ' ');
    }
    return end;
}

static void write_punctuation(struct writer *writer, const char *at, const char *end)
{
    if (is_among(*at, "*&,()>["))
        end_type(writer, *at);
    if (is_among(*at, "(<")) {
        writer->depth++;
        *level_of(writer) = (struct level){.is_parameter = *at == '('};
    }
    writer->depth -= writer->depth && is_among(*at, ")>");
    if (!is_among(*at, " ;"))
        write_token(writer, at, end - at);
}

/* No replacement is longer than what it replaces. */
static void replace_synonyms(char *text)
{
    static const char *const synonyms[][2] = {
        {"(void)", "()"},
        {"basic_string<char,std::char_traits<char>,std::allocator<char>>", "string"},
        {"basic_string_view<char,std::char_traits<char>>", "string_view"},
        {"basic_istream<char,std::char_traits<char>>", "istream"},
        {"basic_ostream<char,std::char_traits<char>>", "ostream"},
        {"basic_iostream<char,std::char_traits<char>>", "iostream"},
        {"::<", "<"},
        {").>", ")->"},
        {"{{closure}}", "{closure}"},
        {"[...]", ""},
    };
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        const char *from = synonyms[i][0], *to = synonyms[i][1];
        for (char *at = text; (at = strstr(at, from));) {
            const char *rest = at + strlen(from);
            at = mempcpy(at, to, strlen(to));
            memmove(at, rest, strlen(rest) + 1);
        }
    }
}

static char *rewrite(const char *at, const char *end)
{
    struct writer writer = {0};
    bool in_conversion = false;
    text_add(&writer.text, "");
    while (at < end) {
        const char *next = skip_token(at);
        if (name_operator_length(at)) {
            next = write_operator(&writer, at);
            in_conversion = is_word_character(last_written(&writer));
        } else if (starts(at, anonymous)) {
            next = at + strlen(anonymous);
            write_words(&writer, anonymous);
        } else if (!is_word_character(*at)) {
            in_conversion &= *at != '(';
            write_punctuation(&writer, at, next);
        } else if (writer.depth || in_conversion) {
            next = write_word_of_type(&writer, at);
        } else {
            write_token(&writer, at, next - at);
        }
        at = next;
    }
    end_type(&writer, 0);
    replace_synonyms(writer.text.bytes);
    return writer.text.bytes;
}

/* The place of a word among the items of a group in angle brackets, or NULL. */
static const char *find_in_group(const char *group, const char *word)
{
    for (const char *at = group + 1; *at && *at != '>'; at = name_skip_item(at))
        if (is_word(at, word))
            return at;
    return NULL;
}

/* Rust's v0 mangling has "<shop::Cart>::grow" for "shop::Cart::grow". */
static void unwrap_type(char *path)
{
    const char *end = *path == '<' && !find_in_group(path, "as") ? name_skip_item(path) : "";
    if (starts(end, "::")) {
        size_t length = end - path - 2;
        memmove(path, path + 1, length);
        memmove(path + length, end, strlen(end) + 1);
    }
}

struct spelling spelling_make(const char *name)
{
    struct outline outline = outline_of(name);
    struct spelling spelling = {
        rewrite(outline.path, outline.parameters ?: outline.end),
        outline.parameters ? rewrite(outline.parameters, outline.end) : NULL,
    };
    unwrap_type(spelling.path);
    return spelling;
}

void spelling_release(struct spelling *spelling)
{
    free(spelling->path);
    free(spelling->parameters);
}

/* A Go function that is instantiated for a type, and not for a shape, only calls the shape's. */
static bool starts_arguments(const char *at)
{
    return *at == '<' || starts(at, "[go.shape.");
}

/* "<T>" and "<K,V>" stand for any arguments. */
static bool are_placeholders(const char *at)
{
    while (is_among(*at, "<,") && isupper((unsigned char)at[1]))
        at += 2;
    return *at == '>';
}

/* Past the scope that starts at `at` and its "::", or NULL if none does. */
static const char *skip_scope(const char *at)
{
    at = name_skip_item(at);
    while (*at == '<' || starts(at, "[abi:"))
        at = name_skip_item(at);
    return starts(at, "::") ? at + 2 : NULL;
}

/* Past a part of the name that `wanted` may leave out here, or NULL. `before` is the last character
   that both had. */
static const char *skip_omitted(const char *wanted, const char *name, char before,
                                enum omission omission)
{
    if (omission >= OMIT_TAGS && starts(name, "[abi:"))
        return name_skip_item(name);
    if (omission < OMIT_ARGUMENTS)
        return NULL;
    if (before && (starts_arguments(name) || starts(name, " <")))
        return name_skip_item(skip_spaces(name));
    if (*name == '#' && *wanted == '}')
        return skip_word(name + 1);
    if (*name == '(' && is_among(*wanted, ":#}")) { /* of a lambda, or of its function */
        name = name_skip_item(name);
        return name + strcspn(name, ":#}");
    }
    if (omission < OMIT_IMPLIED)
        return NULL;
    if (*name == ',' && *wanted == '>') {
        while (*name && *name != '>')
            name = name_skip_item(name);
        return name;
    }
    if (!*wanted && (before == ')' ? !strpbrk(name, ":[(") : strcmp(name, ".abi0") == 0))
        return name + strlen(name);
    bool is_hidden = starts(name, anonymous) || starts(name, "__");
    return is_hidden || (is_word_character(*name) && is_among(before, "(<,& ")) ? skip_scope(name)
                                                                                : NULL;
}

static size_t token_length(const char *at)
{
    return starts(at, anonymous) ? strlen(anonymous) : (size_t)(skip_token(at) - at);
}

bool spelling_fits(const char *wanted, const char *name, enum omission omission)
{
    char before = 0;
    while (*wanted || *name) {
        size_t length = token_length(name);
        if (omission >= OMIT_IMPLIED && *name == '<' && *wanted == '<' &&
            are_placeholders(wanted)) {
            wanted = name_skip_item(wanted);
            name = name_skip_item(name);
        } else if (length == token_length(wanted) && memcmp(wanted, name, length) == 0) {
            before = name[length - 1];
            wanted += length;
            name += length;
        } else if (!*name || !(name = skip_omitted(wanted, name, before, omission))) {
            return false;
        }
    }
    return true;
}

const char *spelling_inner(const char *path)
{
    /* The scopes of the type in "operator ns::T" are not the function's. */
    for (const char *at = path; *at && !starts(at, "operator "); at = name_skip_item(at))
        if (starts(at, "::"))
            return at + 2;
    return NULL;
}

char *spelling_without_arguments(const char *path)
{
    char *plain = memory_string(path), *to = plain;
    for (const char *at = path, *next; *at; at = next) {
        bool is_dropped = at > path && (starts_arguments(at) || starts(at, " <"));
        next = is_dropped ? name_skip_item(skip_spaces(at)) : skip_token(at);
        if (!is_dropped)
            to = mempcpy(to, at, next - at);
    }
    *to = 0;
    return plain;
}

void spelling_drop_scopes(char *parameters)
{
    char *to = parameters;
    for (const char *at = parameters, *next; *at; at = next) {
        next = skip_scope(at);
        if (next && (is_word_character(*at) || starts(at, anonymous)))
            continue;
        next = *at == '<' ? name_skip_item(at) : skip_token(at);
        to = (char *)memmove(to, at, next - at) + (next - at);
    }
    *to = 0;
}

/* The legacy mangling has "module<impl Type>" and "module<impl Trait for Type>" too. */
char *spelling_of_method(const char *path, bool by_trait)
{
    const char *group = *path == '<' ? path : strstr(path, "<impl ");
    const char *rest = group ? name_skip_item(group) : "";
    if (!starts(rest, "::"))
        return NULL;
    bool is_impl = group != path;
    const char *first = is_impl ? group + strlen("<impl ") : group + 1, *end = rest - 1;
    const char *joint = find_in_group(group, is_impl ? "for" : "as");
    if (!joint && by_trait)
        return NULL;
    if (joint && by_trait == is_impl)
        end = joint - (joint[-1] == ' ');
    else if (joint)
        first = skip_spaces(skip_word(joint));
    return first < end ? memory_format("%.*s%s", (int)(end - first), first, rest) : NULL;
}
