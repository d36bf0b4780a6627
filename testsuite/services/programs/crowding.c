/* A library for LD_PRELOAD that crowds the address space before the program starts. It takes 1 GiB
   where the kernel puts it, next to the libraries, and then about seven eighths of all that is free
   within 4 GiB of any loaded file, in pieces of up to 128 MiB. CROWDING_SEED chooses them. */
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    SIZE_CLASSES = 16,
    ONE_FREE_IN = 8,
    MOST_FILES = 256,
};

static const uintptr_t GIBIBYTE = 1UL << 30, REACH = 4 * GIBIBYTE;
static const uintptr_t LOWEST = 1UL << 16, ROOM_FOR_STACK = 1UL << 27;

struct files {
    uintptr_t starts[MOST_FILES];
    size_t count;
};

static int note_file(struct dl_phdr_info *file, size_t size, void *list)
{
    (void)size;
    struct files *files = list;
    files->starts[files->count++] = (uintptr_t)file->dlpi_phdr & -(uintptr_t)PAGE;
    return files->count == MOST_FILES;
}

static int compare_addresses(const void *one, const void *other)
{
    uintptr_t first = *(const uintptr_t *)one, second = *(const uintptr_t *)other;
    return (first > second) - (first < second);
}

/* Takes those pages of the range that are free. */
static void take(uintptr_t start, size_t pages)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap((void *)start, pages * PAGE, PROT_NONE, flags, -1, 0) != MAP_FAILED || pages == 1)
        return;
    if (msync((void *)start, pages * PAGE, MS_ASYNC) == 0) /* all of it is mapped */
        return;
    take(start, pages / 2);
    take(start + pages / 2 * PAGE, pages - pages / 2);
}

__attribute__((constructor)) static void crowd(void)
{
    const char *text = getenv("CROWDING_SEED");
    unsigned seed = text ? strtoul(text, NULL, 10) : 0;
    if (mmap(NULL, GIBIBYTE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        abort();

    struct files files = {0};
    dl_iterate_phdr(note_file, &files);
    qsort(files.starts, files.count, sizeof *files.starts, compare_addresses);
    uintptr_t next = LOWEST, highest = getauxval(AT_RANDOM) - ROOM_FOR_STACK;
    for (size_t index = 0; index < files.count; index++) {
        uintptr_t start = files.starts[index];
        if (start > next + REACH)
            next = start - REACH;
        while (next < start + REACH) {
            size_t pages = 1 + rand_r(&seed) % (1 << rand_r(&seed) % SIZE_CLASSES);
            if (next + pages * PAGE > highest)
                return;
            if (rand_r(&seed) % ONE_FREE_IN)
                take(next, pages);
            next += pages * PAGE;
        }
    }
}
