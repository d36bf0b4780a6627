/* Reads and merges a binary's symbol tables, and looks symbols up by name and by address. */
#include "binary/elf/debug_file.h"
#include "binary/elf/dynamic.h"
#include "binary/elf/go_table.h"
#include "binary/elf/instruction.h"
#include "binary/elf/sections.h"
#include "support/order.h"

#include <string.h>

enum {
    /* How far back to look for a symbol that has smaller ones inside it. */
    NESTED_SYMBOLS = 32,
};

static bool is_wanted(const Elf64_Sym *entry)
{
    int type = ELF64_ST_TYPE(entry->st_info);
    return entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS && entry->st_name &&
           type != STT_SECTION && type != STT_FILE;
}

static struct symbol *add_symbol(struct binary *binary, struct symbol_list *list,
                                 const Elf64_Sym *entry, const char *name)
{
    struct symbol symbol = {.address = entry->st_value, .size = entry->st_size, .name = name};
    symbol.type = ELF64_ST_TYPE(entry->st_info);
    symbol.exported = ELF64_ST_BIND(entry->st_info) != STB_LOCAL;
    symbol.code = symbol.type != STT_OBJECT && symbol.type != STT_TLS &&
                  binary_is_code(binary, symbol.address);
    const char *at = strchr(name + 1, '@');
    if (at && !strpbrk(at, "/\"")) { /* Go has an @ in a package's path or a field's tag. */
        symbol.name = arena_copy(&binary->arena, name, at - name);
        symbol.old_version = at[1] != '@';
        symbol.version = at + 1 + !symbol.old_version;
    }
    VECTOR_PUSH(&list->symbols, symbol);
    return &VECTOR_LAST(&list->symbols);
}

static void add_dynamic_symbols(struct binary *binary, struct symbol_list *list)
{
    size_t count, size;
    const Elf64_Sym *entries = dynamic_symbols(binary, &count);
    const char *names = (const char *)binary_bytes(binary, dynamic_value(binary, DT_STRTAB), &size);
    bool has_versions = dynamic_value(binary, DT_VERDEF);
    for (size_t i = 0; i < count; i++) {
        size_t offset = entries[i].st_name;
        if (!is_wanted(&entries[i]) || offset >= size || !names[offset] ||
            !memchr(names + offset, 0, size - offset))
            continue;
        struct symbol *symbol = add_symbol(binary, list, &entries[i], names + offset);
        if (has_versions)
            symbol->version = dynamic_version(binary, i, &symbol->old_version);
    }
}

/* An assembler's own labels; and "$x" and "$d", by which some mark where code and data start. */
static bool is_mark(const char *name)
{
    return strncmp(name, ".L", 2) == 0 ||
           (name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.'));
}

static void add_static_symbols(struct binary *binary, struct symbol_list *list, Elf *elf)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, ".symtab", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (!data || data->d_type != ELF_T_SYM || (uintptr_t)data->d_buf % _Alignof(Elf64_Sym))
        return;
    const Elf64_Sym *entries = data->d_buf;
    for (size_t i = 0; i < data->d_size / sizeof *entries; i++) {
        const char *name =
            is_wanted(&entries[i]) ? elf_strptr(elf, header.sh_link, entries[i].st_name) : NULL;
        if (name && *name && !is_mark(name))
            add_symbol(binary, list, &entries[i], name);
    }
}

/* Lower is better. Of aliases, people know the public one: malloc, not __libc_malloc. */
static unsigned obscurity(const struct symbol *symbol)
{
    unsigned underscores = 0;
    while (underscores < 7 && symbol->name[underscores] == '_')
        underscores++;
    return (symbol->type == STT_TLS) << 8 | !symbol->size << 7 | (symbol->type == STT_NOTYPE) << 6 |
           !symbol->exported << 5 | symbol->old_version << 4 | underscores << 1;
}

static int compare_aliases(const void *left_item, const void *right_item)
{
    const struct symbol *left = left_item, *right = right_item;
    int order = COMPARE(obscurity(left), obscurity(right));
    if (!order)
        order = COMPARE(strlen(left->name), strlen(right->name));
    if (!order)
        order = strcmp(left->name, right->name);
    return order ? order : strcmp(right->version ?: "", left->version ?: "");
}

static bool repeats(const struct symbol *symbol, const struct symbol *earlier)
{
    return symbol->address == earlier->address && strcmp(symbol->name, earlier->name) == 0 &&
           (!symbol->version || strcmp(symbol->version, earlier->version ?: "") == 0);
}

static void sort_symbols(struct symbol_list *list)
{
    VECTOR_SORT_BY_ADDRESS(&list->symbols);
    struct symbol *symbols = list->symbols.items;
    for (size_t first = 0, end = 0; first < list->symbols.count; first = end) {
        while (end < list->symbols.count && symbols[end].address == symbols[first].address)
            end++;
        if (end - first > 1)
            qsort(symbols + first, end - first, sizeof *symbols, compare_aliases);
    }
    size_t kept = 0;
    VECTOR_EACH (symbol, &list->symbols)
        if (!kept || !repeats(symbol, &list->symbols.items[kept - 1]))
            list->symbols.items[kept++] = *symbol;
    list->symbols.count = kept;
}

