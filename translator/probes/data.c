/* Watchpoints: process.data("variable"), .data(ADDRESS) and .data.at("global"). */
#include "abi/watchpoints.h"
#include "binary/elf/symbols.h"
#include "binary/values/value.h"
#include "translator/probes/process_files.h"

#include <dwarf.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"

/* Some bytes of one file's memory. */
struct datum {
    uint64_t address, size;
    unsigned flags;     /* enum ptap_data_flag */
    const char *symbol; /* of the variable that they are in, if other files can refer to it */
};

static unsigned flags_of_type(struct datatype type, uint64_t size)
{
    enum datatype_kind kind = datatype_kind(type);
    if (kind == DATATYPE_INTEGER)
        return datatype_is_signed(type) ? PTAP_DATA_SIGNED : PTAP_DATA_UNSIGNED;
    return kind == DATATYPE_FLOAT && size >= sizeof(float) ? PTAP_DATA_FLOAT : 0;
}

/* The path is a run of ".member" and "[N]". */
static bool take_path(struct frame *frame, struct value *value, const char *path)
{
    while (*path) {
        size_t length = *path == '.' ? strcspn(path + 1, ".[-") : strspn(path + 1, DIGITS);
        if (*path == '-' || datatype_kind(value->type) == DATATYPE_POINTER)
            return frame_fail(frame,
                              "it lies behind a pointer, so its address is known only at run "
                              "time: put that in a global, and use .data.at(\"GLOBAL\")");
        if (!length || (*path != '.' && (*path != '[' || path[1 + length] != ']')))
            return frame_fail(frame, "only .MEMBER and [NUMBER] can follow a variable's name");
        const char *word = arena_copy(frame->arena, path + 1, length);
        uint64_t index = strtoull(word, NULL, 10), count;
        if (*path == '[' && datatype_length(value->type, &count) && index >= count)
            return frame_fail(frame, "the array has %" PRIu64 " elements", count);
        if (*path == '.' ? !value_member(frame, value, word)
                         : !value_element(frame, value, term_constant(frame->terms, index)))
            return false;
        path += 1 + length + (*path == '[');
    }
    return true;
}

static bool describe(struct frame *frame, Dwarf_Die *variable, const char *path,
                     struct datum *datum)
{
    struct value value;
    if (!value_of_variable(frame, variable, &value) || !take_path(frame, &value, path))
        return false;
    const struct term *address = value_address(frame, &value);
    if (!address)
        return false;
    if (address->operation != PTAP_OP_CONSTANT)
        return frame_fail(frame, "it has no fixed address: put its address in a global, and use "
                                 ".data.at(\"GLOBAL\")");
    datum->address = address->number;
    datatype_size(catalog_complete(frame->catalog, value.type), &datum->size);
    datum->flags = flags_of_type(value.type, datum->size);
    if (die_flag(variable, DW_AT_external))
        datum->symbol = dwarf_diename(variable);
    return true;
}

static bool find_symbol(struct frame *frame, const char *name, struct datum *datum)
{
    struct binary *binary = catalog_binary(frame->catalog);
    const struct symbol *symbol = symbol_named(binary, binary_symbols(binary), name);
    if (!symbol) {
        frame->near.wanted = name;
        catalog_offer(frame->catalog, CATALOG_VALUES, &frame->near);
        return frame_fail(frame, "%s defines no such variable", binary_path(binary));
    }
    if (symbol->code || symbol->type == STT_TLS)
        return frame_fail(frame, symbol->code ? "it is code, not a variable"
                                              : "it is thread-local, and has no fixed address");
    *datum = (struct datum){symbol->address, symbol->size, 0, symbol->exported ? name : NULL};
    return true;
}

/* In Go a variable's own name has dots, so the longest name that is known is taken. */
static bool find_variable(struct frame *frame, const char *text, struct datum *datum)
{
    const char *at = strchr(text, '@');
    const char *whole = arena_copy(frame->arena, text, strcspn(text, "@"));
    struct catalog_query query = {CATALOG_VALUES, .file = at ? at + 1 : NULL, .any_static = true};
    struct catalog_answer answer;
    if (!binary_dwarf(catalog_binary(frame->catalog), NULL))
        return find_symbol(frame, whole, datum);
    for (size_t end = strlen(whole); end > 0; end--) {
        if (!strchr(".[-", whole[end]))
            continue;
        query.name = arena_copy(frame->arena, whole, end);
        if (catalog_find(frame->catalog, &query, &answer, &frame->failure)) {
            if (dwarf_tag(&answer.die) == DW_TAG_enumerator)
                return frame_fail(frame, "it is a constant, not a variable");
            if (catalog_define(frame->catalog, &answer.die))
                return describe(frame, &answer.die, whole + end, datum);
        } else if (*frame->failure.message) {
            return false;
        }
    }
    return find_symbol(frame, at ? text : whole, datum);
}

/* A program has its own copy of each variable of a library that its code uses, and then the
   library's is dead. */
