/* The files are found as for a script, by a translation that has none. */
#include "runner/front/names/kernel_sources.h"

#include "binary/elf/symbols.h"
#include "machine/abi/page.h"
#include "translator/probes/kernel_files.h"

#include <string.h>

struct kernel_sources {
    struct translator_options options;
    struct translation translation;
};

/* Of several functions with one name, it is the one with the same place in its page. */
static bool find_function(struct binary *binary, const struct binary_symbol *wanted,
                          uint64_t *address)
{
    unsigned namesakes = 0;
    VECTOR_EACH (symbol, &binary_own_symbols(binary)->symbols) {
        if (!symbol->code || strcmp(symbol->name, wanted->name) != 0)
            continue;
        *address = symbol->address;
        if ((symbol->address - wanted->address) % PTAP_PAGE_SIZE == 0)
            return true;
        namesakes++;
    }
    return namesakes == 1;
}

struct binary *kernel_sources_find(struct kernel_sources **sources, const char *object,
                                   const struct binary_symbol *symbol, uint64_t *address)
{
    if (!*sources) {
        *sources = memory_allocate(sizeof **sources);
        (*sources)->translation.options = &(*sources)->options;
    }
    struct translation *translation = &(*sources)->translation;
    const char *name = arena_copy(&translation->arena, object + 1, strcspn(object + 1, "]"));
    struct failure unwanted;
    struct binary *binary =
        kernel_file(translation, strcmp(name, "kernel") == 0 ? NULL : name, &unwanted);
    return binary && kernel_file_has_code(binary) && find_function(binary, symbol, address) ? binary
                                                                                            : NULL;
}

void kernel_sources_release(struct kernel_sources *sources)
{
    if (!sources)
        return;
    translation_release_states(&sources->translation);
    arena_release(&sources->translation.arena);
    free(sources);
}
