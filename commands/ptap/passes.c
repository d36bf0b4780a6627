/* The five passes: parse, elaborate, translate, compile, run. */
#include "commands/ptap/passes.h"
#include "runner/runner.h"

#include "commands/ptap/compiler.h"
#include "commands/ptap/message.h"
#include "commands/ptap/rebuild.h"
#include "commands/ptap/runtime_choice.h"
#include "commands/ptap/user_scripts.h"
#include "runner/front/progress.h"
#include "support/clock.h"
#include "support/file.h"
#include "support/install/cache.h"
#include "translator/translator.h"

#include <malloc.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* In microseconds, with the children that have ended. */
struct times {
    uint64_t user, system, real;
};

struct job {
    struct options *options;
    const recipe *carried; /* if a module is being built again */
    struct translation *translation;
    struct program *program;
    struct text script_file, source;
    struct emitted_data data;
    struct built_module module;
    struct times pass_start;
};

static uint64_t microseconds(struct timeval time)
{
    return time.tv_sec * 1000000ULL + time.tv_usec;
}

static struct times times_now(void)
{
    struct rusage own, children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return (struct times){microseconds(own.ru_utime) + microseconds(children.ru_utime),
                          microseconds(own.ru_stime) + microseconds(children.ru_stime),
                          clock_nanoseconds() / 1000};
}

static void end_pass(struct job *job, enum pass pass, const char *what)
{
    struct times start = job->pass_start, now = times_now();
    if (job->options->verbosity[pass])
        fprintf(stderr, "Pass %d: %s in %.0fusr/%.0fsys/%.1freal ms.\n", pass, what,
                (now.user - start.user) / 1e3, (now.system - start.system) / 1e3,
                (now.real - start.real) / 1e3);
    job->pass_start = now;
}

/* The file may be a pipe, so it is read only once. */
static bool add_script_file(struct job *job, const char *path, const char *name)
{
    struct text *text = &job->script_file;
    struct failure failure;
    bool is_input = strcmp(path, "-") == 0;
    bool read = text->bytes ||
                (is_input ? file_read_descriptor_within(STDIN_FILENO, SOURCE_SIZE_MAX, text) ||
                                fail(&failure, "cannot read standard input: %m")
                          : file_read_within(path, SOURCE_SIZE_MAX, text, &failure));
    if (read)
        translator_add_script(job->translation, strcmp(name, "-") == 0 ? "<input>" : name,
                              text_string(text), text->length);
    else if (strstr(path, "probe ") && strpbrk(path, "{<"))
        message_error("%s; to run this text as a script, put -e before it", failure.message);
    else
        message_error("%s", failure.message);
    return read;
}

static bool start_coverage(struct job *job)
{
    struct text lines = {0};
    user_scripts_list_coverage(job->translation, &lines);
    struct failure failure;
    bool written =
        file_write(job->options->runner.coverage_path, lines.bytes, lines.length, &failure);
    text_release(&lines);
    return written || refuse("%s", failure.message);
}

static bool parse(struct job *job)
{
    const struct options *options = job->options;
    VECTOR_EACH (tapset, &options->carried_tapsets)
        translator_add_tapset(job->translation, tapset->name, tapset->value, tapset->size);
    VECTOR_EACH (script, &options->carried_scripts)
        translator_add_script(job->translation, script->name, script->value, script->size);
    if (options->script)
        translator_add_script(job->translation, "<input>", options->script,
                              strlen(options->script));
    /* A tool is known by the same name wherever it was built. */
    const char *file = options->tool
                           ? arena_format(&job->options->arena, "tools/%s.stp", options->tool)
                           : options->file;
    if (options->file && !add_script_file(job, options->sent_file ?: options->file, file))
        return false;
    for (size_t i = 0; i < options->extra_scripts.count; i++) {
        const char *script = options->extra_scripts.items[i];
        const char *name = arena_format(&job->options->arena, "<input %zu>", i + 2);
        translator_add_script(job->translation, name, script, strlen(script));
    }
    if (!translator_parse(job->translation))
        return false;
    size_t tapsets;
    translator_tapsets(job->translation, &tapsets);
    end_pass(
        job, PASS_PARSE,
        arena_format(&job->options->arena, "parsed user script and %zu library scripts", tapsets));
    if (options->last_pass == PASS_PARSE && options->action == ACTION_SCRIPT)
        translator_print_parsed(job->translation, stdout);
    return !options->runner.coverage_path || start_coverage(job);
}

