/* Finds the ready-made scripts, and checks how one is called. */
#include "commands/ptap/tools.h"

#include "abi/module.h"
#include "commands/ptap/call_arguments.h"
#include "commands/ptap/flags.h"
#include "commands/ptap/message.h"
#include "support/clock.h"
#include "support/file.h"
#include "support/install/installation.h"

#include <string.h>

#define FORMAT_LINE "\n# Format: "
#define SETTINGS_LINE "\n# Settings: "
#define RUNTIME_LINE "\n# Needs: the user runtime"
#define ONCE_LINE "\n# Once: "
#define GURU_LINE "\n# Needs: -g\n"
#define LEFT_ON_GLOBAL "\nglobal is_left_on"
#define FORMAT_GLOBAL "\nglobal format "
#define DIGITS "0123456789"

struct tool {
    const char *path, *usage, *summary;
    const char *format, *output; /* or NULL */
    const char *settings; /* the globals that its prebuilt module takes from -G, between spaces */
    const char *runtime_need; /* the line that keeps it from the kernel runtime, or NULL */
    const char *once;         /* why it cannot go on reporting, or NULL */
    bool is_guru;
    bool asks_if_left_on; /* it has a global that is to say whether summaries are made meanwhile */
    bool asks_for_format; /* it has a global that is to hold the name of the format */
};

typedef VECTOR(struct tool) tool_list;

/* Copies the text before the next of `ends`, and moves past that. */
static const char *take(const char **cursor, const char *ends, struct arena *arena)
{
    *cursor += strspn(*cursor, "# ");
    size_t length = strcspn(*cursor, ends);
    const char *taken = arena_copy(arena, *cursor, length);
    *cursor += length + ((*cursor)[length] != 0);
    return taken;
}

static bool read_tool(const char *path, struct arena *arena, tool_list *tools,
                      struct failure *failure)
{
    struct text text = {0};
    bool is_read = file_read(path, &text, failure);
    const char *cursor = text_string(&text), *format = strstr(cursor, FORMAT_LINE);
    struct tool tool = {.path = path, .usage = take(&cursor, "\n", arena)};
    tool.asks_for_format = strstr(cursor, FORMAT_GLOBAL);
    tool.asks_if_left_on = strstr(cursor, LEFT_ON_GLOBAL);
    tool.is_guru = strstr(cursor, GURU_LINE);
    const char *need = strstr(cursor, RUNTIME_LINE);
    tool.runtime_need = need ? take(&(const char *){strchr(need, ':') + 1}, "\n", arena) : NULL;
    const char *once = strstr(cursor, ONCE_LINE);
    tool.once = once ? take(&(const char *){once + strlen(ONCE_LINE)}, "\n", arena) : NULL;
    const char *settings = strstr(cursor, SETTINGS_LINE);
    settings = settings ? settings + strlen(SETTINGS_LINE) : "";
    tool.settings = arena_format(arena, " %s ", take(&settings, "\n", arena));
    tool.summary = take(&cursor, "\n", arena);
    if (format) {
        format += strlen(FORMAT_LINE);
        tool.format = take(&format, " ", arena);
        tool.output = take(&format, "\n", arena);
    }
    VECTOR_PUSH_IN(arena, tools, tool);
    text_release(&text);
    return is_read;
}

static bool read_tools(struct arena *arena, tool_list *tools)
{
    struct failure failure;
    file_list files = {0};
    if (!folder_list(arena_format(arena, "%s/tools", installation_data()), arena, &files, &failure))
        return refuse("%s", failure.message);
    VECTOR_EACH (path, &files)
        if (file_has_suffix(*path, ".stp") && !read_tool(*path, arena, tools, &failure))
            return refuse("%s", failure.message);
    return true;
}

bool tools_list(struct arena *arena)
{
    tool_list tools = {0};
    if (!read_tools(arena, &tools))
        return false;
    VECTOR_EACH (tool, &tools)
        printf("%-38s %s\n", tool->usage, tool->summary);
    return true;
}

static bool takes_arguments(const struct tool *tool, size_t count)
{
    size_t least = 0, most = 0;
    for (const char *space = tool->usage; (space = strchr(space, ' ')); space++) {
        least += space[1] != '[';
        most++;
    }
    return count >= least && count <= most;
}

static bool is_called(const char *word, const char *name)
{
    return strncmp(word + (*word == '['), name, strlen(name)) == 0;
}

/* The arguments that a usage line calls HZ and MS are numbers. */
static bool check_argument(const char *name, const char *argument)
{
    size_t whole = strspn(argument, DIGITS);
    size_t fraction = argument[whole] == '.' ? strspn(argument + whole + 1, DIGITS) : 0;
    if (is_called(name, "HZ") && (!whole || argument[whole] || *argument == '0' ||
                                  strtoul(argument, NULL, 10) > PTAP_HIGHEST_RATE))
        return refuse("HZ is a number of samples a second, from 1 to %d, not '%s'",
                      PTAP_HIGHEST_RATE, argument);
    if (is_called(name, "MS") &&
        (!(whole + fraction) || whole > 9 || argument[whole + (fraction ? fraction + 1 : 0)]))
        return refuse("MS is a number of milliseconds, such as 10 or 0.5, not '%s'", argument);
    return true;
}

