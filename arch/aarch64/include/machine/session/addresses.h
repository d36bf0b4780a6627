/* A stretch of the address space that programs, sanitized ones too, leave free: the commons lies
   there. It needs a kernel with addresses of at least 48 bits. */
#ifndef PTAP_MACHINE_SESSION_ADDRESSES_H
#define PTAP_MACHINE_SESSION_ADDRESSES_H

#define COMMONS_LOWEST_BASE 0x550000000000ULL
#define COMMONS_HIGHEST_BASE 0x555000000000ULL

/* Every jump in the code cache must reach across all of it. */
#define COMMONS_MOST_CODE_CACHE_MB 128

#endif
