/* Functions that begin with a landing pad, a load-exclusive or both, and one that calls almost as
   far as a branch reaches. It prints their results. */
#include <stdio.h>

enum {
    CALLS = 50,
};

#define FUNCTION(name, code)                                                                       \
    long name(long *word, long amount);                                                            \
    __asm__(".text; .type " #name ", @function; " #name ": " code "; .size " #name ", . - " #name)

/* hint 34 is bti c, 25 paciasp, and 29 autiasp. */
FUNCTION(odd_padded_loop, "hint 34; 1: ldr x2, [x0]; add x2, x2, #1; str x2, [x0]; subs x1, x1, #1;"
                          "b.ne 1b; mov x0, x2; ret");
FUNCTION(odd_signed_loop, "hint 25; 1: subs x1, x1, #1; b.ne 1b; ldr x0, [x0]; hint 29; ret");
FUNCTION(odd_exclusive, "hint 34; 1: ldxr x2, [x0]; within: add x2, x2, x1; tbz x2, #63, 2f; clrex;"
                        "ret; 2: stxr w3, x2, [x0]; cbnz w3, 1b; mov x0, x2; ret");
FUNCTION(odd_swap_if,
         "hint 34; 1: ldaxr x2, [x0]; tbnz x2, #0, 2f; stlxr w3, x1, [x0]; cbnz w3, 1b;"
         "2: mov x0, x2; ret");
FUNCTION(odd_leaps, "hint 34; b distant");
FUNCTION(odd_calls, "hint 34; str x30, [sp, #-16]!; call: bl distant; ldr x30, [sp], #16; ret");
__asm__(".section .distant, \"ax\"; distant: mov x0, x1; ret; .text");

int main(void)
{
    long (*volatile functions[])(long *, long) = {odd_padded_loop, odd_signed_loop, odd_exclusive,
                                                  odd_swap_if,     odd_leaps,       odd_calls};
    for (unsigned index = 0; index < sizeof functions / sizeof *functions; index++) {
        long word = 0, sum = 0;
        for (int call = 0; call < CALLS; call++)
            sum += functions[index](&word, 3);
        printf("%ld ", sum);
    }
    puts("");
    return 0;
}
