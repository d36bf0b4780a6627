/* The types of C headers, for @cast. A list of headers becomes a binary by being compiled. */
#ifndef PTAP_TRANSLATOR_VALUES_HEADERS_H
#define PTAP_TRANSLATOR_VALUES_HEADERS_H

#include "binary/elf/binary.h"
#include "translator/core/translation.h"

/* Whether the name is like "kernel<linux/ip.h>". */
bool headers_are_kernels(const char *name);
/* `name` is that, or like "<stdio.h><time.h>", and becomes the binary's path. The caller closes it.
 */
struct binary *headers_compile(struct translation *translation, const char *name,
                               struct failure *failure);

#endif
