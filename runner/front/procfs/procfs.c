#include "runner/front/procfs/procfs.h"

#include "runner/front/procfs/folder.h"
#include "runner/front/procfs/input.h"
#include "runner/front/procfs/server.h"
#include "runner/session/report.h"
#include "support/file.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define KERNEL_FOLDERS "/proc/systemtap"

struct procfs {
    pid_t server; /* or 0 */
    int channel;  /* to it, or -1 */
    struct input *input;
};

static bool start_server(struct session *session, struct procfs *procfs, struct failure *failure)
{
    int ends[2];
    if (!channel_open(ends))
        return fail(failure, "cannot serve the procfs files: %m");
    procfs->channel = ends[0];
    if ((procfs->server = fork()) == 0) {
        close(ends[0]);
        procfs_server_main(session, ends[1]);
    }
    close(ends[1]);
    struct message answer;
    if (procfs->server < 0 || !channel_receive(procfs->channel, &answer))
        return fail(failure, "cannot start the process that serves the procfs files");
    bool is_ready = answer.kind == MESSAGE_DONE || fail(failure, "%s", text_string(&answer.body));
    if (is_ready)
        session->procfs_folder = memory_format("%s", text_string(&answer.body));
    message_release(&answer);
    return is_ready;
}

bool procfs_prepare(struct front *front, struct failure *failure)
{
    struct session *session = front->session;
    const struct runner_options *options = session->options;
    front->procfs = memory_allocate(sizeof *front->procfs);
    front->procfs->channel = -1;
    if (!(session->module.site_kinds & MODULE_PROCFS_KINDS))
        return true;
    if (session->module.is_kernel)
        session->procfs_folder =
            procfs_folder_choose(KERNEL_FOLDERS, options->module_name, session->front);
    else if (!start_server(session, front->procfs, failure))
        return false;
    setenv("PTAP_PROCFS", session->procfs_folder, true);
    if (strcmp(file_name(session->procfs_folder), options->module_name) != 0)
        report(options, SEVERITY_WARNING, "another run is named %s, so the procfs files are in %s",
               options->module_name, session->procfs_folder);
    else if (options->shows_progress || options->verbosity)
        report(options, SEVERITY_NOTE, "The procfs files are in %s.", session->procfs_folder);
    return true;
}

bool procfs_start(struct front *front)
{
    const struct module *module = &front->session->module;
    struct procfs *procfs = front->procfs;
    struct message start = {MESSAGE_STARTED, .descriptor = front->supervisor};
    return (procfs->channel < 0 || channel_send(procfs->channel, &start, true)) &&
           (!(module->site_kinds & MODULE_KIND(PTAP_SITE_INPUT)) ||
            (procfs->input = input_start(module, front->supervisor)));
}

void procfs_end(struct front *front)
{
    struct procfs *procfs = front->procfs;
    if (!procfs)
        return;
    input_stop(procfs->input);
    if (procfs->channel >= 0) {
        shutdown(procfs->channel, SHUT_RDWR);
        close(procfs->channel);
    }
    int status = 0;
    if (procfs->server > 0)
        TEMP_FAILURE_RETRY(waitpid(procfs->server, &status, 0));
    if (status)
        procfs_folders_clear_up();
    free(front->session->procfs_folder);
    free(procfs);
    front->procfs = NULL;
}
