/* What the C that reads and writes the target's variables is made of. The macros are for embedded C
   functions: at an error they leave through `out`. */
#ifndef PTAP_RUNTIME_VALUES_ACCESS_H
#define PTAP_RUNTIME_VALUES_ACCESS_H

#include "runtime/core/context.h"
#include "runtime/values/code.h"

#define PTAP_REGISTER(name) (ptap_host(context)->registers[PTAP_##name])
#define PTAP_BIAS (ptap_host(context)->bias)
/* Where the sites of a handler differ, each one's number among them. */
#define PTAP_SITE_NUMBER ((uintptr_t)ptap_host(context)->site->data)

/* At a site that was bound at run time: the code and start of a handler's value. */
#define PTAP_IS_BOUND PTAP_UNLIKELY(ptap_host(context)->site->fetches)
#define PTAP_FETCH(slot)                                                                           \
    ptap_host(context)->site->fetches[slot].code, ptap_host(context)->site->fetches[slot].start

#define PTAP_LOAD(size, address)                                                                   \
    ({                                                                                             \
        uint64_t address_ = (address), loaded_;                                                    \
        if (PTAP_UNLIKELY(!ptap_host_load(context, address_, size, &loaded_))) {                   \
            ptap_read_fault(context, address_);                                                    \
            goto out;                                                                              \
        }                                                                                          \
        loaded_;                                                                                   \
    })

#define PTAP_CHECKED(call)                                                                         \
    ({                                                                                             \
        uint64_t checked_ = (call);                                                                \
        if (ptap_failed(context))                                                                  \
            goto out;                                                                              \
        checked_;                                                                                  \
    })

#define PTAP_COMPUTE(operation, number, left, right)                                               \
    PTAP_CHECKED(ptap_value_compute(context, PTAP_OP_##operation, number, left, right))
#define PTAP_OBJECT_BIAS(object) PTAP_CHECKED(ptap_value_object_bias(context, object))
#define PTAP_FAIL(message) PTAP_CHECKED((ptap_error(context, "%s", message), 0))

/* Any operation that has a number, up to two operands and no text. It may raise an error. */
uint64_t ptap_value_compute(struct ptap_context *context, enum ptap_operation operation,
                            uint64_t number, uint64_t left, uint64_t right);
uint64_t ptap_value_object_bias(struct ptap_context *context, const char *object);
/* The kernel host defines this one. */
uint64_t ptap_value_kernel_bias(struct ptap_context *context, uint32_t number);

/* These run code (see code.h) from offset `start`. The second fills a script string. */
uint64_t ptap_value_run(struct ptap_context *context, const char *code, uint32_t start,
                        const uint64_t *arguments);
void ptap_value_show(struct ptap_context *context, char *destination, const char *code,
                     uint32_t start, const uint64_t *arguments);

#endif
