/* The last step: drops what was only there to be checked, and numbers and names the rest. */
#include "translator/semantics/elaboration.h"

#include <string.h>

/* Returns a C identifier that nothing else of `owner`'s has. */
static const char *unique_identifier(struct elaboration *elaboration, const void *owner,
                                     const char *name)
{
    char *base = arena_string(elaboration->arena, name);
    for (char *dollar = base; (dollar = strchr(dollar, '$'));)
        *dollar = 'S';
    for (const char *identifier = base;;) {
        void **place = scoped_slot(elaboration, owner, identifier);
        if (!*place) {
            *place = (void *)1;
            return identifier;
        }
        void **uses = scoped_slot(elaboration, owner, base);
        *uses = (void *)((uintptr_t)*uses + 1);
        identifier = arena_format(elaboration->arena, "%s_%zu", base, (size_t)*uses);
    }
}

/* Keeps those that live code mentions. Parameters always count as mentioned. */
static void number_variables(struct elaboration *elaboration, const void *owner,
                             variable_list *variables)
{
    size_t kept = 0;
    VECTOR_EACH (place, variables) {
        struct variable *variable = *place;
        if (!variable->facts->is_mentioned)
            continue;
        variable->identifier = unique_identifier(elaboration, owner, variable->name);
        variable->index = kept;
        variables->items[kept++] = variable;
    }
    variables->count = kept;
}

static bool is_needed(const struct handler *handler)
{
    bool is_empty = handler->body->kind == NODE_BLOCK && !handler->body->items.count;
    const struct source *source = handler->probe->span.source;
    return handler->sites.count && (!is_empty || !source || !source->is_shipped);
}

/* A file with sites that cannot be bound anew must not be taken for another build of it. */
static void note_pattern(struct program *program, struct handler *handler)
{
    struct pattern *pattern = handler->probe->pattern;
    if (!pattern || pattern->is_closed) {
        VECTOR_EACH (site, &handler->sites)
            if ((*site)->object != PTAP_NONE && !((*site)->flags & PTAP_SITE_INTERNAL))
                program_fix(program, program->objects.items[(*site)->object].identity);
    } else if (handler->serves) {
        VECTOR_PUSH_IN(program->arena, &handler->serves->entry_halves, handler);
    } else {
        if (!pattern->handlers.count)
            VECTOR_PUSH_IN(program->arena, &program->patterns, pattern);
        VECTOR_PUSH_IN(program->arena, &pattern->handlers, handler);
    }
}

/* The handlers of one probe are side by side. */
static void number_handlers(struct elaboration *elaboration)
{
    struct program *program = elaboration->program;
    size_t kept = 0;
    VECTOR_EACH (place, &program->handlers) {
        struct handler *handler = *place;
        if (!is_needed(handler))
            continue;
        if (!program->probes.count || VECTOR_LAST(&program->probes) != handler->probe) {
            handler->probe->index = program->probes.count;
            VECTOR_PUSH_IN(elaboration->arena, &program->probes, handler->probe);
        }
        VECTOR_EACH (site, &handler->sites)
            if (!(*site)->is_model && !(*site)->never_fires)
                VECTOR_PUSH_IN(elaboration->arena, &program->sites, *site);
        note_pattern(program, handler);
        number_variables(elaboration, &handler->locals, &handler->locals);
        program->needs |= handler->effects.needs;
        handler->index = kept;
        program->handlers.items[kept++] = handler;
    }
    program->handlers.count = kept;
}

static void number_functions(struct elaboration *elaboration)
{
    struct program *program = elaboration->program;
    find_live_bodies(elaboration);
    VECTOR_EACH (body, &elaboration->live) {
        struct function *function = (*body)->function;
        if (!function)
            continue;
        function->identifier = unique_identifier(elaboration, &program->functions, function->name);
        function->index = program->functions.count;
        VECTOR_PUSH_IN(elaboration->arena, &program->functions, function);
        number_variables(elaboration, &function->locals, &function->parameters);
        number_variables(elaboration, &function->locals, &function->locals);
    }
}

static void add_embedded(struct elaboration *elaboration, enum source_kind kind)
{
    struct program *program = elaboration->program;
    VECTOR_EACH (script, &elaboration->used) {
        if ((*script)->source->kind != kind)
            continue;
        VECTOR_EACH (embedded, &(*script)->embedded) {
            VECTOR_PUSH_IN(elaboration->arena, &program->embedded, *embedded);
            program->needs |= (*embedded)->needs;
        }
    }
}

void assemble_program(struct elaboration *elaboration)
{
    struct program *program = elaboration->program;
    number_variables(elaboration, &program->globals, &program->globals);
    number_handlers(elaboration);
    number_functions(elaboration);
    find_affected_probes(elaboration);
    add_embedded(elaboration, SOURCE_TAPSET);
    add_embedded(elaboration, SOURCE_SYNTHETIC);
    add_embedded(elaboration, SOURCE_USER);
    if (program->options->timing)
        program->needs |= PTAP_NEEDS_TIMING;
}
