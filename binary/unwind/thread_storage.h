/* What a file shows of its thread-local storage. arch/NAME/binary/ defines it. */
#ifndef PTAP_BINARY_UNWIND_THREAD_STORAGE_H
#define PTAP_BINARY_UNWIND_THREAD_STORAGE_H

#include "abi/tables.h"
#include "binary/elf/binary.h"

/* How far an executable's block is from the thread pointer. False if it has none. */
bool machine_executable_block(struct binary *binary, int64_t *distance);
/* From the code of __errno_location, at `address`. False if that is not of a known form. */
bool machine_read_errno_accessor(struct binary *binary, uint64_t address,
                                 struct ptap_errno_place *place);

#endif
