/* How a hook of the kernel runtime says when its branch is taken. */
#ifndef PTAP_MACHINE_RUNTIME_CONDITIONS_H
#define PTAP_MACHINE_RUNTIME_CONDITIONS_H

/* The lowest four bits are those of b.cond. Or else one of these is set, and the branch tests a
   register, which the lowest five bits name. */
enum {
    PTAP_TESTS_WORD = 1 << 12,
    PTAP_TESTS_HALF = 1 << 13,
    PTAP_TESTS_BIT = 1 << 14,    /* whose number follows the register's */
    PTAP_TAKEN_IF_SET = 1 << 15, /* rather than if all that it tests is clear */
};

#endif
