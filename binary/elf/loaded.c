/* Reads /proc/PID/maps, and gets at the very files that it names. */
#include "binary/elf/loaded.h"

#include "binary/elf/state.h"
#include "machine/abi/page.h"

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

void loaded_map_release(struct loaded_map *map)
{
    VECTOR_RELEASE(&map->regions);
    arena_release(&map->arena);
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

struct binary *loaded_open_executable(pid_t task, struct failure *failure)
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

struct binary *binary_vdso(struct binary *owner)
{
    if (!owner->vdso)
        owner->vdso = loaded_open_vdso();
    return owner->vdso;
}

bool loaded_bias(const struct binary *binary, const struct loaded_region *region, uint64_t *bias)
{
    VECTOR_EACH (segment, &binary->segments) {
        if (segment->executable && region->offset < segment->offset + segment->file_size &&
            segment->offset < region->offset + (region->end - region->start)) {
            *bias = region->start - region->offset - (segment->address - segment->offset);
            return true;
        }
    }
    return false;
}
