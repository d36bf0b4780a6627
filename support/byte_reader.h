/* Reads fixed-size and LEB128 numbers from a run of bytes. */
#ifndef PTAP_SUPPORT_BYTE_READER_H
#define PTAP_SUPPORT_BYTE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reading past the end yields zeros and sets `failed`. */
struct byte_reader {
    const uint8_t *at, *end;
    bool failed;
};

uint64_t read_fixed(struct byte_reader *reader, size_t size);
uint64_t read_unsigned(struct byte_reader *reader);
int64_t read_signed(struct byte_reader *reader);
const uint8_t *read_block(struct byte_reader *reader, uint64_t size);

#endif
