/* A program whose threads, the first among them, all end once the file "go" exists. A new one
   calls the probed functions, prints "done" and its id, and ends the program once the file "end"
   exists. With "fork" or "exec" as its argument, all that happens in a child or a new program. */
#include "target.h"

#include <string.h>
#include <sys/wait.h>

enum {
    STEPS = 10,
};

static pthread_t first, second;

PROBED void turn_on(void)
{
    __asm__ volatile("");
}

PROBED int step(int count)
{
    return count + 1;
}

static void *await_file(void *name)
{
    while (access(name, F_OK) != 0)
        usleep(20000);
    return NULL;
}

static void take_steps(void)
{
    turn_on();
    for (int count = 0; count < STEPS;)
        count = step(count);
}

static void *succeed(void *unused)
{
    (void)unused;
    EXPECT(pthread_join(first, NULL) == 0);
    take_steps();
    printf("done %d\n", gettid());
    fflush(stdout);
    await_file("end");
    take_steps();
    exit(puts("ok") < 0);
}

int main(int count, char **words)
{
    int status;
    if (count > 1) {
        pthread_create(&second, NULL, await_file, "go");
        announce();
        pthread_join(second, NULL);
        if (strcmp(words[1], "exec") == 0)
            execl(words[0], words[0], NULL);
        if (strcmp(words[1], "fork") == 0 && fork() > 0)
            return wait(&status) < 0 || status != 0;
    }
    first = pthread_self();
    pthread_create(&second, NULL, succeed, NULL);
    pthread_exit(NULL);
}
