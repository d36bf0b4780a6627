/* A binary's DWARF, as libdw has it. Addresses in it are the binary's own: there is no bias. All
   that these functions return lives as long as the binary. */
#ifndef PTAP_BINARY_DWARF_DEBUGINFO_H
#define PTAP_BINARY_DWARF_DEBUGINFO_H

#include "binary/elf/binary.h"

#include <elfutils/libdw.h>

/* Finds the debuginfo on the first call, wherever it is, and decompresses it: that can be slow.
   Without any it returns NULL, and `failure` says what was refused and what to install. */
Dwarf *binary_dwarf(struct binary *binary, struct failure *failure);

/* Whether some call has needed the debuginfo, and found it. */
bool binary_has_used_dwarf(const struct binary *binary);

/* False, with the cause, if there is no debuginfo or a split part of it is missing. */
bool binary_dwarf_is_whole(struct binary *binary, struct failure *failure);

/* The top DIE of each compilation unit; for split DWARF, that of the split unit. Partial units are
   left out: they are reached through DW_TAG_imported_unit. */
const Dwarf_Die *binary_units(struct binary *binary, size_t *count);
/* The one of those whose code covers `address`. */
bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit);

/* The call frame rules at `address`, from .eh_frame or else .debug_frame; or NULL. The caller
   frees it. */
Dwarf_Frame *binary_frame_rules(struct binary *binary, uint64_t address);

/* As binary_dwarf(), but it asks no server: a stopped target may be waiting. */
Dwarf *binary_local_dwarf(struct binary *binary);

#endif
