/* Symbols, debuginfo, notes and users all name addresses that may not fit the code. A patch in the
   middle of an instruction, or in data, would damage the program, so each is checked first. */
#ifndef PTAP_BINARY_SEARCH_SITE_CHECK_H
#define PTAP_BINARY_SEARCH_SITE_CHECK_H

#include "binary/elf/binary.h"

/* Whether unwind data or decoding shows that an instruction starts at `address`. */
bool binary_check_site(struct binary *binary, uint64_t address, struct failure *failure);
/* Likewise, and that it does nothing, as a marker's instruction must. */
bool binary_check_marker(struct binary *binary, uint64_t address, struct failure *failure);

#endif
