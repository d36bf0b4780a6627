/* The module's patterns, by which the runner finds sites in files that pass 2 has not seen. */
#include "translator/emit/emitter.h"

#include <inttypes.h>

struct tables {
    struct emitter *emitter;
    struct table functions; /* the names of those in use */
    struct text patterns, models;
    size_t pattern_count, model_count;
};

static void add_model(struct tables *tables, const struct handler *handler, const char *word,
                      size_t first_model, struct text *request)
{
    const struct site *site = handler->sites.items[0];
    int64_t most_arguments = 0;
    VECTOR_EACH (each, &handler->sites)
        most_arguments = (*each)->parameter > most_arguments ? (*each)->parameter : most_arguments;
    text_add_format(request, "%s %zu %" PRId64 "\n", word, tables->model_count++ - first_model,
                    most_arguments);
    VECTOR_EACH (clause, &handler->clauses)
        if (!clause->function || table_get(&tables->functions, clause->function))
            text_add_format(request, "%s\n", clause->line);
    text_add_format(&tables->models,
                    "    {.handler = handler_%" PRIu32 ", .kind = %s, .probe = %" PRIu32
                    ", .scope = PTAP_NONE, .object = PTAP_NONE},\n",
                    handler->index, kind_text(tables->emitter, site->kind), handler->probe->index);
}

static void add_pattern(struct tables *tables, const struct pattern *pattern)
{
    struct emitter *emitter = tables->emitter;
    struct text request = {0};
    size_t first_model = tables->model_count;
    text_add_format(&request, "%s\n", pattern->point);
    VECTOR_EACH (handler, &pattern->handlers) {
        add_model(tables, *handler, "site", first_model, &request);
        VECTOR_EACH (half, &(*handler)->entry_halves)
            add_model(tables, *half, "entry", first_model, &request);
    }
    const char *literal = c_string(emitter, text_string(&request));
    VECTOR_EACH (opening, &pattern->openings) {
        text_add_format(&tables->patterns,
                        "    {%s, %s, %s,\n     %s,\n     %" PRIu32 ", %#x, %" PRIu32 ", %" PRIu32
                        ", %zu, %zu},\n",
                        c_string(emitter, opening->files), c_string(emitter, opening->owner),
                        c_string(emitter, opening->known), literal, opening->scope, pattern->flags,
                        pattern->choice, pattern->rank, first_model,
                        tables->model_count - first_model);
        tables->pattern_count++;
    }
    text_release(&request);
}

const char *add_patterns(struct emitter *emitter, struct text *output)
{
    struct tables tables = {emitter, .pattern_count = 0};
    if (!emitter->program->patterns.count)
        return "";
    VECTOR_EACH (function, &emitter->program->functions)
        *table_slot(&tables.functions, (*function)->name) = *function;
    VECTOR_EACH (pattern, &emitter->program->patterns)
        add_pattern(&tables, *pattern);
    add_table(output, "ptap_site", "module_models", &tables.models);
    add_table(output, "ptap_pattern", "module_patterns", &tables.patterns);
    table_release(&tables.functions);
    return c_format(emitter,
                    "    .patterns = module_patterns,\n    .pattern_count = %zu,\n"
                    "    .models = module_models,\n    .model_count = %zu,\n",
                    tables.pattern_count, tables.model_count);
}
