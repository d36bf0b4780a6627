/* netfilter.hook("NAME").pf("NAME")[.priority("NAME")]. The names are those of the kernel's
   interface to programs, so their numbers never change. */
#include "translator/semantics/family.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct named_number {
    const char *name;
    int number;
};

static const struct named_number ip_hooks[] = {
    {"PRE_ROUTING", 0}, {"LOCAL_IN", 1}, {"FORWARD", 2}, {"LOCAL_OUT", 3}, {"POST_ROUTING", 4}, {0},
};

static const struct named_number arp_hooks[] = {{"IN", 0}, {"OUT", 1}, {"FORWARD", 2}, {0}};

static const struct named_number ip_priorities[] = {
    {"FIRST", INT_MIN},
    {"RAW_BEFORE_DEFRAG", -450},
    {"CONNTRACK_DEFRAG", -400},
    {"RAW", -300},
    {"SELINUX_FIRST", -225},
    {"CONNTRACK", -200},
    {"MANGLE", -150},
    {"NAT_DST", -100},
    {"FILTER", 0},
    {"SECURITY", 50},
    {"NAT_SRC", 100},
    {"SELINUX_LAST", 225},
    {"CONNTRACK_HELPER", 300},
    {"CONNTRACK_CONFIRM", INT_MAX},
    {"LAST", INT_MAX},
    {0},
};

static const struct protocol {
    const char *name;
    int number;
    const char *prefixes[2]; /* of its hooks' names */
    const struct named_number *hooks;
} protocols[] = {
    {"NFPROTO_INET", 1, {"NF_INET_"}, ip_hooks},
    {"NFPROTO_IPV4", 2, {"NF_INET_", "NF_IP_"}, ip_hooks},
    {"NFPROTO_ARP", 3, {"NF_ARP_"}, arp_hooks},
    {"NFPROTO_BRIDGE", 7, {"NF_BR_"}, ip_hooks},
    {"NFPROTO_IPV6", 10, {"NF_INET_", "NF_IP6_"}, ip_hooks},
};

static bool read_literal(const char *text, int *number)
{
    char *end;
    long long value = strtoll(text, &end, 0);
    *number = (int)value;
    return *text && !*end && value == *number;
}

/* The text is a name after one of the prefixes, or the number of one. */
static const struct named_number *find_named(const struct named_number *names,
                                             const char *const prefixes[2], const char *text)
{
    int number;
    for (; names->name; names++) {
        if (read_literal(text, &number) && number == names->number)
            return names;
        for (int i = 0; i < 2 && prefixes[i]; i++)
            if (strncmp(text, prefixes[i], strlen(prefixes[i])) == 0 &&
                strcmp(text + strlen(prefixes[i]), names->name) == 0)
                return names;
    }
    return NULL;
}

static const struct protocol *find_protocol(struct resolution *resolution)
{
    const char *text = point_string(resolution->point, "pf");
    int number;
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        if (strcmp(text, protocols[i].name) == 0 ||
            (read_literal(text, &number) && number == protocols[i].number))
            return &protocols[i];
    resolution_fail(resolution, point_find(resolution->point, "pf"),
                    "the protocol family \"%s\" is none of NFPROTO_IPV4, NFPROTO_IPV6, "
                    "NFPROTO_INET, NFPROTO_ARP and NFPROTO_BRIDGE",
                    text);
    return NULL;
}

static const struct named_number *find_hook(struct resolution *resolution,
                                            const struct protocol *protocol)
{
    const char *text = point_string(resolution->point, "hook"), *known = "";
    const struct named_number *hook = find_named(protocol->hooks, protocol->prefixes, text);
    if (hook)
        return hook;
    for (hook = protocol->hooks; hook->name; hook++)
        known = arena_format(&resolution->translation->arena, "%s%s%s%s", known, *known ? ", " : "",
                             protocol->prefixes[0], hook->name);
    resolution_fail(resolution, point_find(resolution->point, "hook"),
                    "%s has no hook \"%s\"; it has %s", protocol->name, text, known);
    return NULL;
}

static bool read_priority(struct resolution *resolution, int *priority)
{
    static const char *const prefixes[] = {"NF_IP_PRI_", "NF_IP6_PRI_"};
    const char *text = point_string(resolution->point, "priority") ?: "0";
    if (read_literal(text, priority))
        return true;
    const struct named_number *named = find_named(ip_priorities, prefixes, text);
    if (named)
        *priority = named->number;
    else
        resolution_fail(resolution, point_find(resolution->point, "priority"),
                        "the priority \"%s\" is neither a number of 32 bits nor a name such as "
                        "NF_IP_PRI_FIRST",
                        text);
    return named;
}

static void resolve_netfilter(struct resolution *resolution)
{
    if (!resolution_has_kernel(resolution))
        return;
    const struct protocol *protocol = find_protocol(resolution);
    const struct named_number *hook = protocol ? find_hook(resolution, protocol) : NULL;
    int priority;
    if (!hook || !read_priority(resolution, &priority))
        return;
    struct site *site = resolution_add_site(resolution, PTAP_SITE_NETFILTER);
    site->address = protocol->number;
    site->spread = hook->number;
    site->parameter = priority;
}

static bool is_variable(const struct node *node)
{
    static const char *const names[] = {"$hooknum", "$skb", "$in", "$out", "$verdict"};
    for (size_t i = 0; node && node->kind == NODE_TARGET && i < COUNT_OF(names); i++)
        if (strcmp(node->name, names[i]) == 0)
            return true;
    return false;
}

static bool is_plain(const struct node *variable)
{
    return !variable->items.count && !variable->address_of && !variable->pretty;
}

static void refuse(const struct resolution *resolution, struct node *node, const char *reason)
{
    report_error(&resolution->translation->diagnostics, node->span, "%s", reason);
    *node = *node_number(&resolution->translation->arena, 0, node->span);
}

/* Each variable becomes a call of a function in tapset/kernel/netfilter.stp. */
static bool rewrite_variable(struct node *node, void *data)
{
    const struct resolution *resolution = data;
    struct arena *arena = &resolution->translation->arena;
    if (node->kind == NODE_DEFINED && is_variable(node->operand)) {
        *node = *node_number(arena, is_plain(node->operand), node->span);
    } else if (is_variable(node) && is_plain(node)) {
        *node = *node_call(arena, arena_format(arena, "_netfilter_%s", node->name + 1), NULL, 0,
                           node->span);
    } else if (is_variable(node)) {
        refuse(resolution, node,
               "a netfilter probe's variables are plain numbers: reach a member as in "
               "@cast($skb, \"sk_buff\")->len");
    } else if (node_is_update(node) && is_variable(node->left)) {
        if (strcmp(node->left->name, "$verdict") != 0 || !is_plain(node->left) ||
            node->kind != NODE_ASSIGN || node->operation != OPERATOR_NONE)
            refuse(resolution, node, "a netfilter probe can change only $verdict, with =");
        else if (!resolution->translation->options->guru)
            refuse(resolution, node, "changing $verdict needs guru mode (-g)");
        else
            *node = *node_call(arena, "_netfilter_decide", &node->right, 1, node->span);
    }
    return true;
}

static void rewrite_netfilter(const struct resolution *resolution, struct node *body)
{
    node_walk(body, rewrite_variable, (void *)resolution);
}

const struct probe_family netfilter_family = {
    .patterns =
        (const char *const[]){
            "netfilter.{hook(string).pf(string),pf(string).hook(string)}{,.priority(string)}",
            NULL},
    .resolve = resolve_netfilter,
    .rewrite = rewrite_netfilter,
};
