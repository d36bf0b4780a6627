/* Each site is hooked in every network namespace, those to come included, for the whole run. */
#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/run/output.h"

#include "runtime/kernel/probes/netfilter.h"

#ifdef CONFIG_NETFILTER

#include <linux/netfilter.h>
#include <net/netns/generic.h>

struct packet_event {
    struct ptap_event event;
    struct ptap_packet packet;
};

static struct nf_hook_ops *netfilter_hooks;
static unsigned netfilter_hook_count, netfilter_namespace_key;
static atomic_t unhooked_namespaces;
static bool has_netfilter_namespaces;

static struct ptap_packet *hooked_packet(struct ptap_context *context)
{
    if (ptap_host(context)->site->kind != PTAP_SITE_NETFILTER)
        return NULL;
    return &container_of(ptap_event(context), struct packet_event, event)->packet;
}

bool ptap_packet_read(struct ptap_context *context, void *to, uint64_t offset, size_t size)
{
    const struct ptap_packet *packet = hooked_packet(context);
    return packet && offset <= packet->length && size <= packet->length - offset &&
           skb_copy_bits((const struct sk_buff *)packet->skb, offset, to, size) == 0;
}

static unsigned on_packet(void *site, struct sk_buff *skb, const struct nf_hook_state *state)
{
    struct packet_event hit = {
        .packet = {.skb = (uintptr_t)skb,
                   .in = (uintptr_t)state->in,
                   .out = (uintptr_t)state->out,
                   .in_name = state->in ? state->in->name : "",
                   .out_name = state->out ? state->out->name : "",
                   .data = (uintptr_t)skb->data,
                   .header = state->pf == NFPROTO_BRIDGE ? skb_mac_offset(skb) + ETH_HLEN
                                                         : skb_network_offset(skb),
                   .length = skb->len,
                   .ethernet_type = ntohs(skb->protocol),
                   .hook = state->hook,
                   .verdict = NF_ACCEPT},
    };
    ptap_event_fire_atomic(&hit.event, site);
    return hit.packet.verdict;
}

/* A failure here would be that of whoever is making the namespace, so it is only counted. */
static int hook_namespace(struct net *namespace)
{
    bool *is_hooked = net_generic(namespace, netfilter_namespace_key);
    *is_hooked = nf_register_net_hooks(namespace, netfilter_hooks, netfilter_hook_count) == 0;
    if (!*is_hooked)
        atomic_inc(&unhooked_namespaces);
    return 0;
}

static void unhook_namespace(struct net *namespace)
{
    if (*(bool *)net_generic(namespace, netfilter_namespace_key))
        nf_unregister_net_hooks(namespace, netfilter_hooks, netfilter_hook_count);
}

static struct pernet_operations netfilter_namespaces = {
    .init = hook_namespace,
    .exit = unhook_namespace,
    .id = &netfilter_namespace_key,
    .size = sizeof(bool),
};

static const char *add_netfilter_hook(const struct ptap_site *site)
{
    if (site->address == NFPROTO_ARP && !IS_ENABLED(CONFIG_NETFILTER_FAMILY_ARP))
        return "the kernel was built without CONFIG_NETFILTER_FAMILY_ARP";
    if (site->address == NFPROTO_BRIDGE && !IS_ENABLED(CONFIG_NETFILTER_FAMILY_BRIDGE))
        return "the kernel was built without CONFIG_NETFILTER_FAMILY_BRIDGE";
    if (!netfilter_hooks)
        netfilter_hooks = kvcalloc(ptap_module.site_count, sizeof *netfilter_hooks, PTAP_GFP);
    if (!netfilter_hooks)
        return "the kernel has no memory for it";
    netfilter_hooks[netfilter_hook_count++] = (struct nf_hook_ops){.hook = on_packet,
                                                                   .priv = (void *)site,
                                                                   .pf = site->address,
                                                                   .hooknum = site->spread,
                                                                   .priority = site->parameter};
    return NULL;
}

static bool hook_namespaces(void)
{
    has_netfilter_namespaces = register_pernet_subsys(&netfilter_namespaces) == 0;
    return has_netfilter_namespaces && !atomic_xchg(&unhooked_namespaces, 0);
}

void ptap_netfilter_remove(void)
{
    if (has_netfilter_namespaces) {
        unregister_pernet_subsys(&netfilter_namespaces);
        synchronize_net(); /* a packet may still be in a hook */
    }
    if (atomic_read(&unhooked_namespaces))
        ptap_report(PTAP_RECORD_WARNING,
                    "the kernel refused the netfilter probes in %d new network namespaces",
                    atomic_read(&unhooked_namespaces));
    kvfree(netfilter_hooks);
}

#else

static struct ptap_packet *hooked_packet(struct ptap_context *context)
{
    return NULL;
}

bool ptap_packet_read(struct ptap_context *context, void *to, uint64_t offset, size_t size)
{
    return false;
}

static const char *add_netfilter_hook(const struct ptap_site *site)
{
    return "the kernel was built without CONFIG_NETFILTER";
}

static bool hook_namespaces(void)
{
    return false;
}

void ptap_netfilter_remove(void)
{
}

#endif

struct ptap_packet *ptap_packet(struct ptap_context *context)
{
    static struct ptap_packet none = {.in_name = "", .out_name = ""};
    struct ptap_packet *packet = hooked_packet(context);
    if (!packet)
        ptap_error(context, "only a netfilter probe has a packet");
    return packet ?: &none;
}

bool ptap_netfilter_start(void)
{
    if (!(ptap_run.kinds & PTAP_KIND(NETFILTER)))
        return true;
    PTAP_EACH_SITE(site)
    {
        const char *refusal = site->kind == PTAP_SITE_NETFILTER ? add_netfilter_hook(site) : NULL;
        if (refusal) {
            ptap_report(PTAP_RECORD_ERROR, "cannot probe %s: %s", site->point, refusal);
            return false;
        }
    }
    if (hook_namespaces())
        return true;
    ptap_report(PTAP_RECORD_ERROR,
                "the kernel refused the netfilter probes: it has too many hooks, or no memory");
    return false;
}
