/* A perf map has a line "START SIZE NAME" for each piece of code, with hexadecimal numbers. It only
   grows, so each look-up reads what is new; where code has been replaced, the last line counts. */
#include "runner/output/perf_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct perf_map {
    VECTOR(struct binary_symbol) symbols;
    off_t done;
};

/* Anyone can write in /tmp, so a link or a pipe there is not followed. */
static FILE *open_if_grown(uint32_t pid, off_t done)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/tmp/perf-%u.map", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    bool has_more = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                    status.st_size > done && lseek(descriptor, done, SEEK_SET) == done;
    FILE *file = has_more ? fdopen(descriptor, "r") : NULL;
    if (!file)
        close(descriptor);
    return file;
}

static void read_new_lines(struct perf_map *map, uint32_t pid, struct arena *arena)
{
    FILE *file = open_if_grown(pid, map->done);
    if (!file)
        return;
    char *line = NULL, *rest;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';) {
        map->done += length;
        uint64_t address = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
        rest += strspn(rest, " \t");
        size_t name_length = strcspn(rest, "\r\n");
        if (size && name_length)
            VECTOR_PUSH(&map->symbols, {arena_copy(arena, rest, name_length), address, size});
    }
    free(line);
    fclose(file);
}

bool perf_map_symbol_at(struct perf_maps *maps, uint32_t pid, uint64_t address,
                        struct binary_symbol *symbol)
{
    void **place = table_place_bytes(&maps->by_pid, &pid, sizeof pid);
    if (!*place)
        *place = memory_allocate(sizeof(struct perf_map));
    struct perf_map *map = *place;
    read_new_lines(map, pid, &maps->arena);
    for (size_t index = map->symbols.count; index-- > 0;)
        if (address - map->symbols.items[index].address < map->symbols.items[index].size) {
            *symbol = map->symbols.items[index];
            return true;
        }
    return false;
}

void perf_maps_release(struct perf_maps *maps)
{
    TABLE_EACH (entry, &maps->by_pid) {
        struct perf_map *map = entry->value;
        VECTOR_RELEASE(&map->symbols);
        free(map);
    }
    table_release(&maps->by_pid);
    arena_release(&maps->arena);
}
