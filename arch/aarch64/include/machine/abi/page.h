/* The size of a page of memory, at its least: a kernel may have pages of 16 or 64 kB too. */
#ifndef PTAP_MACHINE_ABI_PAGE_H
#define PTAP_MACHINE_ABI_PAGE_H

#define PTAP_PAGE_SIZE 4096
#define PTAP_LARGEST_PAGE_SIZE 65536

#endif
