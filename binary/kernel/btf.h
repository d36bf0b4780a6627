/* BTF is the short description of its types and functions that a kernel carries. It is turned into
   DWARF, so that all that reads debuginfo serves for it too. */
#ifndef PTAP_BINARY_KERNEL_BTF_H
#define PTAP_BINARY_KERNEL_BTF_H

#include "binary/kernel/writer.h"
#include "support/failure.h"

/* Adds DWARF, and for each function a symbol and a few blank bytes at a made-up address. A module's
   BTF continues its kernel's, which is then `base`; otherwise that is NULL. */
bool btf_convert(const struct text *description, const struct text *base, struct elf_writer *writer,
                 struct failure *failure);

#endif
