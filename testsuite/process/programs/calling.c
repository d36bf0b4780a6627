/* Makes system calls in many ways. Each mode ends by printing "ok". getppid is the call to count.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))

static int ends[2];
static volatile sig_atomic_t signals, cleanups, must_end;
static sigjmp_buf way_out;

static void on(int signal, void (*handler)(int), int flags)
{
    sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void *in_thread(void *unused)
{
    getppid();
    return unused;
}

/* The call is reached by a jump, and so is the instruction after it. */
static long by_jumps(long way)
{
    long result;
    __asm__ volatile("cmp $1, %1; mov $39, %%eax; je 1f; ja 2f; mov $110, %%eax\n"
                     "1: syscall\n"
                     "2: nopl 0(%%rax,%%rax)"
                     : "=&a"(result)
                     : "r"(way)
                     : "rcx", "r11", "memory");
    return result;
}

static void ways(char *self)
{
    pthread_t thread;
    struct timespec time;
    pid_t child;
    REQUIRE(getppid() == syscall(SYS_getppid) && by_jumps(0) == getppid());
    REQUIRE(by_jumps(1) == getpid() && by_jumps(2) == SYS_getpid);
    REQUIRE(syscall(1000) == -1 && errno == ENOSYS);
    REQUIRE(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) == 0);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (!(child = fork()))
        _exit(getppid() == 0);
    waitpid(child, NULL, 0);
    REQUIRE(posix_spawn(&child, self, NULL, NULL, (char *[]){self, "nothing", NULL}, NULL) == 0);
    waitpid(child, NULL, 0);
    REQUIRE(execl("/no/such/file", "", NULL) == -1);
    syscall(SYS_execveat, AT_FDCWD, self, (char *[]){self, "ok", NULL}, NULL, 0);
    REQUIRE(0);
}

/* musl's detached threads unmap their own stacks. */
static void detached(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_create(&thread, &attributes, in_thread, NULL);
    for (char status[4096] = ""; !strstr(status, "Threads:\t1\n");) {
        int file = open("/proc/self/status", O_RDONLY);
        REQUIRE(read(file, status, sizeof status - 1) > 0);
        close(file);
    }
}

static void feed(int signal)
{
    signals += signal == SIGUSR1;
    getppid();
    REQUIRE(write(ends[1], "x", 1) == 1);
}

static void leave(int signal)
{
    siglongjmp(way_out, signal);
}

/* Until the thread is asleep in a read. */
static void await_read(pid_t tid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/wchan", tid);
    for (char where[64] = ""; !strstr(where, "pipe"); usleep(1000)) {
        int file = open(path, O_RDONLY);
        memset(where, 0, sizeof where);
        REQUIRE(read(file, where, sizeof where - 1) >= 0);
        close(file);
    }
}

static void *interrupt_read(void *reader)
{
    await_read(getpid());
    pthread_kill(*(pthread_t *)reader, SIGUSR1);
    return NULL;
}

/* Each read asks for 7 bytes. The first goes on after the handler, the second fails, the third is
   left for good, and the last is as the first. */
static void interrupted(void)
{
    char bytes[7];
    pthread_t self = pthread_self();
    static pthread_t other;
    for (volatile int round = 0; round < 4; round++) {
        on(SIGUSR1, round == 2 ? leave : feed, round == 1 ? 0 : SA_RESTART);
        pthread_create(&other, NULL, interrupt_read, &self);
        if (!sigsetjmp(way_out, 1))
            REQUIRE(read(ends[0], bytes, sizeof bytes) == (round == 1 ? -1 : 1));
        pthread_join(other, NULL);
        REQUIRE(round != 1 || read(ends[0], bytes, 1) == 1);
    }
}

typedef long function(void);

static _Alignas(4096) char data[4096] = {1};

