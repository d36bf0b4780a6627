/* The pieces of instructions.c for arm64. */
#include <sys/auxv.h>

/* The note has the kernel enforce BTI, where the processor has it. */
#define HEADING                                                                                    \
    ".arch armv8.5-a+sve; .section .note.gnu.property, \"a\"; .p2align 3\n"                        \
    ".long 4, 16, 5; .asciz \"GNU\"; .long 0xc0000000, 4, 1, 0\n"
#define CALL "bl"

/* R and S stand for two registers, E for the low half of R, N for a number, T for a bit's number, D
   for a place in the data, K for one among the code, Z for one below the stack pointer, X for the
   number of a vector register, C for a condition, and A for an operation. A piece that starts with
   + needs Armv8.5 and SVE. None has a load-exclusive, which cannot be single-stepped. */
static const char *const plain[] = {
    "A R, S, R",
    "adds E, E, #N",
    "cmp R, S",
    "ccmp R, S, #5, C",
    "csinc R, S, R, C",
    "madd R, S, R, S",
    "ror R, S, #T",
    "movk R, #N, lsl #32",
    "nop",
    "bti c",
    "bti j",
    "stur R, Z; ldur S, Z",
    "stp R, S, [sp, #-16]!; ldr S, [sp], #16",
    "adr R, K",
    "adr R, callee",
    "adr xzr, K",
    "adrp R, D",
    "adrp R, data; add R, R, #:lo12:data; ldr S, [R, #24]",
    "adr R, D; str S, [R]",
    "adr R, D; str qX, [R]",
    "ldr R, K",
    "ldr E, K",
    "ldrsw R, K",
    "ldr xzr, K",
    "ldr R, D",
    "ldr sX, K",
    "ldr dX, D",
    "ldr qX, K",
    "prfm pldl1keep, D",
    "fmov dX, R; add v0.2d, v0.2d, vX.2d; mov S, v0.d[1]",
    "mov x8, #172; svc #0; mov x0, #1; mov x8, #0",
    "bl callee",
    "ldr R, callee_address; blr R; mov x16, #N",
    "adr x30, callee; blr x30; mov x16, #N",
    "bl @1f; @1: add R, R, x30",
    "+adr x9, D; ldadd R, S, [x9]",
    "+adr x9, callee; paciza x9; blraaz x9; mov x9, #N",
    "+adr x16, callee; pacib x16, sp; blrab x16, sp; mov x16, #N",
    "+adr x9, callee; pacia x9, x16; blraa x9, x16; mov x9, #N",
    "+index z20.d, R, #3; whilelo p1.d, xzr, S; add z20.d, p1/m, z20.d, z20.d; lastb R, p1, z20.d",
};

static const char *const compound[] = {
    "b.C @1f; B @1:",
    "b.C @1f; B b @2f; @1: B @2:",
    "b.C @1f; B b @2f; brk #0; @1: B @2:",
    "b.al @1f; brk #0; @1:",
    "cbz E, @1f; B @1:",
    "and R, R, #1; cbnz R, @1f; B @1:",
    "tbz R, #T, @1f; B @1:",
    "tbnz R, #T, @1f; B @1:",
    "mov R, #3; bti j; @1: ror x1, x1, #1; sub R, R, #1; and R, R, #3; lsr R, R, #1; cbnz R, @1b",
    "mov R, #3; str R, [sp, #-16]!; @1: B ldr R, [sp]; subs R, R, #1; str R, [sp]; b.ne @1b; add "
    "sp, sp, #16",
    "adr R, @1f; br R; brk #1; @1: bti j",
    "adr R, @1f; ret R; brk #1; @1: bti j",
    "and R, R, #8; adr x9, @1f; add R, R, x9; br R; @1: bti j; b @2f; bti j; B @2:",
    "+adr x17, @1f; pacia x17, x2; braa x17, x2; brk #1; @1: bti j; mov x17, #N",
};

