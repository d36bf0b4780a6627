/* The flags of the command line, one by one. They are spelt and behave as stap's; as there, they
   may follow the script's name, so an argument that starts with a dash comes after "--". */
#include "commands/ptap/flags.h"

#include "commands/ptap/message.h"
#include "commands/ptap/values.h"
#include "machine/abi/name.h"
#include "support/install/installation.h"
#include "support/near.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

enum long_option {
    OPTION_COLOR = 256,
    OPTION_ANY_PROGRAM,
    OPTION_CGROUP,
    OPTION_CONTAINER,
    OPTION_CONTAINER_LABEL,
    OPTION_NODE,
    OPTION_REMOTE,
    OPTION_NO_DESCENDANTS,
    OPTION_USER,
    OPTION_SYSROOT,
    OPTION_TMPDIR,
    OPTION_COMPATIBLE,
    OPTION_COVERAGE,
    OPTION_DISABLE_CACHE,
    OPTION_DUMP_FUNCTIONS,
    OPTION_DUMP_PROBE_ALIASES,
    OPTION_DUMP_PROBE_TYPES,
    OPTION_HIDE_GLOBALS,
    OPTION_FORMAT,
    OPTION_INTERVAL,
    OPTION_METRICS,
    OPTION_MOST_SERIES,
    OPTION_NEVER_NEEDED,
    OPTION_OVERFLOW,
    OPTION_PASS_VERBOSITY,
    OPTION_POISON_CACHE,
    OPTION_PRIVILEGE,
    OPTION_RUNTIME,
    OPTION_SITES_OFF,
    OPTION_ALLOW_TRAPS,
    OPTION_SKIP_BAD_VARIABLES,
    OPTION_SUPPRESS_HANDLER_ERRORS,
    OPTION_SUPPRESS_TIME_LIMITS,
    OPTION_TOOL,
    OPTION_UNWIND,
};

static const char short_options[] = ":a:B:bc:D:d:E:e:FG:ghI:kL:l:m:o:Pp:qr:S:s:T:tuVvWwx:";

static const struct option long_options[] = {
    {"all-modules", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"any-program", no_argument, NULL, OPTION_ANY_PROGRAM},
    {"cgroup", required_argument, NULL, OPTION_CGROUP},
    {"check-version", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"color", optional_argument, NULL, OPTION_COLOR},
    {"colour", optional_argument, NULL, OPTION_COLOR},
    {"compatible", required_argument, NULL, OPTION_COMPATIBLE},
    {"container", required_argument, NULL, OPTION_CONTAINER},
    {"container-label", required_argument, NULL, OPTION_CONTAINER_LABEL},
    {"coverage", required_argument, NULL, OPTION_COVERAGE},
    {"disable-cache", no_argument, NULL, OPTION_DISABLE_CACHE},
    {"download-debuginfo", optional_argument, NULL, OPTION_NEVER_NEEDED},
    {"dump-functions", no_argument, NULL, OPTION_DUMP_FUNCTIONS},
    {"dump-probe-aliases", no_argument, NULL, OPTION_DUMP_PROBE_ALIASES},
    {"dump-probe-types", no_argument, NULL, OPTION_DUMP_PROBE_TYPES},
    {"dyninst", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"help", no_argument, NULL, 'h'},
    {"interval", required_argument, NULL, OPTION_INTERVAL},
    {"ldd", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"max-series", required_argument, NULL, OPTION_MOST_SERIES},
    {"metrics", required_argument, NULL, OPTION_METRICS},
    {"no-descendants", no_argument, NULL, OPTION_NO_DESCENDANTS},
    {"no-global-var-display", no_argument, NULL, OPTION_HIDE_GLOBALS},
    {"node", required_argument, NULL, OPTION_NODE},
    {"overflow", required_argument, NULL, OPTION_OVERFLOW},
    {"poison-cache", no_argument, NULL, OPTION_POISON_CACHE},
    {"privilege", required_argument, NULL, OPTION_PRIVILEGE},
    {"prologue-searching", optional_argument, NULL, OPTION_NEVER_NEEDED},
    {"quiet", no_argument, NULL, 'q'},
    {"remote", required_argument, NULL, OPTION_REMOTE},
    {"runtime", required_argument, NULL, OPTION_RUNTIME},
    {"save-uprobes", no_argument, NULL, OPTION_NEVER_NEEDED},
    {"sites-off", no_argument, NULL, OPTION_SITES_OFF},
    {"allow-traps", no_argument, NULL, OPTION_ALLOW_TRAPS},
    {"skip-badvars", no_argument, NULL, OPTION_SKIP_BAD_VARIABLES},
    {"suppress-handler-errors", no_argument, NULL, OPTION_SUPPRESS_HANDLER_ERRORS},
    {"suppress-time-limits", no_argument, NULL, OPTION_SUPPRESS_TIME_LIMITS},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"tmpdir", required_argument, NULL, OPTION_TMPDIR},
    {"unprivileged", no_argument, NULL, OPTION_PRIVILEGE},
    {"tool", required_argument, NULL, OPTION_TOOL},
    {"unwind", required_argument, NULL, OPTION_UNWIND},
    {"user", required_argument, NULL, OPTION_USER},
    {"version", no_argument, NULL, 'V'},
    {"vp", required_argument, NULL, OPTION_PASS_VERBOSITY},
    {0},
};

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

