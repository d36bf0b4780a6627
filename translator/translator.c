/* The order of the work in passes 1 and 2, and the life of a translation. */
#include "translator/translator.h"
#include "translator/semantics/elaboration.h"
#include "translator/syntax/syntax.h"

struct translation *translator_new(const struct translator_options *options)
{
    struct translation *translation = memory_allocate(sizeof *translation);
    translation->options = translation->program.options = options;
    translation->program.arena = &translation->arena;
    translation->diagnostics = (struct diagnostics){
        .arena = &translation->arena,
        .stream = stderr,
        .color = options->color,
        .no_warnings = options->no_warnings,
        .warnings_are_errors = options->warnings_are_errors,
        .phase = "parse",
    };
    syntax_start(translation);
    return translation;
}

void translator_release(struct translation *translation)
{
    if (!translation)
        return;
    translation_release_states(translation);
    elaboration_release(translation->elaboration);
    syntax_release(translation);
    table_release(&translation->program.indexes);
    table_release(&translation->program.fixed);
    table_release(&translation->diagnostics.reported);
    arena_release(&translation->arena);
    free(translation);
}

void translator_add_script(struct translation *translation, const char *name, const char *text,
                           size_t size)
{
    VECTOR_PUSH_IN(&translation->arena, &translation->sources,
                   source_new(&translation->arena, name, size ? text : "", size, SOURCE_USER));
}

static bool pass_succeeded(struct translation *translation)
{
    struct diagnostics *diagnostics = &translation->diagnostics;
    diagnostics->aliases = NULL;
    if (!diagnostics->error_count && diagnostics->warnings_are_errors && diagnostics->warnings_seen)
        report_error(diagnostics, NOWHERE, "there were warnings, and -W makes them errors");
    return !diagnostics->error_count;
}

static bool is_empty(const struct script *script)
{
    return !script->probes.count && !script->aliases.count && !script->functions.count &&
           !script->globals.count && !script->embedded.count;
}

bool translator_parse(struct translation *translation)
{
    library_load(translation);
    VECTOR_EACH (source, &translation->sources) {
        struct script *script = parse_script(translation, *source);
        if (script && is_empty(script) && translation->sources.count == 1)
            report_error(&translation->diagnostics, NOWHERE,
                         "%s is empty: it has no probe, function or global", (*source)->name);
        else if (script)
            VECTOR_PUSH_IN(&translation->arena, &translation->scripts, script);
    }
    return pass_succeeded(translation);
}

struct program *translator_elaborate(struct translation *translation)
{
    elaborate(elaboration_start(translation));
    return pass_succeeded(translation) ? &translation->program : NULL;
}

struct script *const *translator_tapsets(struct translation *translation, size_t *count)
{
    *count = translation->tapsets.count;
    return translation->tapsets.items;
}

bool translator_type_tapsets(struct translation *translation)
{
    type_library(elaboration_start(translation));
    return pass_succeeded(translation);
}
