/* Slack: the start of what lies between the end of a segment of code and the end of its page. It is
   mapped with the code, and nothing uses it. */
#ifndef PTAP_BINARY_ELF_SLACK_H
#define PTAP_BINARY_ELF_SLACK_H

#include "binary/elf/binary.h"

/* Its size, if a segment of code ends at `address`; or 0. */
size_t binary_slack_at(const struct binary *binary, uint64_t address);
/* As binary_bytes(), but with the slack. */
const uint8_t *binary_bytes_with_slack(const struct binary *binary, uint64_t address, size_t *size);

#endif
