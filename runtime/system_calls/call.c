/* A whole call as text: which of its arguments are shown, when, and what it returned. */
#include "runtime/library/names.h"
#include "runtime/system_calls/kept_names.h"
#include "runtime/system_calls/printer.h"

#define ARG(name) PTAP_ARG_##name
#define BIT(number) (1U << (number))

enum {
    HIGHEST_ERROR = 4095,
    CREATES_FILE = 0100 | 020000000,
    MOVES_TO_ADDRESS = 2,
    INTERNET = 2,
    INTERNET_6 = 10,
    NETLINK = 16,
};

/* The commands of fcntl. */
enum {
    DUPLICATE = 0,
    GET_FD_FLAGS = 1,
    SET_FD_FLAGS = 2,
    GET_FILE_FLAGS = 3,
    SET_FILE_FLAGS = 4,
    GET_OWNER = 9,
    DUPLICATE_CLOSING = 1030,
    SET_PIPE_SIZE = 1031,
    GET_PIPE_SIZE = 1032,
    GET_SEALS = 1034,
};

/* By the number of a futex operation: which take each argument after the second. */
enum {
    FUTEX_TIMED = BIT(0) | BIT(6) | BIT(9) | BIT(11) | BIT(13),
    FUTEX_COUNTED = BIT(3) | BIT(4) | BIT(5) | BIT(12),
    FUTEX_PAIRED = FUTEX_COUNTED | BIT(11),
    FUTEX_MASKED = BIT(9) | BIT(10),
    FUTEX_COMPARED = BIT(4) | BIT(5) | BIT(12) | FUTEX_MASKED,
};

/* The options of prctl that take no argument, and those that take one. */
enum {
    SET_NAME = 15,
    GET_NAME = 16,
    PRCTL_BARE = BIT(3) | BIT(7) | BIT(21) | BIT(27) | BIT(30),
    PRCTL_SINGLE = BIT(1) | BIT(2) | BIT(4) | BIT(8) | BIT(SET_NAME) | BIT(GET_NAME) | BIT(23) |
                   BIT(24) | BIT(28) | BIT(29),
};

/* What a number with no row is taken for. */
static const struct ptap_system_call unknown_call = {
    .arguments = {ARG(HEX), ARG(HEX), ARG(HEX), ARG(HEX), ARG(HEX), ARG(HEX)}};

int64_t ptap_system_call_number(const char *name)
{
    for (size_t number = 0; *name && number < ptap_system_call_count; number++)
        if (ptap_string_compare(ptap_system_calls[number].name, name) == 0)
            return (int64_t)number;
    return -1;
}

/* False, with an error, in a probe that is not on a system call or, if it must be, its return. */
static bool start(struct ptap_printer *printer, struct ptap_context *context, char *destination,
                  bool needs_result)
{
    unsigned kind = ptap_host(context)->site->kind;
    if (kind != PTAP_SITE_SYSCALL_RETURN && (needs_result || kind != PTAP_SITE_SYSCALL)) {
        ptap_error(context, "this function needs a probe on %sa system call, and not %s",
                   needs_result ? "the return of " : "", ptap_host(context)->site->point);
        return false;
    }
    if (destination)
        printer->sink = ptap_sink_to_buffer(destination, ptap_limits.string_size);
    printer->context = context;
    printer->call = ptap_system_call_at(ptap_host_syscall_number(context)) ?: &unknown_call;
    for (unsigned index = 0; index < PTAP_ARGUMENTS_MOST; index++)
        printer->arguments[index] = ptap_system_call_argument(context, index);
    printer->arguments[PTAP_ARGUMENTS_MOST] = 0;
    printer->result = ptap_system_call_result(context);
    printer->is_strace = false;
    printer->naming = PTAP_NAMES_NONE;
    return true;
}

static bool has_failed(const struct ptap_printer *printer)
{
    return printer->result < 0 && printer->result >= -HIGHEST_ERROR;
}

static bool is_among(uint32_t set, uint32_t number)
{
    return number < 32 && set >> number & 1;
}

static enum ptap_argument_kind kind_for_fcntl(const struct ptap_printer *printer)
{
    if (!printer->is_strace)
        return ARG(HEX);
    switch ((uint32_t)printer->arguments[1]) {
    case GET_FD_FLAGS:
    case GET_FILE_FLAGS:
    case GET_OWNER:
    case GET_PIPE_SIZE:
    case GET_SEALS:
        return ARG(UNUSED);
    case SET_FD_FLAGS:
        return ARG(CLOSING);
    case SET_FILE_FLAGS:
        return ARG(OPEN_FLAGS);
    case DUPLICATE:
    case DUPLICATE_CLOSING:
    case SET_PIPE_SIZE:
        return ARG(INT);
    default:
        return ARG(HEX);
    }
}

