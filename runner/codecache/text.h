/* An instruction's text, as insn_text() gives it on both runtimes. */
#ifndef PTAP_RUNNER_CODECACHE_TEXT_H
#define PTAP_RUNNER_CODECACHE_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* The text is "" if the bytes start with no instruction. */
void instruction_text(const uint8_t *bytes, size_t size, uint64_t address, char *text,
                      size_t capacity);

#endif
