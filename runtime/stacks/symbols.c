/* Looks addresses up in the symbol and line tables that the runner has mapped in. */
#include "runtime/stacks/symbols.h"

#include "abi/tables.h"
#include "runtime/stacks/language_frames.h"

static const struct ptap_mapping *object_in(const struct ptap_image *image, uint64_t address)
{
    const struct ptap_mapping *mapping = ptap_mapping_at(image, address);
    for (uint32_t index = 0; !mapping && image && index < image->mapping_count; index++) {
        const struct ptap_symbol_table *table = image->mappings[index].symbols;
        if (table && address - image->mappings[index].bias - table->base < table->size)
            mapping = &image->mappings[index];
    }
    return mapping;
}

const struct ptap_mapping *ptap_object_at(struct ptap_context *context, uint64_t address)
{
    return object_in(ptap_host_image(context), address);
}

static void find_symbol(const struct ptap_symbol_table *table, uint64_t inside,
                        struct ptap_frame_facts *facts)
{
    const struct ptap_symbol *symbol =
        ptap_table_find(table->symbols, table->count, sizeof *symbol, inside - table->base);
    if (!symbol || inside - table->base >= symbol->end)
        return;
    facts->symbol = (const char *)(table->symbols + table->count) + symbol->name;
    facts->offset = facts->file_address - table->base - symbol->start;
    facts->size = symbol->size;
}

static void find_line(const struct ptap_line_table *table, uint64_t inside,
                      struct ptap_frame_facts *facts)
{
    const struct ptap_line *line =
        ptap_table_find(table->lines, table->count, sizeof *line, inside - table->base);
    if (!line || !line->line)
        return;
    facts->file = (const char *)(table->lines + table->count) + line->file;
    facts->line = line->line;
}

void ptap_describe(struct ptap_context *context, uint64_t frame, struct ptap_frame_facts *facts)
{
    ptap_describe_in(ptap_host_image(context), frame, facts);
}

void ptap_describe_in(const struct ptap_image *image, uint64_t frame,
                      struct ptap_frame_facts *facts)
{
    const struct ptap_language_record *record = ptap_language_frame_record(frame);
    if (record) {
        *facts = ptap_language_facts(record);
        return;
    }
    *facts = (struct ptap_frame_facts){.address = ptap_frame_shown(frame)};
    const struct ptap_mapping *mapping = object_in(image, ptap_frame_inside(frame));
    if (!mapping)
        return;
    facts->object = mapping->path;
    facts->file_address = facts->address - mapping->bias;
    if (mapping->symbols)
        find_symbol(mapping->symbols, ptap_frame_inside(frame) - mapping->bias, facts);
    if (mapping->lines)
        find_line(mapping->lines, ptap_frame_inside(frame) - mapping->bias, facts);
}

void ptap_describe_as(struct ptap_context *context, char *destination, uint64_t frame,
                      enum ptap_description description)
{
    struct ptap_frame_facts facts;
    struct ptap_frame_text text = {destination, ptap_limits.string_size, 0};
    ptap_describe(context, frame, &facts);
    if (description >= PTAP_DESCRIBE_FILE ? !facts.file : !facts.symbol) {
        ptap_frame_add_number(&text, "0x", facts.object ? facts.address : frame, 16);
    } else if (description == PTAP_DESCRIBE_NAME ||
               (description == PTAP_DESCRIBE_SYMBOL && facts.language)) {
        ptap_frame_add(&text, facts.symbol);
    } else if (description == PTAP_DESCRIBE_SYMBOL) {
        ptap_frame_add_symbol(&text, &facts, true);
    } else {
        if (description != PTAP_DESCRIBE_LINE)
            ptap_frame_add(&text, facts.file);
        if (description != PTAP_DESCRIBE_FILE)
            ptap_frame_add_number(&text, description == PTAP_DESCRIBE_LINE ? "" : ":", facts.line,
                                  10);
    }
    if (description == PTAP_DESCRIBE_SYMBOL)
        ptap_frame_add_object(&text, &facts);
}
