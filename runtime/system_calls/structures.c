/* What the arguments that are pointers lead to. */
#include "runtime/library/text.h"
#include "runtime/system_calls/printer.h"

#define ARG(name) PTAP_ARG_##name
#define format(...) ptap_sink_format(&printer->sink, __VA_ARGS__)

enum {
    WORD = sizeof(uint64_t),
    HAS_RESTORER = 0x4000000,
    STRUCTURE_MOST = 112, /* the bytes that are read of any with a list of members */
};

/* `label` is all that comes before the value. A list ends with a member that is only a label. */
struct member {
    const char *label;
    uint8_t offset, kind;
    bool is_short;
};

#define MEMBER(label, offset, kind)                                                                \
    {                                                                                              \
        label, offset, PTAP_ARG_##kind, false                                                      \
    }
#define END(label)                                                                                 \
    {                                                                                              \
        label, 0, PTAP_ARG_NONE, false                                                             \
    }

// clang-format off
static const struct member
    timespec_members[] = {MEMBER("{tv_sec=", 0, LONG), MEMBER(", tv_nsec=", 8, LONG), END("}")},
    timeval_members[] = {MEMBER("{tv_sec=", 0, LONG), MEMBER(", tv_usec=", 8, LONG), END("}")},
    zone_members[] = {MEMBER("[", 0, INT), MEMBER(", ", 4, INT), END("]")},
    pair_members[] = {MEMBER("[", 0, FD), MEMBER(", ", 4, FD), END("]")},
    int_members[] = {MEMBER("[", 0, INT), END("]")},
    offset_members[] = {MEMBER("[", 0, LONG), END("]")},
    utimbuf_members[] = {MEMBER("{actime=", 0, LONG), MEMBER(", modtime=", 8, LONG), END("}")},
    stack_members[] = {MEMBER("{ss_sp=", 0, POINTER), MEMBER(", ss_flags=", 8, STACK_FLAGS),
        MEMBER(", ss_size=", 16, ULONG), END("}")},
    siginfo_members[] = {MEMBER("{si_signo=", 0, SIGNAL), MEMBER(", si_code=", 8, INT),
        MEMBER(", si_pid=", 16, INT), MEMBER(", si_uid=", 20, UINT), END("}")},
    times_members[] = {MEMBER("{tms_utime=", 0, LONG), MEMBER(", tms_stime=", 8, LONG),
        MEMBER(", tms_cutime=", 16, LONG), MEMBER(", tms_cstime=", 24, LONG), END("}")},
    sysinfo_members[] = {MEMBER("{uptime=", 0, LONG), MEMBER(", loads=[", 8, ULONG),
        MEMBER(", ", 16, ULONG), MEMBER(", ", 24, ULONG), MEMBER("], totalram=", 32, ULONG),
        MEMBER(", freeram=", 40, ULONG), MEMBER(", sharedram=", 48, ULONG),
        MEMBER(", bufferram=", 56, ULONG), MEMBER(", totalswap=", 64, ULONG),
        MEMBER(", freeswap=", 72, ULONG), {", procs=", 80, ARG(UINT), true}, END("}")},
    timex_members[] = {MEMBER("{", 0, TIMEX_MODES), MEMBER(", constant=", 48, LONG),
        MEMBER(", esterror=", 32, LONG), MEMBER(", freq=", 16, LONG),
        MEMBER(", maxerror=", 24, LONG), MEMBER(", offset=", 8, LONG),
        MEMBER(", precision=", 56, LONG), MEMBER(", status=", 40, INT), MEMBER(", tick=", 88, LONG),
        MEMBER(", tolerance=", 64, LONG), END("}")},
    scheduling_members[] = {MEMBER("{size=", 0, UINT), MEMBER(", sched_policy=", 4, UINT),
        MEMBER(", sched_flags=", 8, ULONG), MEMBER(", sched_nice=", 16, INT),
        MEMBER(", sched_priority=", 20, UINT), MEMBER(", sched_runtime=", 24, ULONG),
        MEMBER(", sched_deadline=", 32, ULONG), MEMBER(", sched_period=", 40, ULONG), END("}")},
    statx_members[] = {MEMBER("{stx_mask=", 0, STATX_MASK), MEMBER(", stx_attributes=", 8, HEX),
        {", stx_mode=", 28, ARG(FILE_MODE), true}, MEMBER(", stx_size=", 40, ULONG), END(", ...}")},
    how_members[] = {MEMBER("{flags=", 0, OPEN_FLAGS), MEMBER(", mode=", 8, MODE),
        MEMBER(", resolve=", 16, RESOLVE_FLAGS), END("}")},
    clone_members[] = {MEMBER("{flags=", 0, CLONE_FLAGS), MEMBER(", exit_signal=", 32, SIGNAL),
        MEMBER(", stack=", 40, POINTER), MEMBER(", stack_size=", 48, HEX), END(", ...}")},
    event_members[] = {MEMBER("{events=", 0, EPOLL_MASK),
        MEMBER(", data={u32=", PTAP_EPOLL_DATA, UINT), MEMBER(", u64=", PTAP_EPOLL_DATA, ULONG),
        END("}}")},
    poll_members[] = {MEMBER("{fd=", 0, FD), {", events=", 4, ARG(POLL_MASK), true}, END("}")},
    polled_members[] = {MEMBER("{fd=", 0, FD), {", revents=", 6, ARG(POLL_MASK), true}, END("}")};

