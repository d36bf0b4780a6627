/* Finding and sharing out the padding between units. */
#include "runner/patch/code/padding.h"

#include "binary/elf/slack.h"

enum {
    LONGEST_GAP = 1024, /* of code that nothing describes, such as the C runtime's */
    SECTION_ALIGNMENT = 16,
};

size_t padding_length(struct binary *binary, uint64_t address)
{
    size_t size = 0, length = 0;
    const uint8_t *bytes = binary_bytes(binary, address, &size);
    uint64_t room = binary_next_code(binary, address) - address;
    struct instruction filler;
    if (!bytes)
        return binary_slack_at(binary, address);
    size = size < room ? size : room;
    while (length < size && length < MOST_PADDING &&
           instruction_decode(bytes + length, size - length, address + length, &filler) &&
           filler.flags & INSTRUCTION_FILLER)
        length += filler.length;
    /* The linker leaves zeros between two sections. */
    while (length < size && !bytes[length] && (address + length) % SECTION_ALIGNMENT)
        length++;
    return length;
}

bool padding_is_free(const struct padding *padding, const struct unit *unit, uint64_t address)
{
    uintptr_t owner = (uintptr_t)table_get_bytes(&padding->owners, &address, sizeof address);
    return !owner || (owner > unit->start && owner <= unit->end);
}

void padding_claim(struct padding *padding, const struct unit *unit, uint64_t address)
{
    *table_slot_bytes(&padding->owners, &address, sizeof address) = (void *)(unit->start + 1);
}

static bool claim_jump(struct padding *padding, const struct unit *unit, uint64_t start)
{
    for (uint64_t address = start; address < start + JUMP_SIZE; address++)
        if (!padding_is_free(padding, unit, address))
            return false;
    for (uint64_t address = start; address < start + JUMP_SIZE; address++)
        padding_claim(padding, unit, address);
    return true;
}

/* An address near `address` at which an instruction surely starts: at or below it if there is one.
 */
static uint64_t sure_start(struct binary *binary, uint64_t address)
{
    uint64_t start, end;
    for (uint64_t back = 0; back < LONGEST_GAP && back < address; back++)
        if (binary_code_around(binary, address - back, &start, &end))
            return start;
    return binary_next_code(binary, address);
}

uint64_t padding_borrow(struct padding *padding, const struct unit *unit, uint64_t lowest,
                        uint64_t highest)
{
    struct binary *binary = padding->binary;
    struct instruction last;
    size_t size;
    for (uint64_t at = sure_start(binary, lowest); at <= highest;) {
        const uint8_t *bytes = binary_bytes(binary, at, &size);
        if (!bytes || !instruction_decode(bytes, size, at, &last))
            break;
        at = instruction_end(&last);
        if (!instruction_ends_flow(&last))
            continue;
        bool is_own = at > unit->start && at <= unit->end;
        size_t length = padding_length(binary, at);
        at += length;
        /* The padding's far end is taken, since the unit before it may need the near end. */
        if (!is_own && length >= JUMP_SIZE && binary_next_code(binary, at) == at &&
            at - JUMP_SIZE >= lowest && at - JUMP_SIZE <= highest &&
            claim_jump(padding, unit, at - JUMP_SIZE))
            return at - JUMP_SIZE;
    }
    return 0;
}
