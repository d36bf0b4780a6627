/* A perf map has a line "START SIZE NAME" for each piece of code, with hexadecimal numbers. It only
   grows, so each look-up reads what is new; where code has been replaced, the last line counts.

   Anyone can write in /tmp, and a target can forge the number of a process. So a map counts only if
   it is a plain file of root, of this user or of that process's, and only so much is read. */
#include "runner/front/names/perf_map.h"

#include "support/new_linux.h"
#include "support/proc/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

enum {
    MOST_MAPS = 4096,
    MOST_BYTES = 512 << 20, /* of all maps */
    CHUNK_SIZE = 64 * 1024,
};

struct perf_map {
    int descriptor;
    off_t done;
    VECTOR(struct binary_symbol) symbols;
};

/* A process in a container has a /tmp of its own, and links there must not lead out of it. */
static int open_as_seen_by(uint32_t pid)
{
    char path[64];
    struct task_status status;
    snprintf(path, sizeof path, "/proc/%u/root", pid);
    int root = task_read_status((pid_t)pid, &status, NULL) ? open(path, O_PATH | O_CLOEXEC) : -1;
    if (root < 0)
        return -1;
    struct open_request how = {O_PATH | O_CLOEXEC, .resolve = OPEN_IN_ROOT | OPEN_NO_MAGIC_LINKS};
    int folder = (int)syscall(SYS_openat2, root, "tmp", &how, sizeof how);
    if (folder < 0 &&
        errno == ENOSYS) /* Before Linux 5.6, a /tmp that is a link is not followed. */
        folder = openat(root, "tmp", O_PATH | O_CLOEXEC | O_NOFOLLOW | O_DIRECTORY);
    close(root);
    if (folder < 0)
        return -1;
    snprintf(path, sizeof path, "perf-%d.map", status.inner_pid);
    int descriptor = openat(folder, path, OPEN_FLAGS);
    close(folder);
    return descriptor;
}

static bool is_trusted(int descriptor, uint32_t pid)
{
    struct stat file;
    struct task_status process;
    return fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
           (file.st_uid == 0 || file.st_uid == geteuid() ||
            (task_read_status((pid_t)pid, &process, NULL) && file.st_uid == process.uids[1]));
}

void perf_maps_restrict(struct perf_maps *maps, uint32_t user)
{
    maps->is_restricted = true;
    maps->user = user;
}

/* If the process has gone, the file in this /tmp is all that there is to go by. */
static bool is_within_reach(const struct perf_maps *maps, uint32_t pid, const char *path)
{
    struct task_status process;
    struct stat file;
    if (!maps->is_restricted)
        return true;
    return task_read_status((pid_t)pid, &process, NULL)
               ? process.uids[0] == maps->user
               : lstat(path, &file) == 0 && file.st_uid == maps->user;
}

static struct perf_map *map_of(struct perf_maps *maps, uint32_t pid)
{
    struct perf_map *map = table_get_bytes(&maps->by_pid, &pid, sizeof pid);
    if (map || maps->by_pid.entries.count == MOST_MAPS)
        return map;
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%u.map", pid);
    if (!is_within_reach(maps, pid, path))
        return NULL;
    int descriptor = open_as_seen_by(pid);
    descriptor = descriptor < 0 ? open(path, OPEN_FLAGS) : descriptor;
    if (descriptor >= 0 && is_trusted(descriptor, pid)) {
        map = *table_slot_bytes(&maps->by_pid, &pid, sizeof pid) = memory_allocate(sizeof *map);
        map->descriptor = descriptor;
    } else if (descriptor >= 0) {
        close(descriptor);
    }
    return map;
}

void perf_map_hold(struct perf_maps *maps, uint32_t pid)
{
    map_of(maps, pid);
}

static void add_line(struct perf_map *map, const char *line, struct arena *arena)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
    rest += strspn(rest, " \t");
    size_t length = strcspn(rest, "\r");
    if (size && length)
        VECTOR_PUSH(&map->symbols, {arena_copy(arena, rest, length), address, size});
}

/* False if there was no new line. A line that fills a chunk is taken in pieces. */
static bool read_chunk(struct perf_maps *maps, struct perf_map *map)
{
    char chunk[CHUNK_SIZE], *line = chunk;
    ssize_t size = pread(map->descriptor, chunk, sizeof chunk, map->done);
    if (size == sizeof chunk && !memchr(chunk, '\n', size))
        chunk[size - 1] = '\n';
    for (char *end; size > 0 && (end = memchr(line, '\n', chunk + size - line)); line = end + 1) {
        *end = 0;
        add_line(map, line, &maps->arena);
    }
    map->done += line - chunk;
    maps->bytes_read += line - chunk;
    return line > chunk;
}

bool perf_map_symbol_at(struct perf_maps *maps, uint32_t pid, uint64_t address,
                        struct binary_symbol *symbol)
{
    struct perf_map *map = map_of(maps, pid);
    if (!map)
        return false;
    while (maps->bytes_read < MOST_BYTES && read_chunk(maps, map))
        continue;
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
        close(map->descriptor);
        VECTOR_RELEASE(&map->symbols);
        free(map);
    }
    table_release(&maps->by_pid);
    arena_release(&maps->arena);
}