static bool is_copied(struct translation *translation, struct binary *binary, const char *symbol)
{
    struct binary_symbol copy;
    if (!symbol || binary_is_executable(binary))
        return false;
    translation->has_read_others = true;
    struct binary *program = files_target(translation, NULL);
    if (!program || !binary_own_symbol(program, symbol, &copy))
        return false;
    const struct symbol *found = symbol_named(program, binary_own_symbols(program), symbol);
    return found && found->exported;
}

/* "0x1234" or "0x1234:8": for a tool, whose arguments are strings. */
static bool parse_address(struct frame *frame, const char *text, struct datum *datum)
{
    char *end;
    errno = 0;
    *datum = (struct datum){strtoull(text, &end, 0), 1, PTAP_DATA_ABSOLUTE, NULL};
    if (*end == ':')
        datum->size = strtoull(end + 1, &end, 10);
    return (!*end && !errno) || frame_fail(frame, "an address is written 0x1234 or 0x1234:LENGTH");
}

static bool find_named(struct resolution *resolution, struct binary *binary, const char *text,
                       struct datum *datum)
{
    struct translation *translation = resolution->translation;
    struct terms terms = {0};
    struct frame frame = {.terms = &terms,
                          .arena = &translation->arena,
                          .catalog = catalog_new(binary),
                          .bias = term_constant(&terms, 0)};
    bool is_found = (strspn(text, DIGITS) ? parse_address : find_variable)(&frame, text, datum);
    if (is_found && is_copied(translation, binary, datum->symbol))
        is_found = frame_fail(&frame, "the program has its own copy of it, which is the one in "
                                      "use: leave out the library");
    if (!is_found) {
        struct diagnostic *problem =
            resolution_fail(resolution, point_find(resolution->point, "data"),
                            "cannot watch %s: %s", text, frame.failure.message);
        if (frame.near.count)
            diagnostic_suggest(problem, frame.near.wanted, frame.near.names, frame.near.count);
    }
    catalog_release(frame.catalog);
    terms_release(&terms);
    return is_found;
}

static bool check_size(struct resolution *resolution, const char *name, struct datum *datum)
{
    int64_t length;
    bool is_given = point_number(resolution->point, "length", &length);
    if (is_given && (uint64_t)length != datum->size) {
        datum->size = length;
        datum->flags &= ~(PTAP_DATA_SIGNED | PTAP_DATA_UNSIGNED | PTAP_DATA_FLOAT);
    }
    if (datum->size >= 1 && datum->size <= PTAP_LONGEST_DATA)
        return true;
    if (is_given || datum->flags & PTAP_DATA_ABSOLUTE)
        resolution_fail(resolution, point_find(resolution->point, "length"),
                        "the length must be from 1 to %d bytes", PTAP_LONGEST_DATA);
    else
        resolution_fail(resolution, point_find(resolution->point, "data"),
                        "cannot watch %s: it has %" PRIu64 " bytes, and a watchpoint covers from 1 "
                        "to %d; name a member or an element, or give .length(N)",
                        name, datum->size, PTAP_LONGEST_DATA);
    return false;
}

static void add_site(struct resolution *resolution, const struct process_target *target)
{
    struct translation *translation = resolution->translation;
    struct arena *arena = &translation->arena;
    const struct point *point = resolution->point;
    const char *name = point_string(point, "data"), *global = point_string(point, "at");
    struct datum datum = {.size = 1, .flags = global ? PTAP_DATA_MOVABLE : PTAP_DATA_ABSOLUTE};
    point_number(point, "data", (int64_t *)&datum.address);
    if ((name && !find_named(resolution, target->binary, name, &datum)) ||
        !check_size(resolution, name, &datum))
        return;
    bool reads = point_find(point, "rw");
    const char *subject = name     ? arena_format(arena, "(%s)", process_quote(arena, name))
                          : global ? arena_format(arena, ".at(%s)", process_quote(arena, global))
                                   : arena_format(arena, "(%#" PRIx64 ")", datum.address);
    struct site *site = resolution_add_site(resolution, PTAP_SITE_DATA);
    site->scope = target->scope;
    site->object = process_object(translation, target->binary);
    site->address = datum.address;
    site->parameter = (int64_t)datum.size;
    site->spread = datum.flags | (reads ? PTAP_DATA_READS : 0);
    site->function = name ?: "";
    site->point = arena_format(arena, "%s.data%s.length(%" PRIu64 ").%s", target->prefix, subject,
                               datum.size, reads ? "rw" : "write");
}

static void resolve_data(struct resolution *resolution)
{
    const struct component *at = point_find(resolution->point, "at");
    resolution->can_be_bound = point_string(resolution->point, "data");
    process_target_list targets = process_find_targets(resolution);
    VECTOR_EACH (target, &targets)
        add_site(resolution, target);
    process_add_model(resolution, PTAP_SITE_DATA);
    if (!at)
        return;
    resolution->address = node_new(&resolution->translation->arena, NODE_VARIABLE, at->span);
    resolution->address->name = at->argument->string;
}

#define ACCESS_PATTERN "{,.length(number)}.{write,rw}"

const struct probe_family data_family = {
    .patterns =
        (const char *const[]){LIBRARY_PATTERN ".data(string)" ACCESS_PATTERN,
                              PROCESS_PATTERN ".data{(number),.at(string)}" ACCESS_PATTERN, NULL},
    .resolve = resolve_data,
};
