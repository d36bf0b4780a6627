/* A kernel module is an object file, whose sections have no addresses and whose debuginfo is not
   yet relocated. */
#ifndef PTAP_BINARY_KERNEL_RELOCATABLE_H
#define PTAP_BINARY_KERNEL_RELOCATABLE_H

#include "support/failure.h"
#include "support/text.h"

/* Makes a shared object of the module at `path`, with the DWARF of `debug_path`, which may be the
   same. The sections keep their names, and lie one after another. Code that refers to another
   section, or to the kernel, is left as the compiler wrote it. */
bool relocatable_link(const char *path, const char *debug_path, struct text *file,
                      struct failure *failure);

#endif
