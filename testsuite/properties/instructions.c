/* Writes a program of random instructions, most of which depend on where they lie. It calls each of
   its functions several times, and then prints its registers and its data.
   Usage: instructions SEED >program.S */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

#define FUNCTIONS 8
#define PIECES 24

/* In a piece, R and S stand for two registers, E for the low half of R, N for a number, D for a
   place in the data, Z for one below the stack pointer, X for a vector register, C for a condition,
   A for an operation, and B for some other pieces. Labels are numbers, so a piece can lie within
   itself:
   @ stands for one that is the piece's own. */
static const char *const plain[] = {
    "A R, S",
    "A $N, E",
    "inc E",
    "neg R",
    "cmc",
    "stc",
    "nop",
    "xchg R, S",
    "lea N(R,S,4), S",
    "imul R, S; test S, R",
    "rol $1, R",
    "cmovC R, S",
    "setC %al",
    "lahf",
    "movabs $0x123456789, R",
    "push R; pop S",
    "mov R, Z; A Z, S",
    "std; cmc; cld",
    "endbr64",
    "cltq",
    ".nops 3",
    ".nops 9",
    "A D, R",
    "A R, D",
    "movb $7, D",
    "addw $300, D",
    "cmpl $N, D",
    "imul $N, D, E; test R, R",
    "lock xadd R, D",
    "lock cmpxchg R, D",
    "lea D, R",
    "pushq D; pop R",
    "push R; popq D",
    "movdqu D, X",
    "pshufd $27, D, X",
    "paddq D, X; movq X, R",
    "movq R, X; movups X, D",
    "pinsrw $3, D, X",
    "fildl D; fistpq D",
    "prefetcht0 D",
    "setC D",
    "mov data+8, R",
    "mov $39, %eax; syscall; xor %ecx, %ecx; xor %r11d, %r11d; mov $1, %eax",
    "call callee",
    "bnd call callee",
    "call *callee_address(%rip)",
    "mov $callee, E; call *R",
    "mov $callee_address, E; call *(R)",
    "push $callee; call *(%rsp); pop R",
    "push $callee; push R; call *8(%rsp); pop R; pop S",
    "call @1f; @1: pop R",
    "push R; call popper",
    "sub $200, %rsp; movq $callee, 136(%rsp); call *136(%rsp); lea 200(%rsp), %rsp",
};

static const char *const compound[] = {
    "jC @1f; B @1:",
    "{disp32} jC @1f; B @1:",
    "jC @1f; B jmp @2f; @1: B @2:",
    "jC @1f; B {disp32} jmp @2f; int3; @1: B @2:",
    "ds jC @1f; inc E; @1:",
    "mov E, %ecx; and $1, %ecx; jrcxz @1f; A R, S; @1:",
    "mov $3, %ecx; @1: rol $1, %rdi; loop @1b",
    "mov $4, %ecx; @1: test $1, E; loopne @1b",
    "push $3; @1: B decq (%rsp); jnz @1b; pop R",
    "lea @1f(%rip), R; jmp *R; ud2; @1:",
    "and $1, E; notrack jmp *@3f(,R,8); @1: B @2:; .data; @3: .quad @1b, @2b; .text",
    "jmp *@2f(%rip); .pushsection .rodata; @2: .quad @1f; .popsection; @1:",
};

static const char *const registers[][2] = {
    {"rax", "eax"},  {"rbx", "ebx"},  {"rcx", "ecx"},  {"rdx", "edx"},  {"rsi", "esi"},
    {"rdi", "edi"},  {"rbp", "ebp"},  {"r8", "r8d"},   {"r9", "r9d"},   {"r10", "r10d"},
    {"r11", "r11d"}, {"r12", "r12d"}, {"r13", "r13d"}, {"r14", "r14d"}, {"r15", "r15d"}};

static void write_pieces(unsigned count, unsigned depth);

static void write_piece(const char *text, unsigned depth)
{
    static const char *const operations[] = {"add", "adc", "sub", "sbb", "xor", "cmp", "add"};
    static const char *const conditions[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                             "s", "ns", "p", "np", "l", "ge", "le", "g"};
    static unsigned labels;
    unsigned label = ++labels, below = 8 + 8 * choose(16), vector = choose(16);
    const char *const *first = ONE_OF(registers), *const *second = ONE_OF(registers);
    for (; *text; text++) {
        if (*text == 'R' || *text == 'E' || *text == 'S')
            printf("%%%s", *text == 'S' ? second[0] : first[*text == 'E']);
        else if (*text == 'N')
            printf("%d", choose(2) ? (int)choose(100) : (int)(any_number() % 2000000000));
        else if (*text == 'D')
            printf("data+%u(%%rip)", 16 * choose(8));
        else if (*text == 'Z')
            printf("-%u(%%rsp)", below);
        else if (*text == 'X')
            printf("%%xmm%u", vector);
        else if (*text == 'C' || *text == 'A')
            fputs(*text == 'C' ? ONE_OF(conditions) : ONE_OF(operations), stdout);
        else if (*text == 'B')
            write_pieces(choose(4), depth + 1);
        else if (*text == '@')
            printf("%u", label);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void write_pieces(unsigned count, unsigned depth)
{
    while (count--)
        write_piece(depth < 2 && !choose(4) ? ONE_OF(compound) : ONE_OF(plain), depth);
}

static void open_function(const char *name, unsigned number)
{
    printf(".type %s%.0u, @function; %s%.0u:\n", name, number, name, number);
}

static void close_function(const char *name, unsigned number)
{
    printf(".size %s%.0u, . - %s%.0u\n", name, number, name, number);
    if (choose(2))
        puts(".p2align 4");
}

/* The registers hold no address that differs between runs, and neither does the data. */
static void write_start(void)
{
    puts(".globl _start");
    open_function("_start", 0);
    for (unsigned i = 0; i < COUNT_OF(registers); i++)
        printf("movabs $%lld, %%%s\n", (long long)any_number(), registers[i][0]);
    puts("test %eax, %eax; .rept 4");
    for (unsigned number = 1; number <= FUNCTIONS; number++)
        printf("call random_%u\n", number);
    puts(".endr");
    for (unsigned i = 0; i < COUNT_OF(registers); i++)
        printf("mov %%%s, data+%u\n", registers[i][0], 128 + 8 * i);
    for (unsigned i = 0; i < 16; i++)
        printf("movups %%xmm%u, data+%u\n", i, 256 + 16 * i);
    puts("mov $1, %eax; mov $1, %edi; mov $data, %esi; mov $512, %edx; syscall\n"
         "mov $60, %eax; xor %edi, %edi; syscall");
    close_function("_start", 0);
}

int main(int count, char **arguments)
{
    random_state = count > 1 ? strtoull(arguments[1], NULL, 10) : 0;
    puts(".data; .p2align 4; data: .zero 512; callee_address: .quad callee\n"
         ".section .note.GNU-stack; .text");
    write_start();
    puts("first:");
    for (unsigned number = 1; number <= FUNCTIONS; number++) {
        open_function("random_", number);
        write_pieces(PIECES, 0);
        puts(choose(3) ? "ret" : choose(2) ? "rep ret" : "jmp callee");
        close_function("random_", number);
    }
    open_function("callee", 0);
    puts("add (%rsp), %rdi; ret");
    close_function("callee", 0);
    open_function("popper", 0);
    puts("add 8(%rsp), %rdi; ret $8");
    close_function("popper", 0);
    puts("last:");
    return 0;
}
