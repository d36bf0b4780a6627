/* The ptap command: reads its options, checks the target, and runs the passes. */
#include "commands/ptap/command.h"
#include "commands/ptap/fleet.h"
#include "commands/ptap/message.h"
#include "commands/ptap/passes.h"
#include "commands/ptap/tools.h"
#include "commands/ptap/usage.h"
#include "runner/kernel/loader.h"
#include "runner/roster/roster.h"
#include "support/file.h"
#include "support/install/cache.h"
#include "support/proc/task.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#define OLDEST_LINUX "5.4"

/* If one of them were closed, some file of ours would take its number and receive its output. */
static void reserve_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            _exit(EXIT_FAILURE);
}

static bool check_linux(struct failure *failure)
{
    struct utsname system;
    uname(&system);
    return strverscmp(system.release, OLDEST_LINUX) >= 0 ||
           fail(failure, "a run needs Linux " OLDEST_LINUX " or later, and this is %s",
                system.release);
}

static void take_roster(struct options *options)
{
    struct runner_options *runner = &options->runner;
    struct pids roster = {0};
    roster_list(runner, getpid(), &roster);
    VECTOR_EACH (pid, &roster)
        VECTOR_PUSH_IN(&options->arena, &runner->roster, *pid);
    VECTOR_RELEASE(&roster);
    runner->target = runner->roster.count ? runner->roster.items[0] : 0;
    options->translator.target = runner->target;
    options->translator.roster = runner->roster;
    options->translator.targets = runner->targets;
}

/* A target that cannot be traced is refused before any time is spent on the script. */
static bool prepare_target(struct options *options, struct failure *failure)
{
    bool runs = (options->action == ACTION_MODULE || options->action == ACTION_SCRIPT) &&
                options->last_pass == PASS_RUN;
    if (runs && !check_linux(failure))
        return false;
    bool is_kernel = options->translator.kernel_runtime;
    VECTOR_EACH (pid, &options->runner.targets)
        if (runs && !(is_kernel ? kernel_check_loading : task_check_traceable)(*pid, failure))
            return false;
    if (runs && is_kernel && !kernel_check_loading(0, failure))
        return false;
    if (runs && options->runner.has_user && options->runner.user != getuid() && geteuid() != 0)
        return fail(failure, "only root can serve another user with --user");
    take_roster(options);
    if (!options->command)
        return true;
    struct command command;
    if (!command_split(options->command, &options->arena, &command, failure))
        return false;
    options->runner.command = command.words;
    options->translator.command_path = command.program;
    options->translator.command_words = (const char *const *)command.words;
    return !runs || command_check(&command, failure);
}

static int act(struct options *options)
{
    if (options->action == ACTION_HELP || options->action == ACTION_VERSION) {
        (options->action == ACTION_HELP ? usage_print_help : usage_print_version)();
        return EXIT_SUCCESS;
    }
    if (options->action == ACTION_LIST_TOOLS)
        return tools_list(&options->arena) ? EXIT_SUCCESS : EXIT_FAILURE;
    struct failure failure;
    if (!options->is_hub && !prepare_target(options, &failure)) {
        message_error("%s", failure.message);
        return EXIT_FAILURE;
    }
    if (options->temporary_folder)
        folder_choose_temporary(options->temporary_folder);
    if (options->disable_cache)
        cache_disable();
    if (options->is_hub)
        return fleet_run_hub(options);
    return (options->action == ACTION_MODULE ? passes_run_module : passes_run_script)(options);
}

int main(int count, char **words)
{
    reserve_standard_streams();
    struct options options;
    bool is_read = fleet_is_member(count, words) ? fleet_read_member(&options, words[2])
                                                 : options_read(&options, count, words);
    int status = is_read ? act(&options) : EXIT_FAILURE;
    arena_release(&options.arena);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        message_error("cannot write to standard output: %m");
        return EXIT_FAILURE;
    }
    return status;
}
