/* Socket addresses, and the names of what is behind descriptors. */
#include "runtime/library/text.h"
#include "runtime/system_calls/kept_names.h"
#include "runtime/system_calls/printer.h"

#define format(...) ptap_sink_format(&printer->sink, __VA_ARGS__)

enum {
    UNIX_FAMILY = 1,
    INET_FAMILY = 2,
    INET6_FAMILY = 10,
    NETLINK_FAMILY = 16,
    STREAM = 1,
    TCP = 6,
    UDP = 17,
    MULTIPATH_TCP = 262,
    GROUPS = 8, /* of 16 bits, in an IPv6 address */
};

static uint32_t big_endian(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;
    while (size--)
        value = value << 8 | *bytes++;
    return value;
}

static uint32_t word_of(const struct ptap_socket_address *address, size_t offset)
{
    return (uint32_t)ptap_word_at(address->bytes + offset);
}

static unsigned family_of(const struct ptap_socket_address *address)
{
    return word_of(address, 0) & 0xffff;
}

/* The family, or 0 if the address is too short to be one of it. */
static unsigned whole_family(const struct ptap_socket_address *address)
{
    unsigned family = family_of(address);
    size_t least = family == INET6_FAMILY ? 24 : family == UNIX_FAMILY ? 2 : 8;
    return address->size >= least ? family : 0;
}

static bool is_internet(unsigned family)
{
    return family == INET_FAMILY || family == INET6_FAMILY;
}

static unsigned port_of(const struct ptap_socket_address *address)
{
    return big_endian(address->bytes + 2, 2);
}

static void show_dotted(struct ptap_printer *printer, const uint8_t *bytes)
{
    for (int index = 0; index < 4; index++) {
        ptap_show(printer, index ? "." : "");
        ptap_show_decimal(printer, bytes[index]);
    }
}

/* As inet_ntop() does: the longest run of zeros is left out, and a mapped address is dotted. */
static void show_shortened(struct ptap_printer *printer, const uint8_t *bytes)
{
    size_t gap = GROUPS, gap_length = 1;
    for (size_t group = 0, run = 0; group < GROUPS; group++) {
        run = big_endian(bytes + 2 * group, 2) ? 0 : run + 1;
        if (run > gap_length) {
            gap = group + 1 - run;
            gap_length = run;
        }
    }
    if (gap == 0 && gap_length == 5 && big_endian(bytes + 10, 2) == 0xffff) {
        ptap_show(printer, "::ffff:");
        return show_dotted(printer, bytes + 12);
    }
    for (size_t group = 0; group < GROUPS; group++) {
        if (group == gap)
            ptap_show(printer, "::");
        else if (group < gap || group >= gap + gap_length)
            format("%s%x", group && group != gap + gap_length ? ":" : "",
                   big_endian(bytes + 2 * group, 2));
    }
}

static void show_host(struct ptap_printer *printer, const struct ptap_socket_address *address)
{
    if (family_of(address) == INET_FAMILY)
        return show_dotted(printer, address->bytes + 4);
    if (printer->is_strace)
        return show_shortened(printer, address->bytes + 8);
    for (size_t group = 0; group < GROUPS; group++)
        format("%s%04x", group ? ":" : "", big_endian(address->bytes + 8 + 2 * group, 2));
}

/* A name that starts with a zero is abstract, and has all the bytes that follow. */
static void show_path(struct ptap_printer *printer, const struct ptap_socket_address *address)
{
    const char *path = (const char *)address->bytes + 2;
    size_t size = address->size - 2;
    bool has_mark = size && !*path && printer->is_strace;
    ptap_show(printer, has_mark ? "@" : "");
    ptap_show_quoted(printer, path + has_mark,
                     *path ? ptap_text_length_within(path, size) : size - has_mark);
}

/* The size is 0 if the address cannot be read. */
static void read_address(struct ptap_printer *printer, struct ptap_socket_address *to,
                         uint64_t address, uint64_t size)
{
    memset(to, 0, sizeof *to);
    size = size < sizeof to->bytes ? size : sizeof to->bytes;
    if (size >= 2 && ptap_host_read(printer->context, to->bytes, address, size))
        to->size = size;
}

