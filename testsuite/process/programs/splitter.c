/* splitter COUNT OFFSET: one thread opens libcopy0.so and the next ones, while another forks. Each
   child calls the function at that offset in the library that is being opened, if its code is
   there. Prints the number of those calls, and of the first thread's own. */
#include "target.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/wait.h>

static volatile int current, is_done;
static unsigned long offset;

static int call_current(void)
{
    char name[32], line[512];
    unsigned long base = 0;
    snprintf(name, sizeof name, "/libcopy%d.so", current);
    FILE *maps = fopen("/proc/self/maps", "r");
    EXPECT(maps);
    while (fgets(line, sizeof line, maps)) {
        if (!strstr(line, name))
            continue;
        base = base ? base : strtoul(line, NULL, 16);
        /* The loader maps the data last, and then tells of the library, as the child does here. */
        if (!strstr(line, " rw-p "))
            continue;
        ((void (*)(void))_r_debug.r_brk)();
        return ((int (*)(int))(base + offset))(1) == 2 ? 2 : 3;
    }
    return 0;
}

static void *keep_forking(void *calls)
{
    while (!is_done) {
        int status;
        pid_t child = fork();
        if (child == 0)
            _exit(call_current());
        EXPECT(waitpid(child, &status, 0) == child && (status == 0 || status == 2 << 8));
        *(long *)calls += status != 0;
    }
    return NULL;
}

int main(int count, char **words)
{
    EXPECT(count == 3);
    long copies = strtol(words[1], NULL, 10), calls = 0;
    pthread_t thread;
    offset = strtoul(words[2], NULL, 16);
    EXPECT(pthread_create(&thread, NULL, keep_forking, &calls) == 0);
    for (int copy = 0; copy < copies; current = ++copy) {
        char name[32];
        snprintf(name, sizeof name, "./libcopy%d.so", copy);
        void *library = dlopen(name, RTLD_NOW);
        EXPECT(library && ((int (*)(int))dlsym(library, "served"))(1) == 2);
    }
    is_done = 1;
    pthread_join(thread, NULL);
    printf("%ld\n", copies + calls);
}
