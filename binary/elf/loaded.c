/* Reads /proc/PID/maps, and gets at the very files that it names. */
#include "binary/elf/loaded.h"

#include "binary/elf/state.h"
#include "machine/abi/page.h"
#include "support/new_linux.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    PROC_PATH_SIZE = 96,
};

static bool remove_deleted_mark(char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path);
    if (length < sizeof mark || strcmp(path + length - strlen(mark), mark) != 0)
        return false;
    path[length - strlen(mark)] = 0;
    return true;
}

/* "start-end perms offset major:minor inode   path" */
static void add_region(struct loaded_map *map, char *at)
{
    struct loaded_region region = {0};
    region.start = strtoull(at, &at, 16);
    region.end = strtoull(at + 1, &at, 16);
    if (strlen(at) < strlen(" rwxp 0 0:0 0"))
        return;
    region.readable = at[1] == 'r';
    region.writable = at[2] == 'w';
    region.executable = at[3] == 'x';
    region.shared = at[4] == 's';
    region.offset = strtoull(at + 5, &at, 16);
    unsigned major = strtoul(at, &at, 16);
    unsigned minor = strtoul(at + 1, &at, 16);
    region.device = makedev(major, minor);
    region.inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    char *path = arena_copy(&map->arena, at, strcspn(at, "\n"));
    region.deleted = remove_deleted_mark(path);
    region.path = path;
    VECTOR_PUSH(&map->regions, region);
}

bool loaded_map_read(pid_t task, struct loaded_map *map, struct failure *failure)
{
    char path[PROC_PATH_SIZE];
    *map = (struct loaded_map){0};
    snprintf(path, sizeof path, "/proc/%d/maps", task);
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(failure, "cannot read %s: %m", path);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0)
        add_region(map, line);
    free(line);
    fclose(file);
    return true;
}