static void show_family(struct ptap_printer *printer, const struct ptap_socket_address *address)
{
    bool is_strace = printer->is_strace;
    printer->is_strace = true; /* both notations have AF_ here */
    ptap_show_number(printer, PTAP_ARG_FAMILY, family_of(address));
    printer->is_strace = is_strace;
}

static void show_as_systemtap(struct ptap_printer *printer,
                              const struct ptap_socket_address *address)
{
    unsigned family = whole_family(address);
    if (is_internet(family)) {
        ptap_show(printer, ", ");
        show_host(printer, address);
        format(", %u", port_of(address));
    } else if (family == UNIX_FAMILY) {
        ptap_show(printer, ", ");
        show_path(printer, address);
    } else if (family == NETLINK_FAMILY) {
        format(", pid=%d, groups=%08x", (int)word_of(address, 4), word_of(address, 8));
    }
}

static void show_as_strace(struct ptap_printer *printer, const struct ptap_socket_address *address)
{
    unsigned family = whole_family(address);
    if (family == INET_FAMILY) {
        format(", sin_port=htons(%u), sin_addr=inet_addr(\"", port_of(address));
        show_host(printer, address);
        ptap_show(printer, "\")");
    } else if (family == INET6_FAMILY) {
        format(", sin6_port=htons(%u), sin6_flowinfo=htonl(%u), inet_pton(AF_INET6, \"",
               port_of(address), big_endian(address->bytes + 4, 4));
        show_host(printer, address);
        format("\", &sin6_addr), sin6_scope_id=%u", word_of(address, 24));
    } else if (family == UNIX_FAMILY && address->size > 2) {
        ptap_show(printer, ", sun_path=");
        show_path(printer, address);
    } else if (family == NETLINK_FAMILY) {
        format(", nl_pid=%d, nl_groups=%08x", (int)word_of(address, 4), word_of(address, 8));
    }
}

void ptap_show_address(struct ptap_printer *printer, uint64_t address, uint64_t size)
{
    struct ptap_socket_address copy;
    read_address(printer, &copy, address, size);
    if (!address)
        return ptap_show(printer, "NULL");
    if (!copy.size)
        return printer->is_strace ? ptap_show_hex(printer, address) : ptap_show(printer, "{...}");
    ptap_show_either(printer, "{", "{sa_family=");
    show_family(printer, &copy);
    (printer->is_strace ? show_as_strace : show_as_systemtap)(printer, &copy);
    ptap_show(printer, "}");
}

void ptap_show_address_part(struct ptap_printer *printer, uint64_t address, uint64_t size,
                            enum ptap_address_part part)
{
    struct ptap_socket_address copy;
    read_address(printer, &copy, address, size);
    unsigned family = whole_family(&copy);
    if (part == PTAP_ADDRESS_FAMILY && copy.size)
        show_family(printer, &copy);
    else if (part == PTAP_ADDRESS_HOST && is_internet(family))
        show_host(printer, &copy);
    else if (part == PTAP_ADDRESS_PORT && is_internet(family))
        ptap_show_decimal(printer, port_of(&copy));
    else if (part == PTAP_ADDRESS_FLOW && family == INET6_FAMILY)
        ptap_show_decimal(printer, big_endian(copy.bytes + 4, 4));
    else if (part == PTAP_ADDRESS_SCOPE && family == INET6_FAMILY)
        ptap_show_decimal(printer, word_of(&copy, 24));
}

static void show_endpoint(struct ptap_printer *printer, const struct ptap_socket_address *address)
{
    bool has_brackets = family_of(address) == INET6_FAMILY;
    ptap_show(printer, has_brackets ? "[" : "");
    show_host(printer, address);
    ptap_show(printer, has_brackets ? "]:" : ":");
    ptap_show_decimal(printer, port_of(address));
}

