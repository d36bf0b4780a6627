/* A message is put into words once, and each tenant gets a copy. */
#include "runner/ptrace/threads/audience.h"

static void say_to_each(const struct supervisor *supervisor, tenant_set tenants, speaker *say,
                        const char *format, va_list arguments)
{
    struct text text = {0};
    text_add_format_list(&text, format, arguments);
    TENANT_EACH (tenant, supervisor, tenants)
        if (tenant->stage < TENANT_FLUSHING)
            say(&tenant->run, "%s", text_string(&text));
    text_release(&text);
}

void say_to(const struct supervisor *supervisor, tenant_set tenants, speaker *say,
            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_to_each(supervisor, tenants, say, format, arguments);
    va_end(arguments);
}

void say_in(const struct supervisor *supervisor, const struct space *space, speaker *say,
            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_to_each(supervisor, space_tenants(space), say, format, arguments);
    va_end(arguments);
}

struct run *logging_run(const struct supervisor *supervisor)
{
    struct run *found = NULL;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        if (tenant->stage < TENANT_FLUSHING &&
            (!found || wants_details(&tenant->run) > wants_details(found)))
            found = &tenant->run;
    return found ?: &primary_of(supervisor)->run;
}