static int open_in_proc(pid_t task, const char *name)
{
    char *path = memory_format("/proc/%d/%s", task, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    int error = errno;
    free(path);
    errno = error;
    return descriptor;
}

static bool query_files(int maps, struct loaded_map *map)
{
    char name[PATH_MAX];
    for (uint64_t address = 0;;) {
        struct map_query query = {sizeof query, MAP_QUERY_OF_FILE | MAP_QUERY_OR_NEXT, address,
                                  .name_size = sizeof name, .name = (uintptr_t)name};
        if (ioctl(maps, MAP_QUERY, &query) != 0)
            return errno == ENOENT;
        address = query.end;
        /* Another thread has joined it to the last one meanwhile. */
        if (map->regions.count && query.start < VECTOR_LAST(&map->regions).end)
            return false;
        char *path = arena_copy(&map->arena, name, query.name_size ? query.name_size - 1 : 0);
        VECTOR_PUSH(&map->regions,
                    {query.start, query.end, query.offset, makedev(query.major, query.minor),
                     query.inode, query.flags & MAP_QUERY_READABLE,
                     query.flags & MAP_QUERY_WRITABLE, query.flags & MAP_QUERY_EXECUTABLE,
                     query.flags & MAP_QUERY_SHARED, remove_deleted_mark(path), path});
    }
}

/* Puts among the map's regions the other kinds from the earlier one, where they overlap none. */
static void merge_earlier(const struct loaded_map *earlier, struct loaded_map *map)
{
    __typeof__(map->regions) fresh = map->regions;
    size_t next = 0;
    map->regions = (__typeof__(fresh)){0};
    VECTOR_EACH (old, &earlier->regions) {
        for (; next < fresh.count && fresh.items[next].end <= old->start; next++)
            VECTOR_PUSH(&map->regions, fresh.items[next]);
        if (old->inode || (next < fresh.count && fresh.items[next].start < old->end))
            continue;
        VECTOR_PUSH(&map->regions, *old);
        VECTOR_LAST(&map->regions).path =
            *old->path ? arena_copy(&map->arena, old->path, strlen(old->path)) : "";
    }
    for (; next < fresh.count; next++)
        VECTOR_PUSH(&map->regions, fresh.items[next]);
    VECTOR_RELEASE(&fresh);
}

bool loaded_map_read_files(pid_t task, const struct loaded_map *earlier, struct loaded_map *map)
{
    *map = (struct loaded_map){0};
    int maps = open_in_proc(task, "maps");
    bool is_read = maps >= 0 && query_files(maps, map);
    if (maps >= 0)
        close(maps);
    if (is_read)
        merge_earlier(earlier, map);
    else
        loaded_map_release(map);
    return is_read;
}

void loaded_map_release(struct loaded_map *map)
{
    VECTOR_RELEASE(&map->regions);
    arena_release(&map->arena);
}

/* Opening a device could disturb it. */
static bool is_of_plain_file(const struct loaded_region *region)
{
    return region->inode && !region->shared &&
           (strncmp(region->path, "/dev/", strlen("/dev/")) != 0 ||
            strncmp(region->path, "/dev/shm/", strlen("/dev/shm/")) == 0);
}

bool loaded_region_is_data(const struct loaded_region *region)
{
    return region->writable && is_of_plain_file(region);
}

bool loaded_region_may_be_copy(const struct loaded_region *region)
{
    return region->executable && (region->deleted || !*region->path ||
                                  strncmp(region->path, "[anon", strlen("[anon")) == 0);
}

static bool same_file(const struct loaded_region *left, const struct loaded_region *right)
{
    return left == right ||
           (left->inode && left->inode == right->inode && left->device == right->device);
}

/* The region that maps the start of the file that `region` maps, or NULL. */
static const struct loaded_region *header_region(const struct loaded_map *map,
                                                 const struct loaded_region *region)
{
    const struct loaded_region *header = NULL;
    VECTOR_EACH (other, &map->regions)
        if (other->start <= region->start && other->offset == 0 && same_file(other, region))
            header = other;
    return header;
}

/* The first page holds the headers and the build id. */
static bool starts_alike(pid_t task, const struct loaded_region *header, int descriptor)
{
    char mapped[PTAP_PAGE_SIZE], stored[PTAP_PAGE_SIZE];
    int memory = header ? open_in_proc(task, "mem") : -1;
    if (memory < 0)
        return false;
    ssize_t size = pread(descriptor, stored, sizeof stored, 0);
    bool alike = size > 0 && pread(memory, mapped, size, header->start) == size &&
                 memcmp(mapped, stored, size) == 0;
    close(memory);
    return alike;
}

/* Returns the descriptor, or closes it and returns -1. On overlayfs and btrfs, stat() and the map
   can give different numbers for one file, so then its contents decide. */
static int if_mapped(int descriptor, pid_t task, const struct loaded_map *map,
                     const struct loaded_region *region)
{
    struct stat status;
    if (descriptor < 0)
        return -1;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        bool same_inode = status.st_ino == region->inode;
        if (same_inode && status.st_dev == region->device)
            return descriptor;
        if ((same_inode || !region->deleted) &&
            starts_alike(task, header_region(map, region), descriptor))
            return descriptor;
    }
    close(descriptor);
    return -1;
}

