/* list, enable, disable, get and set. */
#include "runner/front/control/commands.h"
#include "runner/front/control/asking.h"
#include "runner/front/control/tree.h"
#include "runner/session/switches.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool ask(const struct control *control, enum message_kind kind, void *body, size_t size,
                struct failure *failure)
{
    struct asker asker = {control->supervisor, await_unless_shut, &(int){control->listener}};
    return ask_supervisor(&asker, kind, body, size, failure);
}

static bool list(struct control *control, char *const *words, struct text *output,
                 struct failure *failure)
{
    uint32_t count = control->known_count;
    bool *chosen = tree_select(control, *words ?: "", failure), is_done = chosen;
    uint64_t *hits = memory_resize(NULL, count + PTAP_CONTROL_SITES, sizeof *hits);
    for (uint32_t first = 0; is_done && first < count; first += PTAP_CONTROL_SITES) {
        struct ptap_control request = {.operation = PTAP_CONTROL_OBSERVE, .index = first};
        is_done = ask(control, MESSAGE_CONTROL, &request, sizeof request, failure);
        memcpy(hits + first, request.hits, sizeof request.hits);
    }
    if (is_done)
        tree_print(control, chosen, hits, output);
    free(hits);
    free(chosen);
    return is_done;
}

/* All of the paths are switched in one pause, or none is. */
static bool switch_sites(struct control *control, char *const *paths, bool is_off,
                         struct text *output, struct failure *failure)
{
    if (control->switches.length > CHANNEL_LONGEST_BODY)
        return fail(failure, "a script with over %d sites cannot have them switched",
                    8 * CHANNEL_LONGEST_BODY - 8);
    struct text switches = {0};
    size_t changed = 0;
    bool is_done = true;
    text_add_bytes(&switches, control->switches.bytes, control->switches.length);
    for (; is_done && *paths; paths++) {
        bool *chosen = tree_select(control, *paths, failure);
        for (size_t position = 0; chosen && position < control->sites.count; position++) {
            uint32_t index = control->sites.items[position].index;
            if (!chosen[position])
                continue;
            changed += switches_is_off(&switches, index) != is_off;
            switches_set_off(&switches, index, is_off);
        }
        is_done = chosen;
        free(chosen);
    }
    is_done = is_done && ask(control, MESSAGE_SWITCH, switches.bytes, switches.length, failure);
    if (is_done)
        memcpy(control->switches.bytes, switches.bytes, switches.length);
    text_add_format(output, "%zu site%s switched %s\n", changed, changed == 1 ? "" : "s",
                    is_off ? "off" : "on");
    text_release(&switches);
    return is_done;
}

static bool enable(struct control *control, char *const *words, struct text *output,
                   struct failure *failure)
{
    return switch_sites(control, words, false, output, failure);
}

static bool disable(struct control *control, char *const *words, struct text *output,
                    struct failure *failure)
{
    return switch_sites(control, words, true, output, failure);
}

static bool find_global(const struct module *module, const char *name, uint32_t *index,
                        struct failure *failure)
{
    for (*index = 0; *index < module->about.global_count; ++*index)
        if (strcmp(module->globals[*index].name, name) == 0)
            return true;
    return fail(failure, "the script uses no global number or string named %s", name);
}

static bool add_value(const struct control *control, uint32_t index, bool quotes,
                      struct text *output, struct failure *failure)
{
    struct ptap_control request = {.operation = PTAP_CONTROL_GET, .index = index};
    if (!ask(control, MESSAGE_CONTROL, &request, sizeof request, failure))
        return false;
    request.string[sizeof request.string - 1] = '\0';
    if (control->module->globals[index].type == PTAP_GLOBAL_LONG)
        text_add_format(output, "%" PRId64, request.number);
    else
        (quotes ? add_quoted : text_add)(output, request.string);
    text_add_character(output, '\n');
    return true;
}

static bool get(struct control *control, char *const *words, struct text *output,
                struct failure *failure)
{
    const struct module *module = control->module;
    uint32_t index;
    if (*words)
        return find_global(module, *words, &index, failure) &&
               add_value(control, index, false, output, failure);
    for (index = 0; index < module->about.global_count; index++) {
        text_add_format(output, "%s=", module->globals[index].name);
        if (!add_value(control, index, true, output, failure))
            return false;
    }
    return true;
}

static bool set(struct control *control, char *const *words, struct text *output,
                struct failure *failure)
{
    const char *name = words[0], *value = words[1];
    struct ptap_control request = {.operation = PTAP_CONTROL_SET};
    if (!find_global(control->module, name, &request.index, failure))
        return false;
    bool is_string = control->module->globals[request.index].type == PTAP_GLOBAL_STRING;
    char *end;
    errno = 0;
    request.number = (int64_t)strtoull(value, &end, 0);
    if (!is_string && (errno || *end || end == value))
        return fail(failure, "cannot set %s: it is a number, and \"%s\" is not", name, value);
    snprintf(request.string, sizeof request.string, "%s", value);
    if (!ask(control, MESSAGE_CONTROL, &request, sizeof request, failure))
        return false;
    size_t kept = strnlen(request.string, sizeof request.string);
    if (is_string && kept < strlen(value))
        text_add_format(output, "%s was cut to %zu bytes: see MAXSTRINGLEN\n", name, kept);
    return true;
}

static const struct command {
    const char *name, *usage;
    size_t least, most;
    bool (*run)(struct control *control, char *const *words, struct text *output,
                struct failure *failure);
} commands[] = {
    {"list", "[PATH]", 0, 1, list},
    {"enable", "PATH...", 1, SIZE_MAX, enable},
    {"disable", "PATH...", 1, SIZE_MAX, disable},
    {"get", "[GLOBAL]", 0, 1, get},
    {"set", "GLOBAL VALUE", 2, 2, set},
};

bool command_run(struct control *control, char *const *words, struct text *output,
                 struct failure *failure)
{
    size_t count = 0;
    while (words[count + 1])
        count++;
    tree_build(control);
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (strcmp(command->name, *words) != 0)
            continue;
        if (count < command->least || count > command->most)
            return fail(failure, "usage: ptap-ctl PID %s %s", command->name, command->usage);
        return command->run(control, words + 1, output, failure);
    }
    return fail(failure, "there is no command \"%s\"; there are list, enable, disable, get and set",
                *words);
}
