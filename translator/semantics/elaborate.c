/* Pass 2. The order of the steps decides which scripts are accepted, and follows SystemTap's:
   unknown names are errors even in dead code; code with no effect goes before types are inferred;
   branches that constants rule out go after it, but before unknown types and unavailable target
   values are reported. */
#include "translator/semantics/elaboration.h"

#include "translator/semantics/point_tree.h"
#include "translator/syntax/syntax.h"

#include <string.h>

struct elaboration *elaboration_start(struct translation *translation)
{
    struct elaboration *elaboration = ARENA_NEW(&translation->arena, struct elaboration);
    translation->elaboration = elaboration;
    translation->diagnostics.phase = "semantic";
    elaboration->translation = translation;
    elaboration->arena = &translation->arena;
    elaboration->diagnostics = &translation->diagnostics;
    elaboration->program = &translation->program;
    point_tree_start(elaboration);
    VECTOR_EACH (script, &translation->scripts)
        index_script(elaboration, *script);
    VECTOR_EACH (script, &translation->tapsets)
        index_script(elaboration, *script);
    if (translation->syntax->argument_script)
        index_script(elaboration, translation->syntax->argument_script);
    point_tree_seal(elaboration);
    return elaboration;
}

void elaboration_release(struct elaboration *elaboration)
{
    if (!elaboration)
        return;
    table_release(&elaboration->functions);
    table_release(&elaboration->globals);
    table_release(&elaboration->scoped);
    VECTOR_RELEASE(&elaboration->live);
}

void **scoped_slot(struct elaboration *elaboration, const void *owner, const char *name)
{
    char small[128];
    size_t size = sizeof owner + strlen(name);
    char *key = size <= sizeof small ? small : memory_allocate(size);
    memcpy(key, &owner, sizeof owner);
    memcpy(key + sizeof owner, name, size - sizeof owner);
    void **place = table_slot_bytes(&elaboration->scoped, key, size);
    if (key != small)
        free(key);
    return place;
}

void report_overflow(struct elaboration *elaboration, struct source_span span, int limit,
                     const char *what)
{
    if (!elaboration->overflowed)
        report_error(elaboration->diagnostics, span, "the script expands to more than %d %s", limit,
                     what);
    elaboration->overflowed = true;
}

void count_operations(struct elaboration *elaboration, size_t count, struct source_span span)
{
    elaboration->copied_nodes += count;
    if (elaboration->copied_nodes > COPIED_NODES_MAX)
        report_overflow(elaboration, span, COPIED_NODES_MAX, "operations");
}

struct node *copy_code(struct elaboration *elaboration, const struct node *node)
{
    struct node *copy = node_copy(elaboration->arena, node);
    if (copy)
        count_operations(elaboration, node_weight(copy), node->span);
    return copy;
}

bool is_users_code(const struct node *node)
{
    const struct source *source = node->span.source;
    return !node->is_synthetic && source && source->kind == SOURCE_USER;
}

void enter_body(struct elaboration *elaboration, const struct body *body)
{
    elaboration->diagnostics->aliases = body ? body->aliases : NULL;
}

/* Does one piece of the waiting work. False if there is none. */
static bool expand_next(struct elaboration *elaboration)
{
    if (elaboration->scripts_derived < elaboration->used.count) {
        struct script *script = elaboration->used.items[elaboration->scripts_derived++];
        VECTOR_EACH (probe, &script->probes)
            if (!elaboration->translation->listing)
                derive_probe(elaboration, *probe);
    } else if (elaboration->handlers_expanded < elaboration->derived.count) {
        expand_handler(elaboration, elaboration->derived.items[elaboration->handlers_expanded++]);
    } else if (elaboration->functions_expanded < elaboration->reached.count) {
        expand_function(elaboration, elaboration->reached.items[elaboration->functions_expanded++]);
    } else {
        return expand_waiting(elaboration, false) || expand_waiting(elaboration, true);
    }
    return true;
}

void expand_program(struct elaboration *elaboration)
{
    while (!elaboration->overflowed && expand_next(elaboration))
        enter_body(elaboration, NULL);
}

static void use_own_scripts(struct elaboration *elaboration)
{
    struct translation *translation = elaboration->translation;
    VECTOR_EACH (script, &translation->scripts) {
        use_script(elaboration, *script);
        VECTOR_EACH (global, &(*script)->globals)
            reach_global(elaboration, *global);
    }
}

