/* The ELF files that a running process has mapped, as /proc shows them. */
#ifndef PTAP_BINARY_ELF_LOADED_H
#define PTAP_BINARY_ELF_LOADED_H

#include "binary/elf/binary.h"
#include "support/vector.h"

#include <sys/types.h>

/* A line of /proc/PID/maps. */
struct loaded_region {
    uint64_t start, end, offset;
    uint64_t device, inode;
    bool readable, writable, executable, shared;
    bool deleted;
    const char *path; /* without " (deleted)"; "[vdso]" and the like; or "" */
};

struct loaded_map {
    VECTOR(struct loaded_region) regions;
    struct arena arena;
};

/* `task` is a process or any of its threads. On failure errno tells why. */
bool loaded_map_read(pid_t task, struct loaded_map *map, struct failure *failure);
void loaded_map_release(struct loaded_map *map);

/* Opens the very file that is mapped, or the vDSO: also if it is in another mount namespace, or was
   deleted or replaced. Where the file is out of reach, the copy in memory serves. */
struct binary *loaded_open(pid_t task, const struct loaded_map *map,
                           const struct loaded_region *region, struct failure *failure);
struct binary *loaded_open_executable(pid_t task, struct failure *failure);
/* Every 64-bit process has the same, and ptap's own has never been patched. */
struct binary *loaded_open_vdso(void);
/* Such a copy has whatever had been written over the code. */
bool loaded_is_from_memory(const struct binary *binary);

/* What to add to the binary's addresses, given one of its executable regions. */
bool loaded_bias(const struct binary *binary, const struct loaded_region *region, uint64_t *bias);

/* This kernel's vDSO, which is closed with `owner`; or NULL. */
struct binary *binary_vdso(struct binary *owner);

#endif
