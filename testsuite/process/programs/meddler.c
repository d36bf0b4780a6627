/* Once the file "go" exists, does to the code of its library what its argument says, and loads
   another. It calls the library before, after, and when it is told to stop.

       touch    gives the file a new time
       move     puts a copy in the place of the code, as is done to get huge pages
       protect  leaves the code writable and not executable during the load */
#include "target.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    PAGE = 4096,
};

static void move(void *page)
{
    void *copy = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mprotect(memcpy(copy, page, PAGE), PAGE, PROT_READ | PROT_EXEC) == 0);
    EXPECT(mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page);
}

int main(int count, char **words)
{
    int (*served)(int) = (int (*)(int))dlsym(dlopen("./libserve.so", RTLD_NOW), "served");
    void *page = (void *)((unsigned long)served & -PAGE);
    EXPECT(count == 2 && served);
    for (announce(); access("go", F_OK) != 0;)
        usleep(1000);
    EXPECT(served(1) == 2);
    if (strcmp(words[1], "touch") == 0)
        EXPECT(utimensat(AT_FDCWD, "libserve.so", (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
    else if (strcmp(words[1], "move") == 0)
        move(page);
    else
        EXPECT(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
    EXPECT(dlopen("libm.so.6", RTLD_NOW) && mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    EXPECT(served(2) == 3);
    while (!stopping)
        usleep(1000);
    EXPECT(served(3) == 4);
    puts("ok");
    return 0;
}
