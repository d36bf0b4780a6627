/* Questions to the catalog: which of the DIEs with a name is meant, and where a declaration's
   definition is. */
#include "binary/dwarf/catalog_index.h"

#include <fnmatch.h>
#include <string.h>

static void mark_unit(struct dwarf_unit *unit, unsigned mark)
{
    if (unit->mark == mark)
        return;
    unit->mark = mark;
    VECTOR_EACH (import, &unit->imports)
        mark_unit(*import, mark);
}

struct search {
    const struct catalog_query *query;
    int tag;
    const char *name, *part;
    bool is_marked_only;
    struct entry *best, *rival;
    unsigned best_rank;
};

/* 0 if the entry's qualifiers rule it out. A name in a namespace around the function that asks
   hides those further out, and any such name hides those in other namespaces. */
static unsigned closeness(const struct search *search, const char *prefix)
{
    size_t given = search->part - search->name, length = strlen(prefix);
    if (length < given || memcmp(prefix + length - given, search->name, given) != 0)
        return 0;
    size_t missing = length - given;
    if (missing && !strchr(":./", prefix[missing - 1]))
        return 0;
    const char *within = search->query->within ? search->query->within : "";
    return strncmp(within, prefix, missing) == 0 ? 2 + missing : 1;
}

static bool is_definition(Dwarf_Die *die)
{
    return has_value(die) || !dwarf_hasattr(die, DW_AT_declaration);
}

static bool has_wanted_tag(const struct search *search, int tag)
{
    return !search->tag || tag == search->tag ||
           (is_record(tag) && tag != DW_TAG_union_type && is_record(search->tag) &&
            search->tag != DW_TAG_union_type);
}

static bool is_static(struct entry *entry)
{
    return dwarf_tag(&entry->answer.die) == DW_TAG_variable &&
           !die_flag(&entry->answer.die, DW_AT_external);
}

static bool are_rivals(struct entry *first, struct entry *second)
{
    if (strcmp(first->prefix, second->prefix) != 0)
        return true;
    uint64_t one, other;
    if (dwarf_tag(&first->answer.die) == DW_TAG_enumerator)
        return die_constant(&first->answer.die, DW_AT_const_value, &one) &&
               die_constant(&second->answer.die, DW_AT_const_value, &other) && one != other;
    return first->unit != second->unit && is_static(first) && is_static(second);
}

static void consider(struct search *search, struct entry *entry)
{
    unsigned rank = closeness(search, entry->prefix);
    if (!rank || !has_wanted_tag(search, dwarf_tag(&entry->answer.die)))
        return;
    if (!search->is_marked_only && !search->query->any_static && is_static(entry))
        return;
    rank = rank * 4 + !is_static(entry) * 2 + is_definition(&entry->answer.die);
    if (!search->best || rank > search->best_rank) {
        search->best = entry;
        search->best_rank = rank;
        search->rival = NULL;
    } else if (rank == search->best_rank && are_rivals(search->best, entry)) {
        search->rival = entry;
    }
}

static void run_search(struct catalog *catalog, struct search *search, bool is_marked_only)
{
    struct entry_list *list = table_get(&catalog->names[search->query->space], search->part);
    search->is_marked_only = is_marked_only;
    for (struct entry *entry = list ? list->first : NULL; entry; entry = entry->next)
        if (!is_marked_only || entry->unit->mark == catalog->mark)
            consider(search, entry);
}

static bool path_matches(Dwarf_Die *unit, const char *file)
{
    const char *name = dwarf_diename(unit);
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    char *path = memory_format("%s/%s", folder && *name != '/' ? folder : "", name);
    char *pattern = memory_format("*/%s", file + (*file == '/'));
    bool matches = fnmatch(pattern, path, 0) == 0 || strcmp(name, file) == 0;
    free(path);
    free(pattern);
    return matches;
}

/* Of the units that match and have the name, the one with the shortest path wins. */
static bool search_file(struct catalog *catalog, struct search *search, struct failure *failure)
{
    size_t count, shortest = SIZE_MAX;
    const Dwarf_Die *units = binary_units(catalog->binary, &count);
    const struct search blank = *search;
    bool has_matched = false;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Die unit = units[i];
        const char *name = dwarf_diename(&unit);
        if (!name || strlen(name) >= shortest || !path_matches(&unit, search->query->file))
            continue;
        has_matched = true;
        struct search trial = blank;
        mark_unit(catalog_index_unit(catalog, &unit, 0), ++catalog->mark);
        run_search(catalog, &trial, true);
        if (trial.best) {
            *search = trial;
            shortest = strlen(name);
        }
    }
    return has_matched || fail(failure, "no source file '%s' was compiled with -g into %s",
                               search->query->file, binary_path(catalog->binary));
}

