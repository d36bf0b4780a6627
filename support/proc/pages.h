/* The size of this kernel's pages, for whatever is mapped. PTAP_PAGE_SIZE is only the least that it
   can be, which serves to say what can be read. */
#ifndef PTAP_SUPPORT_PROC_PAGES_H
#define PTAP_SUPPORT_PROC_PAGES_H

#include "machine/abi/page.h"

#include <stdint.h>
#include <unistd.h>

static inline __attribute__((always_inline)) uint64_t page_size(void)
{
    return PTAP_LARGEST_PAGE_SIZE > PTAP_PAGE_SIZE ? getpagesize() : PTAP_PAGE_SIZE;
}

#endif
