/* What each instruction of a handler does, for its fast path. */
#include "runner/patch/plan/fast_path.h"

#include "arch/x86_64/patch/operands.h"

#include <string.h>

enum {
    WORD = 8,
    DEEPEST = 16384, /* of its stack */
    /* An indexed operand this far before the registers may still be meant to reach them. */
    INDEX_SLACK = 64,
};

static uint16_t bit_of(unsigned number)
{
    return number == NO_REGISTER ? 0 : 1U << number;
}

static bool is_harmless(const ZydisDecodedInstruction *instruction)
{
    const ZydisAccessedFlags *flags = instruction->cpu_flags;
    if (instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
        instruction->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_ADDRESSSIZE) ||
        (flags && (flags->modified | flags->set_0 | flags->set_1) & ~PTAP_ARITHMETIC_FLAGS))
        return false;
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_FLAGOP:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
        return true;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_LEA ||
               instruction->mnemonic == ZYDIS_MNEMONIC_RDTSC ||
               instruction->mnemonic == ZYDIS_MNEMONIC_RDPID;
    }
}

/* Of the fields that an inlay may leave empty, the path may only read one at a time. */
static bool reach_context(struct path_node *node, const ZydisDecodedOperand *operand)
{
    int32_t start = node->displacement, end = start + (node->is_address ? 1 : operand->size / 8);
    bool is_exact = node->index == NO_REGISTER && !node->is_address;
    if (start < PTAP_THREAD_ATTENTION)
        return false;
    if (start >= FIELD_COUNT * WORD || end <= (is_exact ? 0 : -INDEX_SLACK))
        return true;
    node->field = start / WORD;
    return is_exact && start >= 0 && (end - 1) / WORD == node->field &&
           !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

static bool follow_memory(struct path_node *node, const struct decoded *decoded,
                          const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    unsigned base = register_number(operand->mem.base), index = register_number(operand->mem.index);
    if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
        !(instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return false;
    if (node->contexts & bit_of(index) && operand->mem.scale == 1 && base != PTAP_SP) {
        index = base;
        base = register_number(operand->mem.index);
    }
    if (node->contexts & bit_of(index))
        return false;
    bool is_relative = operand->mem.base == ZYDIS_REGISTER_RIP;
    if (!is_relative && base != PTAP_SP && !(node->contexts & bit_of(base)))
        return true;
    bool has_rex = instruction->attributes & ZYDIS_ATTRIB_HAS_REX;
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    node->kind = is_relative ? NODE_IN_MODULE : NODE_IN_SLOT;
    node->prefix_count = raw->prefix_count;
    node->rex = has_rex ? node->bytes[raw->rex.offset] : 0;
    node->operand_start = raw->modrm.offset;
    node->operand_end = raw->modrm.offset + 1 + !!(instruction->attributes & ZYDIS_ATTRIB_HAS_SIB) +
                        raw->disp.size / 8;
    node->index = index;
    node->scale = operand->mem.scale;
    node->displacement = (int32_t)operand->mem.disp.value;
    node->is_address = instruction->mnemonic == ZYDIS_MNEMONIC_LEA;
    node->is_wide = decoded->operands[0].size == 64;
    if (node->is_address || (instruction->mnemonic == ZYDIS_MNEMONIC_MOV &&
                             decoded->operands[0].size >= 32 && node->displacement % WORD == 0))
        node->destination = operand_register(&decoded->operands[0]);
    if (node->is_address && (!node->is_wide || node->destination == index))
        return false;
    if (is_relative)
        node->displacement += (int32_t)node->pc + node->length;
    else if (base == PTAP_SP)
        node->displacement -= PTAP_THREAD_SIZE + WORD + node->depth;
    else
        return reach_context(node, operand);
    return true;
}

static bool is_high_byte(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

/* For an instruction that computes. False if it uses the context's address as a number. */
static bool follow_operands(struct path_node *node, const struct decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    bool clears = decoded->instruction.mnemonic == ZYDIS_MNEMONIC_XOR && operands[0].size >= 32 &&
                  operand_register(operands) == operand_register(operands + 1);
    bool has_high_byte = false;
    node->kind = NODE_COPIED;
    for (size_t at = 0; at < decoded->instruction.operand_count; at++) {
        const ZydisDecodedOperand *operand = &operands[at];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !follow_memory(node, decoded, operand))
            return false;
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_FLAGS)
            continue;
        unsigned number = operand_register(operand);
        bool replaces =
            clears || (operand->actions == ZYDIS_OPERAND_ACTION_WRITE && operand->size >= 32);
        if (number == NO_REGISTER || number == PTAP_SP ||
            (node->contexts & bit_of(number) && !replaces))
            return false;
        has_high_byte |= is_high_byte(operand->reg.value);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            node->writes |= bit_of(number);
    }
    /* Another base register may need a prefix, which gives those names another meaning. */
    return !has_high_byte || node->kind == NODE_COPIED;
}

/* How much an instruction adds to the handler's use of its stack, if that is all that it does. */
static int stack_change(const struct decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    unsigned number = operands[0].size == 64 ? operand_register(operands) : NO_REGISTER;
    if (number == PTAP_SP && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return mnemonic == ZYDIS_MNEMONIC_SUB   ? (int)operands[1].imm.value.s
               : mnemonic == ZYDIS_MNEMONIC_ADD ? (int)-operands[1].imm.value.s
                                                : 0;
    if (number == PTAP_SP || number == NO_REGISTER)
        return 0;
    return mnemonic == ZYDIS_MNEMONIC_PUSH ? WORD : mnemonic == ZYDIS_MNEMONIC_POP ? -WORD : 0;
}

static bool copies_context(const struct path_node *node, const struct decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_MOV && operands[0].size == 64 &&
           bit_of(operand_register(operands)) & ~bit_of(PTAP_SP) &&
           node->contexts & bit_of(operand_register(operands + 1));
}

void path_explore(const struct module *module, struct fast_path *path, struct path_node *node)
{
    ZydisDecoder decoder;
    struct decoded decoded = {0};
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    node->field = NO_FIELD;
    node->destination = NO_REGISTER;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, module->image + node->pc,
                                             module->code_size - node->pc, &decoded.instruction,
                                             decoded.operands)))
        return;
    memcpy(node->bytes, module->image + node->pc, node->length = instruction->length);
    uint32_t next = node->pc + node->length, target = next + decoded.operands[0].imm.value.s;
    bool is_direct = decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    int depth = node->depth + stack_change(&decoded);
    uint16_t contexts = node->contexts, first = bit_of(operand_register(decoded.operands));
    ZydisInstructionCategory category = instruction->meta.category;
    if (category == ZYDIS_CATEGORY_RET) {
        node->kind = !node->depth && !is_direct ? NODE_RETURN : NODE_EXIT;
        return;
    }
    if (depth < 0 || depth > DEEPEST)
        return;
    node->kind = NODE_DROPPED;
    if (category == ZYDIS_CATEGORY_COND_BR && instruction->opcode < 0x90) {
        node->kind = NODE_BRANCH;
        node->condition = instruction->opcode & 0x0f;
        node->target = path_node_at(path, target, depth, contexts);
    } else if (category == ZYDIS_CATEGORY_UNCOND_BR && is_direct) {
        next = target;
    } else if (depth != node->depth) {
        node->pushes = category == ZYDIS_CATEGORY_PUSH ? first : 0;
        contexts &= category == ZYDIS_CATEGORY_POP ? ~first : 0xffff;
    } else if (copies_context(node, &decoded)) {
        contexts |= first;
    } else if (instruction->mnemonic != ZYDIS_MNEMONIC_NOP) {
        if (!is_harmless(instruction) || !follow_operands(node, &decoded)) {
            node->kind = NODE_EXIT;
            return;
        }
        contexts &= ~node->writes;
    }
    node->next = path_node_at(path, next, depth, contexts);
}

bool path_share_out_registers(struct fast_path *path)
{
    uint16_t taken = bit_of(PTAP_RAX) | bit_of(PTAP_SP);
    for (size_t at = 0; at < path->count; at++) {
        const struct path_node *node = &path->nodes[path->order[at]];
        taken |= node->contexts;
        if (node->kind == NODE_EXIT) {
            path->exit_contexts |= node->contexts;
            continue;
        }
        path->changed |= node->writes;
        path->needs_base |= node->kind == NODE_IN_MODULE && !node->is_address;
    }
    uint16_t available = ~(taken | path->changed);
    if (!available)
        return false;
    path->spare = 31 - __builtin_clz(available);
    path->changed |= path->needs_base ? bit_of(path->spare) : 0;
    return true;
}
