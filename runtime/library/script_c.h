/* SystemTap's helpers, for the embedded C of scripts and of tapsets that are not ptap's own. Each
   host's script_c.h includes this, and defines PTAP_C_KERNEL and PTAP_C_EITHER as PTAP_C_USER is.

   A helper that faults sets CONTEXT->last_error and jumps to where CATCH_DEREF_FAULT() stands.
   Whatever `last_error` holds when the code is left becomes the handler's error. */
#ifndef PTAP_RUNTIME_LIBRARY_SCRIPT_C_H
#define PTAP_RUNTIME_LIBRARY_SCRIPT_C_H

#include "runtime/core/embedded.h"
#include "runtime/library/user_memory.h"

#define STAP_VERSION(major, minor) (((major) << 8) + (minor))
#define STAP_COMPAT_VERSION STAP_VERSION(4, 8)

/* One run of a function's body or of an expression. */
struct ptap_c_call {
    struct ptap_context *context;
    struct ptap_c_listing *listing; /* or NULL */
};

/* Top-level C has no context in scope. Where it needs one, each call is listed while it lasts, and
   found again by the stack that it runs on. The result is NULL after an error has been raised. */
struct ptap_c_listing *ptap_c_list(struct ptap_context *context, const void *frame);
void ptap_c_unlist(struct ptap_c_listing *listing);
/* NULL outside a handler, as in a callback that the code has given to the kernel. */
struct ptap_context *ptap_c_find(void);

/* PTAP_C_ENTER hides this one. */
static struct ptap_context *const ptap_c_context __attribute__((unused));
#define PTAP_C_CONTEXT (ptap_c_context ?: ptap_c_find())

static inline struct ptap_c_call ptap_c_enter(struct ptap_context *context,
                                              __attribute__((unused)) const void *frame)
{
    struct ptap_c_call call = {context, NULL};
    context->probe_point = ptap_host(context)->site ? ptap_host(context)->site->point : "";
    context->user_mode_p = ptap_host(context)->has_registers;
#ifdef PTAP_C_NAMES_REGISTERS
    ptap_c_lend_registers(context);
#endif
#ifdef PTAP_C_HELPS_TOP_LEVEL
    call.listing = ptap_c_list(context, frame);
#endif
    return call;
}

static inline void ptap_c_leave(const struct ptap_c_call *call)
{
    struct ptap_context *context = call->context;
#ifdef PTAP_C_NAMES_REGISTERS
    ptap_c_take_registers(context);
#endif
    if (call->listing)
        ptap_c_unlist(call->listing);
    if (PTAP_UNLIKELY(context->last_error)) {
        ptap_error(context, "%s", context->last_error);
        context->last_error = NULL;
    }
}

/* The code may leave by `return`, so the way out is a cleanup. */
#define PTAP_C_ENTER                                                                               \
    struct ptap_context *const ptap_c_context = context;                                           \
    __attribute__((cleanup(ptap_c_leave))) struct ptap_c_call ptap_c_call =                        \
        ptap_c_enter(context, __builtin_frame_address(0))

/* Output and errors. */

#define PTAP_C_CALL(function, ...)                                                                 \
    ({                                                                                             \
        struct ptap_context *ptap_found = PTAP_C_CONTEXT;                                          \
        if (ptap_found)                                                                            \
            function(ptap_found __VA_OPT__(, ) __VA_ARGS__);                                       \
    })

#define _stp_printf(...) PTAP_C_CALL(ptap_output_format, __VA_ARGS__)
#define _stp_print(string) PTAP_C_CALL(ptap_output_string, string)
#define _stp_print_char(byte) _stp_printf("%c", byte)
#define _stp_print_flush() PTAP_C_CALL(ptap_output_flush)
#define _stp_warn(...) PTAP_C_CALL(ptap_warning, __VA_ARGS__)
#define _stp_error(...) PTAP_C_CALL(ptap_error, __VA_ARGS__)
#define _stp_exit() PTAP_C_CALL(ptap_exit)
#define _stp_snprintf(...) ((int)ptap_format(__VA_ARGS__))
#define _stp_target ((int)ptap_host_fact(PTAP_C_CONTEXT, PTAP_FACT_TARGET))

/* Memory. A `space` is a macro that names its function for `read`, `write` or `read_string`. */

#define PTAP_C_USER(operation) ptap_host_##operation

/* With no `to`, these two only try the memory. */
bool ptap_c_read_buffer(ptap_reader *read, struct ptap_context *context, void *to, uint64_t address,
                        size_t size);
bool ptap_c_read_string(__typeof__(ptap_host_read_string) *read, struct ptap_context *context,
                        char *to, uint64_t address, size_t size);
