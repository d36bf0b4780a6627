/* The thread pointer is the word at %fs:0. */
#include "binary/unwind/thread_storage.h"

#include "arch/x86_64/binary/instruction.h"
#include "binary/conventions/globals.h"
#include "binary/elf/state.h"

enum {
    LONGEST_ACCESSOR = 8, /* instructions */
};

/* The block ends at the thread pointer. */
bool machine_executable_block(struct binary *binary, int64_t *distance)
{
    GElf_Phdr header;
    if (!binary_program_header(binary, PT_TLS, &header))
        return false;
    uint64_t mask = header.p_align ? header.p_align - 1 : 0;
    *distance = -(header.p_memsz + (-(header.p_vaddr + header.p_memsz) & mask));
    return true;
}

int64_t machine_thread_vector(bool is_glibc)
{
    (void)is_glibc;
    return sizeof(uint64_t);
}

/* All static blocks lie below the thread pointer. */
const struct term *machine_descriptor_is_static(struct terms *terms, const struct term *resolver,
                                                const struct term *argument)
{
    (void)resolver;
    return term_with_number(terms, PTAP_OP_LESS, argument, 0);
}

/* What an accessor has put in %rax so far. */
struct sum {
    struct ptap_errno_place place;
    unsigned thread_pointers;
};

static bool add_operand(struct sum *sum, const ZydisDecodedOperand *operand, uint64_t next)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        sum->place.distance += operand->imm.value.s;
        return true;
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index)
        return false;
    if (operand->mem.segment == ZYDIS_REGISTER_FS) {
        sum->thread_pointers++;
        return !operand->mem.base && !operand->mem.disp.value;
    }
    if (operand->mem.base != ZYDIS_REGISTER_RIP || sum->place.slot)
        return false;
    sum->place.slot = next + operand->mem.disp.value;
    return true;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

/* __errno_location adds up its result in %rax. The one in glibc's loader is for the loader's own
   errno, and has no thread pointer in its sum. */
static bool read_accessor(struct binary *binary, uint64_t address, struct sum *sum)
{
    struct x86_instruction at;
    for (unsigned count = 0; count < LONGEST_ACCESSOR && x86_decode(binary, address, &at);
         count++) {
        ZydisMnemonic mnemonic = at.details.mnemonic;
        address += at.details.length;
        if (mnemonic == ZYDIS_MNEMONIC_RET)
            return sum->thread_pointers == 1;
        if (mnemonic == ZYDIS_MNEMONIC_ENDBR64 || is_register(at.operands, ZYDIS_REGISTER_RBP))
            continue;
        if (mnemonic == ZYDIS_MNEMONIC_MOV)
            *sum = (struct sum){0};
        if ((mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_ADD) ||
            !is_register(at.operands, ZYDIS_REGISTER_RAX) ||
            !add_operand(sum, &at.operands[1], address))
            return false;
    }
    return false;
}

bool machine_read_errno_accessor(struct binary *binary, uint64_t address,
                                 struct ptap_errno_place *place)
{
    struct sum sum = {0};
    bool is_understood = read_accessor(binary, address, &sum);
    *place = sum.place;
    return is_understood;
}
