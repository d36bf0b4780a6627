/* Reads the straight run of code at the start of an unoptimised function, and notes for each byte
   that it stores in its frame where that byte was at the entry. This finds parameters whatever the
   calling convention is. An instruction that is not a plain move forgets what it writes. */
#include "arch/x86_64/binary/instruction.h"
#include "arch/x86_64/binary/registers.h"
#include "binary/values/machine.h"
#include "binary/values/scope.h"

#define INSTRUCTIONS_MOST 200
#define REGISTER_BYTES 16
#define CALLERS_FRAME (NO_REGISTER + 1)

/* Byte `index` of a register, or of the stack from the entry's stack pointer on. */
struct source {
    bool is_known;
    uint8_t holder;
    uint16_t index;
    bool was_loaded; /* from memory, on its way here */
};

/* An address in the stack: from the entry's stack pointer, or from where that was realigned to. */
struct pointer {
    enum {
        POINTER_NONE,
        POINTER_ENTRY,
        POINTER_ALIGNED
    } base;
    int64_t offset;
};

struct stored {
    struct pointer address;
    struct source source;
};

struct prologue {
    struct source registers[ST0][REGISTER_BYTES];
    struct pointer pointers[RIP];
    struct pointer made[RIP]; /* `pointers` once the frame was made */
    bool is_made;
    bool is_exact; /* it stops at a given instruction */
    bool is_gcc;
    VECTOR(struct stored) stores;
    struct arena *arena;
};

/* An `ms_abi` function keeps its first arguments in room that the caller leaves for them. What gcc
   merely assigns to a parameter on the stack comes from memory, and not straight from a register.
 */
static bool is_home(const struct prologue *prologue, int64_t offset)
{
    VECTOR_EACH (store, &prologue->stores)
        if (store->address.base == POINTER_ENTRY && store->address.offset == offset)
            return prologue->is_gcc && store->source.is_known && !store->source.was_loaded;
    return false;
}

static struct source stored_at(const struct prologue *prologue, struct pointer address, bool first)
{
    struct source found = {0};
    if (address.base == POINTER_ENTRY && address.offset >= 8 && address.offset <= UINT16_MAX &&
        !is_home(prologue, address.offset))
        found = (struct source){true, CALLERS_FRAME, address.offset, true};
    VECTOR_EACH (store, &prologue->stores)
        if (!(first && found.is_known) && store->address.base == address.base &&
            store->address.offset == address.offset)
            found = store->source;
    return found;
}

static struct pointer address_of(const struct prologue *prologue,
                                 const ZydisDecodedOperand *operand)
{
    unsigned base = x86_64_register_number(operand->mem.base);
    if (base >= RIP || operand->mem.index != ZYDIS_REGISTER_NONE)
        return (struct pointer){0};
    struct pointer address = prologue->pointers[base];
    address.offset += operand->mem.disp.value;
    return address;
}

static bool is_high_byte(ZydisRegister part)
{
    return part >= ZYDIS_REGISTER_AH && part <= ZYDIS_REGISTER_BH;
}

static unsigned register_in(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? x86_64_register_number(operand->reg.value)
                                                        : NO_REGISTER;
}

static void fetch(const struct prologue *prologue, const ZydisDecodedOperand *operand,
                  struct source bytes[REGISTER_BYTES])
{
    unsigned number = register_in(operand);
    for (unsigned i = 0; i < operand->size / 8U && i < REGISTER_BYTES; i++) {
        if (number != NO_REGISTER && !is_high_byte(operand->reg.value)) {
            bytes[i] = prologue->registers[number][i];
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            struct pointer address = address_of(prologue, operand);
            address.offset += i;
            bytes[i] = address.base ? stored_at(prologue, address, false) : (struct source){0};
            bytes[i].was_loaded = true;
        }
    }
}

