/* Threads that are nearly always inside the allocator or the loader, and so hold their locks. */
#include "target.h"

#include <dlfcn.h>
#include <string.h>

PROBED static size_t size_of_block(size_t count)
{
    return count * 997 % 5000 + 2;
}

static void *allocate(void *unused)
{
    for (size_t count = 0; !stopping; count++) {
        char *volatile block = malloc(size_of_block(count));
        EXPECT(block && strlen(memcpy(block, "x", 2)) == 1);
        free(block);
    }
    return unused;
}

static void *load(void *path)
{
    for (int count = 0; !stopping; count = (count + 1) % 1000) {
        void *library = dlopen(path, RTLD_NOW);
        EXPECT(library && ((int (*)(int))dlsym(library, "served"))(count) == count + 1);
        EXPECT(dlclose(library) == 0);
    }
    return NULL;
}

int main(int count, char **words)
{
    pthread_t threads[3];
    EXPECT(count == 2);
    for (int index = 0; index < 3; index++)
        pthread_create(&threads[index], NULL, index ? load : allocate, words[1]);
    announce();
    allocate(NULL);
    for (int index = 0; index < 3; index++)
        pthread_join(threads[index], NULL);
    puts("ok");
    return 0;
}
