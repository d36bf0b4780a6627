/* The code cache's prologue for x86-64. */
#include "arch/x86_64/codecache/links.h"

#include <string.h>

enum {
    SYSCALL_SIZE = 2,
};

struct code_cache_prologue block_add_prologue(struct block_output *output)
{
    struct text *bytes = &output->bytes;
    struct code_cache_prologue prologue;
    struct origin origin = {.base = ORIGIN_FROM_AFTER_CALL, .kind = ORIGIN_BEFORE};
    text_add_bytes(bytes, &(uint64_t){(uint64_t)output->marks->enter}, sizeof(uint64_t));
    uint32_t record = move_add_record(output, &(struct ptap_callout){.role = PTAP_ROLE_ENTRANCE});
    uint32_t tally = move_add_record(output, &(struct ptap_callout){.role = PTAP_ROLE_TALLY});
    prologue.way_to_module = output->base + move_offset(output);
    link_add_return_of_registers(output);
    move_add_way_out(output, (struct origin){.kind = ORIGIN_MIDWAY, .base = ORIGIN_FROM_NEXT},
                     tally);
    prologue.system_call = output->base + move_offset(output);
    move_add_origin(output, (struct origin){.original = -SYSCALL_SIZE,
                                            .base = ORIGIN_FROM_AFTER_CALL,
                                            .kind = ORIGIN_NO_STEP});
    ADD_BYTES(bytes, 0x0f, 0x05);
    prologue.entrance = output->base + move_offset(output);
    move_add_origin(output, origin);
    move_add_store(bytes, MOVE_RAX, PTAP_THREAD_SPILL);
    origin.spilled = PTAP_RAX + 1;
    move_add_origin(output, origin);
    move_add_load(bytes, MOVE_RAX, PTAP_THREAD_AFTER_CALL);
    move_add_origin(output, origin);
    move_add_store(bytes, MOVE_RAX, PTAP_THREAD_NEXT);
    move_add_origin(output, origin);
    move_add_load(bytes, MOVE_RAX, PTAP_THREAD_SPILL);
    prologue.way_on = output->base + move_offset(output) + HOOK_CALL_RETURN;
    move_add_way_out(output, (struct origin){.kind = ORIGIN_BEFORE, .base = ORIGIN_FROM_NEXT},
                     record);
    move_align(output);
    return prologue;
}

bool block_is_entrance(const uint8_t *bytes)
{
    struct text entrance = {0};
    move_add_store(&entrance, MOVE_RAX, PTAP_THREAD_SPILL);
    move_add_load(&entrance, MOVE_RAX, PTAP_THREAD_AFTER_CALL);
    bool is_same = memcmp(bytes, entrance.bytes, BLOCK_ENTRANCE_SIZE) == 0;
    text_release(&entrance);
    return is_same;
}
