/* The ptap-ctl command: builds the index of markers, or passes a request to a running ptap. */
#include "binary/index/index.h"
#include "runner/front/control/socket.h"
#include "support/clock.h"

#include "config.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PROGRESS_INTERVAL (100 * 1000 * 1000)
#define CLEAR_LINE "\r\033[K"

static const char usage[] =
    "usage: ptap-ctl index [--forget] [DIR...]  build or refresh the index of markers\n"
    "       ptap-ctl PID list [PATH]            show the sites of a running ptap\n"
    "       ptap-ctl PID enable PATH...         switch on a site, or all at a level\n"
    "       ptap-ctl PID disable PATH...        switch them off\n"
    "       ptap-ctl PID get [GLOBAL]           show a global of the script, or all\n"
    "       ptap-ctl PID set GLOBAL VALUE       change one\n";

static void show_progress(const struct index_totals *totals)
{
    static uint64_t due;
    uint64_t now = clock_nanoseconds();
    if (now < due)
        return;
    due = now + PROGRESS_INTERVAL;
    fprintf(stderr, CLEAR_LINE "indexing: %zu files, %zu with markers", totals->files,
            totals->binaries);
}

static bool run_index(char **words, struct failure *failure)
{
    struct index_request request = {.progress = isatty(STDERR_FILENO) ? show_progress : NULL};
    for (; *words && **words == '-'; words++) {
        if (strcmp(*words, "--") == 0) {
            words++;
            break;
        }
        if (strcmp(*words, "--forget") != 0)
            return fail(failure, "index has no option %s", *words);
        request.forgets = true;
    }
    request.folders = (const char *const *)words;
    struct index_totals totals;
    bool is_done = index_refresh(&request, &totals, failure);
    if (request.progress)
        fputs(CLEAR_LINE, stderr);
    if (is_done)
        printf(
            "files: %zu; read: %zu; with markers: %zu; shared with all users: %zu; markers: %zu\n",
            totals.files, totals.read, totals.binaries, totals.shared, totals.markers);
    return is_done;
}

/* A refusal can come before the request has been read, so the answer is read in any case. */
static bool run_request(pid_t pid, char **words, struct failure *failure)
{
    int connection = control_connect(pid, failure);
    if (connection < 0)
        return false;
    struct text request = {0}, answer = {0};
    for (; *words; words++)
        text_add_bytes(&request, *words, strlen(*words) + 1);
    control_send(connection, request.bytes, request.length);
    shutdown(connection, SHUT_WR);
    file_read_descriptor(connection, &answer);
    close(connection);
    bool is_done = *text_string(&answer) == CONTROL_DONE;
    if (is_done)
        fwrite(answer.bytes + 1, 1, answer.length - 1, stdout);
    else
        failure_set(failure, "%s", answer.length ? answer.bytes + 1 : "ptap has ended");
    text_release(&answer);
    text_release(&request);
    return is_done;
}

static bool run(char **words, struct failure *failure)
{
    if (strcmp(*words, "-h") == 0 || strcmp(*words, "--help") == 0)
        return fputs(usage, stdout), true;
    if (strcmp(*words, "-V") == 0 || strcmp(*words, "--version") == 0)
        return puts("ptap-ctl " PACKAGE_VERSION), true;
    if (strcmp(*words, "index") == 0)
        return run_index(words + 1, failure);
    char *end;
    long pid = strtol(*words, &end, 10);
    if (*end || pid <= 0 || pid > INT_MAX)
        return fail(failure, "expected \"index\" or the id of a ptap process, not \"%s\"", *words);
    return run_request((pid_t)pid, words[1] ? words + 1 : (char *[]){"list", NULL}, failure);
}

int main(int count, char **words)
{
    struct failure failure;
    if (count < 2) {
        fputs(usage, stderr);
        return 1;
    }
    if (run(words + 1, &failure) &&
        ((fflush(stdout) == 0 && !ferror(stdout)) || fail(&failure, "cannot write the output: %m")))
        return 0;
    fprintf(stderr, "ptap-ctl: %s\n", failure.message);
    return 1;
}
