/* Reads a machine function's statements, and follows the code from one to the next. */
#include "binary/search/statements.h"

#include "binary/dwarf/lines.h"
#include "binary/dwarf/source_path.h"
#include "binary/elf/instruction.h"
#include "binary/search/search.h"
#include "support/order.h"

#include <dwarf.h>
#include <limits.h>
#include <string.h>

static int compare_statements(const void *left_item, const void *right_item)
{
    const struct statement *left = left_item, *right = right_item;
    return COMPARE(left->address, right->address) ?: COMPARE(left->order, right->order);
}

static bool is_closure(const struct source_function *source)
{
    return strstr(source->name, "operator()") || strstr(source->name, "{closure");
}

/* A closure's source may lie within its caller's. It then ends before the caller's next call. */
static unsigned line_after_closure(const struct statement_table *body,
                                   const struct source_function *closure)
{
    struct function_copy *copies = body->binary->functions->copies.items;
    struct function_copy *end = machine_function_end(body->binary, body->machine);
    unsigned after = UINT_MAX;
    for (struct function_copy *copy = body->machine + 1; copy < end; copy++) {
        const struct source_function *caller =
            source_locate(body->binary, copies[copy->parent].source);
        if (caller->line >= closure->line || !caller->file ||
            !same_source_file(caller->file, closure->file))
            continue;
        unsigned line = die_number(&copy->die, DW_AT_call_line);
        after = line > closure->line && line < after ? line : after;
    }
    return after;
}

/* Of the copies that hold an address, a line belongs to the one whose source starts closest above
   it; ranges alone do not tell, since a caller's statement may share its callee's first address. */
static void offer_owner(struct statement_table *body, struct function_copy *copy, uint64_t start,
                        uint64_t end, unsigned line_after)
{
    const struct source_function *source = source_locate(body->binary, copy->source);
    for (size_t i = start ? COUNT_UP_TO(&body->statements, address, start - 1) : 0;
         i < body->statements.count && body->statements.items[i].address < end; i++) {
        struct statement *statement = &body->statements.items[i];
        const struct source_function *rival = statement->owner->source;
        bool rival_fits = rival->file && rival->line <= statement->line &&
                          same_source_file(rival->file, statement->file);
        if (source->file && source->line <= statement->line && statement->line < line_after &&
            (!rival_fits || source->line >= rival->line) &&
            same_source_file(source->file, statement->file))
            statement->owner = copy;
    }
}

static void find_owners(struct statement_table *body)
{
    struct function_copy *end_of_copies = machine_function_end(body->binary, body->machine);
    source_locate(body->binary, body->machine->source);
    for (struct function_copy *copy = body->machine + 1; copy < end_of_copies; copy++) {
        Dwarf_Addr base, start, end, entry = copy_entry(body->binary, copy);
        bool may_nest = is_closure(copy->source) && source_locate(body->binary, copy->source)->file;
        unsigned line_after = may_nest ? line_after_closure(body, copy->source) : UINT_MAX;
        /* A statement with no code of its own may lie at the very end of a range. But so does the
           one that follows a closure of no known length. */
        bool takes_end = !may_nest || line_after != UINT_MAX;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&copy->die, at, &base, &start, &end)) > 0;)
            offer_owner(body, copy, start, end + takes_end, line_after);
        if (entry)
            offer_owner(body, copy, entry, entry + 1, line_after);
    }
}

static bool is_from_gcc(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_producer, &attribute));
    return producer && strncmp(producer, "GNU ", strlen("GNU ")) == 0;
}

