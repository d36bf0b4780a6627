/* Trace sites for C and C++: printf statements that are switched on from outside.

       PTAP_TRACE("migrate task %s:%d", name, pid);

       ptap -x PID -e 'probe process.trace("kernel/sched.c") {}'

   A site is one nop. Its arguments are evaluated once, whether or not it is on, and are left in
   registers. The format is a string literal, which the compiler checks as it does printf's; it has
   at most 12 arguments, none wider than 8 bytes. Other tracers see the site as the SDT marker
   ptap_trace:line_N.

   With PTAP_TRACE_DISABLE defined, and where ptap does not run, sites are checked and left out.
   This header needs no other, and no library. */
#ifndef PTAP_TRACE_H
#define PTAP_TRACE_H

static __inline__ __attribute__((format(printf, 1, 2), unused)) void
ptap_trace_check_(const char *format, ...)
{
    (void)format;
}

#define PTAP_TRACE(...)                                                                            \
    do {                                                                                           \
        if (0)                                                                                     \
            ptap_trace_check_(__VA_ARGS__);                                                        \
        PTAP_TRACE_SITE_(__VA_ARGS__);                                                             \
    } while (0)

#if defined PTAP_TRACE_DISABLE || !(defined __x86_64__ || defined __AARCH64EL__) ||                \
    !defined __ELF__ || defined __ILP32__
#define PTAP_TRACE_SITE_(...) (void)0
#else

/* An argument as printf would get it, except that a float stays one; and whether that is signed. */
#ifdef __cplusplus
extern "C++" {
char (&ptap_trace_sign_(int))[2];
char (&ptap_trace_sign_(long))[2];
char (&ptap_trace_sign_(long long))[2];
template <class Other> char ptap_trace_sign_(Other);
}
#define PTAP_TRACE_VALUE_(x) (+(x))
#define PTAP_TRACE_IS_SIGNED_(x) (sizeof ptap_trace_sign_(+(x)) == 2)
#else
#define PTAP_TRACE_VALUE_(x) (1 ? (x) : 0)
#define PTAP_TRACE_IS_SIGNED_(x)                                                                   \
    __extension__ _Generic(PTAP_TRACE_VALUE_(x), int : 1, long : 1, long long : 1, default : 0)
#endif

/* Otherwise the many lines of notes would count against inlining the function. */
#if __GNUC__ >= 9 || (defined __clang_major__ && __clang_major__ >= 11)
#define PTAP_TRACE_SMALL_ __inline__
#else
#define PTAP_TRACE_SMALL_
#endif

#define PTAP_TRACE_SIZE_(x) sizeof(__typeof__(PTAP_TRACE_VALUE_(x)))

