/* The values of a probe on a system call: its $arguments, and the variables that its family
   provides. */
#include "translator/values/system_calls.h"

#include "binary/values/machine.h"
#include "translator/probes/system_calls.h"
#include "translator/semantics/family.h"

#include <string.h>

bool site_is_system_call(const struct site *site)
{
    return site && (site->kind == PTAP_SITE_SYSCALL || site->kind == PTAP_SITE_SYSCALL_RETURN ||
                    site->kind == PTAP_SITE_THREAD_FINAL);
}

const char *system_call_argument(struct arena *arena, const struct site *site, unsigned index)
{
    const struct call_site *named = call_site_of(site);
    if (named && named->call)
        return index < named->argument_count ? named->arguments[index] : NULL;
    return index < PTAP_ARGUMENTS_MOST ? arena_format(arena, "arg%u", index + 1) : NULL;
}

static bool resolve_argument(const struct site *site, const char *name, struct resolved *resolved)
{
    struct terms *terms = resolved->frame.terms;
    const struct call_site *named = call_site_of(site);
    if (strncmp(name, "arg", 3) == 0 && name[3] >= '1' && name[3] <= '6' && !name[4]) {
        resolved->term =
            machine_syscall_argument(terms, name[3] - '0', site->kind == PTAP_SITE_SYSCALL_RETURN);
        return true;
    }
    for (unsigned index = 0; named && index < named->argument_count; index++) {
        if (strcmp(name, named->arguments[index]) != 0)
            continue;
        enum ptap_argument_kind kind = named->call->arguments[index];
        resolved->home =
            machine_syscall_argument(terms, index + 1, site->kind == PTAP_SITE_SYSCALL_RETURN);
        resolved->term =
            term_extend(terms, resolved->home, ptap_kind_has(kind, PTAP_IS_WIDE) ? 64 : 32,
                        ptap_kind_has(kind, PTAP_IS_SIGNED));
        return true;
    }
    return false;
}

static bool fail_unknown(const struct site *site, struct frame *frame)
{
    bool has_returned = site->kind == PTAP_SITE_SYSCALL_RETURN;
    const struct call_site *named = call_site_of(site);
    const char *names = "";
    for (unsigned index = 0; named && index < named->argument_count; index++)
        names = arena_format(frame->arena, "%s$%s, ", names, named->arguments[index]);
    return frame_fail(frame, "this probe has %s$syscall%s $arg1 to $arg6%s", names,
                      has_returned ? "," : " and", has_returned ? " and $return" : "");
}

bool system_call_resolve(const struct site *site, const struct node *node,
                         struct resolved *resolved)
{
    struct frame *frame = &resolved->frame;
    const char *name = node->name;
    if (node_is_variable_set(node))
        return true;
    if (strcmp(name, "$syscall") == 0)
        resolved->term = term_leaf(frame->terms, PTAP_OP_SYSCALL, 0);
    else if (site->kind == PTAP_SITE_SYSCALL_RETURN && strcmp(name, "$return") == 0)
        resolved->term = machine_syscall_result(frame->terms);
    else if (!resolve_argument(site, name + 1, resolved))
        return fail_unknown(site, frame);
    if (node->items.count || node->address_of)
        return frame_fail(frame, "it is a plain number: give it a type with @cast");
    return true;
}

const char *provided_name(const struct node *node)
{
    return node->kind == NODE_TARGET &&
                   strncmp(node->name, PROVIDED_PREFIX, strlen(PROVIDED_PREFIX)) == 0
               ? node->name + strlen(PROVIDED_PREFIX)
               : NULL;
}

/* Under a wildcard, a call that lacks the variable has 0 or "". */
struct call_variable provided_at(const struct site *site, const struct node *node)
{
    const struct call_variable *found = call_site_variable(call_site_of(site), provided_name(node));
    return found ? *found : (struct call_variable){.type = node->number, .code = ""};
}

struct node *provided_read(struct values *values, const struct site *site, const struct node *node)
{
    struct translation *translation = values->translation;
    struct call_variable variable = provided_at(site, node);
    if (!*variable.code)
        return variable.type == TYPE_STRING ? node_string(&translation->arena, "", node->span)
                                            : node_number(&translation->arena, 0, node->span);
    if (!values->has_system_calls)
        translation_add_text(translation, "%{\n#include \"runtime/system_calls/call.h\"\n%}\n",
                             node->span);
    values->has_system_calls = true;
    return fetcher_of_text(
        values, node, type_text(variable.type),
        arena_format(&translation->arena, "    /* pure */\n    %s\n", variable.code),
        &(node_list){0});
}

void system_call_list(const struct site *site, struct arena *arena, struct text *text)
{
    const struct call_site *named = call_site_of(site);
    for (size_t index = 0; named && index < named->variables.count; index++)
        text_add_format(text, " %s:%s", named->variables.items[index].name,
                        type_text(named->variables.items[index].type));
    text_add(text, named && named->call ? "" : " $syscall:long");
    const char *name;
    for (unsigned index = 0; (name = system_call_argument(arena, site, index)); index++)
        text_add_format(text, " $%s:long", name);
    text_add(text, site->kind == PTAP_SITE_SYSCALL ? "" : " $return:long");
}
