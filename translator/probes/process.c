/* What `process` and `library` mean in a probe point: which files, in which processes. Also the
   probes on a process's life and system calls, which need nothing more. */
#include "translator/probes/process.h"

#include "binary/elf/dynamic.h"
#include "binary/search/search.h"
#include "support/file.h"
#include "support/proc/task.h"
#include "translator/probes/process_files.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

const char *process_quote(struct arena *arena, const char *string)
{
    struct text text = {0};
    text_add_character(&text, '"');
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        if (*at == '"' || *at == '\\' || *at < ' ')
            text_add_format(&text, *at < ' ' ? "\\%03o" : "\\%c", *at);
        else
            text_add_character(&text, (char)*at);
    text_add_character(&text, '"');
    string = arena_copy(arena, text.bytes, text.length);
    text_release(&text);
    return string;
}

uint32_t process_object(struct translation *translation, struct binary *binary)
{
    return program_object(&translation->program, binary_path(binary), binary_identity(binary),
                          binary_is_executable(binary));
}

bool process_may_trace_any(struct translation *translation)
{
    const struct translator_options *options = translation->options;
    bool may = translator_has_targets(options) || options->kernel_runtime || translation->listing;
    translation->lacks_target |= !may;
    return may;
}

static bool check_pid(const struct translation *translation, int64_t pid, struct failure *failure)
{
    if (pid <= 0 || pid > INT_MAX)
        return fail(failure, "no such process: %" PRId64, pid);
    return translation->listing || translation->options->kernel_runtime ||
           task_check_traceable(pid, failure);
}

static binary_list find_programs(struct resolution *resolution, int64_t *pid,
                                 struct failure *failure)
{
    struct translation *translation = resolution->translation;
    const char *name = point_string(resolution->point, "process");
    if (name)
        return files_programs(translation, name, failure);
    struct binary *program = NULL;
    if (point_number(resolution->point, "process", pid))
        program = check_pid(translation, *pid, failure)
                      ? files_executable(translation, *pid, failure)
                      : NULL;
    else if (translation->options->target || translation->options->command_path)
        return files_targets(translation, failure);
    else if (translation->options->any_program)
        failure_set(failure, "this probe cannot be bound to a program at run time, so it needs one "
                             "now: name it, or give -c COMMAND or -x PID");
    else
        failure_set(failure, "a bare `process` needs a target: " NEEDS_A_TARGET);
    binary_list programs = {0};
    if (program)
        VECTOR_PUSH_IN(&translation->arena, &programs, program);
    return programs;
}

static bool binds_at_run_time(const struct resolution *resolution)
{
    const struct translation *translation = resolution->translation;
    return resolution->can_be_bound && !translation->listing &&
           !translation->options->kernel_runtime;
}

static void add_opening(struct resolution *resolution, struct opening opening,
                        const binary_list *known)
{
    struct translation *translation = resolution->translation;
    struct text numbers = {0};
    VECTOR_EACH (binary, known)
        text_add_format(&numbers, "%u ", process_object(translation, *binary));
    opening.known = arena_string(&translation->arena, text_string(&numbers));
    text_release(&numbers);
    if (binds_at_run_time(resolution))
        VECTOR_PUSH_IN(&translation->arena, &resolution->openings, opening);
}

static void add_targets(struct resolution *resolution, struct binary *program, pid_t pid,
                        process_target_list *targets, struct failure *failure)
{
    struct translation *translation = resolution->translation;
    struct arena *arena = &translation->arena;
    bool is_executable = binary_is_executable(program);
    if (!pid && !is_executable && !process_may_trace_any(translation)) {
        failure_set(failure, "%s is a shared library, which any process may load: " NEEDS_A_TARGET,
                    binary_path(program));
        return;
    }
    uint32_t executable = is_executable && !pid ? process_object(translation, program) : PTAP_NONE;
    uint32_t scope = program_scope(&translation->program, pid, executable);
    const char *prefix =
        arena_format(arena, "process(%s)", process_quote(arena, binary_path(program)));
    const char *pattern = point_string(resolution->point, "library");
    if (!pattern) {
        VECTOR_PUSH_IN(arena, targets, {program, scope, prefix});
        if (binds_at_run_time(resolution))
            add_opening(resolution, (struct opening){binary_path(program), "", .scope = scope},
                        &(binary_list){&program, 1, 1});
        resolution->pattern_flags = PTAP_PATTERN_NAMES_FILE;
        return;
    }
    pid = pid ?: files_process_of(translation, program);
    binary_list libraries = files_libraries(translation, program, pattern, pid, failure);
    files_add_later_libraries(translation, program, pattern, &libraries);
    /* The runner warns of a library that fits this, and that it cannot probe. */
    const char *files = files_library_pattern(translation, pattern);
    program_object(&translation->program, files, "", false);
    add_opening(resolution, (struct opening){files, prefix, .scope = scope}, &libraries);
    resolution->pattern_flags = pattern_has_wildcard(pattern) ? 0 : PTAP_PATTERN_NAMES_FILE;
    resolution->awaits_files |= (!libraries.count || pattern_has_wildcard(pattern)) &&
                                !resolution->is_alternative &&
                                (!is_executable || dynamic_interpreter(program));
    VECTOR_EACH (library, &libraries)
        VECTOR_PUSH_IN(arena, targets,
                       {*library, scope,
                        arena_format(arena, "%s.library(%s)", prefix,
                                     process_quote(arena, binary_path(*library)))});
}

