/* What uprobes make of arm64 instructions. The kernel would refuse some only once a process maps
 * the file, and then silently. */
#include "runner/kernel/uprobes.h"

#include "abi/kernel/control.h"
#include "arch/aarch64/binary/instruction.h"
#include "machine/runtime/conditions.h"

enum {
    LONGEST_EXCLUSIVE = 32, /* instructions from a load-exclusive to its store */
};

/* The trap would make the store fail each time. */
static bool is_within_exclusive(const uint8_t *bytes, size_t size)
{
    struct instruction next;
    for (size_t at = 0;
         at / A64_SIZE < LONGEST_EXCLUSIVE && instruction_decode(bytes + at, size - at, at, &next);
         at += A64_SIZE) {
        if (a64_is_exclusive(next.encoding.word))
            return !at || !a64_is_load_exclusive(next.encoding.word);
        if (next.flow != FLOW_NEXT && next.flow != FLOW_BRANCH)
            break;
    }
    return false;
}

/* Of the system instructions it takes mrs, and the hints that do not authenticate. */
static bool steps_system_instruction(uint32_t word)
{
    unsigned hint = a64_field(word, 5, 7);
    if ((word & 0xfffff01f) != A64_NOP)
        return (word & 0xfff00000) == 0xd5300000;
    return word == A64_NOP || a64_is_bti(word) || hint == 7 || hint == 8 || hint == 10 ||
           (hint >= 24 && hint < 28);
}

bool uprobe_can_step(const uint8_t *bytes, size_t size)
{
    struct instruction instruction;
    if (!instruction_decode(bytes, size, 0, &instruction) || is_within_exclusive(bytes, size) ||
        instruction.flags & (INSTRUCTION_NO_STEP | INSTRUCTION_FIXED | INSTRUCTION_UNLIKELY))
        return false;
    uint32_t word = instruction.encoding.word;
    enum a64_relative_form form = a64_relative_form(word);
    if (form != A64_ABSOLUTE)
        return form != A64_RELATIVE_LITERAL && form != A64_RELATIVE_COMPARE;
    if (instruction.flow != FLOW_NEXT)
        return !a64_goal_is_signed(word);
    if ((word & 0xffc00000) == 0xd5000000)
        return steps_system_instruction(word);
    /* It takes cas, ldar and stlr for exclusives, and does not know SVE. */
    return (word & 0x3f000000) != 0x08000000 && a64_field(word, 27, 2);
}

/* Nothing marks a switch's jump. */
bool uprobe_is_switch(const uint8_t *bytes, size_t size)
{
    (void)bytes, (void)size;
    return false;
}

bool uprobe_only_returns(const uint8_t *bytes, size_t size)
{
    struct instruction instruction;
    return instruction_decode(bytes, size, 0, &instruction) && instruction.flow == FLOW_RETURN;
}

uint16_t uprobe_jump_condition(const uint8_t *bytes, size_t size)
{
    struct instruction instruction;
    if (!instruction_decode(bytes, size, 0, &instruction) || instruction.flow != FLOW_BRANCH)
        return PTAP_ALWAYS;
    uint32_t word = instruction.encoding.word;
    if (a64_field(word, 30, 1)) /* b.cond */
        return a64_field(word, 0, 4);
    unsigned tested = a64_field(word, 0, 5) | (a64_field(word, 24, 1) ? PTAP_TAKEN_IF_SET : 0);
    if (a64_relative_form(word) == A64_RELATIVE_TEST)
        return tested | PTAP_TESTS_BIT | (word >> 31 << 5 | a64_field(word, 19, 5)) << 5;
    return tested | (word >> 31 ? PTAP_TESTS_WORD : PTAP_TESTS_HALF);
}
