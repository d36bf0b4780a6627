/* On SIGUSR1 it forks BROOD_SIZE children that call a function and check its result. On SIGTERM it
   continues each child, sees that it still runs, and kills it. */
#include "brood.h"
#include "target.h"

#include <err.h>
#include <sys/mman.h>
#include <sys/wait.h>

static volatile sig_atomic_t is_asked;

PROBED long probed(long value)
{
    return 3 * value;
}

static void on_request(int number)
{
    (void)number;
    is_asked = 1;
}

static void live(volatile long *turns)
{
    for (prctl(PR_SET_PDEATHSIG, SIGKILL);; usleep(20000)) {
        for (long value = 0; value < 100; value++)
            EXPECT(probed(value) == 3 * value);
        ++*turns;
    }
}

static void see_off(pid_t child, const volatile long *turns, long earlier)
{
    int status;
    for (; *turns < earlier + 2; usleep(1000))
        if (waitpid(child, &status, WNOHANG))
            errx(1, "a child has ended by itself, with status %#x", status);
    EXPECT(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child && status == SIGKILL);
}

int main(void)
{
    pid_t children[BROOD_SIZE];
    long earlier[BROOD_SIZE];
    volatile long *turns =
        mmap(NULL, sizeof earlier, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    signal(SIGUSR1, on_request);
    for (announce(); !is_asked;)
        usleep(1000);
    for (int index = 0; index < BROOD_SIZE; index++) {
        EXPECT((children[index] = fork()) >= 0);
        if (!children[index])
            live(&turns[index]);
    }
    puts("born");
    for (fflush(stdout); !stopping;)
        usleep(1000);
    for (int index = 0; index < BROOD_SIZE; index++) {
        earlier[index] = turns[index];
        EXPECT(kill(children[index], SIGCONT) == 0);
    }
    for (int index = 0; index < BROOD_SIZE; index++)
        see_off(children[index], &turns[index], earlier[index]);
    puts("ok");
    return 0;
}