static void await_any_program(struct resolution *resolution)
{
    struct translation *translation = resolution->translation;
    const char *library = point_string(resolution->point, "library");
    add_opening(resolution,
                (struct opening){library ? files_library_pattern(translation, library) : "",
                                 library ? "process" : "",
                                 .scope = program_scope(&translation->program, 0, PTAP_NONE)},
                &(binary_list){0});
    resolution->pattern_flags = PTAP_PATTERN_ANY_PROGRAM;
    resolution->awaits_files = true;
}

struct site *process_add_model(struct resolution *resolution, enum ptap_site_kind kind)
{
    if (resolution->sites.count || !resolution->awaits_files || !resolution->openings.count)
        return NULL;
    struct site *site = resolution_add_site(resolution, kind);
    site->is_model = true;
    site->payload = ARENA_NEW(&resolution->translation->arena, struct code_point);
    return site;
}

process_target_list process_find_targets(struct resolution *resolution)
{
    struct failure failure;
    int64_t pid = 0;
    process_target_list targets = {0};
    if (resolution->bound) {
        VECTOR_PUSH_IN(&resolution->translation->arena, &targets, *resolution->bound);
        return targets;
    }
    if (resolution->translation->options->any_program && binds_at_run_time(resolution) &&
        !point_find(resolution->point, "process")->argument) {
        await_any_program(resolution);
        return targets;
    }
    binary_list programs = find_programs(resolution, &pid, &failure);
    VECTOR_EACH (program, &programs)
        add_targets(resolution, *program, pid, &targets, &failure);
    const struct component *culprit =
        programs.count ? point_find(resolution->point, "library") : NULL;
    if (!targets.count)
        resolution_fail(resolution, culprit ?: point_find(resolution->point, "process"), "%s",
                        failure.message);
    return targets;
}

static const struct event {
    const char *first, *second; /* components that tell it from those below */
    const char *suffix;
    enum ptap_site_kind kind;
} events[] = {
    {"thread", "begin", ".thread.begin", PTAP_SITE_THREAD_BEGIN},
    {"thread", "end", ".thread.end", PTAP_SITE_THREAD_END},
    {"thread", "final", ".thread.final", PTAP_SITE_THREAD_FINAL},
    {"process", "begin", ".begin", PTAP_SITE_PROCESS_BEGIN},
    {"process", "end", ".end", PTAP_SITE_PROCESS_END},
    {"syscall", "return", ".syscall.return", PTAP_SITE_SYSCALL_RETURN},
    {"process", "syscall", ".syscall", PTAP_SITE_SYSCALL},
};

void process_add_event(struct resolution *resolution, enum ptap_site_kind kind, uint16_t flags,
                       const char *suffix)
{
    struct translation *translation = resolution->translation;
    const struct point *point = resolution->point;
    if (!point_find(point, "process")->argument && process_may_trace_any(translation)) {
        struct site *site = resolution_add_site(resolution, kind);
        site->flags = flags;
        struct binary *program =
            translation->options->any_program ? NULL : files_target(translation, NULL);
        site->scope = program_scope(&translation->program, 0, PTAP_NONE);
        if (program)
            site->point =
                arena_format(&translation->arena, "process(%s)%s",
                             process_quote(&translation->arena, binary_path(program)), suffix);
        return;
    }
    bool is_named = point_string(point, "process");
    process_target_list targets = process_find_targets(resolution);
    VECTOR_EACH (target, &targets) {
        if (is_named && !binary_is_executable(target->binary)) {
            resolution_fail(resolution, point_find(point, "process"),
                            "%s is a shared library, but %s needs a program",
                            binary_path(target->binary), suffix);
            continue;
        }
        struct site *site = resolution_add_site(resolution, kind);
        site->flags = flags;
        site->scope = target->scope;
        if (is_named)
            site->point = arena_format(&translation->arena, "%s%s", target->prefix, suffix);
    }
}

static void resolve_event(struct resolution *resolution)
{
    const struct event *event = events;
    while (!point_find(resolution->point, event->first) ||
           !point_find(resolution->point, event->second))
        event++;
    process_add_event(resolution, event->kind, 0, event->suffix);
}

const struct probe_family process_event_family = {
    .patterns = (const char *const[]){PROCESS_PATTERN "{,.thread}.{begin,end}",
                                      PROCESS_PATTERN ".thread.final",
                                      PROCESS_PATTERN ".syscall{,.return}", NULL},
    .resolve = resolve_event,
};
