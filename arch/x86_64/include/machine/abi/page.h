/* The size of a page of memory. */
#ifndef PTAP_MACHINE_ABI_PAGE_H
#define PTAP_MACHINE_ABI_PAGE_H

#define PTAP_PAGE_SIZE 4096
#define PTAP_LARGEST_PAGE_SIZE 4096

#endif
