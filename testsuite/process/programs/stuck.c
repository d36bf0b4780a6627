/* stuck HOW [threads]: at SIGUSR1 it goes to sleep in the kernel, where only the file "go" can wake
   it. Then it calls probed() five times. */
#include "target.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    LOCKED_PIPE = 9,
    PAGE = 4096,
};

static volatile sig_atomic_t asked;
static volatile long calls;
static char original[8];

PROBED void probed(void)
{
    calls++;
}

static void await_go(void)
{
    while (access("go", F_OK) != 0)
        usleep(1000);
}

static int is_child(void)
{
    if (fork() != 0)
        return 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return 1;
}

/* A splice keeps its pipe locked while it waits for a socket. */
static void lock_pipe(void)
{
    int sockets[2], ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 && pipe(ends) == 0);
    dup2(ends[1], LOCKED_PIPE);
    if (is_child()) {
        FILE *note = fopen("locker", "w");
        fprintf(note, "%d\n", getpid());
        fflush(note);
        _exit(splice(sockets[0], NULL, ends[1], NULL, 1, 0) != 1);
    }
    if (is_child()) {
        await_go();
        _exit(write(sockets[1], "x", 1) != 1);
    }
}

/* A fork then copies the memory, and waits until that has been read of. */
static void hold_up_forks(void)
{
    int faults = syscall(SYS_userfaultfd, 0);
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API, UFFD_FEATURE_EVENT_FORK, 0}) != 0)
        puts("ready, but unable"), exit(0);
    if (is_child()) {
        await_go();
        _exit(read(faults, &(struct uffd_msg){0}, sizeof(struct uffd_msg)) < 0);
    }
    EXPECT(ioctl(faults, UFFDIO_REGISTER,
                 &(struct uffdio_register){{(long)page, PAGE}, UFFDIO_REGISTER_MODE_MISSING, 0}) ==
           0);
}

static int be_vfork_child(void *wants_filter)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socketpair, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (wants_filter && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
                         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code})))
        return 1;
    await_go();
    return 0;
}

PROBED void get_stuck(const char *how)
{
    static char stack[1 << 16] __attribute__((aligned(16)));
    pid_t child = 0;
    int status;
    if (strcmp(how, "write") == 0)
        EXPECT(write(LOCKED_PIPE, "y", 1) == 1);
    if (strstr(how, "vfork"))
        child = clone(be_vfork_child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD,
                      strstr(how, "filter"));
    if (strcmp(how, "fork") == 0 && (child = fork()) == 0) {
        probed();
        _exit(memcmp(original, (const char *)probed, sizeof original) != 0);
    }
    EXPECT(!child || (waitpid(child, &status, 0) == child && status == 0));
}

static void *idle(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    sigsuspend(&all);
    return unused;
}

static void on_request(int number)
{
    asked = number;
}

int main(int count, char **words)
{
    pthread_t thread;
    memcpy(original, (const char *)probed, sizeof original);
    if (strcmp(words[1], "fork") == 0)
        hold_up_forks();
    else if (!strstr(words[1], "vfork"))
        lock_pipe();
    if (count > 2)
        pthread_create(&thread, NULL, idle, NULL);
    signal(SIGUSR1, on_request);
    for (announce(); !asked;)
        usleep(1000);
    get_stuck(words[1]);
    for (int round = 0; round < 5; round++)
        probed();
    puts("back");
    for (fflush(stdout); !stopping;)
        usleep(1000);
    puts("ok");
    return 0;
}
