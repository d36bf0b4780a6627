/* Walks folders. Nearly all of the time goes to system calls, so each file gets as few as will rule
   it out: its name, then its mode, then its ELF header, then its section headers. Threads take
   folders from one stack. */
#include "binary/index/scan.h"

#include "binary/elf/markers.h"
#include "support/digest.h"
#include "support/table.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MOST_THREADS = 8,
    USUAL_SECTIONS = 128,
    IS_BINARY = 1,
};

struct folder {
    const char *path;
    struct folder *parent;
    uint64_t stamp, device;
    bool is_noted;
};

struct walk {
    struct scan *scan;
    pthread_mutex_t lock; /* for all of this, and of the scan */
    pthread_cond_t changed;
    VECTOR(struct folder *) waiting;
    unsigned busy;
    struct table visited;
};

static uint64_t scan_stamp(const struct stat *status)
{
    if (!status)
        return 0;
    uint64_t facts[] = {status->st_dev,         status->st_ino,          status->st_size,
                        status->st_mode,        status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                        status->st_ctim.tv_sec, status->st_ctim.tv_nsec, status->st_uid};
    struct digest digest = {0};
    digest_add_bytes(&digest, facts, sizeof facts);
    return digest.low & ~(uint64_t)IS_BINARY;
}

uint64_t scan_stamp_of(const char *path)
{
    struct stat status;
    return scan_stamp(lstat(path, &status) == 0 ? &status : NULL);
}

static int compare_stamps(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left / 2, second = *(const uint64_t *)right / 2;
    return (first > second) - (first < second);
}

static char *path_in(struct scan *scan, const struct folder *folder, const char *name)
{
    return arena_format(scan->arena, "%s/%s", folder->path[1] ? folder->path : "", name);
}

static void note_folders(struct scan *scan, struct folder *folder)
{
    for (; folder && !folder->is_noted; folder = folder->parent) {
        folder->is_noted = true;
        VECTOR_PUSH_IN(scan->arena, &scan->found, {.path = folder->path, .stamp = folder->stamp});
    }
}

/* The notes of markers are not loaded, and few other notes are like that. */
static bool may_have_markers(int descriptor, bool *is_binary)
{
    Elf64_Ehdr header;
    Elf64_Shdr sections[USUAL_SECTIONS];
    *is_binary = read(descriptor, &header, sizeof header) == sizeof header &&
                 memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                 header.e_ident[EI_CLASS] == ELFCLASS64;
    if (!*is_binary || !header.e_shoff)
        return false;
    if (!header.e_shnum || header.e_shnum > USUAL_SECTIONS)
        return true;
    ssize_t size =
        pread(descriptor, sections, header.e_shnum * sizeof *sections, (off_t)header.e_shoff);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *sections; i++)
        if (sections[i].sh_type == SHT_NOTE && !(sections[i].sh_flags & SHF_ALLOC))
            return true;
    return false;
}

/* Takes over the descriptor. False if there is no marker. */
static bool add_binary(struct scan *scan, int descriptor, const char *path, uint64_t stamp)
{
    struct arena scratch = {0}, *arena = scan->arena;
    struct binary *binary = binary_open_descriptor(descriptor, path, NULL, NULL);
    marker_list markers = binary ? binary_markers(binary, &scratch) : (marker_list){0};
    if (markers.count) {
        struct scanned found = {
            .path = path, .stamp = stamp, .identity = arena_string(arena, binary_identity(binary))};
        VECTOR_EACH (marker, &markers)
            VECTOR_PUSH_IN(
                arena, &found.markers,
                {arena_string(arena, marker->provider), arena_string(arena, marker->name)});
        VECTOR_PUSH_IN(arena, &scan->found, found);
        scan->totals.binaries++;
        scan->totals.markers += markers.count;
    }
    binary_close(binary);
    arena_release(&scratch);
    return markers.count;
}

/* Most files of a system have one of these endings, and no program does. */
static bool is_named_as_data(const char *name)
{
    static const char endings[] = ".h.c.hpp.tcc.inc.def.go.rs.py.pyc.pyi.pm.pl.pod.rb.js.mjs.ts.map"
                                  ".json.html.css.xml.txt.md.rst.yml.yaml.toml.gz.xz.mo.png.svg.a.o"
                                  ".s.ko.stp.cmake.vim.pc.";
    const char *dot = strrchr(name, '.');
    size_t length = dot ? strlen(dot) : 0;
    for (const char *at = endings; length > 1 && (at = strstr(at, dot)); at++)
        if (at[length] == '.')
            return true;
    return false;
}

static bool may_be_loaded(const char *name, const struct stat *status)
{
    return S_ISREG(status->st_mode) && (size_t)status->st_size > sizeof(Elf64_Ehdr) &&
           (status->st_mode & 0111 || strstr(name, ".so") || file_has_suffix(name, ".node"));
}