static const struct member *const members_of[PTAP_ARG_KINDS - ARG(POINTER)] = {
#define OF(kind) [PTAP_ARG_##kind - ARG(POINTER)]
    OF(TIMEZONE) = zone_members, OF(NEW_PIPE) = pair_members, OF(NEW_PAIR) = pair_members,
    OF(NEW_INT) = int_members, OF(OFFSET) = offset_members, OF(UTIMBUF) = utimbuf_members,
    OF(SIGSTACK) = stack_members, OF(NEW_SIGSTACK) = stack_members, OF(SIGINFO) = siginfo_members,
    OF(NEW_SIGINFO) = siginfo_members, OF(NEW_TIMES) = times_members,
    OF(NEW_SYSINFO) = sysinfo_members, OF(TIMEX) = timex_members,
    OF(SCHED_ATTR) = scheduling_members, OF(NEW_SCHED_ATTR) = scheduling_members,
    OF(NEW_STATX) = statx_members, OF(OPEN_HOW) = how_members, OF(CLONE_ARGS) = clone_members,
    OF(EPOLL_EVENT) = event_members,
};
// clang-format on

static size_t size_of(const struct member *member)
{
    return member->is_short ? 2 : ptap_kind_has(member->kind, PTAP_IS_WIDE) ? 8 : 4;
}

static void show_members(struct ptap_printer *printer, const struct member *members,
                         uint64_t address)
{
    char bytes[STRUCTURE_MOST];
    size_t size = 0;
    for (const struct member *member = members; member->kind; member++)
        if (member->offset + size_of(member) > size)
            size = member->offset + size_of(member);
    if (!ptap_fetch_shown(printer, bytes, address, size))
        return;
    for (; ptap_show(printer, members->label), members->kind; members++) {
        uint64_t value = 0;
        ptap_copy((char *)&value, bytes + members->offset, size_of(members));
        ptap_show_number(printer, members->kind, value);
    }
}

/* Shows what goes before an element. False, after the dots, if enough have been shown. */
static bool start_element(struct ptap_printer *printer, uint64_t index)
{
    ptap_show(printer, index ? ", " : "");
    bool is_shown =
        printer->is_strace ? index < PTAP_SHOWN_BYTES : printer->sink.next < printer->sink.end;
    ptap_show(printer, is_shown ? "" : "...");
    return is_shown;
}

static bool is_readable(struct ptap_printer *printer, uint64_t address)
{
    char byte;
    return ptap_fetch_shown(printer, &byte, address, 1);
}

static void show_array(struct ptap_printer *printer, const struct member *members, size_t stride,
                       uint64_t address, uint32_t count)
{
    if (!is_readable(printer, address))
        return;
    ptap_show(printer, "[");
    for (uint32_t index = 0; index < count && start_element(printer, index); index++)
        show_members(printer, members, address + index * stride);
    ptap_show(printer, "]");
}

