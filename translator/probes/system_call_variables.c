/* Makes a call's variables from its row of the table: see runtime/system_calls/rows.h. */
#include "translator/probes/system_calls.h"

#include <string.h>

const struct call_site *call_site_of(const struct site *site)
{
    return site && (site->kind == PTAP_SITE_SYSCALL || site->kind == PTAP_SITE_SYSCALL_RETURN)
               ? site->payload
               : NULL;
}

const struct call_variable *call_site_variable(const struct call_site *site, const char *name)
{
    VECTOR_EACH (variable, &site->variables)
        if (strcmp(variable->name, name) == 0)
            return variable;
    return NULL;
}

struct maker {
    struct arena *arena;
    struct call_site *site;
    bool is_argument;
};

/* Of two with one name the first holds. */
static void add(struct maker *maker, const char *stem, const char *suffix, enum type type,
                const char *code)
{
    const char *name = *suffix ? arena_format(maker->arena, "%s%s", stem, suffix) : stem;
    if (!call_site_variable(maker->site, name))
        VECTOR_PUSH_IN(maker->arena, &maker->site->variables,
                       {name, type, code, maker->is_argument});
}

static const char *number_code(struct maker *maker, unsigned index, enum ptap_argument_kind kind)
{
    const char *cast = ptap_kind_has(kind, PTAP_IS_WIDE)     ? ""
                       : ptap_kind_has(kind, PTAP_IS_SIGNED) ? "(int32_t)"
                                                             : "(uint32_t)";
    return arena_format(maker->arena, "STAP_RETVALUE = %sptap_system_call_argument(CONTEXT, %u);",
                        cast, index);
}

static const char *text_code(struct maker *maker, const char *function, unsigned index)
{
    return arena_format(maker->arena, "ptap_system_call_%s(CONTEXT, STAP_RETVALUE, %u);", function,
                        index);
}

static void add_address_parts(struct maker *maker, unsigned index)
{
    static const char *const parts[] = {[PTAP_ADDRESS_FAMILY] = "af",
                                        [PTAP_ADDRESS_HOST] = "ip",
                                        [PTAP_ADDRESS_PORT] = "ip_port",
                                        [PTAP_ADDRESS_FLOW] = "ipv6_flowinfo",
                                        [PTAP_ADDRESS_SCOPE] = "ipv6_scope_id"};
    for (unsigned part = 0; part < COUNT_OF(parts); part++)
        add(maker, "uaddr_", parts[part], TYPE_STRING,
            arena_format(maker->arena,
                         "ptap_system_call_address_part(CONTEXT, STAP_RETVALUE, %u, %u);", index,
                         part));
}

static void add_pair(struct maker *maker, unsigned index, const char *first, const char *second,
                     unsigned size)
{
    for (unsigned at = 0; at < 2; at++)
        add(maker, at ? second : first, "", TYPE_LONG,
            arena_format(maker->arena,
                         "STAP_RETVALUE = (int%u_t)ptap_user_peek(CONTEXT, "
                         "ptap_system_call_argument(CONTEXT, %u) + %u, %u);",
                         8 * size, index, at * size, size));
}

/* `word` is KERNEL_NAME[=STEM][+EXTRA]... */
static void add_argument(struct maker *maker, unsigned index, char *word)
{
    enum ptap_argument_kind kind = maker->site->call->arguments[index];
    const char *number = number_code(maker, index, kind), *text = text_code(maker, "text", index);
    char *stem = strsep(&word, "+");
    maker->site->arguments[index] = strsep(&stem, "=");
    stem = stem ?: (char *)maker->site->arguments[index];
    bool is_string = ptap_kind_has(kind, PTAP_IS_STRING);
    if (is_string) {
        add(maker, stem, "", TYPE_STRING, text);
        add(maker, stem, "_unquoted", TYPE_STRING, text_code(maker, "string", index));
    }
    add(maker, stem, ptap_kind_has(kind, PTAP_IS_POINTER) ? "_uaddr" : "", TYPE_LONG, number);
    for (char *extra; (extra = strsep(&word, "+"));) {
        bool is_text = extra[strlen(extra) - 1] == '$';
        extra[strlen(extra) - is_text] = '\0';
        add(maker, extra, "", is_text ? TYPE_STRING : TYPE_LONG,
            !is_text                     ? number
            : strstr(extra, "_unquoted") ? text_code(maker, "string", index)
                                         : text);
    }
    if (!is_string && ptap_kind_has(kind, PTAP_HAS_TEXT))
        add(maker, stem, "_str", TYPE_STRING, text);
    if (kind == PTAP_ARG_ADDRESS)
        add_address_parts(maker, index);
    else if (kind == PTAP_ARG_NEW_PIPE)
        add_pair(maker, index, "pipe0", "pipe1", sizeof(int32_t));
    else if (kind == PTAP_ARG_UTIMBUF)
        add_pair(maker, index, "actime", "modtime", sizeof(int64_t));
}

struct call_site *call_site_new(struct arena *arena, const struct ptap_system_call *call,
                                bool has_returned)
{
    struct call_site *site = ARENA_NEW(arena, struct call_site);
    struct maker maker = {arena, site, false};
    site->call = call;
    add(&maker, "name", "", TYPE_STRING,
        call ? "ptap_system_call_title(CONTEXT, STAP_RETVALUE);"
             : "STAP_RETURN(ptap_system_call_name(ptap_host_syscall_number(CONTEXT)));");
    add(&maker, "syscall_nr", "", TYPE_LONG,
        call ? "STAP_RETVALUE = ptap_host(CONTEXT)->site->parameter;"
             : "STAP_RETVALUE = ptap_host_syscall_number(CONTEXT);");
    add(&maker, "argstr", "", TYPE_STRING, "ptap_system_call_argstr(CONTEXT, STAP_RETVALUE);");
    if (has_returned) {
        add(&maker, "retval", "", TYPE_LONG, "STAP_RETVALUE = ptap_system_call_result(CONTEXT);");
        add(&maker, "retstr", "", TYPE_STRING, "ptap_system_call_retstr(CONTEXT, STAP_RETVALUE);");
    }
    maker.is_argument = true;
    for (unsigned index = 0; !call && index < PTAP_ARGUMENTS_MOST; index++)
        add(&maker, arena_format(arena, "arg%u", index + 1), "", TYPE_LONG,
            number_code(&maker, index, PTAP_ARG_LONG));
    char *words = call && *call->words ? arena_string(arena, call->words) : NULL;
    for (char *word; (word = strsep(&words, " "));)
        if (*word == '-')
            add(&maker, word + 1, "", strstr(word, "_str") ? TYPE_STRING : TYPE_LONG, "");
        else
            add_argument(&maker, site->argument_count++, word);
    return site;
}