void ptap_show_peer(struct ptap_printer *printer, uint64_t address, uint64_t size)
{
    struct ptap_socket_address copy;
    read_address(printer, &copy, address, address ? size : 0);
    if (is_internet(whole_family(&copy)))
        show_endpoint(printer, &copy);
    else if (whole_family(&copy) == UNIX_FAMILY && copy.size > 2)
        show_path(printer, &copy);
}

/* NULL for a kind of socket that is known only by its inode. */
static const char *protocol_of(const struct ptap_descriptor *socket)
{
    unsigned family = whole_family(&socket->local);
    if (family == UNIX_FAMILY)
        return socket->type == STREAM ? "UNIX-STREAM" : "UNIX";
    if (family == NETLINK_FAMILY)
        return "NETLINK";
    if (!is_internet(family))
        return NULL;
    if (socket->protocol == TCP || socket->protocol == MULTIPATH_TCP)
        return family == INET_FAMILY ? "TCP" : "TCPv6";
    return socket->protocol != UDP ? NULL : family == INET_FAMILY ? "UDP" : "UDPv6";
}

/* The path of a socket is "socket:[INODE]". A client of a Unix socket has its server's path. */
static void show_socket(struct ptap_printer *printer, const struct ptap_descriptor *socket,
                        size_t length)
{
    const size_t inode = sizeof "socket:[" - 1;
    ptap_show(printer, protocol_of(socket));
    ptap_show(printer, ":[");
    if (is_internet(family_of(&socket->local)) && port_of(&socket->local)) {
        show_endpoint(printer, &socket->local);
        if (is_internet(whole_family(&socket->peer))) {
            ptap_show(printer, "->");
            show_endpoint(printer, &socket->peer);
        }
    } else {
        const struct ptap_socket_address *named =
            socket->local.size > 2 ? &socket->local : &socket->peer;
        ptap_sink_add(&printer->sink, socket->path + inode,
                      length > inode ? length - inode - 1 : 0);
        if (family_of(&socket->local) == UNIX_FAMILY && named->size > 2 &&
            named->size <= sizeof named->bytes) {
            ptap_show(printer, ",");
            show_path(printer, named);
        }
    }
    ptap_show(printer, "]");
}

/* A socket gets its peer when a connection comes about, and its port with its first datagram. */
static bool is_settled(const struct ptap_descriptor *found)
{
    return !found->type || !is_internet(family_of(&found->local)) || found->peer.size ||
           (found->type != STREAM && port_of(&found->local));
}

/* `kept` may be NULL. */
static bool show_fresh_name(struct ptap_printer *printer, int descriptor, const char *before,
                            struct ptap_kept_name *kept)
{
    static struct ptap_state_key key;
    struct ptap_descriptor *found = ptap_state(printer->context, &key, sizeof *found);
    if (!found || !ptap_host_descriptor(printer->context, descriptor, found))
        return false;
    size_t length = ptap_text_length_within(found->path, sizeof found->path);
    ptap_show(printer, before);
    const char *name = printer->sink.next;
    if (found->type && protocol_of(found))
        show_socket(printer, found, length);
    else
        ptap_show_escaped(printer, found->path, length);
    length = printer->sink.next - name;
    if (kept && length <= sizeof kept->text && printer->sink.next < printer->sink.end &&
        is_settled(found)) {
        memcpy(kept->text, name, length);
        kept->length = length;
    }
    return true;
}

void ptap_show_descriptor_name(struct ptap_printer *printer, int descriptor, const char *before,
                               const char *after)
{
    if (descriptor < 0 && descriptor != PTAP_CURRENT_FOLDER)
        return;
    struct ptap_kept_name *kept =
        printer->naming == PTAP_NAMES_KEPT ? ptap_kept_name(printer->context, descriptor) : NULL;
    if (kept && kept->length) {
        ptap_show(printer, before);
        ptap_sink_add(&printer->sink, kept->text, kept->length);
    } else if (!show_fresh_name(printer, descriptor, before, kept)) {
        return;
    }
    ptap_show(printer, after);
}
