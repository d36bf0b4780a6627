/* eventful WHAT COUNT: causes that many known events in the kernel. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE = 4096,
};

static void on_signal(int number)
{
    (void)number;
}

__attribute__((noipa)) void touch_page(void)
{
    char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)page = 1;
    munmap(page, PAGE);
}

__attribute__((noipa)) void step(const char *what)
{
    if (strstr(what, "signal"))
        syscall(SYS_kill, getpid(), SIGUSR1);
    if (strstr(what, "sleep"))
        nanosleep(&(struct timespec){.tv_nsec = 1000 * 1000}, NULL);
    if (strstr(what, "fault"))
        touch_page();
    if (strstr(what, "name"))
        prctl(PR_SET_NAME, "renamed");
    if (strstr(what, "fork") && (fork() ? wait(NULL) < 0 : 1))
        _exit(0);
}

int main(int count, char **words)
{
    signal(SIGUSR1, on_signal);
    for (long left = count > 2 ? atol(words[2]) : 0; left; left--)
        step(words[1]);
    return 0;
}
