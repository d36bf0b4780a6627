/* Finding the frames that the kernel has put on a stack for signal handlers. */
#include "runner/ptrace/threads/machine_frames.h"

#include <sys/ucontext.h>

/* cs, gs, fs and ss, as they are saved for any 64-bit program. */
#define SEGMENTS 0x002b000000000033ULL

size_t signal_frame_find(const uint64_t *words, size_t count, size_t from,
                         struct signal_frame *frame)
{
    for (size_t at = from > REG_CSGSFS ? from : REG_CSGSFS; at < count; at++)
        if (words[at] == SEGMENTS) {
            const uint64_t *registers = words + at - REG_CSGSFS;
            *frame = (struct signal_frame){registers[REG_RIP], registers[REG_RSP]};
            return at + 1;
        }
    return 0;
}
