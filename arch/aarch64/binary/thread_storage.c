/* The thread pointer is the register tpidr_el0. Static blocks lie above it. */
#include "binary/unwind/thread_storage.h"

#include "arch/aarch64/binary/instruction.h"
#include "arch/aarch64/binary/operation.h"
#include "binary/conventions/globals.h"
#include "binary/elf/state.h"

enum {
    CONTROL_BLOCK_SIZE = 16,
    LONGEST_ACCESSOR = 12, /* instructions */
    LOWEST_HEAP = 0x400000,
};

#define LOAD_ARGUMENT 0xf9400400U /* ldr x0, [x0, #8] */

bool machine_executable_block(struct binary *binary, int64_t *distance)
{
    GElf_Phdr header;
    if (!binary_program_header(binary, PT_TLS, &header))
        return false;
    uint64_t mask = header.p_align ? header.p_align - 1 : 0;
    *distance = CONTROL_BLOCK_SIZE + ((header.p_vaddr - CONTROL_BLOCK_SIZE) & mask);
    return true;
}

int64_t machine_thread_vector(bool is_glibc)
{
    return is_glibc ? 0 : -(int64_t)sizeof(uint64_t);
}

/* A large offset could be taken for an address. The resolver of a static block only loads it,
   perhaps after a landing pad. */
const struct term *machine_descriptor_is_static(struct terms *terms, const struct term *resolver,
                                                const struct term *argument)
{
    const struct term *is_static = term_with_number(terms, PTAP_OP_LESS, argument, LOWEST_HEAP);
    for (int64_t offset = 0; offset <= A64_SIZE; offset += A64_SIZE)
        is_static = term_binary(
            terms, PTAP_OP_OR, is_static,
            term_with_number(terms, PTAP_OP_EQUAL,
                             term_load(terms, term_offset(terms, resolver, offset), A64_SIZE),
                             LOAD_ARGUMENT));
    return is_static;
}

/* What an accessor has put in a register so far. */
struct sum {
    struct ptap_errno_place place;
    unsigned thread_pointers;
    bool is_known;
};

static struct sum sum_in(const struct sum *sums, unsigned number)
{
    return number < A64_SP ? sums[number] : (struct sum){0};
}

static struct sum sum_after(const struct sum *sums, const struct instruction *instruction,
                            const struct a64_operation *operation)
{
    struct sum sum = sum_in(sums, operation->source), other = sum_in(sums, operation->index);
    switch (operation->kind) {
    case A64_THREAD_POINTER:
        return (struct sum){.thread_pointers = 1, .is_known = true};
    case A64_CONSTANT:
        return (struct sum){.place.distance = operation->constant, .is_known = true};
    case A64_LOAD:
        return (struct sum){.place.slot = instruction_reference(instruction),
                            .is_known = instruction_reference(instruction) != 0};
    case A64_INSERT:
        sum = sum_in(sums, operation->value);
        sum.place.distance |= operation->constant;
        return sum;
    case A64_ADD:
        sum.place.distance += operation->constant;
        return sum;
    case A64_SUM:
        return (struct sum){
            {sum.place.distance + other.place.distance, sum.place.slot ?: other.place.slot},
            sum.thread_pointers + other.thread_pointers,
            sum.is_known && other.is_known && operation->constant == 1 &&
                !(sum.place.slot && other.place.slot)};
    default:
        return a64_is_copy(operation) ? sum : (struct sum){0};
    }
}

/* The accessor in glibc's loader is for the loader's own errno, and uses no thread pointer. */
bool machine_read_errno_accessor(struct binary *binary, uint64_t address,
                                 struct ptap_errno_place *place)
{
    struct sum sums[A64_SP] = {0};
    INSTRUCTION_EACH (each, binary, address, address + (uint64_t)LONGEST_ACCESSOR * A64_SIZE) {
        *place = sums[A64_X0].place;
        if (each.flow != FLOW_NEXT)
            return each.flow == FLOW_RETURN && sums[A64_X0].is_known &&
                   sums[A64_X0].thread_pointers == 1;
        struct a64_operation operation = a64_operation_of(each.encoding.word);
        struct sum sum = sum_after(sums, &each, &operation);
        for (unsigned number = 0; number < A64_SP; number++)
            if (operation.writes & a64_bit(number))
                sums[number] = number == operation.value ? sum : (struct sum){0};
    }
    return false;
}