static bool list(struct job *job)
{
    switch (job->options->action) {
    case ACTION_DUMP_PROBE_TYPES:
        return translator_dump_probe_types(job->translation, stdout);
    case ACTION_DUMP_PROBE_ALIASES:
        return translator_dump_probe_aliases(job->translation, stdout);
    case ACTION_DUMP_FUNCTIONS:
        return translator_dump_functions(job->translation, stdout);
    default:
        return translator_list(job->translation, job->options->points,
                               job->options->action == ACTION_LIST_VARIABLES, stdout);
    }
}

static bool elaborate(struct job *job)
{
    job->program = translator_elaborate(job->translation);
    return job->program &&
           (!job->carried || rebuild_check_debuginfo(job->carried, job->translation));
}

static bool translate(struct job *job)
{
    struct failure failure;
    bool is_only_c = job->options->translator.kernel_runtime || job->options->runner.courier ||
                     job->options->last_pass == PASS_TRANSLATE;
    if (!emit_program(job->program, &job->options->emit, &job->source,
                      is_only_c ? NULL : &job->data, &failure))
        return refuse("%s", failure.message);
    end_pass(
        job, PASS_TRANSLATE,
        arena_format(&job->options->arena, "translated to %zu bytes of C", job->source.length));
    if (job->options->last_pass == PASS_TRANSLATE)
        fputs(text_string(&job->source), stdout);
    return true;
}

/* -m saves the module, with its recipe, in the current folder. So does -p4 if the cache cannot. */
static bool save_module(struct job *job)
{
    struct options *options = job->options;
    bool is_last = options->last_pass == PASS_COMPILE;
    if (!is_last && !options->module_name)
        return true;
    struct text *bytes = &job->module.bytes;
    struct failure failure;
    recipe fields = rebuild_describe(options, job->translation);
    if (!recipe_attach(&fields, bytes, &failure))
        return refuse("%s", failure.message);
    if (!options->module_name)
        cache_put(job->module.kind, job->module.key, bytes->bytes, bytes->length);
    char *path = options->module_name ? NULL : cache_path(job->module.kind, job->module.key);
    bool saved = true;
    if (!path) {
        path = memory_format("%s.%s", options->runner.module_name, job->module.kind);
        saved = file_replace(path, bytes->bytes, bytes->length, &failure);
    }
    if (saved && is_last)
        puts(path);
    free(path);
    return saved || refuse("%s", failure.message);
}

static bool compile(struct job *job)
{
    struct options *options = job->options;
    struct compiler_run compilation = {
        .source = &job->source,
        .data = &job->data,
        .courier = options->runner.courier,
        .kernel = options->translator.kernel_runtime ? &options->kernel : NULL,
        .has_user_c = user_scripts_contain(job->translation, "%{") ||
                      user_scripts_contain(job->translation, "@const"),
        .has_includes = user_scripts_include_headers(job->translation),
        .has_macros = options->definitions.count,
        .keep = options->keep,
        .ignore_cached = options->poison_cache,
        .verbosity = options->verbosity[PASS_COMPILE],
    };
    if (!compiler_build(&compilation, &job->module))
        return false;
    const char *name = options->module_name;
    if (!name)
        name = arena_format(&options->arena, "ptap_%.16s", digest_name(job->module.key).text);
    if (!options->runner.is_prebuilt)
        options->runner.module_name = name;
    end_pass(job, PASS_COMPILE,
             arena_format(&options->arena, "%s \"%s.%s\"",
                          job->module.was_cached ? "using cached" : "compiled C into", name,
                          job->module.kind));
    return save_module(job);
}