void ptap_c_note_fault(struct ptap_context *context, const char *access, uint64_t address);

#define CATCH_DEREF_FAULT()                                                                        \
    do {                                                                                           \
    deref_fault:                                                                                   \
        __attribute__((unused));                                                                   \
    } while (0)

/* `attempt` may use ptap_found and ptap_address. */
#define PTAP_C_TRY(access, address, attempt)                                                       \
    ({                                                                                             \
        uint64_t ptap_address = (uintptr_t)(address);                                              \
        struct ptap_context *ptap_found = PTAP_C_CONTEXT;                                          \
        if (PTAP_UNLIKELY(!ptap_found || !(attempt))) {                                            \
            ptap_c_note_fault(ptap_found, access, ptap_address);                                   \
            goto deref_fault;                                                                      \
        }                                                                                          \
    })

#define PTAP_C_WORD(access, function, size, address, value, ...)                                   \
    ({                                                                                             \
        int64_t ptap_word = (int64_t)(value);                                                      \
        size_t ptap_size = (size);                                                                 \
        PTAP_C_TRY(access, address,                                                                \
                   ptap_size <= sizeof ptap_word && function(ptap_found, __VA_ARGS__, ptap_size)); \
        ptap_word;                                                                                 \
    })
#define PTAP_C_LOAD(space, size, address)                                                          \
    PTAP_C_WORD("read", space(read), size, address, 0, &ptap_word, ptap_address)
#define PTAP_C_STORE(space, size, address, value)                                                  \
    ((void)PTAP_C_WORD("write", space(write), size, address, value, ptap_address, &ptap_word))

#define PTAP_C_COPY(copy, read, to, address, size)                                                 \
    ({                                                                                             \
        char *ptap_to = (char *)(to);                                                              \
        PTAP_C_TRY("read", address, copy(read, ptap_found, ptap_to, ptap_address, size));          \
        ptap_to;                                                                                   \
    })
#define PTAP_C_BUFFER(space, ...) PTAP_C_COPY(ptap_c_read_buffer, space(read), __VA_ARGS__)
#define PTAP_C_STRING(space, ...) PTAP_C_COPY(ptap_c_read_string, space(read_string), __VA_ARGS__)

#define uderef(...) PTAP_C_LOAD(PTAP_C_USER, __VA_ARGS__)
#define kderef(...) PTAP_C_LOAD(PTAP_C_KERNEL, __VA_ARGS__)
#define deref(...) PTAP_C_LOAD(PTAP_C_EITHER, __VA_ARGS__)
#define store_uderef(...) PTAP_C_STORE(PTAP_C_USER, __VA_ARGS__)
#define store_kderef(...) PTAP_C_STORE(PTAP_C_KERNEL, __VA_ARGS__)
#define store_deref(...) PTAP_C_STORE(PTAP_C_EITHER, __VA_ARGS__)
#define uderef_buffer(...) PTAP_C_BUFFER(PTAP_C_USER, __VA_ARGS__)
#define kderef_buffer(...) PTAP_C_BUFFER(PTAP_C_KERNEL, __VA_ARGS__)
#define deref_buffer(...) PTAP_C_BUFFER(PTAP_C_EITHER, __VA_ARGS__)
#define uderef_string(...) PTAP_C_STRING(PTAP_C_USER, __VA_ARGS__)
#define kderef_string(...) PTAP_C_STRING(PTAP_C_KERNEL, __VA_ARGS__)
#define deref_string(...) PTAP_C_STRING(PTAP_C_EITHER, __VA_ARGS__)

#define uread(pointer) ((__typeof__(*(pointer)))uderef(sizeof *(pointer), pointer))
#define kread(pointer) ((__typeof__(*(pointer)))kderef(sizeof *(pointer), pointer))
#define uwrite(pointer, value) store_uderef(sizeof *(pointer), pointer, value)
#define kwrite(pointer, value) store_kderef(sizeof *(pointer), pointer, value)

/* These two raise no error. The first returns how many bytes it has not copied, and the second the
   string's length, or -EFAULT. */
#define _stp_copy_from_user(to, from, size)                                                        \
    ptap_c_copy_from_user(PTAP_C_CONTEXT, to, (uintptr_t)(from), size)
#define _stp_strncpy_from_user(to, from, size)                                                     \
    ptap_c_string_from_user(PTAP_C_CONTEXT, to, (uintptr_t)(from), size)

unsigned long ptap_c_copy_from_user(struct ptap_context *context, void *to, uint64_t address,
                                    size_t size);
long ptap_c_string_from_user(struct ptap_context *context, char *to, uint64_t address, size_t size);

#endif