static void put(struct prologue *prologue, const ZydisDecodedOperand *operand,
                const struct source bytes[REGISTER_BYTES])
{
    unsigned number = register_in(operand);
    if (number != NO_REGISTER) {
        for (unsigned i = 0; i < REGISTER_BYTES; i++)
            prologue->registers[number][i] =
                is_high_byte(operand->reg.value) ? (struct source){0} : bytes[i];
        if (number < RIP)
            prologue->pointers[number] = (struct pointer){0};
        return;
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return;
    struct pointer address = address_of(prologue, operand);
    for (unsigned i = 0; address.base && i < operand->size / 8U && i < REGISTER_BYTES; i++) {
        VECTOR_PUSH_IN(prologue->arena, &prologue->stores, (struct stored){address, bytes[i]});
        address.offset++;
        prologue->is_made |= bytes[i].is_known;
    }
}

static bool is_move(const struct x86_instruction *decoded)
{
    switch (decoded->details.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVLPD:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_VMOVSS:
    case ZYDIS_MNEMONIC_VMOVSD:
    case ZYDIS_MNEMONIC_VMOVAPS:
        return decoded->details.operand_count_visible == 2;
    default:
        return false;
    }
}

/* Follows the instructions that make the frame. */
static bool move_pointer(struct prologue *prologue, const struct x86_instruction *decoded)
{
    const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->details.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        prologue->pointers[RSP].offset -= 8;
        return true;
    }
    unsigned number = decoded->details.operand_count_visible == 2 ? register_in(to) : NO_REGISTER;
    if (number >= RIP || to->size != 64)
        return false;
    struct pointer pointer = prologue->pointers[number];
    bool is_constant = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (mnemonic == ZYDIS_MNEMONIC_LEA)
        pointer = address_of(prologue, from);
    else if (mnemonic == ZYDIS_MNEMONIC_MOV && register_in(from) < RIP)
        pointer = prologue->pointers[register_in(from)];
    else if (is_constant && (mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD))
        pointer.offset += mnemonic == ZYDIS_MNEMONIC_ADD ? from->imm.value.s : -from->imm.value.s;
    else if (is_constant && mnemonic == ZYDIS_MNEMONIC_AND && number == RSP &&
             pointer.base == POINTER_ENTRY)
        pointer = (struct pointer){POINTER_ALIGNED, 0};
    else
        return false;
    if (!pointer.base)
        return false;
    put(prologue, to, (struct source[REGISTER_BYTES]){{0}});
    prologue->pointers[number] = pointer;
    return true;
}

/* LLVM keeps a truth value by clearing the seven bits that are clear already. */
static bool masks_truth_value(const struct x86_instruction *decoded)
{
    return decoded->details.mnemonic == ZYDIS_MNEMONIC_AND && decoded->operands[0].size == 8 &&
           decoded->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
           decoded->operands[1].imm.value.u == 1;
}

