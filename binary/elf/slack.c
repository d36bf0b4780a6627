/* The unused bytes after a segment of code. */
#include "binary/elf/slack.h"

#include "binary/elf/state.h"
#include "machine/abi/page.h"
#include "machine/binary/instruction.h"

enum {
    LEFT_AT_END = 256, /* of the page, for the code that the runner injects */
};

static size_t slack_of(const struct binary *binary, const struct binary_segment *segment)
{
    size_t size = -(segment->address + segment->file_size) % PTAP_PAGE_SIZE;
    size = size > LEFT_AT_END ? size - LEFT_AT_END : 0;
    size = size > SLACK_MOST_SIZE ? SLACK_MOST_SIZE : size;
    return segment->executable && segment->file_size == segment->memory_size &&
                   segment->offset + segment->file_size + size <= binary->image_size
               ? size
               : 0;
}

size_t binary_slack_at(const struct binary *binary, uint64_t address)
{
    VECTOR_EACH (segment, &binary->segments)
        if (address == segment->address + segment->file_size)
            return slack_of(binary, segment);
    return 0;
}

const uint8_t *binary_bytes_with_slack(const struct binary *binary, uint64_t address, size_t *size)
{
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t offset = address - segment->address;
        uint64_t length = segment->file_size + slack_of(binary, segment);
        if (offset < length) {
            *size = length - offset;
            return binary->image + segment->offset + offset;
        }
    }
    *size = 0;
    return NULL;
}
