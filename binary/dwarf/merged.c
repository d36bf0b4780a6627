/* A definition without code has been merged if its symbol, or the address that its DWARF still
   gives, leads to the code of another function. */
#include "binary/dwarf/merged.h"

#include "binary/elf/instruction.h"

#include <dwarf.h>
#include <string.h>

/* Variants of one constructor have different linker names, but are one function. */
static bool is_same(struct binary *binary, struct source_function *left,
                    struct source_function *right)
{
    const char *name = left->linkage_name ?: left->name;
    if (strcmp(name, right->linkage_name ?: right->name) == 0)
        return true;
    return source_locate(binary, left)->line == source_locate(binary, right)->line &&
           strcmp(source_shown_name(binary, &(struct function_copy){.source = left}),
                  source_shown_name(binary, &(struct function_copy){.source = right})) == 0;
}

static void **slot_at(struct binary *binary, uint64_t address)
{
    return table_slot_bytes(&binary->functions->merged, &address, sizeof address);
}

/* Where each function needs an address of its own, the merged one is left with a jump. */
static uint64_t after_jump(struct binary *binary, uint64_t address)
{
    struct instruction first;
    bool jumps = !machine_function_at(binary, address) && instruction_at(binary, address, &first) &&
                 (!(first.flags & INSTRUCTION_LANDING) ||
                  instruction_at(binary, instruction_end(&first), &first)) &&
                 first.flow == FLOW_JUMP;
    return jumps ? first.target : address;
}

static void add_merged(struct binary *binary, struct source_function *source, uint64_t address)
{
    uint64_t entry = after_jump(binary, address);
    struct function_copy *machine = machine_function_at(binary, entry);
    if (!machine || !*machine->source->name || copy_entry(binary, machine) != entry ||
        is_same(binary, source, machine->source))
        return;
    struct merged_functions *merged = *slot_at(binary, entry);
    if (!merged) {
        *slot_at(binary, entry) = merged = ARENA_NEW(&binary->arena, struct merged_functions);
        VECTOR_PUSH_IN(&binary->arena, &merged->sources, machine->source);
    }
    *slot_at(binary, address) = merged;
    VECTOR_EACH (known, &merged->sources)
        if (is_same(binary, source, *known))
            return;
    VECTOR_PUSH_IN(&binary->arena, &merged->sources, source);
}

static void read_merged(struct binary *binary, struct function_index *index)
{
    struct table by_name = {0};
    VECTOR_EACH (die, &index->codeless) {
        struct source_function *source = source_of_definition(binary, die);
        Dwarf_Addr address;
        Dwarf_Die unit;
        /* An assembler describes each alias as a function. */
        if (!*source->name || !dwarf_diecu(die, &unit, NULL, NULL) ||
            dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)
            continue;
        *table_slot(&by_name, source->linkage_name ?: source->name) = source;
        if (dwarf_lowpc(die, &address) == 0 && binary_is_code(binary, address))
            add_merged(binary, source, address);
    }
    if (by_name.entries.count)
        VECTOR_EACH (symbol, &binary_symbols(binary)->symbols) {
            struct source_function *source =
                symbol->type == STT_FUNC ? table_get(&by_name, symbol->name) : NULL;
            if (source)
                add_merged(binary, source, symbol->address);
        }
    table_release(&by_name);
    index->read_merged = true;
}

const struct merged_functions *merged_functions_at(struct binary *binary, uint64_t entry)
{
    struct function_index *index = binary_functions(binary);
    if (!index->read_merged)
        read_merged(binary, index);
    return table_get_bytes(&index->merged, &entry, sizeof entry);
}
