/* Calls served() of libserve.so, with no free page within a branch's reach of that library or of
   the C library. At its end the library must have no hole in it. */
#include "target.h"

#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>

#define AROUND (160L << 20)

static void fill(char *start, size_t size)
{
    size_t half = size / 2 & -(size_t)getpagesize();
    if (mmap(start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) ==
            MAP_FAILED &&
        half) {
        fill(start, half);
        fill(start + half, size - half);
    }
}

int main(void)
{
    Dl_info library;
    unsigned char resident[256];
    void *handle = dlopen("./libserve.so", RTLD_NOW);
    int (*served)(int) = (int (*)(int))dlsym(handle, "served");
    char *end = dlsym(handle, "last_word");
    EXPECT(dladdr((void *)served, &library));
    fill((char *)library.dli_fbase - AROUND, 2 * AROUND);
    announce();
    for (int call = 0; !stopping; call++, usleep(2000))
        EXPECT(served(call) == call + 1);
    EXPECT(mincore(library.dli_fbase, end - (char *)library.dli_fbase, resident) == 0);
    puts("ok");
    return 0;
}
