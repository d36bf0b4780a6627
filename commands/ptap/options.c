/* The command line as a whole: its operands, which flags go together, and what each part is given.
 */
#include "commands/ptap/options.h"
#include "runner/front/views/view.h"
#include "runner/runner.h"

#include "commands/ptap/flags.h"
#include "commands/ptap/message.h"
#include "commands/ptap/tools.h"
#include "commands/ptap/values.h"
#include "runner/front/http/address.h"
#include "support/file.h"
#include "support/install/installation.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_SERIES 20000 /* of one metric */

bool options_add_word(struct options *options, word_list *list, const char *word)
{
    VECTOR_PUSH_IN(&options->arena, list, word);
    return true;
}

/* The kernel passes all that follows the program on a "#!" line as one word, with the carriage
   return of a CRLF file. */
static bool is_interpreter_line(const char *word, const char *path)
{
    FILE *file = strpbrk(word, " \t\r") && file_is_regular(path) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char line[512];
    bool found =
        fgets(line, sizeof line, file) && strncmp(line, "#!", 2) == 0 && strstr(line, word);
    fclose(file);
    return found;
}

static word_list split_interpreter_line(struct options *options, int count, char **words)
{
    word_list split = {0};
    for (int i = 0; i < count; i++) {
        if (i != 1 || count < 3 || !is_interpreter_line(words[1], words[2])) {
            options_add_word(options, &split, words[i]);
            continue;
        }
        char *rest = arena_string(&options->arena, words[i]);
        for (char *word; (word = strtok_r(rest, " \t\r", &rest));)
            options_add_word(options, &split, word);
    }
    options_add_word(options, &split, NULL);
    split.count--;
    return split;
}

static const char *flag_that_needs_script(const struct options *options)
{
    const struct translator_options *translator = &options->translator;
    bool runs = options->last_pass == PASS_RUN; /* otherwise its script is built again */
    const struct {
        bool given;
        const char *flag;
    } flags[] = {
        {options->definitions.count, "-D"},
        {options->extra_scripts.count, "-E"},
        {runs && options->module_name, "-m"},
        {runs && options->kernel.tree, "-r"},
        {runs && options->make_flags.count, "-B"},
        {translator->timing, "-t"},
        {translator->snapshot_bytes, "--unwind"},
        {options->runner.coverage_path, "--coverage"},
        {translator->hide_globals, "--no-global-var-display"},
        {translator->skip_bad_variables, "--skip-badvars"},
        {translator->suppress_handler_errors, "--suppress-handler-errors"},
        {translator->suppress_time_limits, "--suppress-time-limits"},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].given)
            return flags[i].flag;
    return NULL;
}

/* Whether a module that was built with no flags would do, provided that it takes the values of -G.
 */
static bool asks_nothing_of_build(const struct options *options)
{
    VECTOR_EACH (flag, &options->shaping_flags)
        if (strcmp(flag->name, "-w") != 0 && strcmp(flag->name, "-G") != 0)
            return false;
    return !flag_that_needs_script(options) && options->last_pass == PASS_RUN && !options->keep &&
           !options->poison_cache && !options->translator.kernel_runtime;
}

static bool read_module_operands(struct options *options, char **operands)
{
    options->action = ACTION_MODULE;
    options->translator.kernel_runtime = runner_is_kernel_module(options->file);
    const char *flag = flag_that_needs_script(options);
    if (flag)
        return refuse("%s is a built module, so it is too late for %s", options->file, flag);
    for (; *operands; operands++) {
        if (!strchr(*operands, '='))
            return refuse("a module takes only NAME=VALUE, not '%s': a script's arguments are "
                          "fixed when it is built",
                          *operands);
        if (!value_check_setting(*operands))
            return false;
        options_add_word(options, &options->settings, *operands);
    }
    return true;
}

static bool read_operands(struct options *options, char **operands)
{
    if (options->action != ACTION_SCRIPT && options->script)
        return refuse("-e cannot be given with a listing; -E can");
    if (options->tool && options->script)
        return refuse("-e cannot be given with --tool; -E can");
    if (options->action == ACTION_SCRIPT && !options->script && !options->tool) {
        if (!*operands)
            return refuse("no script: give a file, - for standard input, or -e SCRIPT "
                          "(see ptap --help)");
        options->file = *operands++;
        if (strcmp(options->file, "-") != 0 && file_is_regular(options->file) &&
            runner_is_module(options->file))
            return read_module_operands(options, operands);
    }
    for (; *operands; operands++)
        options_add_word(options, &options->arguments, *operands);
    bool is_plain = asks_nothing_of_build(options);
    if ((options->tool || options->runner.cgroup) && !options->translator.any_program)
        flags_apply_shaping(options, "--any-program", "");
    if (options->tool && options->action == ACTION_SCRIPT && !tools_choose(options, is_plain))
        return false;
    struct failure failure;
    return options->action == ACTION_MODULE || options->action == ACTION_LIST_TOOLS ||
           installation_check_whole(&failure) || refuse("%s", failure.message);
}

