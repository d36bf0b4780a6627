/* The version of modules: a digest, made when ptap is built, of every source that decides what a
   module holds or how the runner reads it (support/local.mk lists them). ptap runs only modules,
   and reads only cache entries, of its own version. */
#ifndef PTAP_SUPPORT_INSTALL_VERSION_H
#define PTAP_SUPPORT_INSTALL_VERSION_H

#include <stdint.h>

/* Sixteen hexadecimal digits. */
extern const char version_name[];
/* The same, as struct ptap_module has it. */
uint64_t version_number(void);

#endif
