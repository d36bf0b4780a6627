/* The pieces of instructions.c for x86-64. */
#define HEADING ""
#define CALL "call"

/* R and S stand for two registers, E for the low half of R, N for a number, D for a place in the
   data, Z for one below the stack pointer, X for a vector register, C for a condition, and A for an
   operation. */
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

static const char *const helpers[][2] = {{"callee", "add (%rsp), %rdi; ret"},
                                         {"popper", "add 8(%rsp), %rdi; ret $8"}};

static const char *runnable(const char *piece)
{
    return piece;
}

static bool write_operand(char letter, const struct operands *operands)
{
    static const char *const operations[] = {"add", "adc", "sub", "sbb", "xor", "cmp", "add"};
    static const char *const conditions[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                             "s", "ns", "p", "np", "l", "ge", "le", "g"};
    if (letter == 'R' || letter == 'E' || letter == 'S')
        printf("%%%s", letter == 'S' ? operands->second[0] : operands->first[letter == 'E']);
    else if (letter == 'N')
        printf("%d", choose(2) ? (int)choose(100) : (int)(any_number() % 2000000000));
    else if (letter == 'D')
        printf("data+%u(%%rip)", 16 * choose(8));
    else if (letter == 'Z')
        printf("-%u(%%rsp)", 8 + 8 * operands->below);
    else if (letter == 'X')
        printf("%%xmm%u", operands->vector);
    else if (letter == 'C' || letter == 'A')
        fputs(letter == 'C' ? ONE_OF(conditions) : ONE_OF(operations), stdout);
    else
        return false;
    return true;
}

static const char *write_prologue(void)
{
    return "ret";
}

static void write_epilogue(const char *ending)
{
    puts(choose(3) ? ending : choose(2) ? "rep ret" : "jmp callee");
}

static void write_first_values(void)
{
    for (unsigned i = 0; i < COUNT_OF(registers); i++)
        printf("movabs $%lld, %%%s\n", (long long)any_number(), registers[i][0]);
    puts("test %eax, %eax");
}

static void write_results(void)
{
    for (unsigned i = 0; i < COUNT_OF(registers); i++)
        printf("mov %%%s, data+%u\n", registers[i][0], 128 + 8 * i);
    for (unsigned i = 0; i < 16; i++)
        printf("movups %%xmm%u, data+%u\n", i, 256 + 16 * i);
    puts("mov $1, %eax; mov $1, %edi; mov $data, %esi; mov $512, %edx; syscall\n"
         "mov $60, %eax; xor %edi, %edi; syscall");
}
