/* What a block needs of the prologue's words: above all, to find its thread. */
#include "arch/aarch64/codecache/search.h"

void emit_prologue_load(struct assembler *code, unsigned to, uint32_t offset)
{
    emit_towards(code, PAGE_ADDRESS | to, 0);
    emit(code, at_offset(LOAD, to, to, offset));
}

/* See machine/abi/contexts.h. */
void emit_thread_search(struct assembler *code)
{
    emit_towards(code, PAGE_ADDRESS | X17, 0);
    emit(code, on_pair(LOAD_PAIR, X15, X17, X17, PROLOGUE_SPACE_KEY));
    emit(code, at_offset(LOAD, X15, X15, 0));
    emit(code, READ_THREAD_POINTER | X30);
    emit(code, on_registers(EXCLUSIVE_OR, X30, X30, X15));
    emit(code, bits_of(X15, X30, PTAP_KEY_SHIFT, PTAP_KEY_BITS));
    emit(code,
         with_right_shifted(on_registers(ADD, X17, X17, X15), __builtin_ctz(PTAP_KEY_ENTRY_SIZE)));
    uint32_t again = emit(code, 0xf8400400 | PTAP_KEY_ENTRY_SIZE << 12 | X17 << 5 |
                                    X15); /* ldr x15, [x17], #16 */
    uint32_t if_last = emit(code, IF_ZERO | X15);
    emit(code, on_registers(EXCLUSIVE_OR, X15, X15, X30));
    emit_towards(code, IF_NOT_ZERO | X15, again);
    aim(code, if_last, here(code));
    emit(code, 0xf85f8000 | X17 << 5 | X17); /* ldur x17, [x17, #-8] */
}
