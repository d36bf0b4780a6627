/* The command line. Flags are spelt and behave as stap's; as there, they may follow the script's
   name, so an argument that starts with a dash comes after "--". */
#include "cli/options.h"

#include "cli/message.h"
#include "cli/tools.h"
#include "cli/values.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/near.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum long_option {
    OPTION_COLOR = 256,
    OPTION_COMPATIBLE,
    OPTION_COVERAGE,
    OPTION_DISABLE_CACHE,
    OPTION_DUMP_FUNCTIONS,
    OPTION_DUMP_PROBE_ALIASES,
    OPTION_DUMP_PROBE_TYPES,
    OPTION_HIDE_GLOBALS,
    OPTION_FORMAT,
    OPTION_NEVER_NEEDED,
    OPTION_OVERFLOW,
    OPTION_PASS_VERBOSITY,
    OPTION_POISON_CACHE,
    OPTION_PRIVILEGE,
    OPTION_RUNTIME,
    OPTION_SITES_OFF,
    OPTION_SKIP_BAD_VARIABLES,
    OPTION_SUPPRESS_HANDLER_ERRORS,
    OPTION_SUPPRESS_TIME_LIMITS,
    OPTION_TOOL,
    OPTION_UNWIND,
};

static const char short_options[] = ":a:B:bc:D:d:E:e:FG:ghI:kL:l:m:o:Pp:r:S:s:T:tuVvWwx:";

static const struct option long_options[] = {
    {"all-modules", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"check-version", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"color", optional_argument, NULL, OPTION_COLOR},
    {"colour", optional_argument, NULL, OPTION_COLOR},
    {"compatible", required_argument, NULL, OPTION_COMPATIBLE},
    {"coverage", required_argument, NULL, OPTION_COVERAGE},
    {"disable-cache", no_argument, NULL, OPTION_DISABLE_CACHE},
    {"download-debuginfo", optional_argument, NULL, OPTION_NEVER_NEEDED},
    {"dump-functions", no_argument, NULL, OPTION_DUMP_FUNCTIONS},
    {"dump-probe-aliases", no_argument, NULL, OPTION_DUMP_PROBE_ALIASES},
    {"dump-probe-types", no_argument, NULL, OPTION_DUMP_PROBE_TYPES},
    {"dyninst", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"help", no_argument, NULL, 'h'},
    {"ldd", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"no-global-var-display", no_argument, NULL, OPTION_HIDE_GLOBALS},
    {"overflow", required_argument, NULL, OPTION_OVERFLOW},
    {"poison-cache", no_argument, NULL, OPTION_POISON_CACHE},
    {"privilege", required_argument, NULL, OPTION_PRIVILEGE},
    {"prologue-searching", optional_argument, NULL, OPTION_NEVER_NEEDED},
    {"runtime", required_argument, NULL, OPTION_RUNTIME},
    {"save-uprobes", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"sites-off", no_argument, NULL, OPTION_SITES_OFF},
    {"skip-badvars", no_argument, NULL, OPTION_SKIP_BAD_VARIABLES},
    {"suppress-handler-errors", no_argument, NULL, OPTION_SUPPRESS_HANDLER_ERRORS},
    {"suppress-time-limits", no_argument, NULL, OPTION_SUPPRESS_TIME_LIMITS},
    {"unprivileged", no_argument, NULL, OPTION_PRIVILEGE},
    {"tool", required_argument, NULL, OPTION_TOOL},
    {"unwind", required_argument, NULL, OPTION_UNWIND},
    {"version", no_argument, NULL, 'V'},
    {"vp", required_argument, NULL, OPTION_PASS_VERBOSITY},
    {0},
};

static bool add_word(struct options *options, word_list *list, const char *word)
{
    VECTOR_PUSH_IN(&options->arena, list, word);
    return true;
}

static bool set_once(const char **place, const char *value, char flag)
{
    if (*place)
        return refuse("-%c can be given only once%s", flag,
                      flag == 'e' ? "; add further scripts with -E" : "");
    *place = value;
    return true;
}

static bool set_action(struct options *options, enum action action, const char *points)
{
    if (options->action != ACTION_SCRIPT)
        return refuse("only one of -l, -L and the --dump options can be given");
    options->action = action;
    options->points = points;
    return true;
}

static bool *switch_of(struct options *options, int option)
{
    switch (option) {
    case 'g':
        return &options->translator.guru;
    case 'k':
        return &options->keep;
    case 't':
        return &options->translator.timing;
    case 'u':
        return &options->translator.unoptimized;
    case 'W':
        return &options->translator.warnings_are_errors;
    case 'w':
        return &options->translator.no_warnings;
    case OPTION_DISABLE_CACHE:
        return &options->disable_cache;
    case OPTION_HIDE_GLOBALS:
        return &options->translator.hide_globals;
    case OPTION_POISON_CACHE:
        return &options->poison_cache;
    case OPTION_SKIP_BAD_VARIABLES:
        return &options->translator.skip_bad_variables;
    case OPTION_SUPPRESS_HANDLER_ERRORS:
        return &options->translator.suppress_handler_errors;
    case OPTION_SUPPRESS_TIME_LIMITS:
        return &options->translator.suppress_time_limits;
    default:
        return NULL;
    }
}

