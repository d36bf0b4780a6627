/* Linked into a program and given HOLD in the environment, this stops it before main(), so that
ptap can attach there. With CROWD it first takes every free address within 3 GiB of itself and of
libc. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PAGE 4096ULL
#define REACH (3ULL << 30)

static void fill(uint64_t start, uint64_t pages)
{
    if (mmap((void *)start, pages * PAGE, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
             0) != MAP_FAILED ||
        pages == 1)
        return;
    fill(start, pages / 2);
    fill(start + pages / 2 * PAGE, pages - pages / 2);
}

static void fill_around(uint64_t address)
{
    uint64_t start = address > REACH ? (address - REACH) & -PAGE : PAGE, end = address + REACH;
    uint64_t stack = (uint64_t)&start - (16 << 20);
    fill(start, ((end < stack ? end : stack) - start) / PAGE);
}

__attribute__((constructor)) static void hold(void)
{
    if (getenv("CROWD")) {
        fill_around((uint64_t)hold);
        fill_around((uint64_t)getenv);
    }
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (getenv("HOLD"))
        raise(SIGSTOP);
}