/* The checks look at x1. The registers that ptap borrows come twice. */
static const char *const registers[][2] = {
    {"x0", "w0"},   {"x1", "w1"},   {"x1", "w1"},   {"x2", "w2"},   {"x7", "w7"},   {"x8", "w8"},
    {"x14", "w14"}, {"x15", "w15"}, {"x15", "w15"}, {"x16", "w16"}, {"x16", "w16"}, {"x17", "w17"},
    {"x17", "w17"}, {"x18", "w18"}, {"x19", "w19"}, {"x21", "w21"}, {"x26", "w26"}, {"x27", "w27"},
    {"x28", "w28"}, {"x29", "w29"}, {"x30", "w30"}, {"x30", "w30"}};

static const char *const helpers[][2] = {{"callee", "bti c; add x1, x1, x30; ret"}};

static bool is_recent(void)
{
    unsigned long wanted = HWCAP_ATOMICS | HWCAP_PACA | HWCAP_SVE;
    return (getauxval(AT_HWCAP) & wanted) == wanted;
}

static const char *runnable(const char *piece)
{
    return *piece != '+' ? piece : is_recent() ? piece + 1 : "nop";
}

static bool write_operand(char letter, const struct operands *operands)
{
    static const char *const operations[] = {"add", "adcs", "sub", "sbcs", "eor", "subs", "adds"};
    static const char *const conditions[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                             "vc", "hi", "ls", "ge", "lt", "gt", "le"};
    if (letter == 'R' || letter == 'E' || letter == 'S')
        fputs(letter == 'S' ? operands->second[0] : operands->first[letter == 'E'], stdout);
    else if (letter == 'N' || letter == 'T')
        printf("%u", choose(letter == 'N' ? 4096 : 64));
    else if (letter == 'D' || letter == 'K')
        printf("%s+%u", letter == 'D' ? "data" : "constants", 16 * choose(8));
    else if (letter == 'Z')
        printf("[sp, #-%u]", 8 + 8 * (operands->below % 2));
    else if (letter == 'X')
        printf("%u", operands->vector);
    else if (letter == 'C' || letter == 'A')
        fputs(letter == 'C' ? ONE_OF(conditions) : ONE_OF(operations), stdout);
    else
        return false;
    return true;
}

/* A signed address differs between runs, so none stays in a register. Returns the matching end. */
static const char *write_prologue(void)
{
    static const char *const kinds[][2] = {
        {"", "ret"},
        {"", "b callee"},
        {"bti c", "ret"},
        {"paciasp", "autiasp; ret"},
        {"bti c; pacibsp", "autibsp; b callee"},
        {"paciasp", "+retaa"},
        {"pacibsp", "+retab"},
    };
    const char *const *kind = kinds[choose(COUNT_OF(kinds) - (is_recent() ? 0 : 2))];
    printf("%s; str x30, [sp, #-16]!; mov x30, #7\n", kind[0]);
    return runnable(kind[1]);
}

static void write_epilogue(const char *ending)
{
    printf("add x1, x1, x30; ldr x30, [sp], #16; %s\n", ending);
}

static void write_first_values(void)
{
    puts("b 1f; .p2align 4; constants:");
    for (unsigned i = 0; i < 16; i++)
        printf(".quad %lld\n", (long long)any_number());
    puts("1: cmp x0, x0");
    for (unsigned i = 0; i < COUNT_OF(registers); i++)
        printf("ldr %s, constants+%u\n", registers[i][0], 8 * choose(16));
}

static void write_results(void)
{
    puts("adr x30, data+128");
    for (unsigned i = 0; i < 30; i += 2)
        printf("stp x%u, x%u, [x30], #16\n", i, i + 1);
    for (unsigned i = 0; i < 16; i++)
        printf("str q%u, [x30], #16\n", i);
    puts("mov x0, #1; adr x1, data; mov x2, #1024; mov x8, #64; svc #0\n"
         "mov x0, #0; mov x8, #93; svc #0");
}
