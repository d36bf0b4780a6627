/* A program that is in the middle of a clone when ptap comes, which its argument chooses. The new
   thread or process shares its memory, and calls probed(). */
#include "target.h"

#include <linux/userfaultfd.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    PAGE = 4096,
};

static char stack[1 << 16] __attribute__((aligned(16)));
static pid_t program;
static struct uffdio_range page = {.len = PAGE};
static volatile long calls;

PROBED void probed(void)
{
    calls++;
}

static int has_in_status(const char *text)
{
    char path[64], status[PAGE] = "";
    snprintf(path, sizeof path, "/proc/%d/status", program);
    FILE *file = fopen(path, "r");
    if (!file)
        _exit(1);
    fread(status, 1, sizeof status - 1, file);
    fclose(file);
    return strstr(status, text) != NULL;
}

static int call_on(void *unused)
{
    for ((void)unused; !stopping; usleep(1000))
        probed();
    return 0;
}

static int be_child(void *kind)
{
    announce();
    if (strcmp(kind, "vfork") != 0)
        return call_on(NULL);
    while (has_in_status("TracerPid:\t0\n"))
        usleep(1000);
    for (int count = 0; count < 500; count++, usleep(1000))
        probed();
    return 0;
}

static void *make_process(void *kind)
{
    int status, waits = strcmp(kind, "vfork") == 0 ? CLONE_VFORK : 0;
    pid_t child = clone(be_child, stack + sizeof stack, CLONE_VM | waits | SIGCHLD, kind);
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    return NULL;
}

static void *make_thread(void *unused)
{
    if (clone(call_on, stack + sizeof stack, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_PIDFD,
              NULL, page.start) < 0)
        puts("ready, but unable"), exit(0);
    return unused;
}

/* The kernel stores the descriptor before it lists the thread. Another process keeps that store
   waiting until ptap has stopped the first thread. */
static void hold_up_store(void)
{
    page.start = (long)mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int faults = syscall(SYS_userfaultfd, 0);
    if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) != 0 ||
        ioctl(faults, UFFDIO_REGISTER,
              &(struct uffdio_register){.range = page, .mode = UFFDIO_REGISTER_MODE_MISSING}) != 0)
        puts("ready, but unable"), exit(0);
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    EXPECT(read(faults, &(struct uffd_msg){0}, sizeof(struct uffd_msg)) > 0);
    for (announce(); !has_in_status("tracing stop");)
        usleep(1000);
    _exit(ioctl(faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){.range = page}));
}

int main(int count, char **words)
{
    pthread_t creator;
    int is_thread = count > 1 && strcmp(words[1], "thread") == 0;
    program = getpid();
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_stop, .sa_flags = SA_RESTART}, NULL);
    if (is_thread)
        hold_up_store();
    pthread_create(&creator, NULL, is_thread ? make_thread : make_process, words[1]);
    pthread_join(creator, NULL);
    if (is_thread)
        while (!stopping)
            usleep(1000);
    else
        call_on(NULL);
    puts("ok");
    return 0;
}
