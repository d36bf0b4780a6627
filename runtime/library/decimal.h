/* Doubles (see float.h) to and from decimal text, with no error but the one final rounding. */
#ifndef PTAP_RUNTIME_LIBRARY_DECIMAL_H
#define PTAP_RUNTIME_LIBRARY_DECIMAL_H

#include "abi/types.h"

/* Writes `value` with `places` decimals, at least one, into `size` bytes. Ties round away from 0.
 */
void ptap_decimal_format(char *buffer, size_t size, uint64_t value, int64_t places);

/* Reads a sign, digits with a point and an exponent, each of which may be missing. Returns false if
   anything else follows. */
bool ptap_decimal_parse(const char *text, uint64_t *value);

#endif