static enum ptap_argument_kind kind_for_futex(const struct ptap_printer *printer,
                                              enum ptap_argument_kind kind)
{
    uint32_t operation = printer->arguments[1] & 0x7f;
    if (kind == ARG(FUTEX_TIME) && is_among(FUTEX_TIMED, operation))
        return ARG(TIMESPEC);
    if (!printer->is_strace)
        return ARG(UNUSED);
    if (kind == ARG(FUTEX_TIME))
        return is_among(FUTEX_COUNTED, operation) ? ARG(UINT) : ARG(UNUSED);
    if (kind == ARG(FUTEX_ADDRESS))
        return is_among(FUTEX_PAIRED, operation) ? ARG(POINTER) : ARG(UNUSED);
    return is_among(FUTEX_MASKED, operation)     ? ARG(FUTEX_MASK)
           : is_among(FUTEX_COMPARED, operation) ? ARG(UINT)
                                                 : ARG(UNUSED);
}

static enum ptap_argument_kind kind_for_prctl(const struct ptap_printer *printer, unsigned index)
{
    uint32_t option = printer->arguments[0];
    if (is_among(PRCTL_BARE, option) || (is_among(PRCTL_SINGLE, option) && index > 1))
        return ARG(UNUSED);
    return !printer->is_strace  ? ARG(HEX)
           : option == SET_NAME ? ARG(STRING)
           : option == GET_NAME ? ARG(NEW_STRING)
                                : ARG(HEX);
}

static enum ptap_argument_kind kind_for_protocol(const struct ptap_printer *printer)
{
    uint32_t family = printer->arguments[0];
    return family == INTERNET || family == INTERNET_6 ? ARG(PROTOCOL)
           : family == NETLINK && printer->is_strace  ? ARG(NETLINK)
                                                      : ARG(INT);
}

/* What an argument is, given those before it. */
static enum ptap_argument_kind kind_at(const struct ptap_printer *printer, unsigned index)
{
    enum ptap_argument_kind kind = printer->call->arguments[index];
    uint64_t previous = index ? printer->arguments[index - 1] : 0;
    switch (kind) {
    case ARG(CREATION_MODE):
        return previous & CREATES_FILE ? kind : ARG(UNUSED);
    case ARG(NEW_ADDRESS):
        return previous & MOVES_TO_ADDRESS || !printer->is_strace ? kind : ARG(UNUSED);
    case ARG(FCNTL_ARGUMENT):
        return kind_for_fcntl(printer);
    case ARG(FUTEX_TIME):
    case ARG(FUTEX_ADDRESS):
    case ARG(FUTEX_VALUE3):
        return kind_for_futex(printer, kind);
    case ARG(PRCTL_ARGUMENT):
        return kind_for_prctl(printer, index);
    case ARG(PROTOCOL):
        return kind_for_protocol(printer);
    default:
        return kind;
    }
}

static void show_argument(struct ptap_printer *printer, enum ptap_argument_kind kind,
                          unsigned index)
{
    uint64_t value = printer->arguments[index];
    if (kind == ARG(SOCKET_OPTION))
        ptap_show_socket_option(printer, (int)printer->arguments[1], (int)value);
    else if (!ptap_kind_has(kind, PTAP_IS_POINTER))
        ptap_show_number(printer, kind, value);
    else if (printer->is_strace ? ptap_kind_has(kind, PTAP_IS_FILLED) && has_failed(printer)
                                : !ptap_kind_has(kind, PTAP_HAS_TEXT))
        ptap_show_pointer(printer, value);
    else
        ptap_show_pointed(printer, kind, value, printer->arguments[index + 1]);
}

static void show_arguments(struct ptap_printer *printer, unsigned first, unsigned end)
{
    for (unsigned index = first; index < end && printer->call->arguments[index]; index++) {
        enum ptap_argument_kind kind = kind_at(printer, index);
        if (kind == ARG(UNUSED))
            continue;
        if (index)
            ptap_sink_add(&printer->sink, ", ", 2);
        show_argument(printer, kind, index);
    }
}

void ptap_system_call_argstr(struct ptap_context *context, char *destination)
{
    struct ptap_printer printer;
    if (!start(&printer, context, destination, false))
        return;
    show_arguments(&printer, 0, PTAP_ARGUMENTS_MOST);
    ptap_sink_close(&printer.sink);
}

void ptap_system_call_text(struct ptap_context *context, char *destination, unsigned index)
{
    struct ptap_printer printer;
    if (!start(&printer, context, destination, false))
        return;
    show_argument(&printer, kind_at(&printer, index), index);
    ptap_sink_close(&printer.sink);
}

