/* The ids come first, since they are known as ptap's user namespace numbers them. The capabilities
   are kept across that change, for entering the namespaces, and go last. */
#include "runner/helper/entering.h"

#include "support/file.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CAPABILITY_BITS = 64,
};

static bool is_among(int descriptor, const int *descriptors, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (descriptors[index] == descriptor)
            return true;
    return false;
}

void entering_close_others(const struct credentials *credentials, const int *kept, size_t count,
                           int last_silenced)
{
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = 0; standard <= last_silenced; standard++)
        dup2(nothing, standard);
    struct descriptors others = {0};
    if (!task_list_other_descriptors(kept, count, &others))
        _exit(1);
    VECTOR_EACH (descriptor, &others)
        if (*descriptor > STDERR_FILENO && *descriptor != credentials->root &&
            !is_among(*descriptor, credentials->namespaces, NAMESPACE_KINDS))
            close(*descriptor);
    VECTOR_RELEASE(&others);
}

void entering_offer_to_die_first(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/oom_score_adj", pid);
    file_write(path, "1000", strlen("1000"), NULL);
}

static bool is_harmless(const char *variable)
{
    static const char *const starts[] = {"PATH=", "LANG=", "LANGUAGE=", "LC_", "TERM=", "TZ="};
    for (size_t index = 0; index < COUNT_OF(starts); index++)
        if (strncmp(variable, starts[index], strlen(starts[index])) == 0)
            return true;
    return false;
}

/* In place, since env_var() reads the strings where the kernel put them. */
static void wipe_environment(void)
{
    char **kept = environ, *gap = NULL, *gap_end = NULL;
    for (char **variable = environ; *variable; variable++) {
        size_t size = strlen(*variable) + 1;
        gap = *variable == gap_end ? gap : *variable;
        gap_end = *variable + size;
        if (is_harmless(*variable)) {
            *kept++ = memmove(gap, *variable, size);
            gap += size;
        }
        explicit_bzero(gap, gap_end - gap);
    }
    *kept = NULL;
}

/* Those that remain are effective. */
static bool keep_capabilities(uint64_t most)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct halves[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, halves) != 0)
        return false;
    for (size_t index = 0; index < COUNT_OF(halves); index++, most >>= 32) {
        halves[index].effective = halves[index].permitted &= (uint32_t)most;
        halves[index].inheritable = 0;
    }
    return syscall(SYS_capset, &header, halves) == 0;
}

static bool take_ids(const struct credentials *credentials)
{
    const struct task_status *model = &credentials->status;
    bool regrouped = setgroups(credentials->groups.count, credentials->groups.items) == 0 &&
                     setresgid(model->gids[0], model->gids[0], model->gids[0]) == 0;
    if (model->uids[0] == getuid() && model->uids[0] == geteuid())
        return true;
    return regrouped && prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0 &&
           setresuid(model->uids[0], model->uids[0], model->uids[0]) == 0 &&
           keep_capabilities(UINT64_MAX);
}

/* Of `waiting`, a bit for each kind, joins those that it may. Returns the rest. */
static unsigned join_namespaces(const struct credentials *credentials, unsigned waiting)
{
    for (enum namespace_kind kind = 0; kind < NAMESPACE_USER; kind++)
        if (waiting >> kind & 1 &&
            (credentials->namespaces[kind] < 0 || setns(credentials->namespaces[kind], 0) == 0))
            waiting &= ~(1U << kind);
    return waiting;
}

/* Returns whether that is the target's user namespace. */
static bool join_owner(const struct credentials *credentials, enum namespace_kind kind)
{
    struct stat file;
    int owner = ioctl(credentials->namespaces[kind], NS_GET_USERNS);
    if (owner < 0)
        return false;
    bool is_targets = setns(owner, CLONE_NEWUSER) == 0 && fstat(owner, &file) == 0 &&
                      file.st_ino == credentials->walls.namespaces[NAMESPACE_USER];
    close(owner);
    return is_targets;
}

/* An ordinary user gets the right to join a namespace by joining the user namespace that owns it,
   which may lie above the target's. Returns those that are left. */
