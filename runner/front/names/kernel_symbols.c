/* The file is long, so it is read only once a kernel frame needs a name. */
#include "runner/front/names/kernel_symbols.h"

#include "support/file.h"
#include "support/order.h"

#include <stdlib.h>
#include <string.h>

#define KERNEL "[kernel]"

/* A line is "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". Every address is 0 for a
   reader who may not know them. */
static void read_symbols(struct kernel_symbols *kernel)
{
    struct failure failure;
    kernel->is_read = true;
    char *rest = file_read("/proc/kallsyms", &kernel->text, &failure) ? kernel->text.bytes : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        uint64_t address = strtoull(line, &line, 16);
        if (!address || strlen(line) <= strlen(" T "))
            continue;
        char *module = line + strlen(" T ");
        const char *name = strsep(&module, "\t");
        VECTOR_PUSH(&kernel->symbols,
                    {address, strchr("tTwW", line[1]) ? name : NULL, module ? module : KERNEL});
    }
    VECTOR_SORT_BY_ADDRESS(&kernel->symbols);
}

bool kernel_symbol_at(struct kernel_symbols *kernel, uint64_t address, struct binary_symbol *symbol,
                      const char **object)
{
    if (!kernel->is_read)
        read_symbols(kernel);
    size_t count = COUNT_UP_TO(&kernel->symbols, address, address);
    const struct kernel_symbol *found = count ? &kernel->symbols.items[count - 1] : NULL;
    *object = found && found->name ? found->object : KERNEL;
    if (!found || !found->name)
        return false;
    uint64_t end = count < kernel->symbols.count ? found[1].address : found->address;
    *symbol = (struct binary_symbol){
        .name = found->name, .address = found->address, .size = end - found->address};
    return true;
}

void kernel_symbols_release(struct kernel_symbols *kernel)
{
    text_release(&kernel->text);
    VECTOR_RELEASE(&kernel->symbols);
}
