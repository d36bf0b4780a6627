/* The operations on the target's values that are more than an instruction or two. */
#include "runtime/values/access.h"

#include "runtime/core/strings.h"
#include "runtime/library/float.h"
#include "runtime/values/entry.h"

static bool is_object(const struct ptap_mapping *mapping, const char *object)
{
    const char *identity = mapping->identity;
    while (identity && *identity && *identity == *object)
        identity++, object++;
    return identity && !*identity && *object == ' ';
}

uint64_t ptap_value_object_bias(struct ptap_context *context, const char *object)
{
    const struct ptap_image *image = ptap_host_image(context);
    for (uint32_t i = 0; image && i < image->mapping_count; i++)
        if (is_object(&image->mappings[i], object))
            return image->mappings[i].bias;
    while (*object != ' ')
        object++;
    ptap_error(context, "%s is not loaded in the process", object + 1);
    return 0;
}

static uint64_t missing(struct ptap_context *context, const char *what)
{
    ptap_error(context, "%s cannot be read in this probe", what);
    return 0;
}

static uint64_t read_vector(struct ptap_context *context, uint64_t half)
{
    uint64_t words[2];
    return ptap_host_vector(context, half / 2, (uint8_t *)words)
               ? words[half % 2]
               : missing(context, "floating-point registers");
}

static uint64_t divide(struct ptap_context *context, enum ptap_operation operation, uint64_t left,
                       uint64_t right)
{
    if (!right) {
        ptap_error(context, "the value was optimised out, and working it out divides by zero");
        return 0;
    }
    if (operation == PTAP_OP_DIVIDE_UNSIGNED || operation == PTAP_OP_REMAINDER_UNSIGNED)
        return operation == PTAP_OP_DIVIDE_UNSIGNED ? left / right : left % right;
    if ((int64_t)right == -1)
        return operation == PTAP_OP_DIVIDE ? -left : 0;
    return operation == PTAP_OP_DIVIDE ? (int64_t)left / (int64_t)right
                                       : (int64_t)left % (int64_t)right;
}

static uint64_t compute_float(enum ptap_operation operation, uint64_t left, uint64_t right)
{
    switch (operation) {
    case PTAP_OP_WIDEN:
        return ptap_float_from_single((uint32_t)left);
    case PTAP_OP_NARROW:
        return ptap_float_to_single(left);
    case PTAP_OP_FROM_INTEGER:
        return ptap_float_from_integer((int64_t)left);
    case PTAP_OP_TO_INTEGER:
        return ptap_float_to_integer(left, PTAP_ROUND_TO_ZERO);
    case PTAP_OP_FROM_EXTENDED:
        return ptap_float_from_long_double(left, right);
    case PTAP_OP_FLOAT_ADD:
        return ptap_float_add(left, right);
    case PTAP_OP_FLOAT_EQUAL:
        return ptap_float_equal(left, right);
    case PTAP_OP_FLOAT_LESS:
        return ptap_float_less(left, right);
    case PTAP_OP_FLOAT_MULTIPLY:
        return ptap_float_multiply(left, right);
    default:
        return ptap_float_divide(left, right);
    }
}

uint64_t ptap_value_compute(struct ptap_context *context, enum ptap_operation operation,
                            uint64_t number, uint64_t left, uint64_t right)
{
    struct ptap_host_context *host = ptap_host(context);
    uint64_t value = 0;
    switch (operation) {
    case PTAP_OP_CONSTANT:
        return number;
    case PTAP_OP_REGISTER:
        return host->has_registers ? host->registers[number] : missing(context, "registers");
    case PTAP_OP_SET_REGISTER:
        host->registers[number] = left;
        return 0;
    case PTAP_OP_VECTOR:
        return read_vector(context, number);
    case PTAP_OP_EVENT_ARGUMENT:
        return ptap_host_event_argument(context, number);
    case PTAP_OP_BIAS:
        return host->bias;
#ifdef __KERNEL__
    case PTAP_OP_KERNEL_BIAS:
        return ptap_value_kernel_bias(context, number);
#endif
    case PTAP_OP_THREAD_POINTER:
        return ptap_host_thread_pointer(context, &value)
                   ? value
                   : missing(context, "thread-local variables");
    case PTAP_OP_SYSCALL:
        return ptap_host_syscall_number(context);
    case PTAP_OP_LOAD:
        if (!ptap_host_load(context, left, number, &value))
            ptap_read_fault(context, left);
        return value;
    case PTAP_OP_STORE:
        if (!ptap_host_write(context, left, &right, number))
            ptap_write_fault(context, left);
        return 0;
    case PTAP_OP_ZERO_EXTEND:
        return ptap_zero_extend(left, number);
    case PTAP_OP_SIGN_EXTEND:
        return ptap_sign_extend(left, number);
    case PTAP_OP_ENTRY_REGISTER:
        return ptap_entry_register(context, number, left, right);
    case PTAP_OP_DIVIDE ... PTAP_OP_REMAINDER_UNSIGNED:
        return divide(context, operation, left, right);
    case PTAP_OP_ADD ... PTAP_OP_LESS_UNSIGNED:
        return ptap_operate(operation, left, right);
    default:
        return compute_float(operation, left, right);
    }
}
