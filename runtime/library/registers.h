/* The target's registers by name, and a function's arguments by position, for tapset functions.
   Each raises an error where there is no such thing. */
#ifndef PTAP_RUNTIME_LIBRARY_REGISTERS_H
#define PTAP_RUNTIME_LIBRARY_REGISTERS_H

#include "runtime/core/context.h"

/* `is_signed` matters for a name that means part of a register. */
int64_t ptap_register_named(struct ptap_context *context, const char *name, bool is_signed);
/* The integer or pointer arguments count from 1. */
int64_t ptap_argument(struct ptap_context *context, int64_t position);
void ptap_set_argument(struct ptap_context *context, int64_t position, int64_t value);
int64_t ptap_return_value(struct ptap_context *context);
void ptap_set_return_value(struct ptap_context *context, int64_t value);
void ptap_print_registers(struct ptap_context *context);

#endif