void ptap_show_polled(struct ptap_printer *printer)
{
    uint64_t address = printer->arguments[0], entry;
    ptap_show(printer, "[");
    for (int64_t index = 0, found = 0;
         found < printer->result && index < (uint32_t)printer->arguments[1] &&
         ptap_host_load(printer->context, address, WORD, &entry);
         index++, address += WORD) {
        if (!(entry >> 48))
            continue;
        if (!start_element(printer, found++))
            break;
        enum ptap_naming naming = printer->naming;
        printer->naming = PTAP_NAMES_NONE;
        show_members(printer, polled_members, address);
        printer->naming = naming;
    }
    ptap_show(printer, "]");
}

/* SystemTap writes one time as [1.5], an interval as [1.5,2.5] and two times as [1.5][2.5]. */
static void show_times(struct ptap_printer *printer, uint64_t address, bool has_nanoseconds,
                       unsigned count, bool is_interval)
{
    int64_t times[4];
    if (!ptap_fetch_shown(printer, times, address, (size_t)count * 2 * WORD))
        return;
    ptap_show_either(printer, "[", count == 1 ? "" : is_interval ? "{it_interval=" : "[");
    for (size_t index = 0; index < count; index++) {
        if (index)
            ptap_show_either(printer, is_interval ? "," : "][", is_interval ? ", it_value=" : ", ");
        if (printer->is_strace)
            show_members(printer, has_nanoseconds ? timespec_members : timeval_members,
                         address + index * 2 * WORD);
        else
            format("%lld.%0*lld", (long long)times[2 * index], has_nanoseconds ? 9 : 6,
                   (long long)times[2 * index + 1]);
    }
    ptap_show_either(printer, "]", count == 1 ? "" : is_interval ? "}" : "]");
}

static void show_limit(struct ptap_printer *printer, uint64_t limit)
{
    if (!printer->is_strace)
        ptap_show_decimal(printer, (int64_t)limit);
    else if (limit == UINT64_MAX)
        ptap_show(printer, "RLIM64_INFINITY");
    else if (limit > 1024 && limit % 1024 == 0)
        format("%llu*1024", (unsigned long long)limit / 1024);
    else
        ptap_show_number(printer, ARG(ULONG), limit);
}

static void show_limits(struct ptap_printer *printer, uint64_t address)
{
    uint64_t limits[2];
    if (!ptap_fetch_shown(printer, limits, address, sizeof limits))
        return;
    ptap_show_either(printer, "[", "{rlim_cur=");
    show_limit(printer, limits[0]);
    ptap_show_either(printer, ",", ", rlim_max=");
    show_limit(printer, limits[1]);
    ptap_show_either(printer, "]", "}");
}

static void show_signal_set(struct ptap_printer *printer, uint64_t address)
{
    uint64_t set;
    if (ptap_fetch_shown(printer, &set, address, sizeof set))
        ptap_show_signal_set(printer, set);
}

struct action {
    uint64_t handler, flags, restorer, mask;
};

static void show_handler(struct ptap_printer *printer, uint64_t handler)
{
    if (handler <= 1)
        ptap_show(printer, handler ? "SIG_IGN" : "SIG_DFL");
    else
        ptap_show_hex(printer, handler);
}

static void show_action_briefly(struct ptap_printer *printer, uint64_t address)
{
    struct action action;
    ptap_show(printer, "{");
    if (ptap_fetch_shown(printer, &action, address, sizeof action)) {
        show_handler(printer, action.handler);
        if (action.handler > 1) {
            ptap_show(printer, ", ");
            ptap_show_number(printer, ARG(ACTION_FLAGS), action.flags);
            format(", 0x%llx, ", (unsigned long long)action.restorer);
            ptap_show_signal_set(printer, action.mask);
        }
    }
    ptap_show(printer, "}");
}

