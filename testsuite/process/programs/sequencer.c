/* A thread that is nearly always in a restartable sequence. It must never find itself there after
   the kernel has forgotten that. */
#include "target.h"

#include <sys/rseq.h>

PROBED int was_forgotten(struct rseq *area)
{
    int result = 0;
    __asm__ volatile(".pushsection .data; .balign 32; 9: .quad 0, 1f, 2f - 1f, 3f; .popsection\n"
                     "lea 9b(%%rip), %%rax; mov $100000, %%ecx; mov %%rax, %1\n"
                     "1: cmpq $0, %1; sete %b0; je 3f; dec %%ecx; jnz 1b\n"
                     "2: jmp 3f; .long %c2; 3:"
                     : "+q"(result), "+m"(area->rseq_cs)
                     : "i"(RSEQ_SIG)
                     : "rax", "rcx");
    return result;
}

int main(void)
{
    if (!__rseq_size)
        return puts("ready, but unable") < 0;
    for (announce(); !stopping;)
        EXPECT(!was_forgotten((struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset)));
    puts("ok");
    return 0;
}
