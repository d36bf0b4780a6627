/* The system call at which a handler runs, for the variables of its probe and for tapset functions.
   A `destination` is as in runtime/core/strings.h, and an `index` counts arguments from 0. */
#ifndef PTAP_RUNTIME_SYSTEM_CALLS_CALL_H
#define PTAP_RUNTIME_SYSTEM_CALLS_CALL_H

#include "machine/runtime/arguments.h"
#include "runtime/library/user_memory.h"
#include "runtime/system_calls/table.h"

PTAP_INLINED int64_t ptap_system_call_argument(struct ptap_context *context, unsigned index)
{
    const struct ptap_host_context *host = ptap_host(context);
    bool is_kept = !index && host->site->kind == PTAP_SITE_SYSCALL_RETURN;
    return (int64_t)
        host->registers[is_kept ? PTAP_CALL_KEPT_ARGUMENT : ptap_machine_argument_register(index)];
}

PTAP_INLINED int64_t ptap_system_call_result(struct ptap_context *context)
{
    return (int64_t)ptap_host(context)->registers[PTAP_CALL_RESULT];
}

/* Linux's name for it, or "". */
static inline const char *ptap_system_call_name(int64_t number)
{
    return (uint64_t)number < ptap_system_call_count ? ptap_system_calls[number].name : "";
}

/* Or -1. */
int64_t ptap_system_call_number(const char *name);

/* SystemTap's name for the call of a PTAP_SITE_ONE_CALL. */
PTAP_INLINED void ptap_system_call_title(struct ptap_context *context, char *destination)
{
    const struct ptap_system_call *call = &ptap_system_calls[ptap_host(context)->site->parameter];
    const char *title = call->is_renamed ? call->alias : call->name;
    if (PTAP_LIKELY(ptap_limits.string_size >= sizeof call->name))
        __builtin_memcpy(destination, title, sizeof call->name);
    else
        ptap_string_copy(destination, title);
}

/* In SystemTap's notation. */

void ptap_system_call_argstr(struct ptap_context *context, char *destination);
void ptap_system_call_retstr(struct ptap_context *context, char *destination);
void ptap_system_call_text(struct ptap_context *context, char *destination, unsigned index);
/* With no quotes or escapes. */
void ptap_system_call_string(struct ptap_context *context, char *destination, unsigned index);

void ptap_system_call_address_part(struct ptap_context *context, char *destination, unsigned index,
                                   enum ptap_address_part part);

/* As `argstr` shows the flags of open(2), in any probe. */
void ptap_system_call_open_flags(struct ptap_context *context, char *destination, uint64_t flags);

/* The rest are the tapset's functions, and raise an error in a probe of another kind. */

enum ptap_call_part {
    PTAP_CALL_INPUTS,
    PTAP_CALL_OUTPUTS,
    PTAP_CALL_OUTCOME,
};

enum ptap_naming {
    PTAP_NAMES_NONE,
    PTAP_NAMES_FRESH, /* of what is behind descriptors */
    PTAP_NAMES_KEPT,  /* see kept_names.h */
};

/* In strace's notation. */
void ptap_system_call_show(struct ptap_context *context, char *destination,
                           enum ptap_call_part part, enum ptap_naming naming);
/* Linux's name, or else strace's for an unknown number. */
void ptap_system_call_label(char *destination, int64_t number);
/* A line of strace's before its result, in two steps: `read(3`, and then `read(3, "x", 1) =`. */
void ptap_system_call_opening(struct ptap_context *context, char *destination,
                              enum ptap_naming naming);
void ptap_system_call_closing(struct ptap_context *context, char *destination, const char *opening,
                              enum ptap_naming naming);
/* "10.0.0.2:80", or a path in quotes; or "". */
void ptap_system_call_peer(struct ptap_context *context, char *destination);
int64_t ptap_system_call_descriptor(struct ptap_context *context);
int64_t ptap_system_call_bytes(struct ptap_context *context);
bool ptap_system_call_returns_descriptor(struct ptap_context *context);

/* For any probe in a process. */
void ptap_descriptor_name(struct ptap_context *context, char *destination, int64_t descriptor,
                          enum ptap_naming naming);

#endif