static void run_instruction(struct prologue *prologue, const struct x86_instruction *decoded)
{
    struct source bytes[REGISTER_BYTES] = {{0}};
    if (move_pointer(prologue, decoded) || masks_truth_value(decoded))
        return;
    if (is_move(decoded)) {
        fetch(prologue, &decoded->operands[1], bytes);
        put(prologue, &decoded->operands[0], bytes);
        return;
    }
    for (unsigned i = 0; i < decoded->details.operand_count; i++)
        if (decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            put(prologue, &decoded->operands[i], bytes);
}

static bool ends_run(const struct x86_instruction *decoded)
{
    ZydisInstructionCategory category = decoded->details.meta.category;
    return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
           category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
           category == ZYDIS_CATEGORY_STRINGOP;
}

const struct prologue *machine_prologue(struct frame *frame, uint64_t until)
{
    struct prologue *prologue = ARENA_NEW(frame->arena, struct prologue);
    prologue->arena = frame->arena;
    prologue->is_exact = until != 0;
    prologue->is_gcc = scope_compilation(frame).is_gcc;
    for (unsigned number = 0; number < ST0; number++)
        for (unsigned i = 0; number != RSP && i < (number < XMM0 ? 8 : REGISTER_BYTES); i++)
            prologue->registers[number][i] = (struct source){true, number, i, false};
    prologue->pointers[RSP].base = POINTER_ENTRY;
    uint64_t address = frame->point->entry;
    struct x86_instruction decoded;
    for (unsigned count = 0; count < INSTRUCTIONS_MOST; count++) {
        for (unsigned number = 0; (until || !prologue->is_made) && number < RIP; number++)
            prologue->made[number] = prologue->pointers[number];
        if (address == until || !x86_decode(frame->point->binary, address, &decoded) ||
            ends_run(&decoded))
            break;
        run_instruction(prologue, &decoded);
        address += decoded.details.length;
    }
    return !until || address == until ? prologue : NULL;
}

/* A realigned stack pointer has a stand-in, which machine_prologue_source() knows. */
static const struct term *base_term(struct terms *terms, int base)
{
    return base == POINTER_ENTRY ? machine_register(terms, RSP, 0)
                                 : term_text(terms, PTAP_OP_FAIL, "the frame is not set up");
}

static const struct term *copied_register(struct frame *frame, unsigned number)
{
    const struct source *bytes = frame->prologue->registers[number];
    for (unsigned i = 0; i < 8; i++)
        if (!bytes[i].is_known || bytes[i].holder != bytes[0].holder ||
            bytes[i].index != bytes[0].index + i)
            return NULL;
    if (bytes->holder != CALLERS_FRAME)
        return bytes->index ? NULL : machine_register(frame->terms, bytes->holder, 0);
    return term_load(
        frame->terms,
        term_offset(frame->terms, machine_register(frame->terms, RSP, 0), bytes->index), 8);
}

const struct term *machine_prologue_register(struct frame *frame, unsigned number)
{
    if (number >= RIP)
        return NULL;
    /* A run that ends before its first store, at a profiler's call or in a loop that touches the
       stack's pages, may not have seen all of the frame being made. */
    if (number == RSP && !frame->prologue->is_made && !frame->prologue->is_exact)
        return NULL;
    if (!frame->prologue->made[number].base)
        return frame->prologue->is_exact ? copied_register(frame, number) : NULL;
    struct pointer pointer = frame->prologue->made[number];
    return term_offset(frame->terms, base_term(frame->terms, pointer.base), pointer.offset);
}

static void add_byte(struct frame *frame, struct location *location, struct source source)
{
    struct piece piece = {.bits = 8};
    if (source.is_known) {
        piece.kind = source.holder == CALLERS_FRAME ? PIECE_MEMORY : PIECE_REGISTER;
        piece.term = piece.kind == PIECE_MEMORY ? machine_register(frame->terms, RSP, 0) : NULL;
        piece.number = source.holder;
        piece.skip = source.index * 8;
    }
    struct piece *last = location->pieces.count ? &VECTOR_LAST(&location->pieces) : NULL;
    if (last && last->kind == piece.kind && last->number == piece.number &&
        (!source.is_known || last->skip + last->bits == piece.skip))
        last->bits += 8;
    else
        location_add(frame, location, piece);
}

struct location machine_prologue_source(struct frame *frame, const struct term *address,
                                        uint64_t size)
{
    struct pointer pointer = {0};
    const struct term *base = term_base(address, &pointer.offset);
    if (base == base_term(frame->terms, POINTER_ALIGNED))
        pointer.base = POINTER_ALIGNED;
    else if (base == base_term(frame->terms, POINTER_ENTRY) &&
             (pointer.offset < 8 || is_home(frame->prologue, pointer.offset)))
        pointer.base = POINTER_ENTRY;
    else
        return location_in_memory(frame, address);
    struct location location = {0};
    for (uint64_t i = 0; i < size && i < 512; i++, pointer.offset++)
        add_byte(frame, &location, stored_at(frame->prologue, pointer, true));
    return location;
}
