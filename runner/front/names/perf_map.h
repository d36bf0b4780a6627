/* Names for generated code, from the /tmp/perf-PID.map that a JIT compiler writes. */
#ifndef PTAP_RUNNER_FRONT_NAMES_PERF_MAP_H
#define PTAP_RUNNER_FRONT_NAMES_PERF_MAP_H

#include "binary/elf/binary.h"
#include "support/table.h"

struct perf_maps {
    struct table by_pid;
    size_t bytes_read;
    bool is_restricted;
    uint32_t user;
    struct arena arena;
};

/* From now on, only to the processes and files of that user. */
void perf_maps_restrict(struct perf_maps *maps, uint32_t user);
/* Opens the process's map, if it has one: later the process, or the file, may be gone. */
void perf_map_hold(struct perf_maps *maps, uint32_t pid);
/* The name lasts as long as the maps. */
bool perf_map_symbol_at(struct perf_maps *maps, uint32_t pid, uint64_t address,
                        struct binary_symbol *symbol);
void perf_maps_release(struct perf_maps *maps);

#endif