/* Gives what the script takes for an argument, or NULL after reporting what is wrong with it. */
static const char *read_argument(const char *name, const char *argument, struct arena *arena)
{
    if (is_called(name, "CALL"))
        return call_arguments_names(argument, arena);
    if (is_called(name, "ERROR|DELAY"))
        return call_arguments_fault(argument, arena);
    if (is_called(name, "PROBABILITY"))
        return call_arguments_probability(argument, arena);
    return check_argument(name, argument) ? argument : NULL;
}

/* The global that holds an argument in a prebuilt module, or NULL. */
static const char *global_for(const char *name)
{
    return is_called(name, "MS")            ? "ms"
           : is_called(name, "ERROR|DELAY") ? "fault"
           : is_called(name, "PROBABILITY") ? "millionths"
                                            : NULL;
}

static bool takes_settings(const struct tool *tool, struct options *options)
{
    VECTOR_EACH (setting, &options->settings)
        if (!strstr(tool->settings,
                    arena_format(&options->arena, " %.*s ", (int)strcspn(*setting, "="), *setting)))
            return false;
    return true;
}

/* A rate is in the tool's sites. Any other argument is a global, or is in its probe points. */
static void use_prebuilt(struct options *options, const struct tool *tool)
{
    struct runner_options *runner = &options->runner;
    const char *path = arena_format(&options->arena, "%s/tools/%s_%zu.so", installation_libraries(),
                                    options->tool, options->arguments.count);
    const char *name = tool->usage;
    if (!file_is_regular(path) || !takes_settings(tool, options))
        return;
    VECTOR_EACH (argument, &options->arguments) {
        name = strchr(name, ' ') + 1;
        if (global_for(name))
            options_add_word(options, &options->settings,
                             arena_format(&options->arena, "%s=%s", global_for(name), *argument));
        if (is_called(name, "HZ"))
            runner->sample_period = MILLISECONDS(1000) / strtoul(*argument, NULL, 10);
    }
    options_add_word(options, &options->arguments, NULL);
    options->arguments.count--;
    runner->tool_arguments = options->arguments.items;
    options->file = path;
    options->action = ACTION_MODULE;
}

static bool use_tool(struct options *options, const struct tool *tool, bool is_plain)
{
    struct runner_options *runner = &options->runner;
    if (!takes_arguments(tool, options->arguments.count) ||
        (!options->command && !runner_has_targets(runner) &&
         !containers_are_chosen(&options->fleet.containers) && options->last_pass == PASS_RUN))
        return refuse("usage: ptap --tool %s -c COMMAND | -x PID | --cgroup PATH", tool->usage);
    if (tool->runtime_need && options->translator.kernel_runtime)
        return refuse("the tool %s needs %s", options->tool, tool->runtime_need);
    if (tool->once && runner_has_summaries(runner))
        return refuse("the tool %s takes no --interval or --metrics: %s", options->tool,
                      tool->once);
    const char *name = tool->usage;
    VECTOR_EACH (argument, &options->arguments)
        if (!(*argument = read_argument(name = strchr(name, ' ') + 1, *argument, &options->arena)))
            return false;
    options->file = tool->path;
    runner->is_tool = true;
    runner->tool = options->tool;
    if (tool->is_guru)
        flags_apply_shaping(options, "-g", "");
    if (is_plain)
        use_prebuilt(options, tool);
    if (tool->asks_for_format && runner->format)
        flags_apply_shaping(options, "-G",
                            arena_format(&options->arena, "format=%.*s",
                                         (int)strcspn(runner->format, ":"), runner->format));
    if (tool->asks_if_left_on && runner_has_summaries(runner))
        flags_apply_shaping(options, "-G", "is_left_on=1");
    /* A service may have no folder to write in. */
    if (runner->format || !tool->format ||
        (runner->metrics_address && !runner->output_path && !runner->interval))
        return true;
    runner->format = tool->format;
    if (!runner->output_path && options->last_pass == PASS_RUN) {
        runner->output_path = tool->output;
        if (!runner->courier)
            fprintf(stderr, "Writing %s%s.\n", tool->output,
                    runner->interval ? ", with a number, for each interval" : "");
    }
    return true;
}

bool tools_choose(struct options *options, bool is_plain)
{
    tool_list tools = {0};
    if (!read_tools(&options->arena, &tools))
        return false;
    const char *name = arena_format(&options->arena, "%s.stp", options->tool);
    VECTOR_EACH (tool, &tools)
        if (strcmp(file_name(tool->path), name) == 0)
            return use_tool(options, tool, is_plain);
    return refuse("there is no tool '%s'; ptap --tool list shows them", options->tool);
}
