/* Finding other programs, and running them without a shell. */
#include "support/subprocess.h"

#include "support/clock.h"
#include "support/file.h"

#include "configured.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_OUTPUT = 1 << 30,
    MILLISECONDS_BETWEEN_LOOKS = 50,
};

static volatile sig_atomic_t running_group;

static bool is_executable(const char *path)
{
    return file_is_regular(path) && access(path, X_OK) == 0;
}

char *subprocess_find(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? memory_string(name) : NULL;
    const char *folder = getenv("PATH");
    if (!folder)
        folder = "/usr/local/bin:/usr/bin:/bin";
    for (;;) {
        int length = strcspn(folder, ":");
        char *path = memory_format("%.*s/%s", length ? length : 1, length ? folder : ".", name);
        if (is_executable(path))
            return path;
        free(path);
        if (!folder[length])
            return NULL;
        folder += length + 1;
    }
}

char *subprocess_find_compiler(struct failure *failure)
{
    const char *chosen = getenv("PTAP_CC");
    if (chosen && *chosen) {
        char *path = subprocess_find(chosen);
        if (!path)
            failure_set(failure, "no C compiler: PTAP_CC names '%s', which is not a program",
                        chosen);
        return path;
    }
    static const char *const names[] = {CONFIGURED_TOOL_PREFIX "cc", CONFIGURED_TOOL_PREFIX "gcc",
                                        CONFIGURED_TOOL_PREFIX "clang"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *path = subprocess_find(names[i]);
        if (path)
            return path;
    }
    if (*CONFIGURED_TOOL_PREFIX)
        failure_set(failure, "no C compiler: " CONFIGURED_TOOL_PREFIX
                             "gcc is not on PATH. Install it, or name another in PTAP_CC");
    else
        failure_set(failure, "no C compiler: none of cc, gcc and clang is on PATH. Install one "
                             "(apt install gcc), name one in PTAP_CC, or build the module on "
                             "another machine with -p4");
    return NULL;
}

static bool is_set_in(const char *const *variables, const char *setting)
{
    size_t length = strcspn(setting, "=") + 1;
    for (; variables && *variables; variables++)
        if (strncmp(*variables, setting, length) == 0)
            return true;
    return false;
}

static char **make_environment(const char *const *variables)
{
    VECTOR(char *) settings = {0};
    for (char **setting = environ; setting && *setting; setting++)
        if (!is_set_in(variables, *setting))
            VECTOR_PUSH(&settings, *setting);
    for (; variables && *variables; variables++)
        VECTOR_PUSH(&settings, (char *)*variables);
    VECTOR_PUSH(&settings, NULL);
    return settings.items;
}

/* Returns 0 or an errno. */
static int spawn(const struct subprocess *program, const int streams[3], pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
#if __GLIBC_PREREQ(2, 34)
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
#endif
    if (program->folder)
        posix_spawn_file_actions_addchdir_np(&actions, program->folder);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    short own_group = program->time_limit ? POSIX_SPAWN_SETSID : 0;
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | own_group);

    char **environment = make_environment(program->variables);
    int error = posix_spawnp(pid, program->words[0], &actions, &attributes,
                             (char *const *)program->words, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* A file rather than a pipe, so that there is no feeding to do and no SIGPIPE. */
static int open_input(const char *input)
{
    if (!input)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    int file = memfd_create("input", MFD_CLOEXEC);
    if (file >= 0 &&
        (!file_write_descriptor(file, input, strlen(input)) || lseek(file, 0, SEEK_SET) != 0)) {
        close(file);
        return -1;
    }
    return file;
}

static void close_stream(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void read_stream(struct pollfd *stream, struct text *text)
{
    if (!stream->revents)
        return;
    char block[65536];
    ssize_t size = read(stream->fd, block, sizeof block);
    if (size > 0)
        text_add_bytes(text, block, size);
    else if (size == 0 || errno != EINTR)
        close_stream(&stream->fd);
}

/* Leaves the process a zombie, so that its number cannot pass to another before the last kill. */
static bool has_exited(pid_t pid)
{
    siginfo_t information = {0};
    return waitid(P_PID, pid, &information, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           information.si_pid == pid;
}

/* Reads until the program has exited and its pipes are empty. What it left running may hold them
   open for ever. Without pidfds the exit is found by looking now and then. */
static void collect(pid_t pid, unsigned time_limit, struct pollfd watched[3],
                    struct subprocess_result *result)
{
    uint64_t deadline = clock_nanoseconds() + time_limit * 1000000ULL;
    for (;;) {
        bool exited = has_exited(pid);
        bool blind = watched[0].fd < 0 && watched[1].fd < 0 && watched[2].fd < 0;
        int patience = blind ? 1 : MILLISECONDS_BETWEEN_LOOKS;
        int ready = exited ? poll(watched, 2, 0) : poll(watched, 3, patience);
        if (ready > 0) {
            read_stream(&watched[0], &result->output);
            read_stream(&watched[1], &result->errors);
        }
        if (exited && ready == 0)
            return;
        result->timed_out = time_limit && clock_nanoseconds() > deadline;
        result->flooded = result->output.length + result->errors.length > MOST_OUTPUT;
        if (result->timed_out || result->flooded)
            return;
    }
}

static void finish(pid_t pid, bool leads_group, struct subprocess_result *result)
{
    if (leads_group)
        kill(-pid, SIGKILL);
    else if (result->flooded)
        kill(pid, SIGKILL);
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result->status = result->signal ? 128 + result->signal : WEXITSTATUS(status);
}

bool subprocess_run(const struct subprocess *program, struct subprocess_result *result,
                    struct failure *failure)
{
    *result = (struct subprocess_result){.status = 127};
    int input = open_input(program->input), output[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t pid = 0;
    bool opened = input >= 0 && pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0;
    int error = opened ? spawn(program, (int[]){input, output[1], errors[1]}, &pid) : errno;
    close_stream(&input);
    close_stream(&output[1]);
    close_stream(&errors[1]);

    struct pollfd watched[] = {{output[0], POLLIN, 0}, {errors[0], POLLIN, 0}, {-1, POLLIN, 0}};
    if (opened && !error) {
        if (program->time_limit)
            running_group = pid;
        watched[2].fd = syscall(SYS_pidfd_open, pid, 0);
        collect(pid, program->time_limit, watched, result);
        finish(pid, program->time_limit, result);
        running_group = 0;
    }
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        close_stream(&watched[i].fd);
    return !error || fail(failure, "cannot run %s: %s", program->words[0], strerror(error));
}

void subprocess_result_release(struct subprocess_result *result)
{
    text_release(&result->output);
    text_release(&result->errors);
}

void subprocess_kill_running(void)
{
    if (running_group)
        kill(-running_group, SIGKILL);
}
