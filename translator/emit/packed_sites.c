/* The tables of sites and ranges as a file of data, which the assembler includes. See
   `site_strings` in abi/module.h. */
#include "translator/emit/packed_sites.h"

#include "machine/translator/assembly.h"
#include "support/digest.h"

#include <string.h>

enum {
    LEAST_PACKED_SITES = 500,
};

struct packer {
    struct text *data; /* the sites, the ranges, and from `strings` on the strings */
    size_t strings;
    struct text pointers;
    struct table pointer_numbers; /* by the C expression */
};

bool packs_sites(const struct emitter *emitter)
{
    return emitter->data && !emitter->options->coverage &&
           emitter->program->sites.count >= LEAST_PACKED_SITES;
}

static const char *pack_string(struct packer *packer, const char *string)
{
    uintptr_t number = string ? packer->data->length - packer->strings + 1 : 0;
    if (string)
        text_add_bytes(packer->data, string, strlen(string) + 1);
    return (const char *)number;
}

static void *pack_pointer(struct packer *packer, const char *expression)
{
    void **number = expression ? table_slot(&packer->pointer_numbers, expression) : NULL;
    if (number && !*number) {
        *number = (void *)packer->pointer_numbers.entries.count;
        text_add_format(&packer->pointers, "    %s,\n", expression);
    }
    return number ? *number : NULL;
}

static void pack_site(struct packer *packer, struct site site, void *handler, size_t index)
{
    struct ptap_site packed = {.handler = handler,
                               .kind = site.kind,
                               .probe = site.handler->probe->index,
                               .data = pack_pointer(packer, site.data)};
#define COPY(field, text) packed.field = site.field;
#define PACK(field, text) packed.field = pack_string(packer, site.field);
    SITE_NUMBERS(COPY)
    SITE_STRINGS(PACK)
    memcpy(packer->data->bytes + index * sizeof packed, &packed, sizeof packed);
}

void add_packed_sites(struct emitter *emitter, struct text *output)
{
    const struct program *program = emitter->program;
    struct text *data = &emitter->data->bytes;
    size_t ranges = program->sites.count * sizeof(struct ptap_site);
    text_reserve(data, ranges);
    data->length = ranges;
    VECTOR_EACH (range, &program->ranges)
        text_add_bytes(data, range, sizeof *range);
    struct packer packer = {.data = data, .strings = data->length};
    const struct handler *handler = NULL;
    void *handler_number = NULL;
    VECTOR_EACH (site, &program->sites) {
        if (!handler || (*site)->handler != handler)
            handler_number =
                pack_pointer(&packer, c_format(emitter, "handler_%u", (*site)->handler->index));
        handler = (*site)->handler;
        pack_site(&packer, site_for_module(**site), handler_number, site - program->sites.items);
    }
    emitter->data->name = digest_name(digest_of(data->bytes, data->length));
    text_add_format(
        output,
        "\n/* The %zu sites are in a file, which -k keeps beside this one. */\n" INCLUDED_FILE_TEXT(
            "module_data",
            "%s") "extern const char module_data[] __attribute__((visibility(\"hidden\")));\n"
                  "#define module_sites ((const struct ptap_site *)module_data)\n"
                  "#define module_ranges ((const struct ptap_range *)(module_data + %zu))\n"
                  "#define module_site_strings (module_data + %zu)\n"
                  "\nstatic const void *const module_site_pointers[] = {\n%s};\n",
        program->sites.count, emitter->data->name.text, ranges, packer.strings,
        text_string(&packer.pointers));
    text_release(&packer.pointers);
    table_release(&packer.pointer_numbers);
}