static void visit_file(struct walk *walk, struct folder *folder, int within, const char *name)
{
    struct scan *scan = walk->scan;
    struct stat status;
    if (is_named_as_data(name) || fstatat(within, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !may_be_loaded(name, &status))
        return;
    uint64_t stamp = scan_stamp(&status);
    const uint64_t *known =
        scan->known.count
            ? bsearch(&stamp, scan->known.items, scan->known.count, sizeof stamp, compare_stamps)
            : NULL;
    bool is_binary = known && *known & IS_BINARY;
    int descriptor =
        known ? -1
              : openat(within, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (!known && descriptor < 0)
        return;
    bool is_candidate = !known && may_have_markers(descriptor, &is_binary);
    if (!known && !is_candidate)
        close(descriptor);
    pthread_mutex_lock(&walk->lock);
    scan->totals.read += !known;
    if (!is_candidate || !add_binary(scan, descriptor, path_in(scan, folder, name), stamp))
        VECTOR_PUSH_IN(scan->arena, &scan->plain, stamp | is_binary);
    if (is_binary)
        note_folders(scan, folder);
    pthread_mutex_unlock(&walk->lock);
}

static void add_folder(struct walk *walk, struct folder *parent, const char *name)
{
    struct scan *scan = walk->scan;
    pthread_mutex_lock(&walk->lock);
    struct folder folder = {.path = parent ? path_in(scan, parent, name) : name, .parent = parent};
    if (!scan->skipped || strcmp(folder.path, scan->skipped) != 0)
        VECTOR_PUSH(&walk->waiting, arena_copy(scan->arena, &folder, sizeof folder));
    pthread_cond_signal(&walk->changed);
    pthread_mutex_unlock(&walk->lock);
}

static bool is_virtual(int descriptor)
{
    struct statfs system;
    return fstatfs(descriptor, &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

/* One of the folders that were asked for may lie within another, or be mounted twice. */
static bool enter(struct walk *walk, struct folder *folder, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    folder->stamp = scan_stamp(&status);
    folder->device = status.st_dev;
    if ((!folder->parent || folder->parent->device != status.st_dev) && is_virtual(descriptor))
        return false;
    uint64_t key[] = {status.st_dev, status.st_ino};
    pthread_mutex_lock(&walk->lock);
    void **visited = table_slot_bytes(&walk->visited, key, sizeof key);
    bool is_new = !*visited;
    *visited = folder;
    pthread_mutex_unlock(&walk->lock);
    return is_new;
}

static bool is_folder(int within, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(within, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

/* Returns how many files it has. */
static size_t visit_folder(struct walk *walk, struct folder *folder)
{
    int descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    char entries[32 * 1024] __attribute__((aligned(8)));
    size_t files = 0;
    ssize_t size;
    for (bool is_new = enter(walk, folder, descriptor);
         is_new && (size = getdents64(descriptor, entries, sizeof entries)) > 0;) {
        for (const struct dirent *entry = (void *)entries; (char *)entry < entries + size;
             entry = (void *)((char *)entry + entry->d_reclen)) {
            if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
                continue;
            if (is_folder(descriptor, entry)) {
                add_folder(walk, folder, entry->d_name);
            } else if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN) {
                visit_file(walk, folder, descriptor, entry->d_name);
                files++;
            }
        }
    }
    close(descriptor);
    return files;
}

static void *work(void *data)
{
    struct walk *walk = data;
    struct scan *scan = walk->scan;
    pthread_mutex_lock(&walk->lock);
    while (walk->waiting.count || walk->busy) {
        if (!walk->waiting.count) {
            pthread_cond_wait(&walk->changed, &walk->lock);
            continue;
        }
        struct folder *folder = walk->waiting.items[--walk->waiting.count];
        walk->busy++;
        pthread_mutex_unlock(&walk->lock);
        size_t files = visit_folder(walk, folder);
        pthread_mutex_lock(&walk->lock);
        walk->busy--;
        scan->totals.files += files;
        if (scan->progress)
            scan->progress(&scan->totals);
    }
    pthread_cond_broadcast(&walk->changed);
    pthread_mutex_unlock(&walk->lock);
    return NULL;
}

void scan_folders(struct scan *scan, const file_list *folders)
{
    struct walk walk = {
        .scan = scan, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    VECTOR_EACH (path, folders) {
        VECTOR_PUSH_IN(scan->arena, &scan->found, {.path = *path, .stamp = scan_stamp_of(*path)});
        add_folder(&walk, NULL, *path);
    }
    pthread_t threads[MOST_THREADS - 1];
    long count = 0, processors = sysconf(_SC_NPROCESSORS_ONLN);
    while (count + 1 < processors && count + 1 < MOST_THREADS &&
           pthread_create(&threads[count], NULL, work, &walk) == 0)
        count++;
    work(&walk);
    while (count--)
        pthread_join(threads[count], NULL);
    VECTOR_SORT(&scan->plain, compare_stamps);
    VECTOR_RELEASE(&walk.waiting);
    table_release(&walk.visited);
}
