/* Writes a program of random instructions, most of which depend on where they lie. It calls each of
   its functions several times, and then prints its registers and its data.
   Usage: instructions SEED >program.S */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

#define FUNCTIONS 8
#define PIECES 24

/* In a piece, B stands for some other pieces. Labels are numbers, so a piece can lie within itself:
   @ stands for one that is the piece's own. The processor's header gives the other capitals. */
struct operands {
    unsigned below, vector;
    const char *const *first, *const *second;
};

#ifdef __aarch64__
#include "instructions_aarch64.h"
#else
#include "instructions_x86_64.h"
#endif

static void write_pieces(unsigned count, unsigned depth);

static void write_piece(const char *text, unsigned depth)
{
    static unsigned labels;
    unsigned label = ++labels;
    struct operands operands;
    operands.below = choose(16);
    operands.vector = choose(16);
    operands.first = ONE_OF(registers);
    operands.second = ONE_OF(registers);
    for (text = runnable(text); *text; text++) {
        if (*text == 'B')
            write_pieces(choose(4), depth + 1);
        else if (*text == '@')
            printf("%u", label);
        else if (!write_operand(*text, &operands))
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
    write_first_values();
    puts(".rept 4");
    for (unsigned number = 1; number <= FUNCTIONS; number++)
        printf(CALL " random_%u\n", number);
    puts(".endr");
    write_results();
    close_function("_start", 0);
}

int main(int count, char **arguments)
{
    random_state = count > 1 ? strtoull(arguments[1], NULL, 10) : 0;
    puts(HEADING ".data; .p2align 4; data: .zero 1024; callee_address: .quad callee\n"
                 ".section .note.GNU-stack; .text");
    write_start();
    puts("first:");
    for (unsigned number = 1; number <= FUNCTIONS; number++) {
        open_function("random_", number);
        const char *ending = write_prologue();
        write_pieces(PIECES, 0);
        write_epilogue(ending);
        close_function("random_", number);
    }
    for (unsigned i = 0; i < COUNT_OF(helpers); i++) {
        open_function(helpers[i][0], 0);
        puts(helpers[i][1]);
        close_function(helpers[i][0], 0);
    }
    puts("last:");
    return 0;
}
