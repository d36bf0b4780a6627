/* The values of single options. */
#include "commands/ptap/values.h"

#include "abi/records.h"
#include "commands/ptap/message.h"
#include "runner/roster/roster.h"
#include "support/file.h"

#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

enum {
    MOST_BUFFER_MEGABYTES = 4095,
    LEAST_SNAPSHOT_BYTES = 8,
    USUAL_SNAPSHOT_BYTES = 32768,
    LONGEST_MODULE_NAME = 55, /* as the kernel has it */
};

/* Reads a decimal number from 1 to `most`, and returns what follows it, or NULL. */
static const char *read_count(const char *text, uint64_t most, uint64_t *count)
{
    size_t length = strspn(text, DIGITS);
    *count = length ? strtoull(text, NULL, 10) : 0;
    return *count >= 1 && *count <= most ? text + length : NULL;
}

static bool read_whole_count(const char *text, uint64_t most, uint64_t *count)
{
    const char *rest = read_count(text + strspn(text, " \t"), most, count);
    return rest && !rest[strspn(rest, " \t\r\n")];
}

bool value_read_pass(const char *text, enum pass *pass)
{
    uint64_t number;
    if (!read_whole_count(text, PASS_RUN, &number))
        return refuse("-p takes a pass from 1 to 5, not '%s'", text);
    *pass = number;
    return true;
}

bool value_read_pid(const char *text, pid_t *pid)
{
    uint64_t number;
    if (!read_whole_count(text, INT_MAX, &number))
        return refuse("-x takes the number of one process, not '%s'", text);
    *pid = number;
    return true;
}

bool value_read_user(const char *text, uid_t *user)
{
    const struct passwd *entry = getpwnam(text);
    uint64_t number = 0;
    if (!entry && strcmp(text, "0") != 0 && !read_whole_count(text, UINT32_MAX - 1, &number))
        return refuse("--user takes a user's name or number, and there is no user '%s'", text);
    *user = entry ? entry->pw_uid : number;
    return true;
}

static const char *moved_into(struct arena *arena, char *path)
{
    const char *copy = path ? arena_string(arena, path) : NULL;
    free(path);
    return copy;
}

/* ssh may put the name into a ProxyCommand, which a shell reads. */
bool value_check_host(const char *text)
{
    return (*text && *text != '-' && !text[strspn(text, NAME_CHARACTERS "-.@:/%[]+=")]) ||
           refuse("--remote takes one HOST or USER@HOST, as ssh does, not '%s'", text);
}

bool value_read_cgroup(const char *text, struct arena *arena, const char **folder)
{
    struct failure failure;
    *folder = moved_into(arena, roster_find_cgroup(text, &failure));
    return *folder || refuse("%s", failure.message);
}

bool value_read_folder(const char *flag, const char *text, struct arena *arena, const char **folder)
{
    *folder = moved_into(arena, file_is_folder(text) ? realpath(text, NULL) : NULL);
    return *folder || refuse("%s takes a folder, and '%s' is none", flag, text);
}

bool value_read_buffer_size(const char *text, uint64_t *bytes)
{
    if (!read_whole_count(text, MOST_BUFFER_MEGABYTES, bytes))
        return refuse("-s takes megabytes from 1 to %d, not '%s'", MOST_BUFFER_MEGABYTES, text);
    *bytes <<= 20;
    return true;
}

bool value_read_file_limits(const char *text, uint64_t *bytes, unsigned *count)
{
    uint64_t files = 0;
    const char *rest = read_count(text, UINT32_MAX, bytes);
    if (!rest || (*rest && (*rest != ',' || !read_whole_count(rest + 1, INT_MAX, &files))))
        return refuse("-S takes MEGABYTES or MEGABYTES,FILES, each at least 1, not '%s'", text);
    *bytes <<= 20;
    *count = files;
    return true;
}

bool value_read_series(const char *text, uint64_t *count)
{
    return read_whole_count(text, INT_MAX, count) ||
           refuse("--max-series takes a number of series, at least 1, not '%s'", text);
}