static int open_mapped_file(pid_t task, const struct loaded_map *map,
                            const struct loaded_region *region)
{
    char *rooted = memory_format("root%s", region->path);
    int descriptor = if_mapped(open_in_proc(task, rooted), task, map, region);
    free(rooted);
    if (descriptor < 0) /* The map shows the paths of a chroot from outside. */
        descriptor = if_mapped(open(region->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
                               task, map, region);
    if (descriptor < 0)
        descriptor = if_mapped(open_in_proc(task, "exe"), task, map, region);
    if (descriptor >= 0)
        return descriptor;
    char name[PROC_PATH_SIZE]; /* Only root may open these. */
    snprintf(name, sizeof name, "map_files/%" PRIx64 "-%" PRIx64, region->start, region->end);
    return open_in_proc(task, name);
}

static bool copy_bytes(int memory, uint64_t address, int copy, uint64_t offset, uint64_t size)
{
    char buffer[16 * PTAP_PAGE_SIZE];
    for (uint64_t done = 0; done < size;) {
        size_t piece = size - done < sizeof buffer ? size - done : sizeof buffer;
        ssize_t got = pread(memory, buffer, piece, address + done);
        if (got <= 0 || pwrite(copy, buffer, got, offset + done) != got)
            return false;
        done += got;
    }
    return true;
}

/* glibc's loader adds the bias to some addresses in the dynamic segment. */
static bool restore_dynamic(int copy, const Elf64_Phdr *segment, uint64_t bias)
{
    Elf64_Dyn entry;
    for (uint64_t at = segment->p_offset; at < segment->p_offset + segment->p_filesz;
         at += sizeof entry) {
        if (pread(copy, &entry, sizeof entry, at) != sizeof entry)
            return false;
        bool is_address =
            entry.d_tag == DT_HASH || entry.d_tag == DT_GNU_HASH || entry.d_tag == DT_STRTAB ||
            entry.d_tag == DT_SYMTAB || entry.d_tag == DT_VERSYM || entry.d_tag == DT_VERDEF ||
            entry.d_tag == DT_RELA || entry.d_tag == DT_JMPREL || entry.d_tag == DT_PLTGOT;
        if (is_address && entry.d_un.d_ptr >= bias)
            entry.d_un.d_ptr -= bias;
        if (pwrite(copy, &entry, sizeof entry, at) != sizeof entry)
            return false;
    }
    return true;
}

/* Puts each segment back at its offset. The sections were never loaded. */
static bool copy_segments(int memory, uint64_t start, int copy)
{
    Elf64_Ehdr header;
    if (pread(memory, &header, sizeof header, start) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    uint64_t bias = start;
    Elf64_Phdr segment, dynamic = {0};
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (pread(memory, &segment, sizeof segment, start + header.e_phoff + i * sizeof segment) !=
            sizeof segment)
            return false;
        if (segment.p_type == PT_DYNAMIC)
            dynamic = segment;
        if (segment.p_type != PT_LOAD)
            continue;
        if (segment.p_offset == 0)
            bias = start - segment.p_vaddr;
        if (!copy_bytes(memory, bias + segment.p_vaddr, copy, segment.p_offset, segment.p_filesz))
            return false;
    }
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    return pwrite(copy, &header, sizeof header, 0) == sizeof header &&
           restore_dynamic(copy, &dynamic, bias);
}

static int copy_from_memory(pid_t task, const struct loaded_region *header)
{
    int memory = header ? open_in_proc(task, "mem") : -1;
    if (memory < 0)
        return -1;
    int copy = memfd_create("ptap-image", MFD_CLOEXEC);
    bool is_whole = !header->inode; /* the vDSO */
    if (copy >= 0 &&
        !(is_whole ? copy_bytes(memory, header->start, copy, 0, header->end - header->start)
                   : copy_segments(memory, header->start, copy))) {
        close(copy);
        copy = -1;
    }
    close(memory);
    return copy;
}

static struct binary *open_for_task(pid_t task, int descriptor, const char *path,
                                    struct failure *failure)
{
    char root[PROC_PATH_SIZE];
    snprintf(root, sizeof root, "/proc/%d/root", task);
    return binary_open_descriptor(descriptor, path, root, failure);
}

struct binary *loaded_open_vdso(void)
{
    struct loaded_map map;
    int descriptor = -1;
    if (!loaded_map_read(getpid(), &map, NULL))
        return NULL;
    VECTOR_EACH (region, &map.regions)
        if (strcmp(region->path, "[vdso]") == 0)
            descriptor = copy_from_memory(getpid(), region);
    loaded_map_release(&map);
    return descriptor < 0 ? NULL : open_for_task(getpid(), descriptor, "[vdso]", NULL);
}

struct binary *loaded_open(pid_t task, const struct loaded_map *map,
                           const struct loaded_region *region, struct failure *failure)
{
    struct binary *binary = strcmp(region->path, "[vdso]") == 0 ? loaded_open_vdso() : NULL;
    if (binary)
        return binary;
    int descriptor = region->inode ? open_mapped_file(task, map, region) : -1;
    bool is_from_memory = descriptor < 0 && region->inode;
    if (is_from_memory)
        descriptor = copy_from_memory(task, header_region(map, region));
    if (descriptor < 0) {
        failure_set(failure, "no ELF file can be read for %s, which process %d has at %#" PRIx64,
                    *region->path ? region->path : "the memory", task, region->start);
        return NULL;
    }
    binary = open_for_task(task, descriptor, region->path, failure);
    if (binary)
        binary->is_from_memory = is_from_memory;
    return binary;
}

bool loaded_is_from_memory(const struct binary *binary)
{
    return binary->is_from_memory;
}

static struct binary *open_exe(pid_t task, struct failure *failure)
{
    char link[PROC_PATH_SIZE], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", task);
    ssize_t length = readlink(link, path, sizeof path - 1);
    int descriptor = length < 0 ? -1 : open_in_proc(task, "exe");
    if (descriptor < 0) {
        failure_set(failure, "cannot read the executable of process %d: %m", task);
        return NULL;
    }
    path[length] = 0;
    remove_deleted_mark(path);
    return open_for_task(task, descriptor, path, failure);
}

static struct binary *open_loaded_program(pid_t task)
{
    struct loaded_map map;
    struct binary *program = NULL;
    if (!loaded_map_read(task, &map, NULL))
        return NULL;
    VECTOR_EACH (region, &map.regions) {
        if (program || !loaded_region_is_data(region))
            continue;
        program = loaded_open(task, &map, region, NULL);
        if (program && !binary_is_executable(program)) {
            binary_close(program);
            program = NULL;
        }
    }
    loaded_map_release(&map);
    return program;
}

struct binary *loaded_open_executable(pid_t task, struct failure *failure)
{
    struct binary *started = open_exe(task, failure);
    struct binary *program =
        started && binary_is_loader(started) ? open_loaded_program(task) : NULL;
    if (!program)
        return started;
    binary_close(started);
    return program;
}

bool loaded_is_run_by_loader(pid_t task)
{
    struct binary *started = open_exe(task, NULL);
    bool is_loader = started && binary_is_loader(started);
    binary_close(started);
    return is_loader;
}

struct binary *binary_vdso(struct binary *owner)
{
    if (!owner->vdso)
        owner->vdso = loaded_open_vdso();
    return owner->vdso;
}

static bool maps_segment(const struct loaded_region *region, const struct binary_segment *segment)
{
    return region->offset < segment->offset + segment->file_size &&
           segment->offset < region->offset + (region->end - region->start);
}

static uint64_t bias_by(const struct loaded_region *region, const struct binary_segment *segment)
{
    return region->start - region->offset - (segment->address - segment->offset);
}

bool loaded_bias(const struct binary *binary, const struct loaded_region *region, uint64_t *bias)
{
    VECTOR_EACH (segment, &binary->segments) {
        if (segment->executable && maps_segment(region, segment)) {
            *bias = bias_by(region, segment);
            return true;
        }
    }
    return false;
}

bool loaded_fits(const struct binary *binary, uint64_t bias, const struct loaded_region *region)
{
    VECTOR_EACH (segment, &binary->segments)
        if (maps_segment(region, segment) && bias_by(region, segment) == bias)
            return true;
    return false;
}

bool loaded_program_bias(pid_t task, struct binary *binary, uint64_t *bias)
{
    Elf64_auxv_t entry = {0};
    int vector = binary_is_executable(binary) ? open_in_proc(task, "auxv") : -1;
    if (vector < 0)
        return false;
    while (read(vector, &entry, sizeof entry) == sizeof entry && entry.a_type != AT_ENTRY)
        continue;
    close(vector);
    *bias = entry.a_un.a_val - elf64_getehdr(binary->file.elf)->e_entry;
    return entry.a_type == AT_ENTRY && *bias % PTAP_PAGE_SIZE == 0;
}

/* Most of the bytes must be the file's, since a tracer may have changed some. */
static bool holds_code(pid_t task, const struct binary *binary, uint64_t bias,
                       const struct loaded_region *region)
{
    uint8_t found[PTAP_PAGE_SIZE];
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t start = bias + segment->address, end = start + segment->file_size;
        start = region->start > start ? region->start : start;
        end = region->end < end ? region->end : end;
        int memory = segment->executable && start < end ? open_in_proc(task, "mem") : -1;
        if (memory < 0)
            continue;
        ssize_t size =
            pread(memory, found, end - start < sizeof found ? end - start : sizeof found, start);
        ssize_t same = 0;
        close(memory);
        const uint8_t *original =
            binary->image + segment->offset + (start - bias - segment->address);
        for (ssize_t at = 0; at < size; at++)
            same += found[at] == original[at];
        return size > 0 && 2 * same > size;
    }
    return false;
}