struct symbol_list *binary_own_symbols(struct binary *binary)
{
    if (!binary->read_own_symbols) {
        binary->read_own_symbols = true;
        add_dynamic_symbols(binary, &binary->own_symbols);
        add_static_symbols(binary, &binary->own_symbols, binary->file.elf);
        sort_symbols(&binary->own_symbols);
    }
    return &binary->own_symbols;
}

static void add_stubs(struct binary *binary, struct symbol_list *list)
{
    import_list stubs = {0};
    binary_plt_stubs(binary, &stubs);
    VECTOR_EACH (stub, &stubs) {
        const char *name = name_demangle(stub->name, &binary->arena);
        uint64_t size = stub->end - stub->start;
        /* A lazy stub goes on after its jump, up to the next multiple of 16. */
        if (stub->start % 16 == 0 && size < 16 &&
            (stub == &VECTOR_LAST(&stubs) || stub[1].start >= stub->start + 16))
            size = 16;
        VECTOR_PUSH(&list->symbols, {.address = stub->start,
                                     .size = size,
                                     .type = STT_FUNC,
                                     .name = arena_format(&binary->arena, "%s@plt", name),
                                     .code = true,
                                     .stub = true});
    }
    VECTOR_RELEASE(&stubs);
}

struct symbol_list *binary_symbols(struct binary *binary)
{
    struct symbol_list *list = &binary->all_symbols;
    if (binary->read_all_symbols)
        return list;
    Elf *more = binary_debug_file(binary, false);
    if (!elf_section_named(more, ".symtab", NULL))
        more = binary_mini_debuginfo(binary);
    binary->read_all_symbols = true;
    list->symbols.count = 0;
    VECTOR_EACH (symbol, &binary_own_symbols(binary)->symbols)
        VECTOR_PUSH(&list->symbols, *symbol);
    add_static_symbols(binary, list, more);
    if (!more && !elf_section_named(binary->file.elf, ".symtab", NULL))
        go_table_add_symbols(binary, list);
    add_stubs(binary, list);
    sort_symbols(list);
    return list;
}

const char *symbol_shown_name(struct binary *binary, struct symbol *symbol)
{
    if (!symbol->shown)
        symbol->shown = name_demangle(symbol->name, &binary->arena);
    return symbol->shown;
}

static struct symbol *best_named(struct binary *binary, struct symbol_list *list, const char *name,
                                 bool demangled)
{
    struct symbol *best = NULL;
    VECTOR_EACH (symbol, &list->symbols)
        if (strcmp(demangled ? symbol_shown_name(binary, symbol) : symbol->name, name) == 0 &&
            (!best || obscurity(symbol) < obscurity(best)))
            best = symbol;
    return best;
}

struct symbol *symbol_named(struct binary *binary, struct symbol_list *list, const char *name)
{
    return best_named(binary, list, name, false) ?: best_named(binary, list, name, true);
}

struct symbol *symbol_starting_at(struct symbol_list *list, uint64_t address)
{
    size_t below = address ? COUNT_UP_TO(&list->symbols, address, address - 1) : 0;
    if (below == list->symbols.count)
        return NULL;
    struct symbol *symbol = &list->symbols.items[below];
    return symbol->address == address && symbol->type != STT_TLS ? symbol : NULL;
}

uint64_t symbol_end(struct binary *binary, const struct symbol_list *list,
                    const struct symbol *symbol)
{
    if (symbol->size || !symbol->code)
        return symbol->address + symbol->size;
    uint64_t end = binary_section_end(binary, symbol->address);
    const struct symbol *next = symbol, *last = &VECTOR_LAST(&list->symbols);
    while (next < last && (next->address == symbol->address || !next->code))
        next++;
    return next->address > symbol->address && next->address < end ? next->address : end;
}

struct symbol *symbol_covering(struct binary *binary, struct symbol_list *list, uint64_t address)
{
    size_t count = COUNT_UP_TO(&list->symbols, address, address);
    struct symbol *unsized = NULL;
    for (int tried = 0; count && tried < NESTED_SYMBOLS; tried++) {
        struct symbol *symbol = &list->symbols.items[--count];
        while (count && symbol[-1].address == symbol->address)
            symbol = &list->symbols.items[--count];
        if (symbol->type == STT_TLS)
            continue;
        if (address - symbol->address < symbol->size)
            return symbol;
        if (!unsized && !symbol->size && address < symbol_end(binary, list, symbol))
            unsized = symbol;
    }
    return unsized;
}

static bool describe(struct binary *binary, struct symbol *found, struct binary_symbol *symbol)
{
    if (found)
        *symbol =
            (struct binary_symbol){symbol_shown_name(binary, found), found->address, found->size};
    return found;
}

bool binary_symbol_at(struct binary *binary, uint64_t address, struct binary_symbol *symbol)
{
    return describe(binary, symbol_covering(binary, binary_symbols(binary), address), symbol);
}

bool binary_own_symbol(struct binary *binary, const char *name, struct binary_symbol *symbol)
{
    return describe(binary, best_named(binary, binary_own_symbols(binary), name, false), symbol);
}