bool value_read_seconds(const char *flag, const char *text, uint64_t *milliseconds)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || text[strspn(text, DIGITS ".")] || !(seconds >= 0.001 && seconds <= UINT32_MAX))
        return refuse("%s takes seconds, such as 10 or 0.5, not '%s'", flag, text);
    *milliseconds = (uint64_t)(seconds * 1e6) / 1000;
    return true;
}

static bool terminal_wants_color(void)
{
    const char *terminal = getenv("TERM"), *plain = getenv("NO_COLOR");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 && !(plain && *plain);
}

bool value_read_color(const char *text, bool *color)
{
    if (strcmp(text, "auto") == 0)
        *color = terminal_wants_color();
    else if (strcmp(text, "always") == 0 || strcmp(text, "never") == 0)
        *color = text[0] == 'a';
    else
        return refuse("--color takes always, never or auto, not '%s'", text);
    return true;
}

bool value_read_overflow(const char *text, enum runner_overflow *overflow)
{
    if (strcmp(text, "drop") == 0)
        *overflow = RUNNER_OVERFLOW_DROP;
    else if (strcmp(text, "wait") == 0)
        *overflow = RUNNER_OVERFLOW_WAIT;
    else
        return refuse("--overflow takes drop or wait, not '%s'", text);
    return true;
}

bool value_read_unwind(const char *text, unsigned *snapshot_bytes)
{
    static const char sized[] = "snapshot:";
    uint64_t bytes = strcmp(text, "snapshot") == 0 ? USUAL_SNAPSHOT_BYTES : 0;
    if (strncmp(text, sized, strlen(sized)) == 0) {
        const char *size = text + strlen(sized);
        if (!read_whole_count(size, PTAP_MOST_SNAPSHOT_BYTES, &bytes) ||
            bytes < LEAST_SNAPSHOT_BYTES)
            return refuse("--unwind=snapshot takes bytes from %d to %d, not '%s'",
                          LEAST_SNAPSHOT_BYTES, PTAP_MOST_SNAPSHOT_BYTES, size);
    } else if (!bytes && strcmp(text, "probe") != 0) {
        return refuse("--unwind takes probe, snapshot or snapshot:BYTES, not '%s'", text);
    }
    *snapshot_bytes = bytes;
    return true;
}

bool value_read_module_name(const char *text, struct arena *arena, const char **name)
{
    size_t length = strspn(text, NAME_CHARACTERS);
    const char *suffix = text + length;
    if (length == 0 || length > LONGEST_MODULE_NAME ||
        (*suffix && strcmp(suffix, ".so") != 0 && strcmp(suffix, ".ko") != 0))
        return refuse("-m takes a name of up to %d letters, digits and underscores, not '%s'",
                      LONGEST_MODULE_NAME, text);
    *name = arena_copy(arena, text, length);
    return true;
}

bool value_add_verbosity(const char *text, int verbosity[PASS_RUN + 1])
{
    size_t length = strspn(text, DIGITS);
    if (length == 0 || length > PASS_RUN || text[length])
        return refuse("--vp takes up to five digits, one for each pass, not '%s'", text);
    for (size_t i = 0; i < length; i++)
        verbosity[PASS_PARSE + i] += text[i] - '0';
    return true;
}

bool value_check_setting(const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS "$");
    return (length && text[length] == '=') || refuse("-G takes NAME=VALUE, not '%s'", text);
}

bool value_check_version(const char *text)
{
    return (strspn(text, DIGITS) && !text[strspn(text, DIGITS ".")]) ||
           refuse("--compatible takes a SystemTap version, such as 4.0, not '%s'", text);
}

bool value_read_runtime(const char *text, bool *is_kernel)
{
    *is_kernel = strcmp(text, "kernel") == 0;
    return *is_kernel || strcmp(text, "user") == 0 || strcmp(text, "dyninst") == 0 ||
           refuse("--runtime takes user or kernel, not '%s'", text);
}

bool value_check_privilege(const char *text)
{
    return strcmp(text, "stapdev") == 0 || strcmp(text, "stapsys") == 0 ||
           strcmp(text, "stapusr") == 0 ||
           refuse("--privilege takes stapdev, stapsys or stapusr, not '%s'", text);
}
