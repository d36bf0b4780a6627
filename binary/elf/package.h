/* Which package a binary came from. */
#ifndef PTAP_BINARY_ELF_PACKAGE_H
#define PTAP_BINARY_ELF_PACKAGE_H

#include "binary/elf/binary.h"

/* The Debian package that installed the file, or NULL. */
const char *binary_package(struct binary *binary);

#endif