static function *generate(const char *kind, unsigned char number)
{
    const unsigned char code[] = {0xb8, number, 0, 0, 0, 0x0f, 0x05, 0xc3};
    int is_writable = strstr(kind, "writable") != NULL;
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | (is_writable ? PROT_EXEC : 0),
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strstr(kind, "data"))
        REQUIRE(mprotect(page = data, 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    if (strstr(kind, "moved"))
        page = mremap(page, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)0x10000000);
    if (strstr(kind, "handled"))
        on(SIGSYS, leave, 0);
    memcpy(page, code, sizeof code);
    if (strstr(kind, "harmless"))
        memset((char *)page + 5, 0x90, 2);
    REQUIRE(is_writable || mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    return (function *)page;
}

static void *call_with_signals_blocked(void *code)
{
    sigset_t all, after;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    for (int round = 0; round < 5; round++)
        REQUIRE(((function *)code)() > 0);
    pthread_sigmask(SIG_SETMASK, NULL, &after);
    REQUIRE(sigismember(&after, SIGSYS));
    return NULL;
}

static void generated(const char *kind)
{
    pthread_t thread;
    pthread_create(&thread, NULL, call_with_signals_blocked, (void *)generate(kind, SYS_getppid));
    pthread_join(thread, NULL);
    REQUIRE(signal(SIGSYS, SIG_DFL) == (strstr(kind, "handled") ? leave : SIG_DFL));
    getppid();
}

static void clean_up(void *unused)
{
    cleanups += !unused;
}

static void *block(void *tid)
{
    char byte;
    *(volatile pid_t *)tid = (pid_t)syscall(SYS_gettid);
    pthread_cleanup_push(clean_up, NULL);
    while (read(ends[0], &byte, 1))
        continue;
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel_one(void)
{
    pthread_t thread;
    volatile pid_t tid = 0;
    void *result;
    int before = cleanups;
    pthread_create(&thread, NULL, block, (void *)&tid);
    while (!tid)
        sched_yield();
    if (before % 2)
        await_read(tid);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    REQUIRE(result == PTHREAD_CANCELED && cleanups == before + 1);
}

static void end_soon(int signal)
{
    must_end = signal;
}

static void say_ready(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    on(SIGTERM, end_soon, 0);
    puts("ready");
    fflush(stdout);
}

static void *pester(void *victim)
{
    while (!must_end) {
        pthread_kill(*(pthread_t *)victim, SIGUSR2);
        usleep(200);
    }
    return NULL;
}

static void count_signal(int signal)
{
    signals += signal == SIGUSR2;
}

/* Prints how many calls it has made amid signals. */
static void pestered(long calls)
{
    pthread_t self = pthread_self(), other;
    long made = 0;
    on(SIGUSR2, count_signal, SA_RESTART);
    pthread_create(&other, NULL, pester, &self);
    for (; made < calls || signals < 100; made += 2)
        REQUIRE(getppid() == syscall(SYS_getppid));
    must_end = 1;
    pthread_join(other, NULL);
    printf("%ld %d\n", made, signals);
}

/* After five bytes or more, it makes a call from generated code. */
static void blocked(const char *path)
{
    char bytes[7];
    int file = open(path, O_RDWR);
    function *code = generate("writable", SYS_getpid);
    say_ready();
    for (long count; !must_end;) {
        count = read(file, bytes, sizeof bytes);
        REQUIRE(count > 0 || must_end);
        REQUIRE(count < 5 || code() == getpid());
        printf("%ld\n", count);
        fflush(stdout);
    }
}

/* The child ends during the delay, and its signal is ignored. */
static void ordered(void)
{
    struct timespec before, after, used;
    REQUIRE(access("/", F_OK) == -1 && errno == EIO);
    REQUIRE(syscall(SYS_access, "/", F_OK) == -1 && errno == EIO);
    REQUIRE(write(ends[1], "abcdef", 6) == 2);
    if (!fork())
        _exit(usleep(100000));
    clock_gettime(CLOCK_MONOTONIC, &before);
    getppid();
    clock_gettime(CLOCK_MONOTONIC, &after);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    REQUIRE((after.tv_sec - before.tv_sec) * 1000 + (after.tv_nsec - before.tv_nsec) / 1000000 >=
            499);
    REQUIRE(!used.tv_sec && used.tv_nsec < 250000000);
}

int main(int count, char **words)
{
    const char *mode = words[1];
    REQUIRE(count > 1 && pipe(ends) == 0);
    if (getenv("BY_STOPS"))
        generate("writable", SYS_getuid)();
    if (strcmp(mode, "nothing") == 0)
        return 0;
    if (strcmp(mode, "ways") == 0)
        ways(words[0]);
    else if (strcmp(mode, "detached") == 0)
        detached();
    else if (strcmp(mode, "interrupted") == 0)
        interrupted();
    else if (strcmp(mode, "generated") == 0)
        generated(words[2]);
    else if (strcmp(mode, "library") == 0)
        REQUIRE(dlopen(words[2], RTLD_NOW));
    else if (strcmp(mode, "pestered") == 0)
        pestered(strtol(words[2], NULL, 10));
    else if (strcmp(mode, "blocked") == 0)
        blocked(words[2]);
    else if (strcmp(mode, "ordered") == 0)
        ordered();
    else if (strcmp(mode, "cancelling") == 0)
        for (say_ready(); !must_end;)
            cancel_one();
    puts("ok");
    return 0;
}
