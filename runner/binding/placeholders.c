/* tools/prebuild gives the placeholders. */
#include "runner/binding/placeholders.h"

#include "binary/elf/libraries.h"
#include "translator/core/tree.h"
#include "translator/probes/system_calls.h"

#define OPENING "<argument "

/* The argument for which the text starts with a placeholder, or NULL. */
static const char *argument_at(const char *text, const char *const *arguments)
{
    if (strncmp(text, OPENING, strlen(OPENING)) != 0)
        return NULL;
    for (int index = 0; arguments[index]; index++)
        if (text[strlen(OPENING)] == '1' + index)
            return arguments[index];
    return NULL;
}

/* In text of the script language, a placeholder is a whole string. */
static const char *filled(struct arena *arena, const char *text, const char *const *arguments)
{
    struct text result = {0};
    while (*text) {
        const char *argument = *text == '"' ? argument_at(text + 1, arguments) : NULL;
        if (argument)
            print_string_literal(&result, argument);
        else
            text_add_character(&result, *text);
        text += argument ? strlen("\"" OPENING "1>\"") : 1;
    }
    text = arena_string(arena, text_string(&result));
    text_release(&result);
    return text;
}

/* A tool whose first argument names system calls is built with a site for every call. Those that
   the argument leaves out become of no kind, and so are never armed. */
static void narrow_calls(struct module *module, const char *names)
{
    const bool *chosen = system_calls_choose(names, &module->bindings, NULL);
    for (uint32_t index = 0; chosen && index < module->about.site_count; index++) {
        struct ptap_site *site = &module->sites[index];
        if (site->flags & PTAP_SITE_ONE_CALL && ptap_system_call_at(site->parameter) &&
            !chosen[site->parameter])
            site->kind = PTAP_SITE_KINDS;
    }
}

void placeholders_fill(struct module *module, const struct runner_options *options)
{
    const char *const *arguments = options->tool_arguments;
    if (!arguments)
        return;
    if (*arguments && module->site_kinds & MODULE_SYSCALL_KINDS)
        narrow_calls(module, *arguments);
    for (uint32_t index = 0; index < module->about.pattern_count; index++) {
        struct ptap_pattern *pattern = &module->patterns[index];
        const char *library = argument_at(pattern->files, arguments);
        char *files = library ? library_real_pattern(library) : NULL;
        pattern->files = files ? arena_string(&module->bindings, files) : pattern->files;
        pattern->request = filled(&module->bindings, pattern->request, arguments);
        free(files);
    }
    for (uint32_t index = 0; index < module->about.probe_count; index++)
        module->probes[index].name =
            filled(&module->bindings, module->probes[index].name, arguments);
    for (uint32_t index = 0; options->sample_period && index < module->about.site_count; index++)
        if (module->sites[index].kind == PTAP_SITE_PROFILE)
            module->sites[index].parameter = (int64_t)options->sample_period;
}
