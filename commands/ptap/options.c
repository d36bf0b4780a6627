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
#include "translator/core/target_kernel.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEFAULT_SERIES 20000 /* of one metric */

bool options_add_word(struct options *options, word_list *list, const char *word)
{
    VECTOR_PUSH_IN(&options->arena, list, word);
    return true;
}

const char *options_hold_file(struct options *options, const void *bytes, size_t size)
{
    int file = memfd_create("ptap-module", MFD_CLOEXEC);
    if (file >= 0 && file_write_descriptor(file, bytes, size))
        return arena_format(&options->arena, "/proc/self/fd/%d", file);
    message_error("cannot hold the module in memory: %m");
    return NULL;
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
        {runs && options->kernel.given_tree, "-r"},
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
    options->translator.kernel_runtime =
        runner_is_kernel_module(options->sent_file ?: options->file);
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
        const char *path = options->sent_file ?: options->file;
        if (strcmp(path, "-") != 0 && file_is_regular(path) && runner_is_module(path))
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

static bool check_hub(const struct options *options)
{
    const struct runner_options *runner = &options->runner;
    const struct fleet_plan *fleet = &options->fleet;
    bool has_containers = containers_are_chosen(&fleet->containers);
    const char *flag = fleet->hosts.count ? "--remote" : "--container";
    if (fleet->containers.node && !has_containers)
        return refuse("--node is for --container and --container-label");
    if (!options->is_hub)
        return true;
    if (has_containers && (options->command || runner_has_targets(runner)))
        return refuse("containers cannot be chosen together with -c, -x or --cgroup");
    if (has_containers && (options->last_pass != PASS_RUN || options->action > ACTION_MODULE))
        return refuse(
            "containers are chosen only for a run; to look into one, give -x or --cgroup");
    if (has_containers && fleet->hosts.count && runner_has_summaries(runner))
        return refuse("--interval and --metrics go with --remote or with containers, but not with "
                      "both: run ptap with them on each host");
    if (options->last_pass == PASS_COMPILE || options->module_name || runner->coverage_path)
        return refuse("%s cannot be given with %s, since each run has a module of its own",
                      runner->coverage_path  ? "--coverage"
                      : options->module_name ? "-m"
                                             : "-p4",
                      flag);
    if (fleet->hosts.count && options->translator.kernel_runtime &&
        options->action == ACTION_SCRIPT && options->last_pass == PASS_RUN)
        return refuse("a kernel module fits only one kernel and its files, so --remote does not "
                      "build one. Build it with --runtime=kernel -p4 -m NAME -r RELEASE, and give "
                      "--remote NAME.ko in the script's place");
    return true;
}

static bool check_combinations(const struct options *options)
{
    const struct runner_options *runner = &options->runner;
    if (!check_hub(options))
        return false;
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
    const char *chosen = options->runner.courier ? NULL : getenv("PTAP_TAPSET_PATH");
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
    if (!target_kernel_choose(&options->translator, options->kernel.given_tree, &options->arena,
                              &failure))
        return refuse("%s", failure.message);
    options->kernel.tree = target_kernel_tree(&options->translator, &options->arena);
    options->kernel.release = target_kernel_release(&options->translator, &options->arena);
    return emit_check_options(&options->emit, &failure) || refuse("%s", failure.message);
}

/* A member is a hub too if it is a host's, and has containers to choose. */
static bool look_up_names(struct options *options)
{
    struct runner_options *runner = &options->runner;
    struct arena *arena = &options->arena;
    options->is_hub = options->fleet.hosts.count ||
                      (containers_are_chosen(&options->fleet.containers) && !runner->cgroup);
    runner->has_user = options->user;
    if (options->is_hub) {
        runner->cgroup = options->cgroup;
        return true;
    }
    return (!options->cgroup || value_read_cgroup(options->cgroup, arena, &runner->cgroup)) &&
           (!options->user || value_read_user(options->user, &runner->user)) &&
           (!options->sysroot ||
            value_read_folder("--sysroot", options->sysroot, arena, &options->translator.sysroot));
}

bool options_read_words(struct options *options)
{
    size_t count = options->words.count;
    char **words =
        arena_copy(&options->arena, ended(options, &options->words), (count + 1) * sizeof *words);
    options->last_pass = PASS_RUN;
    value_read_color("auto", &options->runner.color);
    message_set_color(options->runner.color);
    if (!flags_read(options, count, words))
        return false;
    if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
        return true;
    return look_up_names(options) && read_operands(options, words + optind) &&
           options_complete(options);
}

bool options_read(struct options *options, int count, char **words)
{
    *options = (struct options){0};
    options->words = split_interpreter_line(options, count, words);
    return options_read_words(options);
}
