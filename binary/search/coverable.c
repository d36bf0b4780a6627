/* Functions, statements and branches, from the line tables and the code. */
#include "binary/search/coverable.h"

#include "binary/dwarf/lines.h"
#include "binary/dwarf/variants.h"
#include "binary/elf/instruction.h"
#include "binary/elf/symbols.h"

struct lister {
    struct binary *binary;
    coverable_list *list;
    uint64_t start, end; /* of the run of code that the last row lay in */
};

/* The first row at a function's start has the line of its head. */
static void enter_function(struct lister *lister, struct coverable place)
{
    if (!binary_code_around(lister->binary, place.address, &lister->start, &lister->end))
        lister->start = lister->end = 0;
    const struct symbol *symbol = symbol_starting_at(binary_symbols(lister->binary), place.address);
    if (!symbol || !symbol->code || name_part_suffix(symbol->name))
        return;
    place.kind = COVERABLE_FUNCTION;
    place.name = symbol->name;
    VECTOR_PUSH(lister->list, place);
}

/* A row that begins no statement may be work that was hoisted from a line which never runs. */
static void add_row(struct lister *lister, struct coverable place, bool is_statement, uint64_t end)
{
    if (place.address < lister->start || place.address >= lister->end)
        enter_function(lister, place);
    if (!lister->end)
        return;
    place.function = lister->start;
    place.kind = COVERABLE_STATEMENT;
    if (is_statement)
        VECTOR_PUSH(lister->list, place);
    place.kind = COVERABLE_BRANCH;
    INSTRUCTION_EACH (instruction, lister->binary, place.address,
                      end < lister->end ? end : lister->end) {
        place.address = instruction.address;
        if (instruction.flow == FLOW_BRANCH)
            VECTOR_PUSH(lister->list, place);
    }
}

/* The linker moves the rows of a function that it has dropped to address 0 and after. */
static void add_unit(struct lister *lister, Dwarf_Die unit)
{
    struct line_reader reader;
    if (!line_reader_open(&reader, &unit))
        return;
    for (size_t index = 0; index + 1 < reader.count; index++) {
        struct line_row row = line_reader_row(&reader, index);
        Dwarf_Die owner;
        if (!row.ends_sequence && row.line && binary_unit_at(lister->binary, row.address, &owner) &&
            owner.addr == unit.addr)
            add_row(lister,
                    (struct coverable){.address = row.address,
                                       .file = binary_full_path(lister->binary, &unit, row.file),
                                       .line = row.line},
                    row.statement, line_reader_row(&reader, index + 1).address);
    }
}

void coverables_list(struct binary *binary, coverable_list *list)
{
    size_t count;
    const Dwarf_Die *units = binary_units(binary, &count);
    struct lister lister = {.binary = binary, .list = list};
    for (size_t index = 0; index < count; index++)
        add_unit(&lister, units[index]);
}