static unsigned join_all_namespaces(const struct credentials *credentials, unsigned waiting)
{
    const int users = credentials->namespaces[NAMESPACE_USER];
    bool has_users = users < 0;
    waiting = join_namespaces(credentials, waiting);
    for (enum namespace_kind kind = 0; kind < NAMESPACE_USER && !has_users; kind++)
        if (waiting >> kind & 1) {
            has_users = join_owner(credentials, kind);
            waiting = join_namespaces(credentials, waiting);
        }
    if (has_users || setns(users, CLONE_NEWUSER) == 0)
        waiting &= ~(1U << NAMESPACE_USER);
    return waiting;
}

static bool join_namespaces_and_root(const struct credentials *credentials, unsigned namespaces,
                                     struct failure *failure)
{
    unsigned left = join_all_namespaces(credentials, namespaces);
    bool has_root = credentials->root < 0 || (fchdir(credentials->root) == 0 && chroot(".") == 0);
    if (left)
        return fail(failure, "joining the target's %s namespace takes CAP_SYS_ADMIN",
                    namespace_names[__builtin_ctz(left)]);
    return has_root || fail(failure, "ptap cannot enter the target's root folder: %m");
}

/* `is_inside` tells whether it has got into the namespaces and the root; if not, `failure` says
   why. */
static bool enter(const struct credentials *credentials, unsigned namespaces, uint64_t capabilities,
                  bool *is_inside, struct failure *failure)
{
    const struct task_status *model = &credentials->status;
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        strcpy(folder, "/");
    /* Root in a container gets its capabilities back at every exec, unless it is told not to. */
    if (model->no_new_privileges || model->uids[0] == 0 ||
        credentials->namespaces[NAMESPACE_USER] >= 0)
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    wipe_environment();
    /* With no terminal, it can neither read from ptap's nor type into it. */
    if (setsid() < 0 || !take_ids(credentials))
        return fail(failure,
                    "cannot take the credentials of process %d (%m): tracing another user's "
                    "process needs CAP_SETUID and CAP_SETGID as well as CAP_SYS_PTRACE",
                    model->pid);
    prctl(PR_SET_DUMPABLE, 0);
    /* Whoever has a session keyring may use its keys, whatever the user. */
    syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
    *is_inside = join_namespaces_and_root(credentials, namespaces, failure);
    for (int bit = 0; bit < CAPABILITY_BITS; bit++)
        if (!(model->bounding >> bit & 1))
            prctl(PR_CAPBSET_DROP, bit, 0, 0, 0);
    /* By its path, so that it keeps no folder that it could not have reached. */
    return (keep_capabilities(capabilities) && (chdir(folder) == 0 || chdir("/") == 0) &&
            prctl(PR_SET_DUMPABLE, 0) == 0) ||
           fail(failure, "cannot give up what process %d lacks: %m", model->pid);
}

bool entering_as_helper(const struct credentials *credentials, struct failure *failure)
{
    const unsigned namespaces = (1U << NAMESPACE_KINDS) - 1 - (1U << NAMESPACE_PID);
    bool is_inside;
    return !credentials->is_lesser || enter(credentials, namespaces, 0, &is_inside, failure);
}

/* AppArmor shows "PROFILE (MODE)" and is told "exec PROFILE"; SELinux is told what it shows. */
static bool ask_for_label(const char *label, struct failure *failure)
{
    const char *mode = file_has_suffix(label, ")") ? strrchr(label, ' ') : NULL;
    char *request =
        mode ? memory_format("exec %.*s", (int)(mode - label), label) : memory_string(label);
    bool is_granted = file_write("/proc/self/attr/exec", request, strlen(request), failure) ||
                      fail(failure, "ptap cannot take the target's security label %s: %s", label,
                           failure->message);
    free(request);
    return is_granted;
}

bool entering_as_command(const struct credentials *credentials, struct failure *failure)
{
    const struct walls *walls = &credentials->walls, *own = &credentials->own_walls;
    bool is_inside;
    if (!credentials->is_lesser)
        return true;
    if (walls->no_new_privileges && !own->no_new_privileges)
        return fail(failure, "the target has set no_new_privs, and so may have Landlock rules, "
                             "which can be neither seen nor copied");
    if (strcmp(walls->label, own->label) != 0 && strcmp(walls->label, "unconfined") != 0 &&
        !ask_for_label(walls->label, failure))
        return false;
    return enter(credentials, (1U << NAMESPACE_KINDS) - 1, walls->capabilities, &is_inside,
                 failure) &&
           is_inside;
}
