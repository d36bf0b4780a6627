/* What the kernel's uprobes make of the instruction that some bytes start with. arch/ implements
 * it. */
#ifndef PTAP_RUNNER_KERNEL_UPROBES_H
#define PTAP_RUNNER_KERNEL_UPROBES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the kernel can run it correctly after a uprobe. */
bool uprobe_can_step(const uint8_t *bytes, size_t size);
/* Whether it is marked as a jump within its function. */
bool uprobe_is_switch(const uint8_t *bytes, size_t size);
/* Whether it returns, and does nothing else. */
bool uprobe_only_returns(const uint8_t *bytes, size_t size);
/* Its `condition`, for struct ptap_hook. */
uint16_t uprobe_jump_condition(const uint8_t *bytes, size_t size);

#endif
