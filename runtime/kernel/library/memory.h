/* The kernel's own memory. Any address may be given, in any context; a low one is
   taken for the current process's. A `destination` is as in
   runtime/core/strings.h. */
#ifndef PTAP_RUNTIME_KERNEL_LIBRARY_MEMORY_H
#define PTAP_RUNTIME_KERNEL_LIBRARY_MEMORY_H

#include "runtime/library/user_memory.h"

/* These three are like ptap_host_read() and its fellows, and raise no error. */

bool ptap_kernel_read(struct ptap_context *context, void *to, uint64_t address, size_t size);
bool ptap_kernel_write(struct ptap_context *context, uint64_t address, const void *from,
                       size_t size);
int64_t ptap_kernel_read_string(struct ptap_context *context, char *to, uint64_t address,
                                size_t size);

/* For the address of what each processor has a copy of: that of the current processor's. */
uint64_t ptap_kernel_own_copy(uint64_t address);

/* Reads a string of either space in pieces, none of which crosses into another page. */
int64_t ptap_read_string_with(ptap_reader *read, struct ptap_context *context, char *to,
                              uint64_t address, size_t size);

/* At a bad address the rest raise an error, which names the `type`. */

/* Reads 1, 2, 4 or 8 bytes, zero-extended. */
uint64_t ptap_kernel_peek(struct ptap_context *context, uint64_t address, unsigned size,
                          const char *type);
/* Writes the low `size` bytes of `value`. */
void ptap_kernel_poke(struct ptap_context *context, uint64_t address, uint64_t value, unsigned size,
                      const char *type);
/* Reads a string of at most `most` bytes. */
void ptap_kernel_string(struct ptap_context *context, char *destination, uint64_t address,
                        int64_t most);
/* Writes at most `most` bytes of `text`, and then a zero. */
void ptap_kernel_poke_string(struct ptap_context *context, uint64_t address, const char *text,
                             int64_t most);

#endif