static void read_keyword(struct search *search)
{
    static const struct {
        const char *word;
        int tag;
    } keywords[] = {{"struct ", DW_TAG_structure_type},
                    {"class ", DW_TAG_class_type},
                    {"union ", DW_TAG_union_type},
                    {"enum ", DW_TAG_enumeration_type}};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        size_t length = strlen(keywords[i].word);
        if (strncmp(search->name, keywords[i].word, length) == 0) {
            search->tag = keywords[i].tag;
            search->name += length + strspn(search->name + length, " ");
        }
    }
}

static const char *unit_name(Dwarf_Die *die)
{
    Dwarf_Die unit;
    const char *name = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_diename(&unit) : NULL;
    return name ? name : "?";
}

static bool explain_rivals(const struct search *search, struct failure *failure)
{
    struct entry *first = search->best, *second = search->rival;
    if (strcmp(first->prefix, second->prefix) != 0)
        return fail(failure, "'%s' is ambiguous: it could be '%s%s' or '%s%s'", search->name,
                    first->prefix, search->part, second->prefix, search->part);
    return fail(failure, "'%s' is ambiguous: write @var(\"%s@%s\") or @var(\"%s@%s\")",
                search->name, search->name, unit_name(&first->answer.die), search->name,
                unit_name(&second->answer.die));
}

bool catalog_find(struct catalog *catalog, const struct catalog_query *query,
                  struct catalog_answer *answer, struct failure *failure)
{
    struct search search = {.query = query, .name = query->name};
    if (failure)
        failure->message[0] = '\0';
    if (query->space == CATALOG_TYPES)
        read_keyword(&search);
    search.part = catalog_last_part(search.name);
    if (query->file) {
        if (!search_file(catalog, &search, failure))
            return false;
    } else {
        catalog->mark++;
        for (size_t i = 0; i < query->home_count; i++)
            mark_unit(catalog_index_unit(catalog, &query->homes[i], 0), catalog->mark);
        run_search(catalog, &search, true);
        if (!search.best || (query->space == CATALOG_TYPES && !(search.best_rank & 1))) {
            catalog_index_all(catalog);
            run_search(catalog, &search, false);
        }
    }
    if (!search.best)
        return false;
    *answer = search.best->answer;
    return !search.rival || explain_rivals(&search, failure);
}

void catalog_offer(struct catalog *catalog, enum catalog_space space, struct near_names *near)
{
    TABLE_EACH (name, &catalog->names[space])
        near_offer(near, name->key);
}

/* Another DIE of the same qualified name and kind as `declaration` that `accept` likes. */
static Dwarf_Die *find_namesake(struct catalog *catalog, enum catalog_space space,
                                Dwarf_Die *declaration,
                                Dwarf_Die *(*accept)(struct catalog *catalog, Dwarf_Die *die))
{
    const char *name = dwarf_diename(declaration), *prefix = "";
    struct entry_list *list = name ? table_get(&catalog->names[space], name) : NULL;
    for (struct entry *entry = list ? list->first : NULL; entry; entry = entry->next)
        if (entry->answer.die.addr == declaration->addr)
            prefix = entry->prefix;
    for (struct entry *entry = list ? list->first : NULL; entry; entry = entry->next) {
        Dwarf_Die *found =
            strcmp(entry->prefix, prefix) ? NULL : accept(catalog, &entry->answer.die);
        if (found)
            return found;
    }
    return NULL;
}

static Dwarf_Die *accept_record(struct catalog *catalog, Dwarf_Die *die)
{
    (void)catalog;
    return is_record(dwarf_tag(die)) && is_definition(die) ? die : NULL;
}

struct datatype catalog_complete(struct catalog *catalog, struct datatype type)
{
    if (!datatype_is_incomplete(type))
        return type;
    Dwarf_Die die = datatype_strip(type).die;
    catalog_index_all(catalog);
    void **place = table_slot_bytes(&catalog->completions, &die.addr, sizeof die.addr);
    if (!*place) {
        Dwarf_Die *found = find_namesake(catalog, CATALOG_TYPES, &die, accept_record);
        *place = found ? found : arena_copy(&catalog->arena, &die, sizeof die);
    }
    return (struct datatype){.die = *(Dwarf_Die *)*place};
}

static Dwarf_Die *definition_of(struct catalog *catalog, Dwarf_Die *die)
{
    return has_value(die) ? die
                          : table_get_bytes(&catalog->definitions, &die->addr, sizeof die->addr);
}

static Dwarf_Die *accept_external(struct catalog *catalog, Dwarf_Die *die)
{
    return die_flag(die, DW_AT_external) ? definition_of(catalog, die) : NULL;
}

bool catalog_define(struct catalog *catalog, Dwarf_Die *variable)
{
    if (has_value(variable))
        return true;
    catalog_index_all(catalog);
    Dwarf_Die *found =
        table_get_bytes(&catalog->definitions, &variable->addr, sizeof variable->addr);
    if (!found && die_flag(variable, DW_AT_external))
        found = find_namesake(catalog, CATALOG_VALUES, variable, accept_external);
    if (found)
        *variable = *found;
    return found != NULL;
}
