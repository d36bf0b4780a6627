/* No debuginfo records that a call has become a jump. So the calls that a function's source makes
   to its own name are counted, and compared with those that its code still has. Without the source,
   all that shows is a loop round the start of the function. */
#include "binary/search/recursion.h"

#include "binary/dwarf/flow.h"
#include "binary/dwarf/source_path.h"
#include "binary/dwarf/variants.h"
#include "binary/search/points.h"
#include "binary/search/statements.h"
#include "support/file.h"

#include <ctype.h>
#include <dwarf.h>
#include <string.h>

enum {
    LARGEST_SOURCE = 64 << 20,
};

void source_text_release(struct source_text *source)
{
    text_release(&source->contents);
    VECTOR_RELEASE(&source->line_starts);
    *source = (struct source_text){0};
}

/* The rest of the file from the function's declaration on, or NULL. */
static const char *text_of(struct source_text *source, struct source_function *function)
{
    if (!function->file)
        return NULL;
    if (!source->path || strcmp(source->path, function->file) != 0) {
        source_text_release(source);
        source->path = function->file;
        if (!file_is_regular(source->path) ||
            !file_read_within(source->path, LARGEST_SOURCE, &source->contents, NULL))
            return NULL;
        const char *text = text_string(&source->contents);
        for (const char *at = text; *at; at += strcspn(at, "\n"), at += *at == '\n')
            VECTOR_PUSH(&source->line_starts, at - text);
    }
    if (function->line - 1 >= source->line_starts.count)
        return NULL;
    const char *line = source->contents.bytes + source->line_starts.items[function->line - 1];
    size_t column = die_number(&function->origin, DW_AT_decl_column);
    return column && column <= strcspn(line, "\n") ? line + column - 1 : line;
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

/* Passes a word, a comment, a literal or one other character. A Rust lifetime has a single quote.
 */
static const char *next_token(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strchrnul(at, '\n');
    if (at[0] == '/' && at[1] == '*')
        return strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
    if (*at != '"' && (*at != '\'' || !at[1] || (at[1] != '\\' && at[2] != '\'')))
        return at + (word_length(at) ?: 1);
    char quote = *at++;
    while (*at && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at != 0);
}

struct mentions {
    unsigned plain, qualified; /* the latter follow ".", "->" or "::", and may be of a namesake */
};

static bool is_word(const char *at, const char *name)
{
    return word_length(at) == word_length(name) && strncmp(at, name, word_length(name)) == 0;
}

/* Counts the calls of `name` in the first body that opens from `at` on. */
static void count_mentions(const char *at, const char *name, struct mentions *mentions)
{
    for (int braces = 0, parentheses = 0; *at; at = next_token(at)) {
        parentheses += (*at == '(') - (*at == ')');
        if (!braces && (parentheses > 0 || *at != '{'))
            continue;
        braces += (*at == '{') - (*at == '}');
        if (!braces)
            return;
        const char *after = at + word_length(at);
        if (is_word(at, name) && after[strspn(after, " \t")] == '(')
            ++*(strchr(".>:", at[-1]) ? &mentions->qualified : &mentions->plain);
    }
}

/* Functions that call each other make a loop too, once one is inlined in the other. */
static bool read_mentions(struct binary *binary, struct function_copy *machine,
                          struct source_text *source, struct mentions *mentions)
{
    const char *text = text_of(source, source_locate(binary, machine->source));
    const char *name = machine->source->name;
    /* A macro may have made the function, or the file may have changed. */
    if (!text || !memmem(text, strcspn(text, "\n"), name, word_length(name)))
        return false;
    count_mentions(text, name, mentions);
    struct table seen = {0};
    struct mentions inlined = {0};
    struct function_copy *end = machine_function_end(binary, machine);
    for (struct function_copy *copy = machine + 1; copy < end; copy++) {
        struct source_function *other = source_locate(binary, copy->source);
        void **is_seen = table_slot_bytes(&seen, &other->origin.addr, sizeof other->origin.addr);
        if (!*is_seen && !is_word(other->name, name) && other->file &&
            strcmp(other->file, source->path) == 0 && (text = text_of(source, other)))
            count_mentions(text, name, &inlined);
        *is_seen = other;
    }
    mentions->plain += inlined.plain;
    table_release(&seen);
    return true;
}

static bool has_word(const char *text, const char *name)
{
    for (; *text; text += word_length(text) ?: 1)
        if (is_word(text, name))
            return true;
    return false;
}

static bool may_call(struct binary *binary, const struct instruction *instruction,
                     const struct found_point *function, const char *name)
{
    uint64_t destination = variant_destination(binary, instruction);
    if (!destination)
        return instruction->flow == FLOW_INDIRECT_CALL;
    if (instruction->flow != FLOW_CALL && found_holds(function, destination))
        return false;
    SYMBOL_EACH_AT (callee, binary_symbols(binary), destination)
        if (has_word(symbol_shown_name(binary, callee), name))
            return true;
    return false;
}

/* Of the function and its namesakes, inlined or not. Unrolling repeats a call at one place. A call
   through a pointer counts only if a method may be meant. */
static unsigned count_calls(struct binary *binary, const struct found_point *function,
                            bool with_indirect)
{
    struct function_copy *machine = function->copy, *end = machine_function_end(binary, machine);
    const char *name = machine->source->name;
    struct table places = {0};
    for (struct function_copy *copy = machine + 1; copy < end; copy++)
        if (is_word(copy->source->name, name) && !copy_is_continuation(binary, copy))
            table_slot_bytes(&places, &(uintptr_t){copy_call_place(copy)}, sizeof(uintptr_t));
    VECTOR_EACH (range, &function->ranges)
        INSTRUCTION_EACH (each, binary, range->start, range->end) {
            if (each.flow == FLOW_NEXT || !may_call(binary, &each, function, name) ||
                (!with_indirect && !variant_destination(binary, &each)))
                continue;
            uintptr_t place = copy_place_at(binary, machine, each.address);
            /* Without a column, two calls on one line look alike. */
            table_slot_bytes(&places, (uint32_t)place ? &place : &each.address, sizeof place);
        }
    unsigned count = places.entries.count;
    table_release(&places);
    return count;
}

static bool has_loop(const struct flow_graph *graph)
{
    VECTOR_EACH (step, &graph->steps)
        if (step->rank != NO_STEP &&
            ((step->target != NO_STEP && graph->steps.items[step->target].rank <= step->rank) ||
             (step->next != NO_STEP && graph->steps.items[step->next].rank <= step->rank)))
            return true;
    return false;
}

static bool is_in_loop(const struct flow_graph *graph, uint64_t address)
{
    uint32_t start = flow_seek(graph, address);
    bool *is_reached = memory_allocate(graph->steps.count + 1);
    VECTOR(uint32_t) pending = {0};
    if (start < graph->steps.count)
        VECTOR_PUSH(&pending, start);
    while (pending.count) {
        const struct flow_step *step = &graph->steps.items[pending.items[--pending.count]];
        uint32_t successors[] = {step->next, step->target};
        for (size_t i = 0; i < COUNT_OF(successors); i++) {
            if (successors[i] == NO_STEP || is_reached[successors[i]])
                continue;
            is_reached[successors[i]] = true;
            VECTOR_PUSH(&pending, successors[i]);
        }
    }
    bool comes_back = is_reached[start];
    free(is_reached);
    VECTOR_RELEASE(&pending);
    return comes_back;
}

static bool precedes(const struct statement *left, const struct statement *right)
{
    return left->line < right->line || (left->line == right->line && left->column < right->column);
}

/* gcc marks the start of every statement, and a loop's own mark lies before the loop. The first row
   is that of the opening brace. */
static bool repeats_first_statement(struct binary *binary, struct function_copy *machine)
{
    struct statement_table body;
    const struct statement *first = NULL, *opening = NULL;
    bool repeats = false;
    body_read(&body, binary, machine);
    VECTOR_EACH (statement, &body.statements) {
        if (!opening && statement->address == copy_entry(binary, machine))
            opening = statement;
        else if (opening && statement->owner == machine && precedes(opening, statement) &&
                 same_source_file(opening->file, statement->file) &&
                 (!first || precedes(statement, first)))
            first = statement;
    }
    VECTOR_EACH (statement, &body.statements)
        repeats |= first && body.marks_every_statement && statement->owner == machine &&
                   !precedes(statement, first) && !precedes(first, statement) &&
                   is_in_loop(flow_of_machine(binary, machine), statement->address);
    VECTOR_RELEASE(&body.statements);
    return repeats;
}

static bool jumps_to_entry(const struct found_point *function)
{
    VECTOR_EACH (range, &function->ranges)
        INSTRUCTION_EACH (each, function->point.binary, range->start, range->end)
            if (instruction_is_direct_jump(&each) && each.target == function->point.entry)
                return true;
    return false;
}

enum recursion recursion_of(const struct found_point *function, struct source_text *source)
{
    struct binary *binary = function->point.binary;
    struct function_copy *machine = function->copy;
    struct mentions mentions = {0};
    if (function->point.go || function->borrows_from ||
        (machine && !word_length(machine->source->name)))
        return RECURSION_KEPT;
    if (!machine || !read_mentions(binary, machine, source, &mentions))
        return jumps_to_entry(function) || (machine && repeats_first_statement(binary, machine))
                   ? RECURSION_PERHAPS_LOOPED
                   : RECURSION_KEPT;
    if (!mentions.plain && !mentions.qualified)
        return RECURSION_KEPT;
    unsigned calls = count_calls(binary, function, mentions.qualified);
    /* A formula may have replaced the loop in turn. */
    return (mentions.plain && !calls) || (calls < mentions.plain + mentions.qualified &&
                                          has_loop(flow_of_machine(binary, machine)))
               ? RECURSION_LOOPED
               : RECURSION_KEPT;
}