static bool apply(struct options *options, int option, const char *value)
{
    struct runner_options *runner = &options->runner;
    switch (option) {
    case 'a':
        return strcmp(value, "x86_64") == 0 || refuse("-a takes only x86_64, not '%s'", value);
    case 'B':
        return add_word(options, &options->make_flags, value);
    case 'c':
        return set_once(&options->command, value, 'c');
    case 'D':
        return add_word(options, &options->definitions, value);
    case 'E':
        return add_word(options, &options->extra_scripts, value);
    case 'e':
        return set_once(&options->script, value, 'e');
    case 'G':
        return value_check_setting(value) && add_word(options, &options->settings, value);
    case 'I':
        return add_word(options, &options->tapset_path, value);
    case 'L':
        return set_action(options, ACTION_LIST_VARIABLES, value);
    case 'l':
        return set_action(options, ACTION_LIST, value);
    case 'm':
        return value_read_module_name(value, &options->arena, &options->module_name);
    case 'o':
        runner->output_path = value;
        return *value || refuse("-o takes the name of a file, and this one is empty");
    case 'p':
        return value_read_pass(value, &options->last_pass);
    case 'r':
        return set_once(&options->kernel.tree, value, 'r');
    case 'S':
        return value_read_file_limits(value, &runner->output_file_size, &runner->output_file_count);
    case 's':
        return value_read_buffer_size(value, &runner->buffer_size);
    case 'T':
        return value_read_time_limit(value, &runner->time_limit);
    case 'v':
        return value_add_verbosity("11111", options->verbosity);
    case 'x':
        if (runner->target)
            return refuse("-x can be given only once; name further processes as process(PID)");
        return value_read_pid(value, &runner->target);
    case OPTION_COLOR:
        return value_read_color(value ? value : "always", &runner->color);
    case OPTION_COMPATIBLE:
        options->translator.compatible = value;
        return value_check_version(value);
    case OPTION_COVERAGE:
        runner->coverage_path = value;
        return true;
    case OPTION_DUMP_FUNCTIONS:
        return set_action(options, ACTION_DUMP_FUNCTIONS, NULL);
    case OPTION_DUMP_PROBE_ALIASES:
        return set_action(options, ACTION_DUMP_PROBE_ALIASES, NULL);
    case OPTION_DUMP_PROBE_TYPES:
        return set_action(options, ACTION_DUMP_PROBE_TYPES, NULL);
    case OPTION_FORMAT:
        runner->format = value;
        return true;
    case OPTION_TOOL:
        if (options->tool)
            return refuse("--tool can be given only once");
        options->tool = value;
        return strcmp(value, "list") != 0 || set_action(options, ACTION_LIST_TOOLS, NULL);
    case OPTION_UNWIND:
        return value_read_unwind(value, &options->translator.snapshot_bytes);
    case OPTION_OVERFLOW:
        return value_read_overflow(value, &runner->overflow);
    case OPTION_SITES_OFF:
        return runner->sites_off = true;
    case OPTION_PASS_VERBOSITY:
        return value_add_verbosity(value, options->verbosity);
    case OPTION_RUNTIME:
        return value_read_runtime(value, &options->translator.kernel_runtime);
    case OPTION_PRIVILEGE:
        options->translator.privilege = value ? value : "stapusr";
        return value_check_privilege(options->translator.privilege);
    case 'F':
        return refuse("-F, SystemTap's flight recorder, is an option that ptap does not have; "
                      "run ptap in the background, with -o and -S");
    case 'b':
    case 'd':
    case 'P':
    case OPTION_NEVER_NEEDED:
        return true;
    default:
        return refuse("-%c is an option of SystemTap's that ptap does not have", option);
    }
}

static bool refuse_long_option(const char *word)
{
    char *name = memory_format("%.*s", (int)strcspn(word, "="), word);
    struct arena arena = {0};
    struct near_names near = {.wanted = name};
    for (const struct option *option = long_options; option->name; option++)
        near_offer(&near, arena_format(&arena, "--%s", option->name));
    struct text hint = {0};
    near_describe(&near, &hint);
    if (optopt)
        message_error("%s takes no value", name);
    else if (near.count)
        message_error("unknown option %s; did you mean %s?", name, text_string(&hint));
    else
        message_error("unknown option %s; ptap --help lists the options", name);
    text_release(&hint);
    arena_release(&arena);
    free(name);
    return false;
}

