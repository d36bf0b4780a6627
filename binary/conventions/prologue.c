/* Reads the straight run of code at the start of an unoptimised function, and notes for each byte
   that it stores in its frame where that byte was at the entry. This finds parameters whatever the
   calling convention is. An instruction that is not a plain move forgets what it writes. */
#include "binary/conventions/prologue.h"

#include "binary/values/machine.h"
#include "binary/values/scope.h"
#include "machine/binary/frames.h"

#define INSTRUCTIONS_MOST 200
#define CALLERS_FRAME END_OF_VECTOR_REGISTERS

/* A function of the second convention keeps its first arguments in room that the caller leaves for
   them. What gcc merely assigns to a parameter on the stack comes from memory, and not straight
   from a register.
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
    if (address.base == POINTER_ENTRY && address.offset >= CALL_PUSHED_BYTES &&
        address.offset <= UINT16_MAX && !is_home(prologue, address.offset))
        found = (struct source){true, CALLERS_FRAME, address.offset, true};
    VECTOR_EACH (store, &prologue->stores)
        if (!(first && found.is_known) && store->address.base == address.base &&
            store->address.offset == address.offset)
            found = store->source;
    return found;
}

void prologue_load(const struct prologue *prologue, struct pointer address, unsigned size,
                   struct source bytes[REGISTER_BYTES])
{
    for (unsigned i = 0; address.base && i < size && i < REGISTER_BYTES; i++, address.offset++) {
        bytes[i] = stored_at(prologue, address, false);
        bytes[i].was_loaded = true;
    }
}

void prologue_store(struct prologue *prologue, struct pointer address, unsigned size,
                    const struct source bytes[REGISTER_BYTES])
{
    for (unsigned i = 0; address.base && i < size && i < REGISTER_BYTES; i++, address.offset++) {
        VECTOR_PUSH_IN(prologue->arena, &prologue->stores, (struct stored){address, bytes[i]});
        prologue->is_made |= bytes[i].is_known;
    }
}

void prologue_set(struct prologue *prologue, unsigned number,
                  const struct source bytes[REGISTER_BYTES])
{
    for (unsigned i = 0; i < REGISTER_BYTES; i++)
        prologue->registers[number][i] = bytes ? bytes[i] : (struct source){0};
    if (number < PTAP_PC)
        prologue->pointers[number] = (struct pointer){0};
}

const struct prologue *machine_prologue(struct frame *frame, uint64_t until)
{
    struct prologue *prologue = ARENA_NEW(frame->arena, struct prologue);
    prologue->arena = frame->arena;
    prologue->is_exact = until != 0;
    prologue->is_gcc = scope_compilation(frame).is_gcc;
    for (unsigned number = 0; number < END_OF_VECTOR_REGISTERS; number++)
        for (unsigned i = 0;
             machine_prologue_follows(number) && i < (number < PTAP_PC ? 8 : REGISTER_BYTES); i++)
            prologue->registers[number][i] = (struct source){true, number, i, false};
    prologue->pointers[PTAP_SP].base = POINTER_ENTRY;
    uint64_t address = frame->point->entry;
    for (unsigned count = 0; count < INSTRUCTIONS_MOST; count++) {
        for (unsigned number = 0; (until || !prologue->is_made) && number < PTAP_PC; number++)
            prologue->made[number] = prologue->pointers[number];
        if (address == until || !machine_prologue_step(prologue, frame->point->binary, &address))
            break;
    }
    return !until || address == until ? prologue : NULL;
}

/* A realigned stack pointer has a stand-in, which machine_prologue_source() knows. */
static const struct term *base_term(struct terms *terms, int base)
{
    return base == POINTER_ENTRY ? machine_register(terms, PTAP_SP, 0)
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
        term_offset(frame->terms, machine_register(frame->terms, PTAP_SP, 0), bytes->index), 8);
}

const struct term *machine_prologue_register(struct frame *frame, unsigned number)
{
    if (number >= PTAP_PC)
        return NULL;
    /* A run that ends before its first store, at a profiler's call or in a loop that touches the
       stack's pages, may not have seen all of the frame being made. */
    if (number == PTAP_SP && !frame->prologue->is_made && !frame->prologue->is_exact)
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
        piece.term = piece.kind == PIECE_MEMORY ? machine_register(frame->terms, PTAP_SP, 0) : NULL;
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
             (pointer.offset < CALL_PUSHED_BYTES || is_home(frame->prologue, pointer.offset)))
        pointer.base = POINTER_ENTRY;
    else
        return location_in_memory(frame, address);
    struct location location = {0};
    for (uint64_t i = 0; i < size && i < 512; i++, pointer.offset++)
        add_byte(frame, &location, stored_at(frame->prologue, pointer, true));
    return location;
}