static void require_probes(struct elaboration *elaboration)
{
    if (elaboration->derived.count || elaboration->diagnostics->error_count)
        return;
    struct diagnostic *error = diagnostic_new(elaboration->diagnostics, NOWHERE, "no probes found");
    VECTOR_EACH (script, &elaboration->translation->scripts)
        if ((*script)->probes.count && !error->notes.count)
            diagnostic_note(error, (*script)->probes.items[0]->points.items[0]->span,
                            "every probe point is optional, and none matched; "
                            "take away a '?' or '!' to see why");
    diagnostic_report(elaboration->diagnostics, error);
}

static void warn_of_unused_arguments(struct elaboration *elaboration)
{
    const struct syntax *syntax = elaboration->translation->syntax;
    if (!syntax->argument_script || syntax->argument_script->is_used)
        return;
    for (size_t index = 0; index < syntax->argument_count; index++)
        if (!syntax->argument_used[index])
            report_warning(elaboration->diagnostics, NOWHERE,
                           "the script does not use its argument %zu, '%s'", index + 1,
                           elaboration->translation->options->arguments[index]);
}

static void resolve_names(struct elaboration *elaboration)
{
    use_own_scripts(elaboration);
    expand_program(elaboration);
    require_probes(elaboration);
}

static void examine_uses(struct elaboration *elaboration)
{
    find_live_bodies(elaboration);
    check_details(elaboration);
    count_uses(elaboration);
    warn_of_unassigned(elaboration);
    warn_of_unused_arguments(elaboration);
    choose_displayed_globals(elaboration);
}

static bool has_code(const struct handler *handler)
{
    return handler->body->kind != NODE_BLOCK || handler->body->items.count;
}

static const struct handler *first_with_code(const struct elaboration *elaboration, bool in_aliases)
{
    VECTOR_EACH (handler, &elaboration->program->handlers)
        if (has_code(*handler) && (in_aliases || !(*handler)->probe->aliases))
            return *handler;
    return NULL;
}

static bool is_session_family(const char *name)
{
    static const char *const names[] = {"begin", "end", "error", "never", "summary", "timer"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (strcmp(name, names[index]) == 0)
            return true;
    return false;
}

/* The first handler, if all are empty and none is in a target.
   Empty probes in a process are still worth running: they show what a probe costs. */
static const struct handler *first_of_idle(const struct elaboration *elaboration)
{
    const handler_list *handlers = &elaboration->program->handlers;
    VECTOR_EACH (handler, handlers) {
        const char *family = (*handler)->probe->point->components.items[0].name;
        if ((*handler)->probe->aliases || has_code(*handler) || !is_session_family(family))
            return NULL;
    }
    return handlers->count ? handlers->items[0] : NULL;
}

static void prune_and_infer(struct elaboration *elaboration)
{
    const struct translator_options *options = elaboration->translation->options;

    const struct handler *written = first_with_code(elaboration, false);
    if (!written && !translator_has_targets(options))
        written = first_of_idle(elaboration);
    /* A function has its types checked even if every call to it is dropped. */
    VECTOR_EACH (body, &elaboration->live)
        if ((*body)->function)
            VECTOR_PUSH_IN(elaboration->arena, &elaboration->roots, *body);
    remove_dead_code(elaboration, false);
    infer_types(elaboration);
    elaboration->roots.count = 0;
    remove_dead_code(elaboration, true);
    report_problems(elaboration);
    if (written && !first_with_code(elaboration, true) && !options->timing &&
        !options->unoptimized && !elaboration->diagnostics->error_count)
        report_error(elaboration->diagnostics, written->probe->span,
                     "no probes found that have any effect: nothing is printed or kept");
}

static void finish_types(struct elaboration *elaboration)
{
    add_display_probes(elaboration);
    find_live_bodies(elaboration);
    settle_types(elaboration);
    find_effects(elaboration);
    check_statements(elaboration);
}

void elaborate(struct elaboration *elaboration)
{
    static void (*const steps[])(struct elaboration *) = {
        resolve_names,    examine_uses,  prune_and_infer,   finish_types,
        assemble_program, use_snapshots, mark_late_samples,
    };
    for (size_t index = 0; index < COUNT_OF(steps); index++) {
        steps[index](elaboration);
        enter_body(elaboration, NULL);
        if (elaboration->diagnostics->error_count)
            return;
    }
}

void type_library(struct elaboration *elaboration)
{
    elaboration->translation->listing = true;
    VECTOR_EACH (script, &elaboration->translation->tapsets)
        VECTOR_EACH (function, &(*script)->functions)
            reach_function(elaboration, *function);
    bind_code(elaboration, NULL, NULL);
    elaboration->roots = elaboration->reached;
    find_live_bodies(elaboration);
    infer_types(elaboration);
    VECTOR_EACH (body, &elaboration->reached) {
        (*body)->function->type = cell_type(&(*body)->result);
        VECTOR_EACH (parameter, &(*body)->function->parameters)
            settle_variable(*parameter);
    }
}