static bool with_progress(struct job *job, const char *activity, bool (*pass)(struct job *))
{
    if (job->options->runner.shows_progress)
        progress_begin(activity);
    bool is_done = pass(job);
    progress_end();
    return is_done;
}

/* Passes 1 and 2, or a listing. */
static bool analyze(struct job *job)
{
    struct options *options = job->options;
    struct runtime_choice choice;
    bool is_done;
    do {
        translator_release(job->translation);
        job->translation = translator_new(&options->translator);
        runtime_choice_begin(&choice, options, job->translation);
        is_done = parse(job) &&
                  (options->action != ACTION_SCRIPT
                       ? list(job)
                       : options->last_pass == PASS_PARSE ||
                             with_progress(job, "Reading symbols and debuginfo...", elaborate));
    } while (runtime_choice_make(&choice, is_done));
    return is_done;
}

static bool build(struct job *job)
{
    enum pass last = job->options->last_pass;
    if (!analyze(job))
        return false;
    if (job->options->action != ACTION_SCRIPT || last == PASS_PARSE)
        return true;
    end_pass(job, PASS_ELABORATE, "analyzed script");
    if (last == PASS_ELABORATE) {
        translator_print_elaborated(job->translation, stdout);
        return true;
    }
    return with_progress(job, "Translating the script...", translate) &&
           (last == PASS_TRANSLATE || with_progress(job, "Compiling the script...", compile));
}

static bool hand_over(struct job *job)
{
    const struct text *bytes = &job->module.bytes;
    job->options->runner.module_path = options_hold_file(job->options, bytes->bytes, bytes->length);
    return job->options->runner.module_path;
}

static int run(struct job *job)
{
    if (job->options->verbosity[PASS_RUN])
        fputs("Pass 5: starting run.\n", stderr);
    fflush(NULL);
    int status = runner_run(&job->options->runner);
    end_pass(job, PASS_RUN, "run completed");
    return status;
}

static bool runs(const struct options *options)
{
    return options->action == ACTION_SCRIPT && options->last_pass == PASS_RUN;
}

/* All before the run, and then nothing of it is left but the module. */
static bool make_ready(struct job *job)
{
    bool is_ready = build(job) && (!runs(job->options) || hand_over(job));
    translator_release(job->translation);
    text_release(&job->script_file);
    text_release(&job->source);
    text_release(&job->data.bytes);
    text_release(&job->module.bytes);
    /* The run may last for days, and debuginfo can have taken gigabytes. */
    malloc_trim(0);
    return is_ready;
}

int passes_run_script(struct options *options)
{
    struct job job = {.options = options, .pass_start = times_now()};
    if (!make_ready(&job))
        return EXIT_FAILURE;
    return runs(options) ? run(&job) : EXIT_SUCCESS;
}

static int rebuild(const struct options *given, const recipe *fields)
{
    struct options options;
    struct job job = {.options = &options, .carried = fields, .pass_start = times_now()};
    int status = EXIT_FAILURE;
    if (rebuild_prepare(given, fields, &options) && make_ready(&job))
        status = runs(&options) ? run(&job) : EXIT_SUCCESS;
    else
        rebuild_advise(given);
    arena_release(&options.arena);
    return status;
}

int passes_run_module(struct options *options)
{
    recipe fields = {0};
    struct failure failure;
    const char *path = options->sent_file ?: options->file;
    if (!recipe_read(path, &options->arena, &fields, &failure)) {
        message_error("%s", failure.message);
        return EXIT_FAILURE;
    }
    if (options->last_pass != PASS_RUN)
        return rebuild(options, &fields);
    const char *name = file_name(options->file);
    options->runner.module_path = path;
    options->runner.is_prebuilt = true;
    options->runner.module_name = arena_copy(&options->arena, name, strcspn(name, "."));
    struct job job = {.options = options, .pass_start = times_now()};
    return rebuild_is_due(&fields) ? rebuild(options, &fields) : run(&job);
}
