/* A form is what an instruction's bytes say up to its first constant. A program has few forms and
   millions of instructions, so each form is decoded once and then found by its bytes. Any thread
   may use these functions. */
#ifndef PTAP_ARCH_X86_64_BINARY_FORMS_H
#define PTAP_ARCH_X86_64_BINARY_FORMS_H

#include "binary/elf/instruction.h"

enum x86_target {
    X86_TARGET_NONE,
    X86_TARGET_RELATIVE, /* the constant counts from the instruction's end */
    X86_TARGET_ABSOLUTE,
    X86_TARGET_IF_POSITIVE,
};

struct x86_form {
    uint16_t flags;
    uint8_t length, flow;
    struct instruction_encoding encoding;
    uint8_t target;                         /* enum x86_target */
    uint8_t constant_offset, constant_size; /* of the one that gives the target */
    bool is_signed;
    uint8_t unused; /* forms are compared as bytes */
};

/* The form of the instruction at `bytes`, or NULL if it is not known or is longer than `size`. */
const struct x86_form *x86_form_find(const uint8_t *bytes, size_t size);
/* Says that all instructions which begin with these bytes have this form. It may be forgotten. */
void x86_form_learn(const uint8_t *bytes, size_t count, const struct x86_form *form);

#endif
