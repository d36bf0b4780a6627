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
/* The same for a process whose earlier map is at hand, and may have thousands of stacks. Only the
   regions that are a file's are read anew. False if the kernel cannot do that. */
bool loaded_map_read_files(pid_t task, const struct loaded_map *earlier, struct loaded_map *map);
void loaded_map_release(struct loaded_map *map);
/* Whether it may be the data of a loaded file, which stays when the file's code is moved. */
bool loaded_region_is_data(const struct loaded_region *region);
/* Whether it is executable memory of the kinds that code is moved to: anonymous, huge pages, a
   memfd or another file that has no name. */
bool loaded_region_may_be_copy(const struct loaded_region *region);

/* Opens the very file that is mapped, or the vDSO: also if it is in another mount namespace, or was
   deleted or replaced. Where the file is out of reach, the copy in memory serves. */
struct binary *loaded_open(pid_t task, const struct loaded_map *map,
                           const struct loaded_region *region, struct failure *failure);
/* The program, also if it was started by naming its loader, as in `ld.so ./program`. */
struct binary *loaded_open_executable(pid_t task, struct failure *failure);
bool loaded_is_run_by_loader(pid_t task);
/* Every 64-bit process has the same, and ptap's own has never been patched. */
struct binary *loaded_open_vdso(void);
/* Such a copy has whatever had been written over the code. */
bool loaded_is_from_memory(const struct binary *binary);

/* What to add to the binary's addresses, given one of its executable regions. */
bool loaded_bias(const struct binary *binary, const struct loaded_region *region, uint64_t *bias);
/* Whether a region of the binary's file lies where it would with that bias. */
bool loaded_fits(const struct binary *binary, uint64_t bias, const struct loaded_region *region);
/* The bias that the binary has if it is the program that the kernel started. */
bool loaded_program_bias(pid_t task, struct binary *binary, uint64_t *bias);

/* A loaded file, in the place of whose code there is other memory with the same contents. */
struct loaded_owner {
    struct binary *binary;     /* for the caller to close */
    struct loaded_region file; /* with which loaded_open() opens it */
    uint64_t bias;
};

typedef bool loaded_filter(const void *data, const struct loaded_region *file);
/* Finds the file whose code has been moved into the region. The filter, if not NULL, spares files
   from being opened. */
bool loaded_find_owner(pid_t task, struct loaded_map *map, const struct loaded_region *region,
                       loaded_filter *is_ruled_out, const void *data, struct loaded_owner *owner);

/* This kernel's vDSO, which is closed with `owner`; or NULL. */
struct binary *binary_vdso(struct binary *owner);

#endif
