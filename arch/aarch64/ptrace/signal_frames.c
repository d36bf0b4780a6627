/* Finding the frames that the kernel has put on a stack for signal handlers. The first record of
   each is that of the vectors. */
#include "machine/abi/signal_frame.h"
#include "runner/ptrace/threads/machine_frames.h"

enum {
    PC_DISTANCE = (PTAP_FRAME_VECTOR_RECORD - PTAP_FRAME_PC) / sizeof(uint64_t),
    SP_DISTANCE = PC_DISTANCE + 1,
};

size_t signal_frame_find(const uint64_t *words, size_t count, size_t from,
                         struct signal_frame *frame)
{
    for (size_t at = from > SP_DISTANCE ? from : SP_DISTANCE; at < count; at++)
        if (words[at] == PTAP_VECTOR_RECORD_HEADER) {
            *frame = (struct signal_frame){words[at - PC_DISTANCE], words[at - SP_DISTANCE]};
            return at + 1;
        }
    return 0;
}
