/* Arguments that are numbers, in the forms that need more than a table of names. */
#include "runtime/library/names.h"
#include "runtime/system_calls/printer.h"

enum {
    FIRST_REAL_TIME_SIGNAL = 32,
    IO_SIGNAL = 29,
    SIGNALS = 64,
    EXIT_SIGNAL_MASK = 0xff,
    PERMISSIONS = 0777,
    MODE_BITS = 07777,
};

static void show_mode(struct ptap_printer *printer, uint32_t mode)
{
    if (printer->is_strace)
        ptap_sink_format(&printer->sink, "0%02o", mode & 0xffff);
    else
        ptap_sink_format(&printer->sink, "0%o", mode);
}

static void show_descriptor(struct ptap_printer *printer, int descriptor, bool is_folder)
{
    bool is_current = is_folder && descriptor == PTAP_CURRENT_FOLDER;
    if (is_current)
        ptap_show(printer, "AT_FDCWD");
    else
        ptap_show_decimal(printer, descriptor);
    if (printer->naming && (is_folder || descriptor >= 0))
        ptap_show_descriptor_name(printer, descriptor, "<", ">");
}

/* Without "SIG". */
static void show_signal_name(struct ptap_printer *printer, unsigned signal)
{
    if (signal > FIRST_REAL_TIME_SIGNAL)
        ptap_sink_format(&printer->sink, "RT_%u", signal - FIRST_REAL_TIME_SIGNAL);
    else if (signal == IO_SIGNAL)
        ptap_show_either(printer, "IO/SIGPOLL", "IO");
    else
        ptap_show(printer, ptap_names_at(&ptap_signal_names, signal, ""));
}

static void show_signal(struct ptap_printer *printer, uint32_t signal)
{
    if (!signal) {
        ptap_show_either(printer, "SIG_0", "0");
    } else if (signal < FIRST_REAL_TIME_SIGNAL || (printer->is_strace && signal <= SIGNALS)) {
        ptap_show(printer, "SIG");
        show_signal_name(printer, signal);
    } else {
        ptap_show_number(printer, printer->is_strace ? PTAP_ARG_INT : PTAP_ARG_HEX32, signal);
    }
}

/* strace writes a set that is more than two thirds full as the complement of one. */
void ptap_show_signal_set(struct ptap_printer *printer, uint64_t set)
{
    unsigned count = 0;
    for (uint64_t rest = set; rest; rest &= rest - 1)
        count++;
    bool is_complement = printer->is_strace && count >= SIGNALS * 2 / 3;
    ptap_show(printer, is_complement ? "~[" : set || printer->is_strace ? "[" : "[EMPTY");
    for (uint64_t rest = is_complement ? ~set : set; rest;) {
        unsigned signal = __builtin_ctzll(rest) + 1;
        if (!printer->is_strace && signal >= FIRST_REAL_TIME_SIGNAL) {
            ptap_show_hex(printer, rest);
            break;
        }
        ptap_show_either(printer, "SIG", "");
        show_signal_name(printer, signal);
        if (rest &= rest - 1)
            ptap_show_either(printer, "|", " ");
    }
    ptap_show(printer, "]");
}

static void show_clone_flags(struct ptap_printer *printer, uint64_t flags)
{
    uint64_t signal = flags & EXIT_SIGNAL_MASK;
    if (flags != signal || !signal || !printer->is_strace) {
        ptap_show_constant(printer, PTAP_ARG_CLONE_FLAGS, flags - signal);
        ptap_show(printer, signal ? "|" : "");
    }
    if (signal)
        show_signal(printer, signal);
}

static void show_ipc_flags(struct ptap_printer *printer, uint32_t flags)
{
    if (flags & ~PERMISSIONS) {
        ptap_show_constant(printer, PTAP_ARG_IPC_FLAGS, flags & ~PERMISSIONS);
        ptap_show(printer, "|");
    }
    show_mode(printer, flags & PERMISSIONS);
}

