/* Knows the file that implements a language by one symbol, and collects the symbols from which the
   language's part of runtime/stacks/languages/ learns its layouts. */
#include "binary/unwind/language_table.h"

#include "abi/languages.h"
#include "binary/elf/symbols.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_PATTERNS = 16,
};

static const struct language_row {
    const char *mark; /* a symbol that only such a file defines */
    const char *patterns[MOST_PATTERNS];
    bool has_compiler;
} rows[PTAP_LANGUAGES] = {
    [PTAP_LANGUAGE_PYTHON] = {"PyEval_EvalCode",
                              {"Py_Version", "_PyRuntime", "PyModule_Create2TraceRefs"}},
    [PTAP_LANGUAGE_HOTSPOT] = {"gHotSpotVMStructs", {"gHotSpotVM*"}, .has_compiler = true},
    [PTAP_LANGUAGE_V8] = {"v8dbg_SmiTag",
                          {"v8dbg_*", "_ZN2v88internal7Version6m*",
                           "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"},
                          .has_compiler = true},
};

static const struct language_row *row_for(const struct symbol_list *list)
{
    VECTOR_EACH (symbol, &list->symbols)
        for (const struct language_row *row = rows; row < rows + PTAP_LANGUAGES; row++)
            if (row->mark && *row->mark == *symbol->name && strcmp(row->mark, symbol->name) == 0)
                return row;
    return NULL;
}

static bool is_wanted(const struct language_row *row, const char *name)
{
    for (size_t index = 0; index < MOST_PATTERNS && row->patterns[index]; index++)
        if (fnmatch(row->patterns[index], name, 0) == 0)
            return true;
    return false;
}

static int64_t first_value(const struct binary *binary, const struct symbol *symbol)
{
    uint64_t value = 0;
    size_t size = symbol->size < sizeof value ? symbol->size : sizeof value;
    const void *bytes = size ? binary_object(binary, symbol->address, size, 1) : NULL;
    if (!bytes)
        return 0;
    memcpy(&value, bytes, size);
    unsigned unused = 8 * (sizeof value - size);
    return (int64_t)(value << unused) >> unused;
}

void compile_language_table(struct binary *binary, struct text *table)
{
    const struct symbol_list *list = binary_own_symbols(binary);
    const struct language_row *row = row_for(list);
    if (!row)
        return;
    VECTOR(struct ptap_language_symbol) wanted = {0};
    struct text names = {0};
    VECTOR_EACH (symbol, &list->symbols) {
        if (!is_wanted(row, symbol->name))
            continue;
        VECTOR_PUSH(&wanted,
                    {symbol->address, symbol->size, first_value(binary, symbol), names.length});
        text_add_bytes(&names, symbol->name, strlen(symbol->name) + 1);
    }
    struct ptap_language_table header = {row - rows, wanted.count};
    text_add_bytes(table, &header, sizeof header);
    if (wanted.count) {
        text_add_bytes(table, wanted.items, wanted.count * sizeof *wanted.items);
        text_add_bytes(table, names.bytes, names.length);
    }
    VECTOR_RELEASE(&wanted);
    text_release(&names);
}

bool language_has_compiler(struct binary *binary)
{
    struct binary_symbol symbol;
    for (const struct language_row *row = rows; row < rows + PTAP_LANGUAGES; row++)
        if (row->has_compiler && binary_own_symbol(binary, row->mark, &symbol))
            return true;
    return false;
}
