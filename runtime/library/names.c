/* The names of Linux's numbers, as scripts have always printed them. */
#include "runtime/library/names.h"

#include "runtime/core/strings.h"

// clang-format off
static const char *const signals[] = {
    [1] = "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
    "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU",
    "XFSZ", "VTALRM", "PROF", "WINCH", "IO/POLL", "PWR", "SYS", "RTMIN",
};

static const char *const limits[] = {
    "RLIMIT_CPU", "RLIMIT_FSIZE", "RLIMIT_DATA", "RLIMIT_STACK", "RLIMIT_CORE", "RLIMIT_RSS",
    "RLIMIT_NPROC", "RLIMIT_NOFILE", "RLIMIT_MEMLOCK", "RLIMIT_AS", "RLIMIT_LOCKS",
    "RLIMIT_SIGPENDING", "RLIMIT_MSGQUEUE", "RLIMIT_NICE", "RLIMIT_RTPRIO", "RLIMIT_RTTIME",
};

static const char *const families[] = {
    "UNSPEC", "LOCAL", "INET", "AX25", "IPX", "APPLETALK", "NETROM", "BRIDGE", "ATMPVC", "X25",
    "INET6", "ROSE", "DECNET", "NETBEUI", "SECURITY", "KEY", "NETLINK", "PACKET", "ASH", "ECONET",
    "ATMSVC", [22] = "SNA", "IRDA", "PPPOX", "WANPIPE", "LLC", [30] = "TIPC", "BLUETOOTH", "IUCV",
    "RXRPC",
};

static const char *const socket_types[] = {
    [1] = "STREAM", "DGRAM", "RAW", "RDM", "SEQPACKET", "DCCP", [10] = "PACKET",
};

static const char *const protocols[] = {
    "IP", "ICMP", "IGMP", "GGP", "IPENCAP", "ST", "TCP", "CBT", "EGP", "IGP", "BBN-RCC", "NVP",
    "PUP", "ARGUS", "EMCON", "XNET", "CHAOS", "UDP", "MUX", "DCN", "HMP", "PRM", "XNS-IDP",
    "TRUNK-1", "TRUNK-2", "LEAF-1", "LEAF-2", "RDP", "IRTP", "ISO-TP4", "NETBLT", "MFE-NSP",
    "MERIT-INP", "SEP", "3PC", "IDPR", "XTP", "DDP", "IDPR-CMTP", "TP++", "IL", "IPV6", "SDRP",
    "IPV6-ROUTE", "IPV6-FRAG", "IDRP", "RSVP", "GRE", "MHRP", "BNA", "IPV6-CRYPT", "IPV6-AUTH",
    "I-NLSP", "SWIPE", "NARP", "MOBILE", "TLSP", "SKIP", "IPV6-ICMP", "IPV6-NONXT", "IPV6-OPTS",
    [62] = "CFTP", [64] = "SAT-EXPAK", "KRYPTOLAN", "RVD", "IPPC", [69] = "SAT-MON", "VISA", "IPCV",
    "CPNX", "CPHB", "WSN", "PVP", "BR-SAT-MON", "SUN-ND", "WB-MON", "WB-EXPAK", "ISO-IP", "VMTP",
    "SECURE-VMTP", "VINES", "TTP", "NSFNET-IGP", "DGP", "TCF", "EIGRP", "OSPF", "SPRITE-RPC",
    "LARP", "MTP", "AX.25", "IPIP", "MICP", "SCC-SP", "ETHERIP", "ENCAP", [100] = "GMTP", "IFMP",
    "PNNI", "PIM", "ARIS", "SCPS", "QNX", "A/N", "IPCOMP", "SNP", "COMPAQ-PEER", "IPX-IN-IP",
    "VRRP", "PGM", [115] = "L2TP", "DDX", "IATP", "STP", "SRP", "UTI", "SMP", "SM", "PTP", "ISIS",
    "FIRE", "CRTP", "CRDUP", "SSCOPMCE", "IPLT", "SPS", "PIPE", "SCTP", "FC", "RSVP-E2E-IGNORE",
    "Mobility-Header", "UDPLite", "MPLS-IN-IP",
};

static const char *const message_flags[] = {
    "OOB", "PEEK", "DONTROUTE|TRYHARD", "CTRUNC", "PROBE", "TRUNC", "DONTWAIT", "EOR",
    "WAITALL", "FIN", "SYN", "CONFIRM", "RST", "ERRQUEUE", "NOSIGNAL", "MORE",
};
// clang-format on

const struct ptap_names ptap_signal_names = PTAP_NAMES(signals);
const struct ptap_names ptap_limit_names = PTAP_NAMES(limits);
const struct ptap_names ptap_family_names = PTAP_NAMES(families);
const struct ptap_names ptap_socket_type_names = PTAP_NAMES(socket_types);
const struct ptap_names ptap_protocol_names = PTAP_NAMES(protocols);
const struct ptap_names ptap_message_flag_names = PTAP_NAMES(message_flags);

const char *ptap_names_at(const struct ptap_names *table, uint64_t number, const char *otherwise)
{
    return number < table->count && table->names[number] ? table->names[number] : otherwise;
}

int64_t ptap_names_find(const struct ptap_names *table, const char *name)
{
    for (size_t number = 0; number < table->count; number++)
        if (table->names[number] && ptap_string_compare(table->names[number], name) == 0)
            return (int64_t)number;
    return -1;
}
