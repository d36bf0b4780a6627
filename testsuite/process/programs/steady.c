/* One thread asleep in a system call and one that calls a function, with no signals about. */
#include "target.h"

static int channel[2];

PROBED long probed(long value)
{
    return 3 * value + stopping / 2;
}

static void *work(void *unused)
{
    for (long count = 0; !stopping; count++) {
        EXPECT(probed(count) == 3 * count);
        if (count % 1000 == 0)
            usleep(200);
    }
    close(channel[1]);
    return unused;
}

int main(void)
{
    pthread_t thread;
    sigset_t before, after;
    char byte;
    EXPECT(pipe(channel) == 0);
    sigemptyset(&before);
    sigaddset(&before, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_create(&thread, NULL, work, NULL);
    announce();
    EXPECT(read(channel[0], &byte, 1) == 0);
    pthread_sigmask(SIG_SETMASK, NULL, &after);
    EXPECT(sigismember(&after, SIGUSR1) && !sigismember(&after, SIGUSR2));
    pthread_join(thread, NULL);
    puts("ok");
    return 0;
}
