/* Loading and unloading the module, and saying what would help when the kernel refuses. */
#include "runner/kernel/loader.h"

#include "binary/kernel/survey.h"
#include "runner/kernel/description.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define SIGNATURE_MARK "~Module signature appended~\n"
#define OR_USER_RUNTIME "or leave out --runtime=kernel"
#define HOW_TO_SIGN                                                                                \
    "build it with -m NAME -p4, sign NAME.ko with a key that the kernel trusts "                   \
    "(scripts/sign-file "                                                                          \
    "in its headers; mokutil --import) and run ptap NAME.ko, " OR_USER_RUNTIME

static bool file_has(const char *path, const char *wanted)
{
    struct text contents = {0};
    bool has = file_read(path, &contents, NULL) && strstr(text_string(&contents), wanted);
    text_release(&contents);
    return has;
}

const char *kernel_loading_obstacle(void)
{
    struct task_status status;
    if (task_read_status(getpid(), &status, NULL) && !(status.capabilities >> CAP_SYS_MODULE & 1))
        return geteuid()
                   ? "only root can load a kernel module: use sudo"
                   : "loading a kernel module needs CAP_SYS_MODULE, which root lacks here, as "
                     "in most containers: run ptap on the host";
    if (access("/proc/modules", F_OK) != 0)
        return "this kernel cannot load modules: use one that was built with CONFIG_MODULES";
    if (file_has("/proc/sys/kernel/modules_disabled", "1"))
        return "loading modules has been switched off until the next boot "
               "(kernel.modules_disabled): reboot without that setting";
    return NULL;
}

bool kernel_check_loading(pid_t target, struct failure *failure)
{
    struct task_status status;
    if (target && (!task_read_status(target, &status, NULL) || !task_live_thread(target)))
        return fail(failure, "no such process: %d", target);
    if (target && status.pid != target)
        return fail(failure, "%d is a thread of process %d; name the process", target, status.pid);
    const char *obstacle = kernel_loading_obstacle();
    return !obstacle || fail(failure, "%s, " OR_USER_RUNTIME, obstacle);
}

static void remove_module(const char *name)
{
    syscall(SYS_delete_module, name, O_NONBLOCK);
}

/* A module whose runner was killed is inert, but still loaded. The kernel refuses to remove one
   that is in use, and `ptap_loader` spares one that is about to be. */
static void remove_leftovers(void)
{
    glob_t found;
    if (glob("/sys/module/*/parameters/ptap_loader", 0, NULL, &found) != 0)
        return;
    for (char **path = found.gl_pathv; *path; path++) {
        struct text number = {0};
        file_read(*path, &number, NULL);
        pid_t loader = (pid_t)strtol(text_string(&number), NULL, 10);
        char *name = *path + strlen("/sys/module/");
        name[strcspn(name, "/")] = 0;
        if (!loader || !task_live_thread(loader))
            remove_module(name);
        text_release(&number);
    }
    globfree(&found);
}

/* Two builds can have one release, and yet differ in their addresses and types. */
static bool check_build(const struct text *file, struct failure *failure)
{
    struct arena arena = {0};
    const char *wanted = kernel_module_information(file, "kernel_build_id");
    const char *running = wanted ? kernel_notes_build_id("/sys/kernel/notes", &arena) : NULL;
    bool fits = !running || strcmp(wanted, running) == 0 ||
                fail(failure,
                     "the module was built for the kernel with build id %s, and this one has %s: "
                     "build it again with this kernel's debuginfo",
                     wanted, running);
    arena_release(&arena);
    return fits;
}

static bool check_release(const struct text *file, struct failure *failure)
{
    struct utsname system;
    const char *magic = kernel_module_information(file, "vermagic");
    if (!magic)
        return fail(failure, "the module is damaged; build it again");
    int length = (int)strcspn(magic, " ");
    uname(&system);
    if (strncmp(magic, system.release, length) == 0 && !system.release[length])
        return check_build(file, failure);
    return fail(failure,
                "the module was built for Linux %.*s, and this is %s: build it again with -r %s",
                length, magic, system.release, system.release);
}

