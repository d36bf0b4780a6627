/* A guarded marker at three sites. Each line of input is a command, and is answered with the value
   of a semaphore. With LIBRARY it is the plugin that `load` opens. */
#define _SDT_HAS_SEMAPHORES 1 // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned short test_guarded_semaphore __attribute__((section(".probes"), used));

#define FIRE(number)                                                                               \
    if (test_guarded_semaphore)                                                                    \
    STAP_PROBE1(test, guarded, number)

int fire(void);

int fire(void)
{
    FIRE(1);
    FIRE(10);
    FIRE(100);
    return test_guarded_semaphore;
}

#ifndef LIBRARY
static int load(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    int value = ((int (*)(void))dlsym(plugin, "fire"))();
    dlclose(plugin);
    return value;
}

int main(void)
{
    char line[64];
    setvbuf(stdin, NULL, _IONBF, 0);
    while (fgets(line, sizeof line, stdin)) {
        /* The child takes over until the input ends. */
        if (strcmp(line, "fork\n") == 0 && fork() > 0)
            wait(NULL);
        else if (strcmp(line, "exit\n") == 0)
            _exit(0);
        if (strcmp(line, "raise\n") == 0)
            test_guarded_semaphore++;
        printf("%d\n", strcmp(line, "load\n") == 0 ? load() : fire());
        fflush(stdout);
    }
    return 0;
}
#endif
