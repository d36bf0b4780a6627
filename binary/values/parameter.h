/* The ways in which a compiler's description of a parameter misleads. */
#ifndef PTAP_BINARY_VALUES_PARAMETER_H
#define PTAP_BINARY_VALUES_PARAMETER_H

#include "binary/values/value.h"

/* Whether `value`, found at the entry, is what the function's first lines make of the argument. */
bool parameter_is_changed(struct frame *frame, const struct value *value);
/* Whether the location lies among the arguments that the caller put on the stack. */
bool parameter_is_on_stack(struct frame *frame, const struct location *location);
/* Mends a value that is described as lying on the stack, where only its address does. False if it
   cannot be told which of the two is there. */
bool parameter_mend_indirect(struct frame *frame, struct value *value);

#endif