static bool explain_refusal(const char *name, struct failure *failure)
{
    int error = errno;
    bool is_locked_down = file_has("/sys/kernel/security/lockdown", "[integrity]") ||
                          file_has("/sys/kernel/security/lockdown", "[confidentiality]");
    if (error == EPERM && is_locked_down)
        return fail(failure, "the kernel is locked down, as under Secure Boot, and loads only "
                             "signed modules: " HOW_TO_SIGN);
    switch (error) {
    case ENOKEY:
    case EKEYREJECTED:
        return fail(failure,
                    "the kernel loads only modules with a signature that it trusts: " HOW_TO_SIGN);
    case EPERM:
    case EACCES:
        return fail(failure, "the kernel forbids loading the module: it may be locked down or have "
                             "a security policy "
                             "(see dmesg). Under lockdown, " HOW_TO_SIGN);
    case ENOSYS:
        return fail(failure, "this kernel cannot load modules: use one that was built with "
                             "CONFIG_MODULES, " OR_USER_RUNTIME);
    case EEXIST:
        return fail(failure,
                    "a module named %s is loaded already, and a signed one cannot be given another "
                    "name: build a second with another -m",
                    name);
    case ENOEXEC:
    case ENOENT:
    case EINVAL:
        return fail(failure,
                    "the module does not fit this kernel (%s; dmesg says more): build it again "
                    "with the headers of this very kernel",
                    strerror(error));
    default:
        return fail(failure, "cannot load the module: %s", strerror(error));
    }
}

static bool is_signed(const struct text *file)
{
    size_t length = strlen(SIGNATURE_MARK);
    return file->length > length &&
           strcmp(file->bytes + file->length - length, SIGNATURE_MARK) == 0;
}

static bool insert(const struct text *file)
{
    char parameters[32];
    snprintf(parameters, sizeof parameters, "ptap_loader=%d", getpid());
    return syscall(SYS_init_module, file->bytes, file->length, parameters) == 0;
}

/* The module takes the run's name; or, if that is taken, one with this process's number too. */
static bool insert_named(struct kernel_run *run, struct text *file, struct failure *failure)
{
    char *name = kernel_module_name_field(file);
    if (!name)
        return fail(failure, "the module is damaged; build it again");
    const char *wanted = run->base.options->module_name;
    bool may_rename = !is_signed(file);
    if (may_rename && strcmp(name, "ptap_script") == 0 &&
        strncmp(wanted, "ptap_", strlen("ptap_")) == 0)
        snprintf(name, KERNEL_NAME_SIZE, "%s", wanted);
    bool is_loaded = insert(file);
    if (!is_loaded && errno == EEXIST && may_rename) {
        size_t length = strnlen(name, KERNEL_NAME_SIZE - sizeof "_2147483647");
        snprintf(name + length, KERNEL_NAME_SIZE - length, "_%d", getpid());
        is_loaded = insert(file);
    }
    if (!is_loaded)
        return explain_refusal(name, failure);
    snprintf(run->name, sizeof run->name, "%s", name);
    return true;
}

bool kernel_load(struct kernel_run *run, struct failure *failure)
{
    struct text file = {0};
    remove_leftovers();
    bool is_loaded = file_read(run->base.options->module_path, &file, failure) &&
                     check_release(&file, failure) && insert_named(run, &file, failure);
    text_release(&file);
    if (!is_loaded)
        return false;
    char path[sizeof "/proc/" PTAP_CONTROL_PREFIX + KERNEL_NAME_SIZE];
    snprintf(path, sizeof path, "/proc/" PTAP_CONTROL_PREFIX "%s", run->name);
    run->control = open(path, O_RDONLY | O_CLOEXEC);
    return run->control >= 0 || fail(failure, "cannot open %s: %m", path);
}

void kernel_unload(struct kernel_run *run)
{
    if (run->control >= 0)
        close(run->control);
    if (*run->name)
        remove_module(run->name);
}
