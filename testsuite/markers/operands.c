/* Fires markers whose operands take many forms, and prints what each must be read as. Those that no
   compiler can be made to write on demand are written by hand. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sdt.h>

#define CHECK(value)                                                                               \
    do {                                                                                           \
        STAP_PROBE1(test, value_of, value);                                                        \
        printf("%lld\n", (long long)(value));                                                      \
    } while (0)

#define CHECK_FLOAT(value)                                                                         \
    do {                                                                                           \
        STAP_PROBE1(test, value_of, value);                                                        \
        printf("%lld\n", bits_of((double)(value)));                                                \
    } while (0)

/* `base` is 0, which stands for "not moved", or an expression. */
#define NOTE(place, base, operand)                                                                 \
    "1: nop\n.pushsection .note.stapsdt, \"?\", \"note\"\n.balign 4\n"                             \
    ".4byte 8, 3f - 2f, 3\n.asciz \"stapsdt\"\n"                                                   \
    "2: .8byte " place ", " base ", 0\n.asciz \"test\", \"value_of\", \"" operand "\"\n"           \
    "3: .balign 4\n.popsection\n"

#define BY_HAND(expected, operand, ...)                                                            \
    do {                                                                                           \
        __asm__ volatile(NOTE("1b", "0", operand) : : __VA_ARGS__ : "memory");                     \
        printf("%lld\n", (long long)(expected));                                                   \
    } while (0)

struct pair {
    int first, second;
};

int global = -5;
static struct pair pair = {1, -2};
short table[] = {-1, -2, -3, -4, -5};
__thread long local[3] = {-7, -8, -9};

static long long bits_of(double value)
{
    long long bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static __attribute__((noinline)) void by_compiler(long index, struct pair *pointer, double real)
{
    CHECK(-1);
    CHECK(0xfffffffeU);
    CHECK(-0x123456789aL);
    CHECK((signed char)(index - 3));
    CHECK((unsigned char)(index - 3));
    CHECK((short)(index - 3));
    CHECK((unsigned short)(index - 3));
    CHECK((unsigned)(index - 3));
    CHECK(index - 3);
    CHECK(global);
    CHECK(pair.second);
    CHECK(pointer->second);
    CHECK(table[index]);
    CHECK(table[index + 2]);
    CHECK(local[1]);
    CHECK(local[index]);
    CHECK(&global);
    CHECK_FLOAT(real);
    float narrow = (float)real;
    CHECK_FLOAT(narrow);
}

static void by_hand(void)
{
#ifndef INTEL
    BY_HAND(0x83, "1@%%ah", "a"(0x118322));
    BY_HAND(-125, "-1@%%ch", "c"(0x118322));
    BY_HAND(0x22, "1@%%sil", "S"(0x118322));
    BY_HAND(-31966, "-2@%%dx", "d"(0x118322));
    BY_HAND(-9, "%%rdi", "D"(-9L));
    BY_HAND(16, "-4@$0x10", "a"(0));
    BY_HAND(-3, "-2@-2(%%rax,%%rcx,2)", "a"(table), "c"(3L));
    BY_HAND(-2, "-2@(%%rax,%%rcx)", "a"(table), "c"(2L));
    BY_HAND(-4, "-2@6+table(%%rip)", "a"(0));
    BY_HAND(-5, "-2@table+8(%%rip)", "a"(0));
    BY_HAND(-3, "-2@table(,%%rcx,2)", "c"(2L));
    BY_HAND(table + 1, "8@$table+2", "a"(0));
    BY_HAND(-8, "-8@%%fs:8+local@tpoff", "a"(0));
    BY_HAND(__builtin_thread_pointer(), "8@%%fs:0", "a"(0));
    BY_HAND(bits_of(-2.5), "8f@%0", "x"(-2.5));
    BY_HAND(bits_of(0.75), "4f@%0", "x"(0.75F));
    static const long double wide = 1.25L;
    BY_HAND(bits_of(1.25), "16f@(%%rax)", "a"(&wide));
    /* As if the file had been moved by 4096 since the note was written. */
    __asm__ volatile(NOTE("1b - 4096", "_.stapsdt.base - 4096", "-4@$44") : :);
    puts("44");
#endif
}

int main(int count, char **words)
{
    (void)words;
    pair.second -= count;
    by_compiler(count, &pair, count + 0.5);
    by_hand();
    return 0;
}
