/* Whether to believe a chain of frame pointers. Each points to the next, and to a return address.
 */
#include "runtime/stacks/unwind_walk.h"

#define LONGEST_CHAIN 4096

/* If the call went straight to a compiled function, the frame pointer was that function's, and the
   frames between would be passed over in silence. A JIT compiler's own stubs, which have no call
   frame information, are another matter: they jump on to generated code. */
bool ptap_called_other_code(const struct ptap_walk *walk, uint64_t return_address)
{
    uint64_t callee = ptap_direct_callee(walk->context, return_address);
    if (!callee)
        return false;
    const struct ptap_unwind_rule *rule =
        ptap_rule_in(ptap_mapping_at(walk->image, callee), callee);
    if (!rule || rule->quick.kind == PTAP_RULE_NONE || rule->is_inferred)
        return false;
    return !ptap_is_import_stub(walk->context, callee); /* which could lead anywhere */
}

/* An interpreter such as HotSpot's pushes an address in its own code, and jumps. Such a frame is
   believed if the frame pointers go on up the stack, through generated code, to a true call. */
bool ptap_chain_reaches_call(struct ptap_walk *walk)
{
    uint64_t stack_pointer = walk->registers[PTAP_SP];
    uint64_t frame[] = {walk->registers[PTAP_FP], walk->registers[PTAP_PC]};
    if (stack_pointer - walk->chain_start < walk->chain_size)
        return true;
    for (unsigned count = 0; count < LONGEST_CHAIN; count++) {
        uint64_t frame_pointer = frame[0], byte;
        if (ptap_mapping_at(walk->image, frame[1]) ||
            frame[1] - stack_pointer <= PTAP_MOST_FRAME_SIZE ||
            !ptap_host_load(walk->context, frame[1], 1, &byte) ||
            !ptap_may_be_frame(frame_pointer, stack_pointer) ||
            !ptap_host_read(walk->context, frame, frame_pointer, sizeof frame))
            return false;
        frame[1] = ptap_machine_plain_address(frame[1]);
        stack_pointer = frame_pointer + sizeof frame;
        if (ptap_follows_call(walk->context, frame[1])) {
            walk->chain_start = walk->registers[PTAP_SP];
            walk->chain_size = stack_pointer - walk->chain_start;
            return !ptap_called_other_code(walk, frame[1]);
        }
    }
    return false;
}