static void show_action(struct ptap_printer *printer, uint64_t address)
{
    struct action action;
    if (!printer->is_strace)
        return show_action_briefly(printer, address);
    if (!ptap_fetch_shown(printer, &action, address, sizeof action))
        return;
    ptap_show(printer, "{sa_handler=");
    show_handler(printer, action.handler);
    ptap_show(printer, ", sa_mask=");
    ptap_show_signal_set(printer, action.mask);
    ptap_show(printer, ", sa_flags=");
    ptap_show_number(printer, ARG(ACTION_FLAGS), action.flags);
    if (action.flags & HAS_RESTORER) {
        ptap_show(printer, ", sa_restorer=");
        ptap_show_pointer(printer, action.restorer);
    }
    ptap_show(printer, "}");
}

static void show_strings(struct ptap_printer *printer, uint64_t address)
{
    if (printer->is_strace && !is_readable(printer, address))
        return;
    ptap_show(printer, "[");
    for (uint64_t index = 0, string; address; index++, address += WORD) {
        bool is_read = ptap_host_load(printer->context, address, WORD, &string);
        if ((is_read && !string) || !start_element(printer, index))
            break;
        if (!is_read) {
            ptap_show_hex(printer, address);
            break;
        }
        ptap_show_string(printer, string, PTAP_SHOWN_BYTES);
    }
    ptap_show(printer, "]");
}

static void show_environment(struct ptap_printer *printer, uint64_t address)
{
    uint64_t count = 0;
    if (!printer->is_strace)
        return show_strings(printer, address);
    while (ptap_user_peek(printer->context, address + count * WORD, WORD))
        count++;
    ptap_show_pointer(printer, address);
    if (address)
        format(" /* %llu var%s */", (unsigned long long)count, count == 1 ? "" : "s");
}

/* `filled` bounds the bytes that are shown. */
static void show_vectors(struct ptap_printer *printer, uint64_t address, uint64_t count,
                         uint64_t filled)
{
    if (!is_readable(printer, address))
        return;
    ptap_show(printer, "[");
    for (uint64_t index = 0, vector[2]; index < count && start_element(printer, index); index++) {
        if (!ptap_fetch_shown(printer, vector, address + index * sizeof vector, sizeof vector))
            break;
        uint64_t size = vector[1] < filled ? vector[1] : filled;
        filled -= size;
        ptap_show(printer, "{iov_base=");
        ptap_show_buffer(printer, vector[0], size);
        ptap_show(printer, ", iov_len=");
        ptap_show_number(printer, ARG(ULONG), vector[1]);
        ptap_show(printer, "}");
    }
    ptap_show(printer, "]");
}

static void show_message(struct ptap_printer *printer, uint64_t address, uint64_t filled)
{
    struct {
        uint64_t name;
        uint32_t name_size;
        uint64_t vectors, count, control, control_size;
        uint32_t flags;
    } message;
    if (!ptap_fetch_shown(printer, &message, address, sizeof message))
        return;
    ptap_show(printer, "{msg_name=");
    ptap_show_address(printer, message.name, message.name_size);
    format(", msg_namelen=%u, msg_iov=", message.name_size);
    show_vectors(printer, message.vectors, message.count, filled);
    format(", msg_iovlen=%llu, msg_controllen=%llu, msg_flags=", (unsigned long long)message.count,
           (unsigned long long)message.control_size);
    ptap_show_number(printer, ARG(MESSAGE_FLAGS), message.flags);
    ptap_show(printer, "}");
}

static void show_descriptor_set(struct ptap_printer *printer, uint64_t address)
{
    if (!is_readable(printer, address))
        return;
    ptap_show(printer, "[");
    const char *space = "";
    uint64_t word;
    for (int64_t first = 0, count = (int)printer->arguments[0];
         first < count && printer->sink.next < printer->sink.end &&
         ptap_host_load(printer->context, address + first / 8, WORD, &word);
         first += 64) {
        for (; word && first + __builtin_ctzll(word) < count; word &= word - 1, space = " ") {
            ptap_show(printer, space);
            ptap_show_number(printer, ARG(FD), first + __builtin_ctzll(word));
        }
    }
    ptap_show(printer, "]");
}