/* Memory operands are not allowed: they can name symbols that the linker or strip removes. */
#define PTAP_TRACE_OPERAND_(n, x)                                                                  \
    ,                                                                                              \
        [size##n] "n"((PTAP_TRACE_IS_SIGNED_(x) ? -1 : 1) * (int)PTAP_TRACE_SIZE_(x) *             \
                      (int)sizeof(char[PTAP_TRACE_SIZE_(x) <= 8 ? 1 : -1])),                       \
        [value##n] "nr"(PTAP_TRACE_VALUE_(x))
#define PTAP_TRACE_TEXT_(n, x) PTAP_TRACE_GAP_##n "%c[size" #n "]@%[value" #n "]"

/* clang-format off */
#define PTAP_TRACE_GAP_1 ""
#define PTAP_TRACE_GAP_2 " "
#define PTAP_TRACE_GAP_3 " "
#define PTAP_TRACE_GAP_4 " "
#define PTAP_TRACE_GAP_5 " "
#define PTAP_TRACE_GAP_6 " "
#define PTAP_TRACE_GAP_7 " "
#define PTAP_TRACE_GAP_8 " "
#define PTAP_TRACE_GAP_9 " "
#define PTAP_TRACE_GAP_10 " "
#define PTAP_TRACE_GAP_11 " "
#define PTAP_TRACE_GAP_12 " "

/* Applies F to the number and the text of each argument that follows the format. */
#define PTAP_TRACE_0_(F, s)
#define PTAP_TRACE_1_(F, s, a) F(1, a)
#define PTAP_TRACE_2_(F, s, a, b) F(1, a) F(2, b)
#define PTAP_TRACE_3_(F, s, a, b, c) F(1, a) F(2, b) F(3, c)
#define PTAP_TRACE_4_(F, s, a, b, c, d) F(1, a) F(2, b) F(3, c) F(4, d)
#define PTAP_TRACE_5_(F, s, a, b, c, d, e) PTAP_TRACE_4_(F, s, a, b, c, d) F(5, e)
#define PTAP_TRACE_6_(F, s, a, b, c, d, e, f) PTAP_TRACE_5_(F, s, a, b, c, d, e) F(6, f)
#define PTAP_TRACE_7_(F, s, a, b, c, d, e, f, g) PTAP_TRACE_6_(F, s, a, b, c, d, e, f) F(7, g)
#define PTAP_TRACE_8_(F, s, a, b, c, d, e, f, g, h) \
    PTAP_TRACE_7_(F, s, a, b, c, d, e, f, g) F(8, h)
#define PTAP_TRACE_9_(F, s, a, b, c, d, e, f, g, h, i) \
    PTAP_TRACE_8_(F, s, a, b, c, d, e, f, g, h) F(9, i)
#define PTAP_TRACE_10_(F, s, a, b, c, d, e, f, g, h, i, j) \
    PTAP_TRACE_9_(F, s, a, b, c, d, e, f, g, h, i) F(10, j)
#define PTAP_TRACE_11_(F, s, a, b, c, d, e, f, g, h, i, j, k) \
    PTAP_TRACE_10_(F, s, a, b, c, d, e, f, g, h, i, j) F(11, k)
#define PTAP_TRACE_12_(F, s, a, b, c, d, e, f, g, h, i, j, k, l) \
    PTAP_TRACE_11_(F, s, a, b, c, d, e, f, g, h, i, j, k) F(12, l)
#define PTAP_TRACE_PICK_(s, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, chosen, ...) chosen
#define PTAP_TRACE_EACH_(F, ...) \
    PTAP_TRACE_PICK_(__VA_ARGS__, PTAP_TRACE_takes_at_most_12_arguments, \
                     PTAP_TRACE_takes_at_most_12_arguments, PTAP_TRACE_takes_at_most_12_arguments, \
                     PTAP_TRACE_takes_at_most_12_arguments, PTAP_TRACE_12_, PTAP_TRACE_11_, \
                     PTAP_TRACE_10_, PTAP_TRACE_9_, PTAP_TRACE_8_, PTAP_TRACE_7_, PTAP_TRACE_6_, \
                     PTAP_TRACE_5_, PTAP_TRACE_4_, PTAP_TRACE_3_, PTAP_TRACE_2_, PTAP_TRACE_1_, \
                     PTAP_TRACE_0_, 0)(F, __VA_ARGS__)

#define PTAP_TRACE_FIRST_(first, ...) first
#define PTAP_TRACE_QUOTE_(text) #text
#define PTAP_TRACE_STRING_(text) PTAP_TRACE_QUOTE_(text)

/* A note in SDT's layout. It joins the group of the code, so that the two are dropped together. */
#define PTAP_TRACE_NOTE_(section, owner, type, third, arguments) \
    ".pushsection " section ", \"?\", \"note\"\n" \
    ".balign 4\n" \
    ".4byte 9772f - 9771f, 9774f - 9773f, " type "\n" \
    "9771: .asciz \"" owner "\"\n" \
    "9772: .balign 4\n" \
    "9773: .8byte 9770b, _.stapsdt.base, " third "\n" \
    ".asciz \"ptap_trace\"\n" \
    ".asciz \"line_" PTAP_TRACE_STRING_(__LINE__) "\"\n" \
    ".asciz \"" arguments "\"\n" \
    "9774: .balign 4\n" \
    ".popsection\n"

#ifdef __x86_64__
/* The nop has room for a jump. It is not the five-byte one, which Linux turns into a call that
   overwrites the red zone. */
#define PTAP_TRACE_NOP_ ".byte 0x66, 0x0f, 0x1f, 0x44, 0, 0"
#define PTAP_TRACE_EMPTY_RELOCATION_ "R_X86_64_NONE"
#define PTAP_TRACE_SYMBOL_ "i"
#define PTAP_TRACE_ADDRESS_ "%c[text]"
#else
#define PTAP_TRACE_NOP_ "nop"
#define PTAP_TRACE_EMPTY_RELOCATION_ "R_AARCH64_NONE"
#define PTAP_TRACE_SYMBOL_ "S"
#define PTAP_TRACE_ADDRESS_ "%[text]"
#endif

/* In ptap's own note the address of "FILE\0FORMAT" takes the place of the semaphore; the empty
   relocation keeps that string from a linker's garbage collection. */
#define PTAP_TRACE_SITE_(...) \
    __asm__ __volatile__ PTAP_TRACE_SMALL_ ( \
        "9770: " PTAP_TRACE_NOP_ "\n" \
        ".reloc 9770b, " PTAP_TRACE_EMPTY_RELOCATION_ ", " PTAP_TRACE_ADDRESS_ "\n" \
        PTAP_TRACE_NOTE_(".note.stapsdt", "stapsdt", "3", "0", \
                         PTAP_TRACE_EACH_(PTAP_TRACE_TEXT_, __VA_ARGS__)) \
        PTAP_TRACE_NOTE_(".note.ptap", "ptap", "0x54524331", PTAP_TRACE_ADDRESS_, \
                         PTAP_TRACE_EACH_(PTAP_TRACE_TEXT_, __VA_ARGS__)) \
        ".ifndef _.stapsdt.base\n" \
        ".pushsection .stapsdt.base, \"aG\", \"progbits\", .stapsdt.base, comdat\n" \
        ".weak _.stapsdt.base\n" \
        ".hidden _.stapsdt.base\n" \
        "_.stapsdt.base: .space 1\n" \
        ".size _.stapsdt.base, 1\n" \
        ".popsection\n" \
        ".endif\n" \
        : \
        : [text] PTAP_TRACE_SYMBOL_(__FILE__ "\0" PTAP_TRACE_FIRST_(__VA_ARGS__, 0)) \
          PTAP_TRACE_EACH_(PTAP_TRACE_OPERAND_, __VA_ARGS__))
/* clang-format on */

#endif
#endif
