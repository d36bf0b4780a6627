/* What resolving probe points needs to know of machine code. */
#ifndef PTAP_BINARY_ELF_INSTRUCTION_H
#define PTAP_BINARY_ELF_INSTRUCTION_H

#include "binary/elf/binary.h"
#include "support/vector.h"

enum flow {
    FLOW_ON,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH, /* a jump that may not be taken */
    FLOW_END,    /* a return or a trap */
};

struct instruction {
    uint64_t address, next;
    enum flow flow;
    uint64_t target;    /* of a direct call, jump or branch; or 0 */
    uint64_t reference; /* the fixed address that it computes or reads; or 0 */
    bool takes_address; /* it only computes `reference` */
    bool is_nop;
    bool is_unlikely; /* in a program: it is the kernel's alone, or what zeros decode as */
};

bool instruction_at(const struct binary *binary, uint64_t address, struct instruction *instruction);

/* Declares `instruction`, which is each of those from `start` up to `end` in turn. */
#define INSTRUCTION_EACH(each, binary, start, end)                                                 \
    for (struct instruction each = {.next = (start)};                                              \
         (each).next < (end) && instruction_at(binary, (each).next, &(each));)

/* In a Go function, the first instruction after the check that may restart it on a larger stack;
   `entry` itself if it has none. */
uint64_t go_after_stack_check(const struct binary *binary, uint64_t entry);

/* An instruction that leads to a function through the global offset table. */
struct import {
    const char *name;
    uint64_t start, end; /* of the stub, up to the end of its jump; or of the one instruction */
    bool is_call;        /* rather than a jump */
};

typedef VECTOR(struct import) import_list;

/* These add to a vector on the heap: the stubs of the procedure linkage table; and the calls and
   jumps that do without it, as under -fno-plt. */
void binary_plt_stubs(struct binary *binary, import_list *imports);
void binary_got_calls(struct binary *binary, import_list *imports);

#endif