void body_read(struct statement_table *body, struct binary *binary, struct function_copy *machine)
{
    *body = (struct statement_table){.binary = binary, .machine = machine};
    Dwarf_Die unit = binary->units.items[machine->unit];
    struct line_reader reader;
    if (!line_reader_open(&reader, &unit))
        return;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&machine->die, at, &base, &start, &end)) > 0;) {
        for (size_t i = line_reader_seek(&reader, start); i < reader.count; i++) {
            struct line_row row = line_reader_row(&reader, i);
            if (row.address >= end)
                break;
            body->marks_every_statement |= !row.statement && !row.ends_sequence;
            if (row.statement && row.line && !row.ends_sequence)
                VECTOR_PUSH(&body->statements,
                            {row.address, binary_full_path(binary, &unit, row.file), row.line,
                             row.column, i, machine, false});
        }
    }
    body->marks_every_statement = body->marks_every_statement && is_from_gcc(&unit);
    VECTOR_SORT(&body->statements, compare_statements);
    find_owners(body);
}

bool statements_share_line(const struct statement *left, const struct statement *right)
{
    return left->line == right->line && left->owner == right->owner &&
           strcmp(left->file, right->file) == 0;
}

static bool is_inlined_in(const struct statement_table *body, const struct function_copy *copy,
                          const struct function_copy *outer)
{
    while (copy > outer && copy->parent != NO_COPY)
        if ((copy = &body->binary->functions->copies.items[copy->parent]) == outer)
            return true;
    return false;
}

/* Passes the statements at `address`, from `index` on. False where the line of `origin` ends. */
static bool pass_statements(struct statement_table *body, const struct statement *origin,
                            uint64_t address, size_t index)
{
    for (; index < body->statements.count && body->statements.items[index].address == address;
         index++) {
        struct statement *statement = &body->statements.items[index];
        if (statement == origin)
            return false;
        if (statements_share_line(statement, origin))
            statement->continues = true;
        else if (!is_inlined_in(body, statement->owner, origin->owner))
            return false;
    }
    return true;
}

void body_mark_continuations(struct statement_table *body, const struct statement *origin)
{
    VECTOR(uint64_t) pending = {0};
    struct table seen = {0};
    if (pass_statements(body, origin, origin->address, origin - body->statements.items + 1))
        VECTOR_PUSH(&pending, origin->address);
    struct instruction instruction;
    while (pending.count) {
        if (!instruction_at(body->binary, pending.items[--pending.count], &instruction))
            continue;
        bool goes_on = instruction_goes_on(&instruction);
        uint64_t successors[] = {goes_on ? instruction_end(&instruction) : 0,
                                 instruction_is_direct_jump(&instruction) ? instruction.target : 0};
        for (size_t i = 0; i < COUNT_OF(successors); i++) {
            uint64_t next = successors[i];
            void **visited = table_slot_bytes(&seen, &next, sizeof next);
            if (!*visited && machine_function_at(body->binary, next) == body->machine &&
                pass_statements(body, origin, next,
                                COUNT_UP_TO(&body->statements, address, next - 1)))
                VECTOR_PUSH(&pending, next);
            *visited = body;
        }
    }
    VECTOR_RELEASE(&pending);
    table_release(&seen);
}

bool statement_is_empty(struct statement_table *body, const struct statement *statement)
{
    return !pass_statements(body, statement, statement->address,
                            statement - body->statements.items + 1);
}

/* In a function that a macro defines, every statement has the place of the declaration. */
/* All that one use of a macro defines has one position, so a row there may as well be the caller's.
 */
static bool is_declared_with_caller(const struct statement_table *body, struct function_copy *copy)
{
    struct function_copy *caller = &body->binary->functions->copies.items[copy->parent];
    return caller->source != copy->source &&
           die_number(&caller->die, DW_AT_decl_line) == die_number(&copy->die, DW_AT_decl_line) &&
           die_number(&caller->die, DW_AT_decl_column) == die_number(&copy->die, DW_AT_decl_column);
}

bool statement_marks_entry(const struct statement_table *body, const struct statement *statement)
{
    struct function_copy *owner = statement->owner;
    if (!body->marks_every_statement || owner == body->machine || !statement->column ||
        statement->line != owner->source->line ||
        statement->column != die_number(&owner->die, DW_AT_decl_column) ||
        is_declared_with_caller(body, owner))
        return false;
    VECTOR_EACH (other, &body->statements)
        if (other->owner == owner &&
            (other->line != statement->line || other->column != statement->column))
            return true;
    return false;
}
