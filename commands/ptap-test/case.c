/* Runs one case: saves its files, builds its target, runs ptap and judges the result. */
#include "commands/ptap-test/case.h"

#include "commands/ptap-test/expectation.h"
#include "commands/ptap-test/scratch.h"
#include "commands/ptap-test/target.h"
#include "commands/ptap-test/update.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct run {
    const struct job *job;
    const struct test_case *test;
    const struct settings *settings;
    unsigned time_limit;
    struct arena arena;
    struct text details;
};

static bool is_present(const char *name)
{
    char *path = subprocess_find(name);
    bool present = path || (strchr(name, '/') && access(name, R_OK) == 0);
    free(path);
    return present;
}

/* Sets `reason` if the case is to be skipped. */
static bool has_debug_registers(void)
{
    static char watched;
    struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                         .size = sizeof attributes,
                                         .bp_type = HW_BREAKPOINT_W,
                                         .bp_addr = (uintptr_t)&watched,
                                         .bp_len = sizeof watched,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return event >= 0 && close(event) == 0;
}

static bool is_met(const struct run *run, const char *need)
{
    if (strcmp(need, "debug-registers") == 0)
        return run->settings->kernel_runtime || has_debug_registers();
    if (strcmp(need, "--runtime=kernel") == 0)
        return run->settings->kernel_runtime;
    return is_present(need);
}

static bool find_obstacle(struct run *run, const char **reason)
{
    const struct section *user_only = test_case_section(run->test, SECTION_USER_ONLY);
    if (user_only && run->settings->kernel_runtime)
        *reason = line_trimmed(section_as_line(user_only, &run->arena), &run->arena);
    line_list needs = {0};
    if (!scratch_add_words(run->test, SECTION_REQUIRES, &run->arena, &needs, &run->details))
        return false;
    const char *compiler = target_optional_compiler(run->test, &run->arena);
    if (compiler)
        VECTOR_PUSH_IN(&run->arena, &needs, compiler);
    VECTOR_EACH (need, &needs)
        if (!*reason && !is_met(run, *need))
            *reason = arena_format(&run->arena, "needs %s", *need);
    return true;
}

static bool prepare(struct run *run)
{
    if (!scratch_save_files(run->test, &run->details) ||
        !target_provide(run->test, run->settings->work_folder, run->time_limit, &run->details))
        return false;
    const struct section *setup = test_case_section(run->test, SECTION_SETUP);
    return !setup || job_run_step((const char *[]){"/bin/sh", "-ec", setup->text, NULL},
                                  run->time_limit, &run->details);
}

/* The text of -c, or NULL. */
static const char *command_of(struct run *run)
{
    const struct section *command = test_case_section(run->test, SECTION_COMMAND);
    if (!command)
        return test_case_section(run->test, SECTION_TARGET) ? "./target" : NULL;
    size_t length = strlen(command->text);
    return length ? arena_copy(&run->arena, command->text, length - 1) : NULL;
}

static bool make_words(struct run *run, line_list *words)
{
    struct arena *arena = &run->arena;
    VECTOR_PUSH_IN(arena, words, run->settings->ptap);
    if (run->settings->kernel_runtime)
        VECTOR_PUSH_IN(arena, words, "--runtime=kernel");
    VECTOR_EACH (folder, &run->settings->tapset_path)
        VECTOR_PUSH_IN(arena, words, arena_format(arena, "-I%s", *folder));
    const char *command = command_of(run);
    if (command)
        VECTOR_PUSH_IN(arena, words, arena_format(arena, "-c%s", command));
    if (run->settings->coverage)
        VECTOR_PUSH_IN(arena, words,
                       arena_format(arena, "--coverage=%s/" JOB_COVERAGE, run->job->folder));
    if (test_case_section(run->test, SECTION_SCRIPT))
        VECTOR_PUSH_IN(arena, words, SCRIPT_NAME);
    bool split = scratch_add_words(run->test, SECTION_OPTIONS, arena, words, &run->details);
    VECTOR_PUSH_IN(arena, words, NULL);
    return split;
}

static bool judge(struct run *run, const struct subprocess_result *result)
{
    if (run->settings->update && update_propose(run->job, result, &run->details))
        return true;
    return expectations_hold(run->test, result, &run->details);
}

static bool run_ptap(struct run *run)
{
    line_list words = {0};
    if (!make_words(run, &words))
        return false;
    struct subprocess_result result;
    bool ended = job_run_program(words.items, run->time_limit, &result, &run->details);
    if (!ended) {
        details_add_output(&run->details, "stdout", &result.output);
        details_add_output(&run->details, "stderr", &result.errors);
    }
    bool passed = ended && judge(run, &result);
    subprocess_result_release(&result);
    return passed;
}

void case_run(const struct job *job, const struct settings *settings, struct text *outcome)
{
    struct run run = {.job = job, .test = job->test, .settings = settings};
    run.time_limit = test_case_number(job->test, SECTION_TIMEOUT, settings->time_limit);
    const char *reason = NULL;
    bool is_sound = find_obstacle(&run, &reason);
    if (reason)
        outcome_add_skip(outcome, reason);
    else if (is_sound && prepare(&run) && run_ptap(&run))
        text_add(outcome, "ok\n");
    else
        outcome_add_failure(outcome, "", text_string(&run.details));
    text_release(&run.details);
    arena_release(&run.arena);
}