static void show_stat(struct ptap_printer *printer, uint64_t address)
{
    char bytes[PTAP_STAT_SIZE + WORD];
    if (!ptap_fetch_shown(printer, bytes, address, sizeof bytes))
        return;
    uint32_t mode = (uint32_t)ptap_word_at(bytes + PTAP_STAT_MODE);
    uint32_t device = (uint32_t)ptap_word_at(bytes + PTAP_STAT_DEVICE);
    ptap_show(printer, "{st_mode=");
    ptap_show_number(printer, ARG(FILE_MODE), mode);
    if ((mode & 0130000) == 020000) { /* a character or block device */
        ptap_show(printer, ", st_rdev=makedev(");
        ptap_show_hex(printer, device >> 8 & 0xfff);
        ptap_show(printer, ", ");
        ptap_show_hex(printer, (device & 0xff) | (device >> 12 & 0xfff00));
        ptap_show(printer, ")");
    } else {
        ptap_show(printer, ", st_size=");
        ptap_show_decimal(printer, (int64_t)ptap_word_at(bytes + PTAP_STAT_SIZE));
    }
    ptap_show(printer, ", ...}");
}

static void show_statfs(struct ptap_printer *printer, uint64_t address)
{
    unsigned long long words[5];
    if (!ptap_fetch_shown(printer, words, address, sizeof words))
        return;
    ptap_show(printer, "{f_type=");
    ptap_show_file_system(printer, words[0]);
    format(", f_bsize=%llu, f_blocks=%llu, f_bfree=%llu, f_bavail=%llu, ...}", words[1], words[2],
           words[3], words[4]);
}

static void show_status(struct ptap_printer *printer, uint64_t address)
{
    uint32_t status;
    if (!printer->result)
        return ptap_show_pointer(printer, address);
    if (!ptap_fetch_shown(printer, &status, address, sizeof status))
        return;
    uint32_t signal = status & 0x7f, code = status >> 8 & 0xff;
    if (status == 0xffff)
        return ptap_show(printer, "[{WIFCONTINUED(s)}]");
    if (!signal)
        return format("[{WIFEXITED(s) && WEXITSTATUS(s) == %u}]", code);
    bool is_stopped = signal == 0x7f;
    ptap_show(printer, is_stopped ? "[{WIFSTOPPED(s) && WSTOPSIG(s) == "
                                  : "[{WIFSIGNALED(s) && WTERMSIG(s) == ");
    ptap_show_number(printer, ARG(SIGNAL), is_stopped ? code : signal);
    ptap_show(printer, !is_stopped && status & 0x80 ? " && WCOREDUMP(s)}]" : "}]");
}

/* Both forms of a folder's entry have their length after two words. */
static void show_entries(struct ptap_printer *printer, uint64_t address)
{
    unsigned count = 0;
    for (uint64_t at = 0, length;
         at < (uint64_t)printer->result &&
         (length = ptap_user_peek(printer->context, address + at + 2ULL * WORD, 2));
         at += length)
        count++;
    ptap_show_pointer(printer, address);
    format(" /* %u entries */", count);
}

static void show_system_name(struct ptap_printer *printer, uint64_t address)
{
    enum {
        NAME_SIZE = 65
    };
    ptap_show(printer, "{sysname=");
    ptap_show_string(printer, address, NAME_SIZE);
    ptap_show(printer, ", nodename=");
    ptap_show_string(printer, address + NAME_SIZE, NAME_SIZE);
    ptap_show(printer, ", ...}");
}

static void show_option(struct ptap_printer *printer, uint64_t address, uint32_t size)
{
    if (size == sizeof(int32_t))
        show_members(printer, int_members, address);
    else
        ptap_show_buffer(printer, address, size);
}

static void show_random(struct ptap_printer *printer, uint64_t address)
{
    uint8_t bytes[PTAP_SHOWN_BYTES];
    size_t count =
        (uint64_t)printer->result < sizeof bytes ? (size_t)printer->result : sizeof bytes;
    if (!printer->is_strace)
        return ptap_show_string(printer, address, 0);
    if (!ptap_fetch_shown(printer, bytes, address, count))
        return;
    ptap_show(printer, "\"");
    for (size_t index = 0; index < count; index++)
        format("\\x%02x", bytes[index]);
    ptap_show(printer, (uint64_t)printer->result > count ? "\"..." : "\"");
}