void ptap_system_call_string(struct ptap_context *context, char *destination, unsigned index)
{
    ptap_user_string(context, destination, ptap_system_call_argument(context, index),
                     ptap_limits.string_size, PTAP_FAULT_IGNORED, "");
}

void ptap_system_call_address_part(struct ptap_context *context, char *destination, unsigned index,
                                   enum ptap_address_part part)
{
    struct ptap_printer printer;
    if (!start(&printer, context, destination, false))
        return;
    ptap_show_address_part(&printer, printer.arguments[index],
                           (uint32_t)printer.arguments[index + 1], part);
    ptap_sink_close(&printer.sink);
}

static bool returns_descriptor(const struct ptap_printer *printer)
{
    uint32_t command = printer->arguments[1];
    return printer->call->result == PTAP_RESULT_FD ||
           (printer->call->result == PTAP_RESULT_FCNTL &&
            (command == DUPLICATE || command == DUPLICATE_CLOSING));
}

static void show_failure(struct ptap_printer *printer)
{
    const char *name = ptap_names_at(&ptap_error_names, -printer->result, NULL);
    const char *sentence = ptap_error_sentence(-printer->result);
    ptap_show_decimal(printer, name && printer->is_strace ? -1 : printer->result);
    if (!name)
        return;
    ptap_show_either(printer, " (", " ");
    ptap_show(printer, name);
    if (!printer->is_strace) {
        ptap_show(printer, ")");
    } else if (sentence) {
        ptap_show(printer, " (");
        ptap_show(printer, sentence);
        ptap_show(printer, ")");
    }
}

/* What strace adds to a plain number. */
static void show_remark(struct ptap_printer *printer)
{
    if (printer->call->result == PTAP_RESULT_READY && !printer->result) {
        ptap_show(printer, " (Timeout)");
    } else if (printer->call->arguments[0] == ARG(POLL_FDS)) {
        ptap_show(printer, " (");
        ptap_show_polled(printer);
        ptap_show(printer, ")");
    }
}

static void show_result(struct ptap_printer *printer)
{
    enum ptap_result_kind kind = printer->call->result;
    uint32_t command = printer->arguments[1];
    if (has_failed(printer)) {
        show_failure(printer);
    } else if (kind == PTAP_RESULT_ADDRESS || (kind == PTAP_RESULT_BREAK && printer->is_strace)) {
        ptap_show_hex(printer, printer->result);
    } else if (kind == PTAP_RESULT_MODE || returns_descriptor(printer)) {
        ptap_show_number(printer, kind == PTAP_RESULT_MODE ? ARG(MODE) : ARG(FD), printer->result);
    } else if (printer->is_strace && kind == PTAP_RESULT_FCNTL &&
               (command == GET_FILE_FLAGS || (command == GET_FD_FLAGS && printer->result))) {
        ptap_show_hex(printer, printer->result);
        ptap_show(printer, " (flags ");
        ptap_show_number(printer, command == GET_FD_FLAGS ? ARG(CLOSING) : ARG(OPEN_FLAGS),
                         printer->result);
        ptap_show(printer, ")");
    } else {
        ptap_show_decimal(printer, printer->result);
        if (printer->is_strace)
            show_remark(printer);
    }
}

void ptap_system_call_retstr(struct ptap_context *context, char *destination)
{
    struct ptap_printer printer;
    if (!start(&printer, context, destination, true))
        return;
    show_result(&printer);
    ptap_sink_close(&printer.sink);
}

void ptap_system_call_open_flags(struct ptap_context *context, char *destination, uint64_t flags)
{
    struct ptap_printer printer = {
        .sink = ptap_sink_to_buffer(destination, ptap_limits.string_size), .context = context};
    ptap_show_number(&printer, ARG(OPEN_FLAGS), flags);
    ptap_sink_close(&printer.sink);
}

static void show_part(struct ptap_printer *printer, enum ptap_call_part part,
                      enum ptap_naming naming)
{
    printer->is_strace = true;
    printer->naming = naming;
    if (part == PTAP_CALL_OUTCOME) {
        /* dup2 returns a descriptor that its entry has just shown, with the old name. */
        if (naming == PTAP_NAMES_KEPT && returns_descriptor(printer))
            ptap_forget_name((int)printer->result);
        return show_result(printer);
    }
    unsigned inputs = 0;
    while (inputs < PTAP_ARGUMENTS_MOST && printer->call->arguments[inputs] &&
           !ptap_kind_has(kind_at(printer, inputs), PTAP_IS_FILLED))
        inputs++;
    if (part == PTAP_CALL_INPUTS)
        show_arguments(printer, 0, inputs);
    else
        show_arguments(printer, inputs, PTAP_ARGUMENTS_MOST);
}

