/* Stacks as scripts have them: printed, or in strings of addresses ("0x401136 0x40105e ") that end
   with "... " if the stack was cut and "? " if it was broken. A `text` of NULL means the stack of
   the handler's own event; it may also be the key of a known stack. */
#ifndef PTAP_RUNTIME_STACKS_STACKS_H
#define PTAP_RUNTIME_STACKS_STACKS_H

#include "runtime/stacks/known_stacks.h"

#define PTAP_CUT_MARK "... "
#define PTAP_BROKEN_MARK "? "

/* An empty stack with room for `most` frames, or for MAXBACKTRACE if that is 0. The frames last
   until this context's next call, and are NULL after an error. */
struct ptap_stack ptap_stack_new(struct ptap_context *context, uint64_t most);
/* Likewise, filled from a string of addresses. */
struct ptap_stack ptap_stack_read(struct ptap_context *context, const char *text);

/* These send addresses, to which the runner adds names. `start` is as for ptap_unwind(). */
void ptap_print_stack(struct ptap_context *context, const struct ptap_stack_start *start,
                      enum ptap_stack_style style);
void ptap_stack_send(struct ptap_context *context, struct ptap_stack stack,
                     enum ptap_stack_style style);
void ptap_print_stack_text(struct ptap_context *context, const char *text);

/* These fill a string's destination with as many whole frames as fit. */

void ptap_stack_addresses(struct ptap_context *context, char *destination);
/* Only in a sample. */
void ptap_sample_kernel_addresses(struct ptap_context *context, char *destination);
/* The translator puts these two where a script only keeps a stack, and where it then looks at one.
   With no room to intern the stack, its key is its addresses. */
void ptap_stack_key(struct ptap_context *context, char *destination);
void ptap_stack_key_text(struct ptap_context *context, char *destination, const char *key);
/* The stack for which ptap_stack_key() would give a key; otherwise NULL. */
struct ptap_known_stack *ptap_stack_known(struct ptap_context *context);
/* At most `count` addresses, and nothing after the last. */
void ptap_stack_first_addresses(struct ptap_context *context, char *destination, uint64_t count);
/* Lines as they are printed, or with `simple` as "foo+0x4 [prog]". */
void ptap_stack_lines(struct ptap_context *context, char *destination, const char *text,
                      bool simple);

/* NULL if there is no room to intern it. */
struct ptap_known_stack *ptap_stack_of_text(struct ptap_context *context, const char *text);

/* The frame `level` calls out from the event's own, or 0 if the stack is not that deep. */
uint64_t ptap_stack_frame(struct ptap_context *context, uint64_t level);

/* For a callee's site: whether the call came from the code that the site names. Its `parameter` is
   the first of the module's ranges, and its `spread` their count plus, times 2^32, how many frames
   up to look. A site that names no code always passes. */
bool ptap_called_from_site(struct ptap_context *context);

/* For a statement site that follows a call: whether the call has just returned, rather than that a
   branch has led here. A return site always passes. */
bool ptap_call_has_returned(struct ptap_context *context);

#endif
