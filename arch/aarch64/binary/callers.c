/* The calls in arm64 code, and what an instruction does with a register. */
#include "binary/conventions/callers.h"

#include "arch/aarch64/binary/instruction.h"
#include "arch/aarch64/binary/operation.h"

#include <string.h>

void machine_find_calls(const uint8_t *code, size_t size, uint64_t address, direct_call_list *calls,
                        struct arena *arena)
{
    for (size_t at = -address % A64_SIZE; at + A64_SIZE <= size; at += A64_SIZE) {
        uint32_t word;
        memcpy(&word, code + at, sizeof word);
        if (a64_relative_form(word) != A64_RELATIVE_JUMP)
            continue;
        struct instruction found = a64_summarize(word, address + at);
        if (found.target - address < size)
            VECTOR_PUSH_IN(arena, calls,
                           (struct direct_call){found.target, found.address, A64_SIZE,
                                                found.flow == FLOW_JUMP});
    }
}

enum use machine_use_at(const struct binary *binary, uint64_t address, unsigned number,
                        struct instruction *instruction)
{
    uint32_t word;
    if (!a64_word_at(binary, address, &word))
        return USE_UNKNOWN;
    *instruction = a64_summarize(word, address);
    struct a64_operation operation = a64_operation_of(word);
    /* Which registers a system call reads depends on its number. */
    if (operation.is_uncertain || instruction->flags & INSTRUCTION_SYSTEM_CALL)
        return USE_UNKNOWN;
    return operation.reads & a64_bit(number)    ? USE_READ
           : operation.writes & a64_bit(number) ? USE_OVERWRITTEN
                                                : USE_NONE;
}

bool machine_is_there_to_set(const struct binary *binary, uint64_t address, unsigned number)
{
    uint32_t word;
    if (!a64_word_at(binary, address, &word))
        return false;
    struct a64_operation operation = a64_operation_of(word);
    return operation.writes & a64_bit(number) && !operation.sets_flags &&
           (operation.value == number || operation.second == number);
}