void ptap_system_call_show(struct ptap_context *context, char *destination,
                           enum ptap_call_part part, enum ptap_naming naming)
{
    struct ptap_printer printer;
    if (!start(&printer, context, destination, part != PTAP_CALL_INPUTS))
        return;
    show_part(&printer, part, naming);
    ptap_sink_close(&printer.sink);
}

static void show_name(struct ptap_sink *sink, int64_t number)
{
    const char *name = ptap_system_call_name(number);
    if (*name)
        ptap_sink_add(sink, name, ptap_measure(name));
    else
        ptap_sink_format(sink, "syscall_0x%llx", (unsigned long long)number);
}

void ptap_system_call_label(char *destination, int64_t number)
{
    struct ptap_sink sink = ptap_sink_to_buffer(destination, ptap_limits.string_size);
    show_name(&sink, number);
    ptap_sink_close(&sink);
}

void ptap_system_call_opening(struct ptap_context *context, char *destination,
                              enum ptap_naming naming)
{
    struct ptap_printer printer;
    if (!start(&printer, context, destination, false))
        return;
    show_name(&printer.sink, ptap_host_syscall_number(context));
    ptap_sink_add_byte(&printer.sink, '(');
    show_part(&printer, PTAP_CALL_INPUTS, naming);
    ptap_sink_close(&printer.sink);
}

void ptap_system_call_closing(struct ptap_context *context, char *destination, const char *opening,
                              enum ptap_naming naming)
{
    struct ptap_printer printer;
    if (!start(&printer, context, destination, true))
        return;
    ptap_show(&printer, opening);
    show_part(&printer, PTAP_CALL_OUTPUTS, naming);
    ptap_sink_add(&printer.sink, ") =", 3);
    ptap_sink_close(&printer.sink);
}

/* What accept fills in is left out, since the descriptor that it returns has a peer. */
void ptap_system_call_peer(struct ptap_context *context, char *destination)
{
    struct ptap_printer printer;
    if (!start(&printer, context, destination, false))
        return;
    printer.is_strace = true;
    bool is_filled = ptap_host(context)->site->kind == PTAP_SITE_SYSCALL_RETURN &&
                     !has_failed(&printer) && !returns_descriptor(&printer);
    for (unsigned index = 0; index < PTAP_ARGUMENTS_MOST; index++) {
        enum ptap_argument_kind kind = printer.call->arguments[index];
        uint64_t address = printer.arguments[index], next = printer.arguments[index + 1];
        if (kind == ARG(ADDRESS))
            ptap_show_peer(&printer, address, (uint32_t)next);
        else if (kind == ARG(NEW_SOCKADDR) && is_filled && address)
            ptap_show_peer(&printer, address, ptap_user_peek(context, next, sizeof(uint32_t)));
        else if (kind == ARG(MESSAGE) || (kind == ARG(NEW_MESSAGE) && is_filled))
            ptap_show_peer(&printer, ptap_user_peek(context, address, sizeof address),
                           ptap_user_peek(context, address + sizeof address, sizeof(uint32_t)));
    }
    ptap_sink_close(&printer.sink);
}

int64_t ptap_system_call_descriptor(struct ptap_context *context)
{
    struct ptap_printer printer;
    if (start(&printer, context, NULL, false))
        for (unsigned index = 0; index < PTAP_ARGUMENTS_MOST; index++)
            if (printer.call->arguments[index] == ARG(FD))
                return (int)printer.arguments[index];
    return -1;
}

int64_t ptap_system_call_bytes(struct ptap_context *context)
{
    struct ptap_printer printer;
    if (!start(&printer, context, NULL, true) || printer.result < 0)
        return 0;
    return printer.call->result == PTAP_RESULT_WRITTEN ? printer.result
           : printer.call->result == PTAP_RESULT_READ  ? -printer.result
                                                       : 0;
}

bool ptap_system_call_returns_descriptor(struct ptap_context *context)
{
    struct ptap_printer printer;
    return start(&printer, context, NULL, false) && returns_descriptor(&printer);
}

void ptap_descriptor_name(struct ptap_context *context, char *destination, int64_t descriptor,
                          enum ptap_naming naming)
{
    struct ptap_printer printer = {ptap_sink_to_buffer(destination, ptap_limits.string_size),
                                   context, .is_strace = true, .naming = naming};
    if (descriptor == (int)descriptor)
        ptap_show_descriptor_name(&printer, (int)descriptor, "", "");
    ptap_sink_close(&printer.sink);
}
