/* A program that confines itself as its second argument says: at once if its first is "now", and
   otherwise when the file "go" exists. Then it calls confined() once, and work() as before. */
#include "target.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    LANDLOCK_CREATE_RULESET = 444,
    LANDLOCK_RESTRICT_SELF = 446,
    LANDLOCK_MAKE_FOLDER = 1 << 7,
    UNSUPPORTED = 77,
};

static volatile long sink;

PROBED void work(void)
{
    sink++;
}

PROBED void confined(void)
{
    sink++;
}

/* As a container's runtime does, it sets no_new_privs only if it has to. */
static void forbid_mkdir(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mkdir, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EROFS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    EXPECT(geteuid() == 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void take_landlock_rules(bool with_no_new_privileges)
{
    uint64_t forbidden = LANDLOCK_MAKE_FOLDER;
    long rules = syscall(LANDLOCK_CREATE_RULESET, &forbidden, sizeof forbidden, 0);
    if (rules < 0)
        exit(UNSUPPORTED);
    EXPECT(!with_no_new_privileges || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(syscall(LANDLOCK_RESTRICT_SELF, rules, 0) == 0);
}

/* No call of the child's own announces its namespace. */
static void run_confined_child(void)
{
    long child = syscall(SYS_clone, CLONE_NEWUTS | SIGCHLD, 0, 0, 0, 0);
    EXPECT(child >= 0);
    if (child == 0) {
        confined();
        _exit(0);
    }
    EXPECT(wait(NULL) == child);
}

static void confine(const char *way)
{
    if (strcmp(way, "child") == 0) {
        run_confined_child();
        return;
    }
    if (strcmp(way, "filter") == 0)
        forbid_mkdir();
    else if (strstr(way, "landlock"))
        take_landlock_rules(strcmp(way, "landlock") == 0);
    else if (strcmp(way, "namespace") == 0)
        EXPECT(unshare(CLONE_NEWNET) == 0);
    else if (strcmp(way, "root") == 0)
        EXPECT(chroot(".") == 0);
    confined();
}

int main(int count, char **words)
{
    EXPECT(count == 3);
    bool is_due = strcmp(words[1], "now") != 0;
    if (!is_due)
        confine(words[2]);
    for (announce(); !stopping; usleep(2000)) {
        work();
        if (is_due && access("go", F_OK) == 0) {
            confine(words[2]);
            is_due = false;
        }
    }
    puts("ok");
    return 0;
}
