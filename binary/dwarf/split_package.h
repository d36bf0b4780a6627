/* A DWARF package (.dwp): the split units of a program, gathered in one file. */
#ifndef PTAP_BINARY_DWARF_SPLIT_PACKAGE_H
#define PTAP_BINARY_DWARF_SPLIT_PACKAGE_H

#include "binary/dwarf/debuginfo.h"
#include "binary/elf/state.h"

struct split_package {
    struct elf_file file;
    const Elf_Data *index;
    int copy; /* a descriptor */
};

/* The one beside the binary or its debug file. Close it, whether or not there is one. */
void split_package_open(struct binary *binary, struct split_package *package);
void split_package_close(struct split_package *package);

/* The .dwo file that a skeleton unit names; NULL for any other unit. */
const char *split_file_name(Dwarf_Die *skeleton);

/* The split unit of a skeleton: from the package, or else its own file. Its `addr` is NULL if it is
   in neither. */
Dwarf_Die split_unit_of(struct split_package *package, Dwarf_Die *skeleton);

#endif