/* `word` is the last that getopt finished with: within "-vz9" that is still the one before. */
static bool refuse_option(int problem, const char *word)
{
    bool is_long = optopt == 0 || optopt >= OPTION_COLOR || optopt == 'h' || optopt == 'V';
    if (problem == ':')
        return is_long ? refuse("%s needs a value", word) : refuse("-%c needs a value", optopt);
    if (is_long)
        return refuse_long_option(word);
    if (optopt >= '0' && optopt <= '9')
        return refuse("unknown option -%c; put -- before an argument that is negative", optopt);
    return refuse("unknown option -%c; ptap --help lists the options", optopt);
}

static bool read_flags(struct options *options, int count, char **words)
{
    for (int option;
         (option = getopt_long(count, words, short_options, long_options, NULL)) >= 0;) {
        if (option == 'h' || option == 'V') {
            options->action = option == 'h' ? ACTION_HELP : ACTION_VERSION;
            return true;
        }
        bool *flag = switch_of(options, option);
        if (flag)
            *flag = true;
        else if (option == '?' || option == ':')
            return refuse_option(option, words[optind - 1]);
        else if (!apply(options, option, optarg))
            return false;
        message_set_color(options->runner.color);
    }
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
            add_word(options, &split, words[i]);
            continue;
        }
        char *rest = arena_string(&options->arena, words[i]);
        for (char *word; (word = strtok_r(rest, " \t\r", &rest));)
            add_word(options, &split, word);
    }
    add_word(options, &split, NULL);
    split.count--;
    return split;
}

static const char *flag_that_needs_script(const struct options *options)
{
    const struct translator_options *translator = &options->translator;
    const struct {
        bool given;
        const char *flag;
    } flags[] = {
        {options->definitions.count, "-D"},
        {options->extra_scripts.count, "-E"},
        {options->module_name, "-m"},
        {options->kernel.tree, "-r"},
        {options->make_flags.count, "-B"},
        {options->last_pass != PASS_RUN, "-p"},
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
        if (!apply(options, 'G', *operands))
            return false;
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
    struct failure failure;
    if (!installation_check_whole(&failure))
        return refuse("%s", failure.message);
    for (; *operands; operands++)
        add_word(options, &options->arguments, *operands);
    return !options->tool || options->action != ACTION_SCRIPT || tools_choose(options);
}

static bool check_combinations(const struct options *options)
{
    if (options->command && options->runner.target)
        return refuse("-c and -x cannot be given together");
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
    struct failure failure;
    return runner_check_format(&options->runner, &failure) || refuse("%s", failure.message);
}

static void complete_tapset_path(struct options *options)
{
    word_list path = {0};
    VECTOR_EACH (folder, &options->tapset_path) {
        if (file_is_folder(*folder))
            add_word(options, &path, *folder);
        else if (!options->translator.no_warnings)
            message_warning("-I %s: no such folder", *folder);
    }
    const char *chosen = getenv("PTAP_TAPSET_PATH");
    char *rest = arena_string(&options->arena, chosen ? chosen : "");
    for (char *folder; (folder = strtok_r(rest, ":", &rest));)
        if (file_is_folder(folder))
            add_word(options, &path, folder);
    add_word(options, &path, arena_format(&options->arena, "%s/tapset", installation_data()));
    options->tapset_path = path;
}

static const char *const *ended(struct options *options, word_list *list)
{
    add_word(options, list, NULL);
    list->count--;
    return list->items;
}

static void share_out(struct options *options)
{
    struct translator_options *translator = &options->translator;
    translator->tapset_path = ended(options, &options->tapset_path);
    translator->arguments = ended(options, &options->arguments);
    translator->definitions = ended(options, &options->definitions);
    translator->settings = ended(options, &options->settings);
    translator->target = options->runner.target;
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

    options->runner.settings = translator->settings;
    options->runner.verbosity = options->verbosity[PASS_RUN];
    options->runner.no_warnings = translator->no_warnings;
}

bool options_read(struct options *options, int count, char **words)
{
    *options = (struct options){.last_pass = PASS_RUN};
    value_read_color("auto", &options->runner.color);
    message_set_color(options->runner.color);
    word_list split = split_interpreter_line(options, count, words);
    words = (char **)split.items;
    if (!read_flags(options, split.count, words))
        return false;
    if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
        return true;
    if (!read_operands(options, words + optind) || !check_combinations(options))
        return false;
    complete_tapset_path(options);
    share_out(options);
    struct failure failure;
    if (options->kernel.tree && !(options->translator.kernel_release = kernel_release(
                                      options->kernel.tree, &options->arena, &failure)))
        return refuse("%s", failure.message);
    return emit_check_options(&options->emit, &failure) || refuse("%s", failure.message);
}