/* `file` maps some other part of the file, or has no addresses if the file is the program. */
static bool try_owner(pid_t task, const struct loaded_map *map, const struct loaded_region *region,
                      const struct loaded_region *file, struct loaded_owner *owner)
{
    *owner = (struct loaded_owner){.binary = loaded_open(task, map, file, NULL), .file = *file};
    if (!owner->binary)
        return false;
    if (!file->end && loaded_program_bias(task, owner->binary, &owner->bias) &&
        holds_code(task, owner->binary, owner->bias, region))
        return true;
    VECTOR_EACH (segment, &owner->binary->segments) {
        owner->bias = bias_by(file, segment);
        if (file->end && maps_segment(file, segment) &&
            holds_code(task, owner->binary, owner->bias, region))
            return true;
    }
    binary_close(owner->binary);
    return false;
}

static struct loaded_region region_for_program(pid_t task, struct arena *arena)
{
    char link[PROC_PATH_SIZE], path[PATH_MAX] = "";
    struct stat status;
    snprintf(link, sizeof link, "/proc/%d/exe", task);
    if (stat(link, &status) != 0 || readlink(link, path, sizeof path - 1) < 0)
        return (struct loaded_region){0};
    bool is_deleted = remove_deleted_mark(path);
    return (struct loaded_region){.device = status.st_dev,
                                  .inode = status.st_ino,
                                  .deleted = is_deleted,
                                  .path = arena_string(arena, path)};
}

/* The rest of a file stays on either side of its code. If all has been moved, the kernel still
   knows the program's file. */
bool loaded_find_owner(pid_t task, struct loaded_map *map, const struct loaded_region *region,
                       loaded_filter *is_ruled_out, const void *data, struct loaded_owner *owner)
{
    struct loaded_region files[3] = {{0}};
    VECTOR_EACH (other, &map->regions) {
        struct loaded_region *side = &files[other > region];
        if (is_of_plain_file(other) && !same_file(other, region) &&
            !loaded_region_may_be_copy(other) && (other < region || !side->inode))
            *side = *other;
    }
    files[2] = region_for_program(task, &map->arena);
    for (const struct loaded_region *file = files; file < files + COUNT_OF(files); file++)
        if (file->inode && file->inode != region->inode &&
            !(is_ruled_out && is_ruled_out(data, file)) &&
            try_owner(task, map, region, file, owner))
            return true;
    return false;
}
