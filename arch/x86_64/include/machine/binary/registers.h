/* DWARF's numbers for the vector registers. Those of the general ones are below PTAP_PC. */
#ifndef PTAP_MACHINE_BINARY_REGISTERS_H
#define PTAP_MACHINE_BINARY_REGISTERS_H

#include "machine/abi/registers.h"

enum {
    FIRST_VECTOR_REGISTER = 17,
    END_OF_VECTOR_REGISTERS = 33,
    LONG_DOUBLE_UPPER_BITS = 16, /* those that follow its first word */
};

#endif
