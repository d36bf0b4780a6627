/* Finding jumps, calls and addresses in arm64 code by their words. */
#include "runner/patch/code/scan.h"

#include "arch/aarch64/binary/instruction.h"

#include <string.h>

uint64_t scan_source_of(const struct instruction *instruction)
{
    return instruction->address;
}

/* The answer only decides whether windows need guards, and here none has any. */
bool scan_computes_from(struct binary *binary, uint64_t source)
{
    (void)binary, (void)source;
    return false;
}

/* Most words belong to neither of the two groups that have branches and adr. */
static bool may_refer_to_code(uint32_t word)
{
    return (word & 0x1c000000) == 0x14000000 || (word & 0x9f000000) == 0x10000000;
}

void scan_long(const uint8_t *bytes, size_t size, uint64_t address, bool is_fixed,
               const struct crossing_search *search)
{
    (void)is_fixed;
    for (size_t at = -address % A64_SIZE; at + A64_SIZE <= size; at += A64_SIZE) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        enum a64_relative_form form =
            may_refer_to_code(word) ? a64_relative_form(word) : A64_ABSOLUTE;
        if (form == A64_ABSOLUTE)
            continue;
        uint64_t target = a64_relative_target(word, address + at);
        enum crossing_kind kind = form == A64_RELATIVE_ADDRESS              ? CROSSING_ADDRESS
                                  : form == A64_RELATIVE_JUMP && word >> 31 ? CROSSING_CALL
                                                                            : CROSSING_JUMP;
        if (target - search->start < search->end - search->start)
            search->found(search->data, (struct crossing){address + at, target, kind});
    }
}

void scan_short(const uint8_t *bytes, size_t size, uint64_t address,
                const struct crossing_search *search)
{
    (void)bytes, (void)size, (void)address, (void)search;
}
