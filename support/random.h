/* Numbers that nobody can predict, from the kernel. */
#ifndef PTAP_SUPPORT_RANDOM_H
#define PTAP_SUPPORT_RANDOM_H

#include <stdint.h>

/* All 64 bits are random, so a remainder by any modest number is as good as uniform. */
uint64_t random_number(void);

#endif