static bool add_target(struct options *options, const char *text)
{
    pid_t pid;
    if (!value_read_pid(text, &pid))
        return false;
    VECTOR_PUSH_IN(&options->arena, &options->runner.targets, pid);
    return true;
}

static bool add_host(struct options *options, const char *host)
{
    VECTOR_EACH (other, &options->fleet.hosts)
        if (strcmp(*other, host) == 0)
            return refuse("--remote %s is given twice, and would count twice", host);
    VECTOR_PUSH_IN(&options->arena, &options->fleet.hosts, host);
    return value_check_host(host);
}

static bool add_choice(struct options *options, name_list *list, const char *flag,
                       const char *value)
{
    VECTOR_PUSH_IN(&options->arena, list, value);
    return *value || refuse("%s needs a value, and this one is empty", flag);
}

/* A member has its hub's whole command line. These flags are about the hub's own machine. */
static bool is_for_hub(int option)
{
    return option == 'I' || option == OPTION_TMPDIR || option == OPTION_REMOTE;
}

static bool *switch_of(struct options *options, int option)
{
    switch (option) {
    case 'g':
        return &options->translator.guru;
    case 'k':
        return &options->keep;
    case OPTION_ANY_PROGRAM:
        return &options->translator.any_program;
    case 'q':
        return &options->quiet;
    case OPTION_NO_DESCENDANTS:
        return &options->runner.no_descendants;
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

/* A module for another processor is built by another ptap, which takes this one's place. */
static bool choose_machine(struct options *options, const char *name)
{
    name = strcmp(name, "arm64") == 0 ? "aarch64" : name;
    if (strcmp(name, PTAP_MACHINE_UNAME) == 0)
        return true;
    if (strcmp(name, "aarch64") != 0 || options->runner.courier)
        return refuse("-a takes " PTAP_MACHINE_UNAME
                      ", or aarch64 to build a module for arm64, not '%s'",
                      name);
    const char *program = "aarch64-linux-gnu-ptap";
    char **words = (char **)arena_copy(&options->arena, options->words.items,
                                       (options->words.count + 1) * sizeof *words);
    execv(arena_format(&options->arena, "%s/%s", installation_programs(), program), words);
    execvp(program, words);
    return refuse("-a aarch64 needs the program %s: %m. In ptap's source tree, ./bootstrap "
                  "--for-arm64 builds it",
                  program);
}

static bool apply(struct options *options, int option, const char *value)
{
    struct runner_options *runner = &options->runner;
    switch (option) {
    case 'a':
        return choose_machine(options, value);
    case 'B':
        return options_add_word(options, &options->make_flags, value);
    case 'c':
        return set_once(&options->command, value, 'c');
    case 'D':
        return options_add_word(options, &options->definitions, value);
    case 'E':
        return options_add_word(options, &options->extra_scripts, value);
    case 'e':
        return set_once(&options->script, value, 'e');
    case 'G':
        return value_check_setting(value) && options_add_word(options, &options->settings, value);
    case 'I':
        return options_add_word(options, &options->tapset_path, value);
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
        return set_once(&options->kernel.given_tree, value, 'r');
    case 'S':
        return value_read_file_limits(value, &runner->output_file_size, &runner->output_file_count);
    case 's':
        return value_read_buffer_size(value, &runner->buffer_size);
    case 'T':
        return value_read_seconds("-T", value, &runner->time_limit);
    case 'v':
        return value_add_verbosity("11111", options->verbosity);
    case 'x':
        return add_target(options, value);
    case OPTION_CGROUP:
        if (options->cgroup)
            return refuse("--cgroup can be given only once; name a cgroup that holds both");
        options->cgroup = value;
        return true;
    case OPTION_USER:
        options->user = value;
        return true;
    case OPTION_SYSROOT:
        options->sysroot = value;
        return true;
    case OPTION_REMOTE:
        return add_host(options, value);
    case OPTION_CONTAINER:
        return add_choice(options, &options->fleet.containers.patterns, "--container", value);
    case OPTION_CONTAINER_LABEL:
        return add_choice(options, &options->fleet.containers.labels, "--container-label", value);
    case OPTION_NODE:
        options->fleet.containers.node = value;
        return *value || refuse("--node takes the name of this node, and this one is empty");
    case OPTION_TMPDIR:
        return value_read_folder("--tmpdir", value, &options->arena, &options->temporary_folder);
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
    case OPTION_INTERVAL:
        return value_read_seconds("--interval", value, &runner->interval);
    case OPTION_METRICS:
        runner->metrics_address = value;
        return true;
    case OPTION_MOST_SERIES:
        return value_read_series(value, &runner->most_series);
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
    case OPTION_ALLOW_TRAPS:
        return runner->allow_traps = true;
    case OPTION_PASS_VERBOSITY:
        return value_add_verbosity(value, options->verbosity);
    case OPTION_RUNTIME:
        options->names_runtime = true;
        return value_read_runtime(value, &options->translator.kernel_runtime);
    case OPTION_PRIVILEGE:
        options->translator.privilege = value;
        return value_check_privilege(value);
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

/* The flags that a module carries, by the names that it has for them. Each only changes how the
   script is translated; none may name a command, or a file to write. */
static const struct shaping_flag {
    const char *name;
    int option;
} shaping_flags[] = {
    {"-D", 'D'},
    {"-G", 'G'},
    {"-g", 'g'},
    {"-m", 'm'},
    {"-t", 't'},
    {"-u", 'u'},
    {"-w", 'w'},
    {"--any-program", OPTION_ANY_PROGRAM},
    {"--compatible", OPTION_COMPATIBLE},
    {"--no-global-var-display", OPTION_HIDE_GLOBALS},
    {"--privilege", OPTION_PRIVILEGE},
    {"--skip-badvars", OPTION_SKIP_BAD_VARIABLES},
    {"--suppress-handler-errors", OPTION_SUPPRESS_HANDLER_ERRORS},
    {"--suppress-time-limits", OPTION_SUPPRESS_TIME_LIMITS},
    {"--unwind", OPTION_UNWIND},
};

static bool take(struct options *options, int option, const char *value)
{
    if (option == OPTION_PRIVILEGE && !value) /* --unprivileged */
        value = "stapusr";
    bool *flag = switch_of(options, option);
    for (size_t i = 0; i < COUNT_OF(shaping_flags); i++)
        if (shaping_flags[i].option == option)
            recipe_add(&options->shaping_flags, &options->arena, shaping_flags[i].name,
                       flag ? "" : value);
    if (flag)
        *flag = true;
    return flag || apply(options, option, value);
}

static int shaping_option(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(shaping_flags); i++)
        if (strcmp(shaping_flags[i].name, name) == 0)
            return shaping_flags[i].option;
    return 0;
}

bool flags_shapes_module(const char *name)
{
    return shaping_option(name);
}

bool flags_apply_shaping(struct options *options, const char *name, const char *value)
{
    return take(options, shaping_option(name), value);
}

bool flags_read(struct options *options, int count, char **words)
{
    for (int option;
         (option = getopt_long(count, words, short_options, long_options, NULL)) >= 0;) {
        if (option == 'h' || option == 'V') {
            options->action = option == 'h' ? ACTION_HELP : ACTION_VERSION;
            return true;
        }
        if (option == '?' || option == ':')
            return refuse_option(option, words[optind - 1]);
        if (options->runner.courier && is_for_hub(option))
            continue;
        if (!take(options, option, optarg))
            return false;
        message_set_color(options->runner.color);
    }
    return true;
}
