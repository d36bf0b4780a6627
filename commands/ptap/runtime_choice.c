/* Whether the kernel runtime can take the user runtime's place. */
#include "commands/ptap/runtime_choice.h"

#include "commands/ptap/message.h"
#include "runner/kernel/loader.h"
#include "translator/core/translation.h"

#include <unistd.h>

void runtime_choice_begin(struct runtime_choice *choice, struct options *options,
                          struct translation *translation)
{
    *choice = (struct runtime_choice){.options = options};
    if (options->names_runtime || options->translator.kernel_runtime || options->tool ||
        options->runner.courier || options->runner.has_user)
        return;
    choice->stream = open_memstream(&choice->messages, &choice->size);
    if (choice->stream) {
        choice->translation = translation;
        translation->diagnostics.stream = choice->stream;
    }
}

/* With -r nothing is loaded here. */
static const char *obstacle(const struct options *options)
{
    if (geteuid() != 0)
        return "that needs root. Use sudo; or build it with --runtime=kernel -p4 -m NAME, for root "
               "to run";
    return options->kernel.given_tree ? NULL : kernel_loading_obstacle();
}

/* A script that can run without its optional kernel probes is not made to fail for their sake. */
static bool has_headers(struct options *options)
{
    return file_is_regular(arena_format(&options->arena, "%s/Makefile", options->kernel.tree));
}

bool runtime_choice_make(struct runtime_choice *choice, bool is_translated)
{
    struct options *options = choice->options;
    struct translation *translation = choice->translation;
    if (!translation)
        return false;
    choice->translation = NULL;
    translation->diagnostics.stream = stderr;
    fclose(choice->stream);
    bool is_needed = is_translated
                         ? translation->needs_kernel_runtime && options->action == ACTION_SCRIPT
                         : translation->needs_kernel_runtime || translation->lacks_target;
    const char *refusal = is_needed ? obstacle(options) : NULL;
    bool changes = is_needed && !refusal && (!is_translated || has_headers(options));
    if (!changes)
        fwrite(choice->messages, 1, choice->size, stderr);
    free(choice->messages);
    if (refusal && !is_translated && translation->needs_kernel_runtime)
        message_note("the script needs the kernel runtime, but %s", refusal);
    if (changes && options->action == ACTION_SCRIPT)
        message_note("the script needs the kernel runtime, so it gets --runtime=kernel");
    options->translator.kernel_runtime = changes;
    return changes;
}
