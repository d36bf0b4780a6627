/* A program that, once the file "go" exists, changes what a tracer may do in it, and at once runs
   a probed function. Its arguments: the change, and "libc" or "raw" for the way to make it. */
#include "target.h"

#include <asm/prctl.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    PAGE = 4096,
    PAGES = 64,
    NOBODY = 65534,
};

static char pages[PAGES][PAGE];
static bool raw;

/* A handler that reads a page for the first time asks the kernel about it. */
PROBED void step(const char *page)
{
    __asm__ volatile("" : : "r"(page));
}

static void steps(void)
{
    for (int index = 1; index < PAGES; index++)
        step(pages[index]);
}

static long count_lines(const char *path, const char *word)
{
    char line[512];
    long count = 0;
    FILE *file = fopen(path, "r");
    while (fgets(line, sizeof line, file))
        count += strstr(line, word) != NULL;
    fclose(file);
    return count;
}

static long kilobytes(const char *field)
{
    char line[512];
    long size = -1;
    FILE *file = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            size = strtol(line + strlen(field), NULL, 10);
    fclose(file);
    return size;
}

static void refuse(long number, int flags, unsigned action)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {4, filter};
    long before = kilobytes("Seccomp_filters:");
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    EXPECT((raw ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program)
                : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) == 0);
    steps();
    EXPECT(flags == 0 || kilobytes("Seccomp_filters:") == before + 1);
}

static void forbid(long number, int flags)
{
    refuse(number, flags, SECCOMP_RET_KILL_PROCESS);
}

static void *keep_stepping(void *unused)
{
    for (;;) {
        char *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        step(page);
        usleep(10);
    }
    return unused;
}

static void filter(void)
{
    forbid(SYS_rt_sigprocmask, 0);
    EXPECT(count_lines("/proc/self/maps", "memfd:ptap") == 0);
}

static void filter_amid_kills(void)
{
    long before = kilobytes("Seccomp_filters:");
    forbid(SYS_munmap, 0);
    EXPECT(kilobytes("Seccomp_filters:") == before + 1);
}

static void filter_all_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_stepping, NULL);
    usleep(10000);
    forbid(SYS_rt_sigprocmask, SECCOMP_FILTER_FLAG_TSYNC);
}

static void filter_in_vfork(void)
{
    int status;
    /* NOLINTBEGIN(*vfork,*Vfork): that is the case under test. */
    if (vfork() == 0) {
        forbid(SYS_rt_sigprocmask, 0);
        _exit(0);
    }
    /* NOLINTEND(*vfork,*Vfork) */
    EXPECT(wait(&status) > 0 && status == 0);
    steps();
}

/* The first two are how libseccomp asks what the kernel can do. */
static void filter_harmlessly(void)
{
    EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) < 0 && errno == EINVAL);
    EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) < 0 && errno == EFAULT);
    forbid(SYS_getuid, 0);
}

static void be_strict(void)
{
    EXPECT((raw ? syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL)
                : prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT)) == 0);
    steps();
    syscall(SYS_exit, write(STDOUT_FILENO, "ok\n", 3) != 3);
}

static void wait_strictly(void)
{
    int never[2];
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    EXPECT(pipe(never) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    EXPECT(write(STDOUT_FILENO, "ready\n", 6) < 0 || read(never[0], pages, 1) == 1);
}

static void use_gs(void)
{
    static long own[1024] = {[512] = 42};
    long seen;
    if (raw)
        __asm__ volatile("wrgsbase %0" : : "r"(own + 512) : "memory");
    else
        EXPECT(syscall(SYS_arch_prctl, ARCH_SET_GS, own + 512) == 0);
    steps();
    __asm__ volatile("mov %%gs:0, %0" : "=r"(seen));
    EXPECT(seen == 42);
}

/* Every system call raises SIGSYS while the selector is set, and that would end the program. */
static void dispatch_calls(void)
{
    static volatile char selector;
    EXPECT(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) == 0 ||
           errno == EINVAL);
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    steps();
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
}

static void change_user(void)
{
    EXPECT((raw ? syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY) : setuid(NOBODY)) == 0);
    steps();
    EXPECT(getuid() == NOBODY && count_lines("/proc/self/maps", "memfd:ptap") == 0);
}

static void change_user_of_all_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_stepping, NULL);
    change_user();
}

static void change_user_and_cling(void)
{
    refuse(SYS_munmap, 0, SECCOMP_RET_ERRNO | EPERM);
    EXPECT(setuid(NOBODY) == 0);
}

/* A stop makes the kernel go on with the sleep by a call of another name. */
static void sleep_without_restart(void)
{
    forbid(SYS_restart_syscall, 0);
    if (fork() == 0) {
        usleep(20000);
        _exit(0);
    }
    EXPECT(usleep(100000) == 0 && wait(NULL) > 0);
}

static void change_effective_user(void)
{
    EXPECT(seteuid(NOBODY) == 0 && prctl(PR_SET_NAME, "renamed") == 0);
    steps();
}

static bool is_resident(void *page)
{
    unsigned char state = 0;
    return mincore(page, PAGE, &state) == 0 && state & 1;
}

static void lock_memory(void)
{
    char *before = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mlockall(raw ? MCL_CURRENT : MCL_CURRENT | MCL_FUTURE) == 0);
    char *after = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    steps();
    EXPECT(is_resident(before) && is_resident(after) == !raw);
    EXPECT(kilobytes("VmLck:") > 0 && kilobytes("VmLck:") < 8192 && kilobytes("VmRSS:") < 16384);
}

static void stay_small(void)
{
    steps();
    EXPECT(kilobytes("VmLck:") < 8192 && kilobytes("VmRSS:") < 16384);
}

static const struct {
    const char *name;
    void (*make)(void);
} changes[] = {
    {"filter", filter},
    {"filter-kills", filter_amid_kills},
    {"filter-threads", filter_all_threads},
    {"filter-vfork", filter_in_vfork},
    {"filter-harmless", filter_harmlessly},
    {"strict", be_strict},
    {"gs", use_gs},
    {"dispatch", dispatch_calls},
    {"user", change_user},
    {"user-threads", change_user_of_all_threads},
    {"user-clings", change_user_and_cling},
    {"sleep", sleep_without_restart},
    {"effective-user", change_effective_user},
    {"lock", lock_memory},
    {"locked", stay_small},
    {"nothing", stay_small},
};

int main(int count, char **words)
{
    EXPECT(count == 3);
    raw = strcmp(words[2], "raw") == 0;
    if (strcmp(words[1], "locked") == 0)
        EXPECT(mlockall(raw ? MCL_FUTURE : MCL_CURRENT | MCL_FUTURE) == 0);
    if (strcmp(words[1], "strict-early") == 0)
        wait_strictly();
    for (announce(); access("go", F_OK) != 0;)
        usleep(1000);
    for (size_t index = 0; index < sizeof changes / sizeof *changes; index++)
        if (strcmp(words[1], changes[index].name) == 0) {
            changes[index].make();
            puts("ok");
        }
    return 0;
}