/* A value that has a named part in its high bits, and a plain number in the others. */
static void show_split(struct ptap_printer *printer, enum ptap_argument_kind kind, uint32_t value,
                       unsigned shift)
{
    ptap_show_constant(printer, kind, value >> shift);
    ptap_show(printer, "|");
    ptap_show_decimal(printer, value & ((1U << shift) - 1));
}

static void show_plainly(struct ptap_printer *printer, enum ptap_argument_kind kind, uint64_t value)
{
    if (!ptap_kind_has(kind, PTAP_IS_WIDE))
        value = ptap_kind_has(kind, PTAP_IS_SIGNED) ? (uint64_t)(int32_t)value : (uint32_t)value;
    if (ptap_kind_has(kind, PTAP_IS_SIGNED) || (int64_t)value >= 0)
        ptap_show_decimal(printer, (int64_t)value);
    else
        ptap_sink_format(&printer->sink, "%llu", (unsigned long long)value);
}

static void show_limit(struct ptap_printer *printer, uint32_t resource)
{
    const char *name = ptap_names_at(&ptap_limit_names, resource, NULL);
    if (name)
        ptap_show(printer, name);
    else
        ptap_show_hex(printer, resource);
}

static void show_file_mode(struct ptap_printer *printer, uint32_t mode)
{
    ptap_show_file_type(printer, mode);
    show_mode(printer, mode & (printer->is_strace ? PERMISSIONS : MODE_BITS));
}

void ptap_show_number(struct ptap_printer *printer, enum ptap_argument_kind kind, uint64_t value)
{
    uint32_t low = (uint32_t)value;
    switch (kind) {
    case PTAP_ARG_FD:
    case PTAP_ARG_FOLDER:
        return show_descriptor(printer, (int)low, kind == PTAP_ARG_FOLDER);
    case PTAP_ARG_HEX:
    case PTAP_ARG_PRCTL_ARGUMENT:
    case PTAP_ARG_NEW_ADDRESS:
        return ptap_show_hex(printer, value);
    case PTAP_ARG_HEX32:
        return ptap_show_hex(printer, low);
    case PTAP_ARG_POINTER:
        return ptap_show_pointer(printer, value);
    case PTAP_ARG_MAP_OFFSET:
    case PTAP_ARG_VECTOR_OFFSET:
        return printer->is_strace == (kind == PTAP_ARG_MAP_OFFSET)
                   ? ptap_show_hex(printer, value)
                   : ptap_show_decimal(printer, (int64_t)value);
    case PTAP_ARG_MODE:
    case PTAP_ARG_CREATION_MODE:
        return show_mode(printer, low);
    case PTAP_ARG_FILE_MODE:
        return show_file_mode(printer, low);
    case PTAP_ARG_SIGNAL:
        return show_signal(printer, low);
    case PTAP_ARG_CLONE_FLAGS:
        return show_clone_flags(printer, value);
    case PTAP_ARG_IPC_FLAGS:
        return show_ipc_flags(printer, low);
    case PTAP_ARG_IPC_KEY:
        return !low                 ? ptap_show(printer, "IPC_PRIVATE")
               : printer->is_strace ? ptap_show_hex(printer, low)
                                    : ptap_show_decimal(printer, (int)low);
    case PTAP_ARG_LIMIT:
        return show_limit(printer, low);
    case PTAP_ARG_IO_PRIORITY:
        return show_split(printer, kind, low & 0xffff, 13);
    case PTAP_ARG_QUOTA_COMMAND:
        return show_split(printer, kind, low, 8);
    default:
        if ((kind == PTAP_ARG_IOCTL && !printer->is_strace) ||
            !ptap_show_constant(printer, kind, ptap_kind_has(kind, PTAP_IS_WIDE) ? value : low))
            show_plainly(printer, kind, value);
    }
}