static bool check_combinations(const struct options *options)
{
    const struct runner_options *runner = &options->runner;
    if (options->command && (runner->targets.count || runner->cgroup))
        return refuse("-c and %s cannot be given together", runner->cgroup ? "--cgroup" : "-x");
    if (runner->no_descendants && (runner->cgroup || !(options->command || runner->targets.count)))
        return refuse("--no-descendants is for -c or -x, and not for --cgroup or probes by name");
    if (runner->has_user && options->translator.kernel_runtime)
        return refuse("--user is for the user runtime: a kernel module serves all users at once");
    if (options->translator.no_warnings && options->translator.warnings_are_errors)
        return refuse("-w and -W cannot be given together");
    if (options->translator.suppress_time_limits && !options->translator.guru)
        return refuse("--suppress-time-limits needs guru mode (-g)");
    const char *privilege = options->translator.privilege;
    if (options->translator.guru && privilege && strcmp(privilege, "stapdev") != 0)
        return refuse("-g cannot be given with the privilege %s", privilege);
    if (options->make_flags.count && !options->translator.kernel_runtime)
        return refuse("-B is for the kernel runtime: add --runtime=kernel");
    if (options->runner.output_file_size && !options->runner.output_path)
        return refuse("-S needs an output file (-o)");
    if (runner->most_series && !runner->metrics_address)
        return refuse("--max-series is for --metrics");
    struct failure failure;
    return (view_check_format(runner, &failure) &&
            (!runner->metrics_address || address_check(runner->metrics_address, &failure))) ||
           refuse("%s", failure.message);
}

static void complete_tapset_path(struct options *options)
{
    word_list path = {0};
    VECTOR_EACH (folder, &options->tapset_path) {
        if (file_is_folder(*folder))
            options_add_word(options, &path, *folder);
        else if (!options->translator.no_warnings)
            message_warning("-I %s: no such folder", *folder);
    }
    const char *chosen = getenv("PTAP_TAPSET_PATH");
    char *rest = arena_string(&options->arena, chosen ? chosen : "");
    for (char *folder; (folder = strtok_r(rest, ":", &rest));)
        if (file_is_folder(folder))
            options_add_word(options, &path, folder);
    options_add_word(options, &path,
                     arena_format(&options->arena, "%s/tapset", installation_data()));
    options->tapset_path = path;
}

static void add_folders(struct options *options, const char *list, const char *below)
{
    char *rest = arena_string(&options->arena, list);
    for (char *folder; (folder = strtok_r(rest, ":", &rest));)
        options_add_word(options, &options->package_path,
                         arena_format(&options->arena, "%s%s", folder, below));
}

/* A folder that is listed twice would define everything twice. */
static void complete_package_path(struct options *options)
{
    word_list *path = &options->package_path;
    struct table seen = {0};
    add_folders(options, getenv("SYSTEMTAP_TAPSET") ?: "", "");
    add_folders(options, getenv("XDG_DATA_DIRS") ?: "/usr/local/share", "/systemtap/tapset");
    options_add_word(options, path,
                     arena_format(&options->arena, "%s/usr/share/systemtap/tapset",
                                  options->translator.sysroot ?: ""));
    size_t kept = 0;
    VECTOR_EACH (folder, path) {
        char *real = realpath(*folder, NULL);
        if (real && table_slot(&seen, real) && seen.entries.count > kept)
            path->items[kept++] = arena_string(&options->arena, real);
        free(real);
    }
    path->count = kept;
    table_release(&seen);
}

static const char *const *ended(struct options *options, word_list *list)
{
    options_add_word(options, list, NULL);
    list->count--;
    return list->items;
}

static void share_out(struct options *options)
{
    struct translator_options *translator = &options->translator;
    translator->tapset_path = ended(options, &options->tapset_path);
    translator->package_path = ended(options, &options->package_path);
    translator->arguments = ended(options, &options->arguments);
    translator->definitions = ended(options, &options->definitions);
    translator->settings = ended(options, &options->settings);
    translator->color = options->runner.color;
    int parse = options->verbosity[PASS_PARSE], elaborate = options->verbosity[PASS_ELABORATE];
    translator->verbosity = parse > elaborate ? parse : elaborate;

    options->emit.macros = translator->definitions;
    options->emit.coverage = options->runner.coverage_path;
    options->emit.timing = translator->timing;
    options->emit.suppress_handler_errors = translator->suppress_handler_errors;
    options->emit.suppress_time_limits = translator->suppress_time_limits;

    options->kernel.make_flags = ended(options, &options->make_flags);
    options->kernel.module_name = options->module_name;

    options->runner.most_series = options->runner.most_series ?: DEFAULT_SERIES;
    options->runner.has_file_per_interval =
        options->runner.interval && view_makes_document(&options->runner);
    options->runner.settings = translator->settings;
    options->runner.verbosity = options->verbosity[PASS_RUN];
    options->runner.shows_progress = !options->quiet && isatty(STDERR_FILENO);
    options->runner.no_warnings = translator->no_warnings;
}

bool options_complete(struct options *options)
{
    if (!check_combinations(options))
        return false;
    complete_tapset_path(options);
    complete_package_path(options);
    share_out(options);
    struct failure failure;
    if (options->kernel.tree && strchr(options->kernel.tree, '/'))
        options->translator.kernel_folder = options->kernel.tree;
    if (options->kernel.tree && !(options->translator.kernel_release = kernel_release(
                                      options->kernel.tree, &options->arena, &failure)))
        return refuse("%s", failure.message);
    return emit_check_options(&options->emit, &failure) || refuse("%s", failure.message);
}

bool options_read(struct options *options, int count, char **words)
{
    *options = (struct options){.last_pass = PASS_RUN};
    value_read_color("auto", &options->runner.color);
    message_set_color(options->runner.color);
    word_list split = split_interpreter_line(options, count, words);
    words = (char **)split.items;
    if (!flags_read(options, split.count, words))
        return false;
    if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
        return true;
    return read_operands(options, words + optind) && options_complete(options);
}
