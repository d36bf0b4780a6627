/* Completes a point with what the debuginfo says of it. */
#ifndef PTAP_BINARY_SEARCH_DESCRIBE_H
#define PTAP_BINARY_SEARCH_DESCRIBE_H

#include "binary/dwarf/point.h"

/* Fills `unit`, `function` and `subprogram`, if it has not been done. False, with the cause and
   what to install, if no DWARF covers the point. */
bool point_describe(struct code_point *point, struct failure *failure);

#endif
