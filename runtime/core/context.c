/* Errors, warnings, the end of a handler, and per-context state. */
#include "runtime/core/handler.h"

struct ptap_status ptap_status __attribute__((aligned(64)));

void ptap_enable_probes(struct ptap_probe_state *states, size_t count)
{
    for (size_t i = 0; i < count; i++)
        states[i].enabled = true;
}

void ptap_error(struct ptap_context *context, const char *format, ...)
{
    if (ptap_failed(context))
        return;
    va_list arguments;
    va_start(arguments, format);
    ptap_format_list(context->message, sizeof context->message, format, arguments);
    va_end(arguments);
    context->unwinding = PTAP_UNWINDING_ERROR;
    context->error_where = NULL;
    context->is_overflow = false;
}

void ptap_read_fault(struct ptap_context *context, uint64_t address)
{
    ptap_error(context, PTAP_FAULT_FORMAT, "read", (unsigned long long)address);
}

void ptap_write_fault(struct ptap_context *context, uint64_t address)
{
    ptap_error(context, PTAP_FAULT_FORMAT, "write", (unsigned long long)address);
}

void ptap_raise(struct ptap_context *context, enum ptap_fault fault, const char *where)
{
    static const char *const messages[] = {
        [PTAP_DIVISION_BY_ZERO] = "division by 0",
        [PTAP_EMPTY_AGGREGATE] = "empty aggregate",
        [PTAP_NO_SUCH_BUCKET] = "histogram index out of range",
        [PTAP_NO_SUCH_PERCENTILE] = "percentile out of range",
        [PTAP_NO_OVERLOAD_LEFT] = "all functions exhausted",
        [PTAP_TOO_DEEP] = "MAXNESTING exceeded",
        [PTAP_OUT_OF_STACK] = "out of stack: lower MAXNESTING or MAXSTRINGLEN",
        [PTAP_TOO_MANY_ACTIONS] = "MAXACTION exceeded",
    };
    ptap_error(context, "%s", messages[fault]);
    ptap_locate(context, where);
    if (fault == PTAP_TOO_MANY_ACTIONS)
        context->unwinding = PTAP_UNWINDING_FATAL;
}

void ptap_locate(struct ptap_context *context, const char *where)
{
    if (!context->error_where)
        context->error_where = where;
}

bool ptap_catch(struct ptap_context *context, char *message)
{
    if (context->unwinding != PTAP_UNWINDING_ERROR)
        return false;
    if (message)
        ptap_string_copy(message, context->message);
    context->unwinding = PTAP_GOING_ON;
    return true;
}

void ptap_warning(struct ptap_context *context, const char *format, ...)
{
    char *text = ptap_output_reserve(context, PTAP_MESSAGE_SIZE);
    va_list arguments;
    va_start(arguments, format);
    size_t length = ptap_format_list(text, PTAP_MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    ptap_output_commit(context, PTAP_RECORD_WARNING, length);
}

void ptap_exit(struct ptap_context *context)
{
    context->has_exited = true;
    ptap_host_stop(context);
}

void ptap_abort(struct ptap_context *context)
{
    context->unwinding = PTAP_UNWINDING_ABORT;
    ptap_exit(context);
}

static void fail_run(struct ptap_context *context, enum ptap_failure failure)
{
    ptap_output_flush(context);
    __atomic_fetch_or(&ptap_status.failed, failure, __ATOMIC_SEQ_CST);
    ptap_host_stop(context);
}

static void report_error(struct ptap_context *context)
{
    if (ptap_limits.suppress_errors) {
        __atomic_add_fetch(&ptap_status.suppressed_errors, 1, __ATOMIC_RELAXED);
        return;
    }
    size_t length = ptap_string_length(context->message);
    if (length && context->message[length - 1] == '\n')
        length--;
    const char *where = context->error_where;
    size_t size = 2 * (size_t)PTAP_MESSAGE_SIZE;
    char *text = ptap_output_reserve(context, size);
    length = ptap_format(text, size, "%.*s%s%s", (int)length, context->message,
                         where ? " near " : "", where ? where : "");
    ptap_output_commit(context, PTAP_RECORD_ERROR, length);
    if (__atomic_add_fetch(&ptap_status.errors, 1, __ATOMIC_RELAXED) > ptap_limits.errors)
        fail_run(context, context->is_overflow ? PTAP_FAILURE_OVERFLOW : PTAP_FAILURE_OTHER);
}

void ptap_settle(struct ptap_context *context)
{
    if (context->unwinding == PTAP_UNWINDING_ERROR || context->unwinding == PTAP_UNWINDING_FATAL)
        report_error(context);
    context->unwinding = PTAP_GOING_ON;
    ptap_output_flush(context);
}

void ptap_skip(struct ptap_context *context)
{
    static const char message[] = "too many probes were skipped while they waited for a lock "
                                  "(MAXSKIPPED)";
    uint64_t earlier = __atomic_fetch_add(&ptap_status.skipped, 1, __ATOMIC_RELAXED);
    if (earlier != ptap_limits.skipped || ptap_limits.suppress_errors)
        return;
    ptap_output_record(context, PTAP_RECORD_ERROR, message, sizeof message - 1);
    fail_run(context, PTAP_FAILURE_OTHER);
}

/* The keys lie in a list, each after the one before it, so that a race wastes no room and a thread
   that dies here holds nothing up. */
void *ptap_state_reserve(struct ptap_context *context, struct ptap_state_key *key, size_t size)
{
    static struct ptap_state_key *first;
    __atomic_store_n(&key->size, (size + 63) & ~(size_t)63, __ATOMIC_RELAXED);
    size_t start = 0;
    for (struct ptap_state_key **link = &first;;) {
        struct ptap_state_key *there = NULL;
        if (__atomic_compare_exchange_n(link, &there, key, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE) ||
            there == key)
            break;
        start += there->size;
        link = &there->next;
    }
    if (start + size > ptap_limits.state_size) {
        ptap_error(context, "no room for %zu bytes of per-thread state", size);
        return NULL;
    }
    __atomic_store_n(&key->offset, offsetof(struct ptap_context, state) + start, __ATOMIC_RELAXED);
    return context->state + start;
}
