/* Keeps passing to told() what the kernel says of its name and ids. At each SIGUSR1 it changes some
   of them in another way, and prints which. */
#include "target.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static volatile sig_atomic_t orders;
static pthread_t first;
static int name_file;

PROBED void told(const char *name, long user, long effective_user, long group, long effective_group,
                 long session)
{
    __asm__ volatile(""
                     :
                     : "r"(name), "r"(user), "r"(effective_user), "r"(group), "r"(effective_group),
                       "r"(session));
}

static void tell(void)
{
    char name[16];
    prctl(PR_GET_NAME, name);
    told(name, getuid(), geteuid(), getgid(), getegid(), getsid(0));
}

static void on_order(int number)
{
    (void)number;
    orders++;
}

static void by_prctl(void)
{
    EXPECT(prctl(PR_SET_NAME, "by prctl") == 0);
}

static void *rename_first(void *unused)
{
    tell();
    EXPECT(pthread_setname_np(first, "by a thread") == 0);
    return unused;
}

static void by_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, rename_first, NULL);
    pthread_join(thread, NULL);
}

/* The changes of ids take root. */
static void by_ids(void)
{
    if (getuid() == 0)
        EXPECT(setegid(7) == 0 && (tell(), syscall(SYS_setresgid, 8, 9, -1) == 0));
}

static void by_session(void)
{
    EXPECT(setsid() > 0);
}

static void by_fork(void)
{
    int status;
    if (!fork()) {
        tell();
        by_session();
        tell();
        execl("./successor", "successor", "once", NULL);
        _exit(1);
    }
    EXPECT(wait(&status) > 0 && status == 0);
    by_prctl();
}

static void by_opening(void)
{
    EXPECT((name_file = open("/proc/self/comm", O_WRONLY)) >= 0);
}

static void by_writing(void)
{
    EXPECT(write(name_file, "by a file", 9) == 9);
    close(name_file);
}

static void by_own_code(void)
{
    /* mov $SYS_prctl, %eax; syscall; ret */
    static const unsigned char code[] = {0xb8, SYS_prctl, 0, 0, 0, 0x0f, 0x05, 0xc3};
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(page != MAP_FAILED);
    EXPECT(((long (*)(long, const char *))memcpy(page, code, sizeof code))(PR_SET_NAME,
                                                                           "by own code") == 0);
}

int main(int count, char **words)
{
    static void (*const changes[])(void) = {by_prctl, by_thread,  by_ids,     by_session,
                                            by_fork,  by_opening, by_writing, by_own_code};
    (void)words;
    tell();
    if (count > 1)
        return 0;
    first = pthread_self();
    signal(SIGUSR1, on_order);
    announce();
    for (int done = 0; !stopping; tell())
        if (done < orders) {
            changes[done++]();
            tell();
            printf("change %d\n", done);
            fflush(stdout);
        }
    puts("ok");
    return 0;
}
