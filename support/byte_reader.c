/* Reads numbers from a run of bytes, never past its end. */
#include "support/byte_reader.h"

const uint8_t *read_block(struct byte_reader *reader, uint64_t size)
{
    if (size > (uint64_t)(reader->end - reader->at)) {
        reader->at = reader->end;
        reader->failed = true;
        return NULL;
    }
    reader->at += size;
    return reader->at - size;
}

uint64_t read_fixed(struct byte_reader *reader, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = read_block(reader, size);
    while (bytes && size--)
        value = value << 8 | bytes[size];
    return value;
}

static uint64_t read_groups(struct byte_reader *reader, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = read_fixed(reader, 1);
        if (shift < 64)
            value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && shift < 64 && byte & 0x40 ? value | ~0ULL << shift : value;
}

uint64_t read_unsigned(struct byte_reader *reader)
{
    return read_groups(reader, false);
}

int64_t read_signed(struct byte_reader *reader)
{
    return read_groups(reader, true);
}