/* For what the call has filled. A length that it gives back is at the address in `size`. */
static void show_output(struct ptap_printer *printer, enum ptap_argument_kind kind,
                        uint64_t address, uint64_t size)
{
    uint64_t result = printer->result;
    switch (kind) {
    case ARG(NEW_BUFFER):
        return ptap_show_buffer(printer, address, result < size ? result : size);
    case ARG(NEW_RANDOM):
        return show_random(printer, address);
    case ARG(NEW_VECTORS):
        return show_vectors(printer, address, (uint32_t)size, result);
    case ARG(NEW_MESSAGE):
        return show_message(printer, address, result);
    case ARG(NEW_SOCKADDR):
        return ptap_show_address(printer, address, ptap_user_peek(printer->context, size, 4));
    case ARG(NEW_OPTION):
        return show_option(printer, address, ptap_user_peek(printer->context, size, 4));
    case ARG(NEW_STATUS):
        return show_status(printer, address);
    case ARG(NEW_STAT):
        return show_stat(printer, address);
    case ARG(NEW_STATFS):
        return show_statfs(printer, address);
    case ARG(NEW_EVENTS):
        return show_array(printer, event_members, PTAP_EPOLL_DATA + WORD, address, result);
    case ARG(NEW_ENTRIES):
        return show_entries(printer, address);
    case ARG(NEW_UTSNAME):
        return show_system_name(printer, address);
    default:
        return ptap_show_pointer(printer, address);
    }
}

void ptap_show_pointed(struct ptap_printer *printer, enum ptap_argument_kind kind, uint64_t address,
                       uint64_t size)
{
    if (members_of[kind - ARG(POINTER)])
        return show_members(printer, members_of[kind - ARG(POINTER)], address);
    switch (kind) {
    case ARG(STRING):
    case ARG(NEW_STRING):
        return ptap_show_string(printer, address, ptap_limits.string_size);
    case ARG(STRINGS):
        return show_strings(printer, address);
    case ARG(ENVIRONMENT):
        return show_environment(printer, address);
    case ARG(BUFFER):
        return ptap_show_buffer(printer, address, size);
    case ARG(ADDRESS):
        return ptap_show_address(printer, address, (uint32_t)size);
    case ARG(TIMESPEC):
    case ARG(DEADLINE):
    case ARG(NEW_TIMESPEC):
        return show_times(printer, address, true, 1, false);
    case ARG(TIMEVAL):
    case ARG(NEW_TIMEVAL):
        return show_times(printer, address, false, 1, false);
    case ARG(TIMESPECS):
    case ARG(TIMEVALS):
        return show_times(printer, address, kind == ARG(TIMESPECS), 2, false);
    case ARG(ITIMERSPEC):
    case ARG(NEW_ITIMERSPEC):
        return show_times(printer, address, true, 2, true);
    case ARG(ITIMERVAL):
    case ARG(NEW_ITIMERVAL):
        return show_times(printer, address, false, 2, true);
    case ARG(RLIMIT):
    case ARG(NEW_RLIMIT):
        return show_limits(printer, address);
    case ARG(SIGSET):
    case ARG(WAIT_MASK):
    case ARG(NEW_SIGSET):
        return show_signal_set(printer, address);
    case ARG(SIGACTION):
    case ARG(NEW_SIGACTION):
        return show_action(printer, address);
    case ARG(VECTORS):
        return show_vectors(printer, address, (uint32_t)size, UINT64_MAX);
    case ARG(MESSAGE):
        return show_message(printer, address, UINT64_MAX);
    case ARG(POLL_FDS):
        return show_array(printer, poll_members, WORD, address, (uint32_t)size);
    case ARG(FD_SET):
        return show_descriptor_set(printer, address);
    case ARG(OPTION_VALUE):
        return show_option(printer, address, (uint32_t)size);
    default:
        return show_output(printer, kind, address, size);
    }
}
