/* A setting is checked against the module here, and applied by the helper. */
#include "runner/binding/fitting.h"

#include "runner/binding/placeholders.h"

#include <errno.h>
#include <string.h>

static bool read_setting(struct session *session, const char *text, struct failure *failure)
{
    const struct module *module = &session->module;
    int length = (int)strcspn(text, "=");
    struct setting setting = {.string = text + length + (text[length] ? 1 : 0)};
    while (setting.global < module->about.global_count &&
           (strncmp(module->globals[setting.global].name, text, length) != 0 ||
            module->globals[setting.global].name[length]))
        setting.global++;
    if (setting.global == module->about.global_count)
        return fail(failure, "cannot set %.*s: the script uses no scalar global of that name",
                    length, text);
    if (module->globals[setting.global].type == PTAP_GLOBAL_LONG) {
        char *end;
        errno = 0;
        setting.number = (int64_t)strtoull(setting.string, &end, 0);
        if (errno || *end || end == setting.string)
            return fail(failure, "cannot set %.*s: it is a number, and \"%s\" is not", length, text,
                        setting.string);
    }
    VECTOR_PUSH(&session->settings, setting);
    return true;
}

bool fitting_read_module(struct session *session, const char *path, uint64_t base,
                         module_reader *reader, struct failure *failure)
{
    const struct runner_options *options = session->options;
    module_release(&session->module);
    session->settings.count = 0;
    if (!module_read(&session->module, path, base, reader, failure))
        return false;
    placeholders_fill(&session->module, options);
    for (const char *const *setting = options->settings; setting && *setting; setting++)
        if (!read_setting(session, *setting, failure))
            return false;
    return true;
}
