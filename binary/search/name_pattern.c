/* Reads the name in a pattern, and fits the names of functions to it. */
#include "binary/search/name_pattern.h"

#include "binary/elf/names.h"
#include "binary/search/spelling.h"
#include "support/text.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool is_plain(const char *text)
{
    while (is_word_character(*text) || *text == '*' || *text == '?')
        text++;
    return !*text;
}

/* The star of Go's "main.(*Conn).Read" is never a wildcard. */
static bool is_receiver_star(const char *text, const char *at)
{
    return at - text >= 2 && at[-2] == '.' && at[-1] == '(' && is_word_character(at[1]);
}

/* Whether a star in brackets stands for a whole argument, as in "Box<*>" but not "int (*)(int)". */
static bool is_lone_star(const char *text, const char *at)
{
    const char *before = at - 1, *after = at + 1 + strspn(at + 1, " ");
    while (before > text && *before == ' ')
        before--;
    bool is_pointer = *before == '(' && *after == ')' && strspn(after + 1, " ([");
    return strchr("(<,", *before) && strchr(",)>", *after) && !is_pointer;
}

static bool starts_name_brackets(const char *at)
{
    static const char *const starts[] = {"[]", "[abi:", "[clone ", "[go.shape.", "[...]"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(at, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

struct glob {
    struct text text;
    bool has_wildcard;
    bool has_doubt; /* it has taken for part of a name what may be a wildcard */
};

static void add_to_glob(struct glob *glob, const char *at, bool is_certain, bool is_likely)
{
    if (strchr("*?[", *at)) {
        if (is_certain || is_likely)
            text_add_character(&glob->text, '\\');
        glob->has_wildcard |= !is_certain && !is_likely;
        glob->has_doubt |= !is_certain && is_likely;
    }
    text_add_character(&glob->text, *at);
}

/* Puts a backslash before each * and [ that stands where names have one. */
static struct glob glob_of(const char *text, enum name_reading reading)
{
    struct glob glob = {0};
    bool trusts = reading != READING_WILD, in_conversion = false;
    const char *last = NULL;
    for (const char *item = text, *next; *item; last = item, item = next) {
        next = name_skip_item(item);
        bool is_operator = name_operator_length(item);
        bool follows_operator = last && name_operator_length(last) == strlen("operator");
        bool is_group = strchr("(<{", *item) || starts_name_brackets(item);
        in_conversion = (in_conversion && *item != '(') || (follows_operator && *item == ' ');
        bool is_type = in_conversion || (last && *last == ' ') || *next == ' ';
        for (const char *at = item; at < next; at++) {
            if (*at == '\\' && at[1] && strpbrk(text, "*?[")) {
                text_add_bytes(&glob.text, at++, 2);
                glob.has_wildcard = true;
                next = next > at ? next : at + 1;
                continue;
            }
            bool is_likely = is_group
                                 ? *at == '[' || (*at == '*' && !is_lone_star(text, at))
                                 : is_operator || (*at == '*' && (follows_operator || is_type));
            add_to_glob(&glob, at, *at == '*' && is_receiver_star(text, at), trusts && is_likely);
        }
    }
    return glob;
}

bool name_has_wildcard(const char *text, enum name_reading reading)
{
    struct glob glob = glob_of(text, reading);
    text_release(&glob.text);
    return glob.has_wildcard && reading < READING_WHOLE;
}

bool name_has_reading(const char *text, enum name_reading reading)
{
    struct glob glob = glob_of(text, READING_PART);
    text_release(&glob.text);
    if (reading == READING_WILD)
        return glob.has_doubt;
    /* One word fits in every scope, as it does in gdb. */
    if (reading == READING_PART || *text == '=' || (is_plain(text) && !glob.has_doubt) ||
        (name_is_mangled(text) && !strchr(text, ':')))
        return reading == READING_PART;
    if (reading == READING_VERBATIM)
        return !glob.has_wildcard || strpbrk(text, "(<[");
    return !glob.has_wildcard || (reading == READING_IMPLIED && strstr(text, "::"));
}

/* nm writes "f(int) [clone .isra.0] [clone .cold]", and a backtrace "f.isra.0.cold". */
static void split_suffix(struct name_pattern *pattern, struct arena *arena)
{
    static const char clone[] = " [clone ";
    const char *text = pattern->text, *start = name_copy_suffix(text);
    pattern->suffix = start;
    for (const char *first = text; !*pattern->suffix && (first = strstr(first, clone)); first++) {
        struct text name = {0};
        text_add_character(&name, 'f');
        for (const char *at = first; (at = strstr(at, clone));) {
            at += strlen(clone);
            text_add_bytes(&name, at, strcspn(at, "]"));
        }
        if (name_copy_suffix(name.bytes) == name.bytes + 1 && name.bytes[1]) {
            pattern->suffix = arena_copy(arena, name.bytes + 1, name.length - 1);
            start = first;
        }
        text_release(&name);
    }
    pattern->text = arena_copy(arena, text, start - text);
}

/* A mangled name abbreviates these words, and encodes those that are not ASCII. */
static bool is_mangled_as_it_is(const char *word)
{
    for (const char *at = word; *at; at++)
        if (*at & 0x80)
            return false;
    return !strstr("std allocator basic_string basic_istream basic_ostream basic_iostream operator "
                   "non virtual covariant return thunk to",
                   word);
}

static bool is_rust_hash(const char *at, const char *end)
{
    return *at == 'h' && end - at == 17 && !*end;
}

/* Takes the last word outside brackets, or the longest among wildcards; but none from an operator's
 * name or from qualifiers. */
static void choose_word(struct name_pattern *pattern, struct arena *arena)
{
    bool in_qualifiers = false;
    for (const char *at = pattern->path, *next; *at; at = next) {
        next = name_skip_item(at);
        in_qualifiers = *at == '(' || (in_qualifiers && *at != ':' && *at != '.');
        if (name_operator_length(at)) {
            if (!pattern->word || !is_mangled_as_it_is(pattern->word))
                pattern->word = "operator";
            break;
        }
        if (is_word_character(*at) && !in_qualifiers && !is_rust_hash(at, next) &&
            !(pattern->glob && pattern->word && strlen(pattern->word) > (size_t)(next - at)))
            pattern->word = arena_copy(arena, at, next - at);
    }
    /* A space means a result's type, unless the parameters were found. */
    if (!pattern->parameters && strchr(pattern->text, ' ') && strchr(pattern->text, '(') &&
        pattern->reading == READING_VERBATIM)
        pattern->word = NULL;
    pattern->word_is_mangled =
        pattern->word && !pattern->glob && is_mangled_as_it_is(pattern->word);
}

static const char *make_glob(const char *text, enum name_reading reading, struct arena *arena)
{
    struct glob glob = glob_of(text, reading);
    text = arena_string(arena, text_string(&glob.text));
    text_release(&glob.text);
    return text;
}

struct name_pattern *name_pattern_make(const char *text, enum name_reading reading,
                                       struct arena *arena)
{
    struct name_pattern *pattern = ARENA_NEW(arena, struct name_pattern);
    *pattern = (struct name_pattern){.given = text,
                                     .reading = reading,
                                     .is_anchored = strncmp(text, "::", 2) == 0,
                                     .is_symbol = *text == '='};
    pattern->text = text + 2 * pattern->is_anchored + pattern->is_symbol;
    split_suffix(pattern, arena);
    pattern->is_plain = is_plain(pattern->text);
    pattern->literal_length = strcspn(pattern->text, "*?[\\");
    struct spelling spelling = spelling_make(pattern->text);
    pattern->path = arena_string(arena, spelling.path);
    pattern->parameters = spelling.parameters ? arena_string(arena, spelling.parameters) : NULL;
    spelling_release(&spelling);
    if (name_has_wildcard(pattern->text, reading)) {
        const char *spelt = arena_format(arena, "%s%s", pattern->path, pattern->parameters ?: "");
        pattern->glob = make_glob(pattern->text, reading, arena);
        pattern->spelt_glob = make_glob(spelt, reading, arena);
    }
    choose_word(pattern, arena);
    return pattern;
}

bool name_is_for_linker(const struct name_pattern *pattern)
{
    return pattern->is_symbol ||
           (strncmp(pattern->text, "_Z", 2) == 0 && !strpbrk(pattern->text, ":("));
}

static bool fits_as_text(const struct name_pattern *pattern, const char *name)
{
    return strcmp(pattern->text, name) == 0 || (pattern->glob && !fnmatch(pattern->glob, name, 0));
}

static bool starts_alike(const struct name_pattern *pattern, const char *name)
{
    for (size_t index = 0; index < pattern->literal_length; index++)
        if (name[index] != pattern->text[index])
            return false;
    return true;
}

static bool fits_linker_name(const struct name_pattern *pattern, const char *name)
{
    if (!starts_alike(pattern, name))
        return false;
    const char *suffix = name_copy_suffix(name);
    char *plain = *suffix ? memory_format("%.*s", (int)(suffix - name), name) : NULL;
    bool fitting = fits_as_text(pattern, plain ?: name) || fits_as_text(pattern, name);
    free(plain);
    return fitting;
}

bool name_may_fit(const struct name_pattern *pattern, const char *name)
{
    if (pattern->is_symbol)
        return starts_alike(pattern, name);
    if (!pattern->word_is_mangled && name_is_mangled(name) && name_is_for_linker(pattern))
        return fits_linker_name(pattern, name);
    return !pattern->word_is_mangled || strstr(name, pattern->word);
}

/* A thunk goes on to the function itself, which is probed there. */
static bool may_drop_scopes(const struct name_pattern *pattern, const char *path)
{
    return !pattern->is_anchored && pattern->reading <= READING_PART && strchr(path, ':') &&
           !strstr(path, "thunk to");
}

/* A wildcard with no scope of its own is for the function's name, not for a class around it. */
static bool fits_within_scope(const struct name_pattern *pattern, const char *glob,
                              const char *name)
{
    if (fnmatch(glob, name, 0) == 0)
        return true;
    bool last_only = !strstr(glob, "::");
    const char *inner = may_drop_scopes(pattern, name) ? spelling_inner(name) : NULL;
    for (const char *next; inner; inner = next) {
        next = spelling_inner(inner);
        if ((!next || !last_only) && fnmatch(glob, inner, 0) == 0)
            return true;
    }
    return false;
}

static bool glob_fits(const struct name_pattern *pattern, const char *glob, const char *name)
{
    if (fits_within_scope(pattern, glob, name))
        return true;
    if (!strpbrk(name, "<["))
        return false;
    char *plain = spelling_without_arguments(name);
    bool fitting = fits_within_scope(pattern, glob, plain);
    free(plain);
    return fitting;
}

static enum omission omission_of(const struct name_pattern *pattern)
{
    if (pattern->reading == READING_WHOLE)
        return pattern->parameters ? OMIT_NOTHING : OMIT_TAGS;
    return pattern->reading == READING_IMPLIED ? OMIT_IMPLIED : OMIT_ARGUMENTS;
}

/* `parameters` is NULL unless the pattern has some. */
static bool spelt_name_fits(const struct name_pattern *pattern, const char *path,
                            const char *parameters)
{
    if (pattern->glob) {
        char *name = memory_format("%s%s", path, parameters ?: "");
        name_remove_abi_tags(strstr(pattern->text, "[abi:") ? name + strlen(name) : name);
        bool fitting = glob_fits(pattern, pattern->spelt_glob, name);
        free(name);
        return fitting;
    }
    enum omission omission = omission_of(pattern);
    if (pattern->parameters && parameters &&
        !spelling_fits(pattern->parameters, parameters, omission))
        return false;
    for (bool may_drop = may_drop_scopes(pattern, path); path;
         path = may_drop ? spelling_inner(path) : NULL)
        if (spelling_fits(pattern->path, path, omission))
            return true;
    return false;
}

static bool method_fits(const struct name_pattern *pattern, const char *path, bool by_trait)
{
    char *method = spelling_of_method(path, by_trait);
    bool fitting = method && spelt_name_fits(pattern, method, NULL);
    free(method);
    return fitting;
}

static bool path_fits(const struct name_pattern *pattern, const char *shown, const char *parameters,
                      const char *linker_name)
{
    struct spelling spelling = spelling_make(shown);
    bool is_implied = pattern->reading == READING_IMPLIED;
    bool fitting = spelt_name_fits(pattern, spelling.path, parameters) ||
                   (is_implied && method_fits(pattern, spelling.path, false)) ||
                   ((is_implied || name_is_default_method(linker_name)) &&
                    method_fits(pattern, spelling.path, true));
    spelling_release(&spelling);
    return fitting;
}

static bool is_demangled_as(const char *text, const char *linker_name, enum name_style style)
{
    char *demangled = name_demangle_as(linker_name, style);
    bool is_same = demangled && strcmp(demangled, text) == 0;
    free(demangled);
    return is_same;
}

/* For a pattern that says more than a shown name does. */
static bool signature_fits(const struct name_pattern *pattern, const char *shown,
                           const char *linker_name)
{
    char *whole = name_demangle_as(linker_name, pattern->glob ? NAME_NO_RESULT : NAME_WHOLE);
    if (!whole)
        return false;
    struct spelling spelling = spelling_make(whole);
    const char *parameters = pattern->parameters ? spelling.parameters : NULL;
    bool fitting = (parameters || !pattern->parameters) &&
                   (spelt_name_fits(pattern, spelling.path, parameters) ||
                    path_fits(pattern, shown, parameters, linker_name));
    if (!fitting && pattern->glob) {
        name_remove_abi_tags(whole);
        fitting = glob_fits(pattern, pattern->glob, whole);
    }
    spelling_release(&spelling);
    free(whole);
    return fitting;
}

bool name_fits(const struct name_pattern *pattern, const char *shown, const char *linker_name)
{
    bool is_mangled = linker_name && name_is_mangled(linker_name);
    bool wants_mangled = is_mangled && strncmp(pattern->text, linker_name, 2) == 0;
    if (pattern->is_symbol)
        return linker_name && fits_linker_name(pattern, linker_name);
    if (wants_mangled ? fits_linker_name(pattern, linker_name)
                      : linker_name && strcmp(pattern->text, linker_name) == 0)
        return true;
    if (pattern->word && !strstr(shown, pattern->word))
        return false;
    if (pattern->glob ? glob_fits(pattern, pattern->glob, shown) : !strcmp(pattern->text, shown))
        return true;
    if (pattern->reading == READING_VERBATIM)
        return is_mangled && (is_demangled_as(pattern->text, linker_name, NAME_WHOLE) ||
                              is_demangled_as(pattern->text, linker_name, NAME_VERBOSE));
    if (pattern->is_plain &&
        (pattern->glob ? *shown != '<' && !strstr(shown, "::<") : !strpbrk(shown, ":<")))
        return false;
    if (pattern->parameters || strstr(pattern->text, "[abi:") ||
        (pattern->glob && strchr(pattern->text, '(') && is_mangled))
        return is_mangled && signature_fits(pattern, shown, linker_name);
    return path_fits(pattern, shown, NULL, linker_name);
}

bool name_fits_declaration(const struct name_pattern *pattern, const char *name,
                           const char *declared, bool by_any_scope)
{
    char *function = memory_format("f%s", declared), *wanted = memory_string(pattern->parameters);
    struct spelling spelling = spelling_make(function);
    if (by_any_scope)
        spelling_drop_scopes(wanted);
    bool fitting = spelling.parameters &&
                   spelling_fits(wanted, spelling.parameters, OMIT_IMPLIED) &&
                   path_fits(pattern, name, NULL, NULL);
    spelling_release(&spelling);
    free(function);
    free(wanted);
    return fitting;
}
