/* syscall.NAME and syscall_any, with their returns. All the calls that one point names share its
   handler, with a site for each, so syscall.* compiles as fast as syscall.read. */
#include "translator/probes/system_calls.h"

#include "translator/probes/process.h"

#include <fnmatch.h>
#include <string.h>

/* `call` is NULL for syscall_any. */
static struct site *add_site(struct resolution *resolution, const struct ptap_system_call *call)
{
    struct translation *translation = resolution->translation;
    const struct point *point = resolution->point;
    bool returns = point->components.count > (call ? 2 : 1);
    struct site *site =
        resolution_add_site(resolution, returns ? PTAP_SITE_SYSCALL_RETURN : PTAP_SITE_SYSCALL);
    site->scope = program_scope(&translation->program, 0, PTAP_NONE);
    site->payload = call_site_new(&translation->arena, call, returns);
    return site;
}

static void add_call(struct resolution *resolution, size_t number, const char *name)
{
    struct arena *arena = &resolution->translation->arena;
    struct site *site = add_site(resolution, &ptap_system_calls[number]);
    site->flags = PTAP_SITE_ONE_CALL;
    site->parameter = (int64_t)number;
    site->never_fires = number >= ptap_system_call_count;
    site->function = arena_format(arena, "sys_%s", ptap_system_calls[number].name);
    site->point = arena_format(arena, "%s.%s%s", resolution->point->components.items[0].name, name,
                               site->kind == PTAP_SITE_SYSCALL ? "" : ".return");
}

static void explain_unknown(struct resolution *resolution, const struct component *component)
{
    struct near_names near = {.wanted = component->name};
    for (size_t number = 0; number < ptap_system_call_count; number++)
        if (*ptap_system_calls[number].name)
            near_offer(&near, ptap_system_calls[number].name);
    if (strchr(component->name, '*'))
        resolution_fail(resolution, component, "no probe point matches %s", resolution->text);
    else
        diagnostic_suggest_near(resolution_fail(resolution, component,
                                                "unknown probe point %s: Linux has no such call",
                                                resolution->text),
                                &near);
}

/* A call that only other machines have can be named, so that scripts are portable. */
static void add_calls(struct resolution *resolution)
{
    const struct component *component = &resolution->point->components.items[1];
    for (size_t number = 0; number < ptap_system_call_rows; number++) {
        const struct ptap_system_call *call = &ptap_system_calls[number];
        if (!*call->name || (number >= ptap_system_call_count && strchr(component->name, '*')))
            continue;
        if (fnmatch(component->name, call->name, 0) == 0)
            add_call(resolution, number, call->name);
        else if (*call->alias && fnmatch(component->name, call->alias, 0) == 0)
            add_call(resolution, number, call->alias);
    }
    if (!resolution->sites.count)
        explain_unknown(resolution, component);
}

static bool choose_matches(const char *pattern, bool *chosen, struct failure *failure)
{
    struct near_names near = {.wanted = pattern};
    bool is_found = false;
    for (size_t number = 0; number < ptap_system_call_count; number++) {
        const struct ptap_system_call *call = ptap_system_call_at(number);
        if (call && fnmatch(pattern, call->name, 0) == 0)
            is_found = chosen[number] = true;
        else if (call)
            near_offer(&near, call->name);
    }
    return is_found || near_fail(&near, "no system call matches", failure);
}

const bool *system_calls_choose(const char *list, struct arena *arena, struct failure *failure)
{
    bool *chosen = arena_allocate(arena, ptap_system_call_count);
    for (char *rest = arena_string(arena, list), *pattern; (pattern = strsep(&rest, ","));)
        if (!choose_matches(pattern, chosen, failure))
            return NULL;
    return chosen;
}

static void add_listed(struct resolution *resolution, const char *list)
{
    struct failure failure;
    const bool *chosen = system_calls_choose(list, &resolution->translation->arena, &failure);
    if (!chosen)
        resolution_fail(resolution, NULL, "%s", failure.message);
    for (size_t number = 0; chosen && number < ptap_system_call_count; number++) {
        if (!chosen[number])
            continue;
        struct site *site = add_site(resolution, NULL);
        site->flags = PTAP_SITE_ONE_CALL;
        site->parameter = (int64_t)number;
        site->point = arena_format(&resolution->translation->arena, "syscall_any(\"%s\")%s",
                                   ptap_system_calls[number].name,
                                   site->kind == PTAP_SITE_SYSCALL ? "" : ".return");
    }
}

static void resolve_calls(struct resolution *resolution)
{
    const char *list = point_string(resolution->point, "syscall_any");
    if (list)
        add_listed(resolution, list);
    else if (strcmp(resolution->point->components.items[0].name, "syscall_any") == 0)
        add_site(resolution, NULL);
    else
        add_calls(resolution);
    if (resolution->sites.count && !process_may_trace_any(resolution->translation)) {
        resolution->sites.count = 0;
        resolution_fail(resolution, NULL, "%s fires in the traced processes: " NEEDS_A_TARGET,
                        resolution->text);
    }
}

/* SystemTap's return probes have no variables for the arguments, so a script that sets one of those
   names there means a variable of its own. */
static enum type type_of_variable(const struct resolution *resolution, const char *name,
                                  bool is_changed)
{
    enum type type = TYPE_NONE;
    VECTOR_EACH (site, &resolution->sites) {
        const struct call_variable *variable = call_site_variable(call_site_of(*site), name);
        if (variable && type != TYPE_STRING &&
            !(is_changed && variable->is_argument && (*site)->kind == PTAP_SITE_SYSCALL_RETURN))
            type = variable->type;
    }
    return type;
}

const struct probe_family system_call_family = {
    .patterns = (const char *const[]){"{,nd_,tp_,dw_}syscall." ANY_NAME "{,.return}",
                                      "syscall_any{,(string)}{,.return}", NULL},
    .resolve = resolve_calls,
    .provides = type_of_variable,
};
