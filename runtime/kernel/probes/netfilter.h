/* Netfilter's hooks. Scripts include this file, so it reads none of the kernel's headers. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_NETFILTER_H
#define PTAP_RUNTIME_KERNEL_PROBES_NETFILTER_H

#include "runtime/library/user_memory.h"

/* What a hook was given. Only `verdict` goes back to the kernel. */
struct ptap_packet {
    uint64_t skb, in, out; /* the addresses of a struct sk_buff and of two struct net_device */
    const char *in_name, *out_name;
    uint64_t data;  /* the address of the first byte; the rest may lie elsewhere */
    int64_t header; /* the offset from there of what follows the link's header */
    int64_t length, ethernet_type, hook, verdict;
};

/* False after reporting why not. */
bool ptap_netfilter_start(void);
void ptap_netfilter_remove(void);

/* In any other handler than a hook's, this raises an error and gives a packet of no use. */
struct ptap_packet *ptap_packet(struct ptap_context *context);
/* False if the packet ends before these bytes do. */
bool ptap_packet_read(struct ptap_context *context, void *to, uint64_t offset, size_t size);

#endif
