/* The operations from which a value of the target is computed. The translator builds trees of them
   (binary/values/term.h), and writes each as C or, where that would be bulky, as a string of code
   that runtime/values/interpreter.c runs. Every value has 64 bits.

   In code an operation is one byte, which follows the code of its operands. After it come the
   fields given in brackets: a number is signed LEB128, and a text ends with a zero. */
#ifndef PTAP_RUNTIME_VALUES_CODE_H
#define PTAP_RUNTIME_VALUES_CODE_H

#include "abi/types.h"

#define PTAP_VALUE_DEPTH 32     /* of the deepest tree */
#define PTAP_VALUE_ARGUMENTS 16 /* the most that one tree can use */

enum ptap_operation {
    PTAP_OP_END,

    /* No operand. */
    PTAP_OP_CONSTANT,       /* [number] */
    PTAP_OP_REGISTER,       /* [number], as DWARF has it */
    PTAP_OP_VECTOR,         /* [twice the register's number, plus 1 for its upper half] */
    PTAP_OP_EVENT_ARGUMENT, /* [number], from 0: what the kernel has passed to a tracepoint */
    PTAP_OP_ARGUMENT,       /* [number]: a value that the script supplies */
    PTAP_OP_KERNEL_BIAS,    /* [number]: the load bias of that part of the kernel */
    PTAP_OP_BIAS,           /* the load bias of the site's object */
    PTAP_OP_OBJECT_BIAS,    /* [text: an object's identity, a space and its path] */
    PTAP_OP_THREAD_POINTER,
    PTAP_OP_SYSCALL, /* the system call's number */
    PTAP_OP_FAIL,    /* [text]: raises that error */

    /* One operand. */
    PTAP_OP_LOAD,         /* [size in bytes]: zero-extended */
    PTAP_OP_ZERO_EXTEND,  /* [bits] */
    PTAP_OP_SIGN_EXTEND,  /* [bits] */
    PTAP_OP_SET_REGISTER, /* [number]; yields 0 */
    PTAP_OP_WIDEN,        /* a float to a double */
    PTAP_OP_NARROW,       /* a double to a float */
    PTAP_OP_FROM_INTEGER,
    PTAP_OP_TO_INTEGER,

    /* Two operands. */
    PTAP_OP_ENTRY_REGISTER, /* [number], as it was when the call began. The operands are the stack
                               pointer of that moment and the function's address. */
    PTAP_OP_STORE,          /* [size in bytes]: to an address, a value; yields 0 */
    PTAP_OP_FROM_EXTENDED,  /* the two halves of a long double to a double */
    PTAP_OP_FLOAT_ADD,
    PTAP_OP_FLOAT_MULTIPLY,
    PTAP_OP_FLOAT_DIVIDE,
    PTAP_OP_FLOAT_EQUAL,
    PTAP_OP_FLOAT_LESS,
    PTAP_OP_DIVIDE, /* these four raise an error at zero */
    PTAP_OP_DIVIDE_UNSIGNED,
    PTAP_OP_REMAINDER,
    PTAP_OP_REMAINDER_UNSIGNED,
    PTAP_OP_ADD, /* from here to PTAP_OP_CHOICE, see ptap_operate() */
    PTAP_OP_SUBTRACT,
    PTAP_OP_MULTIPLY,
    PTAP_OP_AND,
    PTAP_OP_OR,
    PTAP_OP_XOR,
    PTAP_OP_SHIFT_LEFT,
    PTAP_OP_SHIFT_RIGHT,
    PTAP_OP_SHIFT_RIGHT_SIGNED,
    PTAP_OP_EQUAL,
    PTAP_OP_LESS,
    PTAP_OP_LESS_UNSIGNED,

    /* Three operands, of which the first chooses the one that is computed. In code it follows the
       first alone: [the length of the second], the second, which ends with a skip, and the third.
     */
    PTAP_OP_CHOICE,
    PTAP_OP_SKIP, /* [length] */

    /* Code that makes a string is a run of these, and PTAP_OP_END. Each [value] is the code of a
       tree, and PTAP_OP_END. */
    PTAP_SHOW_TEXT,      /* [text] */
    PTAP_SHOW_SIGNED,    /* [value] */
    PTAP_SHOW_UNSIGNED,  /* [value] */
    PTAP_SHOW_HEX,       /* [value] */
    PTAP_SHOW_CHARACTER, /* [value] */
    PTAP_SHOW_STRING,    /* [value: its address] [value: the most bytes that it can have] */
    PTAP_SHOW_BYTES,     /* [value: their address] [value: how many] */
    PTAP_SHOW_WHEN,      /* [value] [length]: skips that much if the value is 0 */
    PTAP_SHOW_GROUP,     /* [text: to show instead at an error] [length], and a run */
    PTAP_SHOW_CALL,      /* [value: the argument] [number: where in the whole code a run is] */
};

static inline bool ptap_has_number(enum ptap_operation operation)
{
    return (operation >= PTAP_OP_CONSTANT && operation <= PTAP_OP_KERNEL_BIAS) ||
           (operation >= PTAP_OP_LOAD && operation <= PTAP_OP_SET_REGISTER) ||
           operation == PTAP_OP_ENTRY_REGISTER || operation == PTAP_OP_STORE;
}

static inline uint64_t ptap_zero_extend(uint64_t value, unsigned bits)
{
    return value << (64 - bits) >> (64 - bits);
}

static inline uint64_t ptap_sign_extend(uint64_t value, unsigned bits)
{
    return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

/* The operations that cannot fail. */
static inline uint64_t ptap_operate(enum ptap_operation operation, uint64_t left, uint64_t right)
{
    switch (operation) {
    case PTAP_OP_ADD:
        return left + right;
    case PTAP_OP_SUBTRACT:
        return left - right;
    case PTAP_OP_MULTIPLY:
        return left * right;
    case PTAP_OP_AND:
        return left & right;
    case PTAP_OP_OR:
        return left | right;
    case PTAP_OP_XOR:
        return left ^ right;
    case PTAP_OP_SHIFT_LEFT:
        return right < 64 ? left << right : 0;
    case PTAP_OP_SHIFT_RIGHT:
        return right < 64 ? left >> right : 0;
    case PTAP_OP_SHIFT_RIGHT_SIGNED:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case PTAP_OP_EQUAL:
        return left == right;
    case PTAP_OP_LESS:
        return (int64_t)left < (int64_t)right;
    default:
        return left < right;
    }
}

#endif
