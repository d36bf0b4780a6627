/* How arm64 code uses a slot of the global offset table: it loads the slot, by a page and an
 * offset, and then calls or jumps to the register. */
#include "binary/conventions/imports.h"

#include "arch/aarch64/binary/instruction.h"
#include "arch/aarch64/binary/operation.h"

#include <string.h>

enum {
    FARTHEST_LOAD = 32,     /* instructions after the adrp */
    PRESERVED = 0x3ff80000, /* by a call: x19 to x29 */
};

static bool loads_word(uint32_t word)
{
    return (word & 0xffc00000) == 0xf9400000;
}

static uint32_t word_in(const uint8_t *code, size_t at)
{
    uint32_t word;
    memcpy(&word, code + at, sizeof word);
    return word;
}

/* The first slot that the code goes on to load by the page which its first instruction makes. */
static const struct slot *slot_loaded(const uint8_t *code, size_t size, uint64_t page,
                                      const slot_list *slots)
{
    for (size_t at = A64_SIZE; at + A64_SIZE <= size && at / A64_SIZE <= FARTHEST_LOAD;
         at += A64_SIZE) {
        uint32_t word = word_in(code, at);
        if (!loads_word(word) || a64_field(word, 5, 5) != a64_field(word_in(code, 0), 0, 5))
            continue;
        const struct slot *slot = slot_at(slots, page + a64_operation_of(word).constant);
        if (slot)
            return slot;
    }
    return NULL;
}

void machine_find_slot_readers(const uint8_t *code, size_t size, uint64_t address,
                               const slot_list *slots, bool only_lazy, import_list *readers)
{
    for (size_t at = -address % A64_SIZE; slots->count && at + A64_SIZE <= size; at += A64_SIZE) {
        uint32_t word = word_in(code, at);
        if (a64_relative_form(word) != A64_RELATIVE_PAGE)
            continue;
        uint64_t page = a64_relative_target(word, address + at);
        if (page + (1 << A64_PAGE_BITS) <= slots->items->address ||
            page > VECTOR_LAST(slots).address)
            continue;
        const struct slot *slot = slot_loaded(code + at, size - at, page, slots);
        bool has_landing = at >= A64_SIZE && a64_is_bti(word_in(code, at - A64_SIZE));
        if (slot && (slot->is_lazy || !only_lazy))
            VECTOR_PUSH(readers, {slot->name, address + at - (has_landing ? A64_SIZE : 0),
                                  address + at + A64_SIZE, false, false});
    }
}

bool machine_uses_slot(const struct binary *binary, const struct instruction *instruction)
{
    (void)binary;
    struct a64_operation operation = a64_operation_of(instruction->encoding.word);
    return operation.kind == A64_LOAD && operation.size == sizeof(uint64_t);
}

struct register_moves machine_register_moves(const struct binary *binary,
                                             struct instruction *instruction, bool leaves)
{
    (void)binary, (void)leaves;
    struct a64_operation operation = a64_operation_of(instruction->encoding.word);
    bool is_indirect =
        instruction->flow == FLOW_INDIRECT_CALL || instruction->flow == FLOW_INDIRECT_JUMP;
    return (struct register_moves){
        instruction_is_call(instruction) ? ~(uint32_t)PRESERVED : (uint32_t)operation.writes,
        a64_is_copy(&operation) ? operation.source : NO_HOLDER,
        is_indirect ? a64_goal_register(instruction->encoding.word) : NO_HOLDER};
}

/* A veneer makes the address in x16 or x17, which no function may expect to be kept, and jumps. */
uint64_t binary_past_veneer(struct binary *binary, uint64_t address)
{
    struct instruction sum, jump;
    if (!instruction_at(binary, address + A64_SIZE, &sum) || !(sum.flags & INSTRUCTION_ADDRESS) ||
        !instruction_at(binary, instruction_end(&sum), &jump) || jump.flow != FLOW_INDIRECT_JUMP)
        return address;
    unsigned goal = a64_goal_register(jump.encoding.word);
    return (goal == A64_IP0 || goal == A64_IP1) && a64_operation_of(sum.encoding.word).value == goal
               ? sum.target
               : address;
}
