/* Pass 3: lays out the C file. The functions are written first, since what precedes them in the
   file depends on what they turn out to need. */
#include "translator/emit/emitter.h"

#include <inttypes.h>

/* For the runtime's own calls, and for embedded C, whose frames are unknown. */
#define RUNTIME_STACK (8 * 1024)
#define EMBEDDED_STACK (24 * 1024)
#define EMBEDDED_STRINGS 4
#define USERS_EMBEDDED_STACK (128 * 1024)
#define RECURSION_STACK_MAX ((uint64_t)256 * 1024 * 1024)

struct stack_plan {
    uint64_t margin; /* what a recursive function must find left when it is entered */
    uint64_t size;
};

static struct stack_plan plan_stack(const struct emitter *emitter)
{
    uint64_t below = RUNTIME_STACK;
    if (emitter->has_embedded)
        below += EMBEDDED_STACK + EMBEDDED_STRINGS * emitter->limits.values[LIMIT_STRING];
    /* A handler that settles the tallies calls other handlers. */
    if (emitter->has_tallies)
        below += RUNTIME_STACK + emitter->handler_depth;
    if (emitter->users_code.count)
        below += USERS_EMBEDDED_STACK;
    uint64_t frame = 0, depth = 0;
    VECTOR_EACH (function, &emitter->program->functions) {
        const struct function_plan *plan = &emitter->functions[(*function)->index];
        if ((*function)->is_recursive && plan->frame > frame)
            frame = plan->frame;
        if ((*function)->is_recursive && plan->depth > depth)
            depth = plan->depth;
    }
    uint64_t recursion = frame * emitter->limits.values[LIMIT_NESTING];
    struct stack_plan stack = {.margin = below + depth + frame};
    stack.size = emitter->handler_depth + emitter->condition_depth + stack.margin +
                 (recursion < RECURSION_STACK_MAX ? recursion : RECURSION_STACK_MAX);
    return stack;
}

static void add_limits(struct emitter *emitter, struct text *output, uint64_t stack_margin)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (limit != LIMIT_MEMORY || emitter->limits.given[limit])
            text_add_format(output, "#define %s %" PRId64 "\n", limit_name(limit),
                            emitter->limits.values[limit]);
    text_add_format(output, "#define STACK_MARGIN %" PRIu64 "\n", stack_margin);
    if (emitter->has_embedded || emitter->regex_size)
        text_add_format(output,
                        "#define STATE_SIZE (PTAP_STATE_SIZE(MAXSTRINGLEN, MAXBACKTRACE) + %zu)\n",
                        emitter->regex_size);
    else
        text_add(output, "#define STATE_SIZE 0\n");
    text_add_format(output,
                    "\nconst struct ptap_limits ptap_limits = {\n"
                    "    .string_size = MAXSTRINGLEN,\n"
                    "    .backtrace = MAXBACKTRACE,\n"
                    "    .state_size = STATE_SIZE,\n"
                    "    .regex_size = %zu,\n"
                    "    .suppress_errors = %d,\n"
                    "    .errors = MAXERRORS,\n"
                    "    .skipped = MAXSKIPPED,\n"
                    "    .lock_rounds = MAXTRYLOCK,\n"
                    "    .histogram_width = HIST_WIDTH,\n"
                    "    .histogram_elision = HIST_ELISION,\n"
                    "};\n\n",
                    emitter->regex_size, emitter->options->suppress_handler_errors);
}

/* With very many sites fewer contexts get a row of their own, to keep the module small. */
static void add_hit_counts(const struct emitter *emitter, struct text *output)
{
    size_t length = (emitter->program->sites.count + 2 + 7) / 8 * 8;
    size_t own = length <= 2048 ? 32 : length <= 16384 ? 12 : 6, shared = own / 2;
    text_add_format(output,
                    "static uint64_t hit_counts[%zu] __attribute__((aligned(64)));\n"
                    "const struct ptap_hits ptap_hits = {hit_counts, %zu, %zu, %zu};\n",
                    (own + shared) * length, length, own, shared);
}

/* Each array has a spare item, since C has no empty ones. */
static void add_state(struct emitter *emitter, struct text *output)
{
    text_add_format(output,
                    "_Static_assert(PTAP_SHARDS == %d, \"the translator counts the locks\");\n"
                    "static struct ptap_lock locks[%" PRIu32 " + 1];\n"
                    "static struct ptap_probe_state probe_states[%zu + 1];\n",
                    SHARDS, emitter->lock_count, emitter->program->probes.count);
    text_add_format(output, "static bool is_over[%zu + 1]; /* by the collectors' lock */\n",
                    emitter->groups.count);
    add_hit_counts(emitter, output);
    if (emitter->options->coverage)
        text_add_format(output, "static bool covered[%zu + 1];\n", emitter->coverage.count);
    text_add(output, "\n");
}

/* A read probe with no maxsize has a negative size until the limits are known. */
static void size_procfs_files(const struct emitter *emitter)
{
    VECTOR_EACH (site, &emitter->program->sites)
        if ((*site)->kind == PTAP_SITE_PROCFS_READ && (*site)->parameter < 0)
            (*site)->parameter = emitter->limits.values[LIMIT_PROCFS] - 1;
}

bool emit_program(const struct program *program, const struct emit_options *options,
                  struct text *output, struct emitted_data *data, struct failure *failure)
{
    struct arena arena = {0};
    struct emitter emitter = {program, options, .arena = &arena, .data = data};
    if (!limits_read(options, &emitter.limits, failure))
        return false;
    emitter.globals =
        arena_allocate(&arena, (program->globals.count + 1) * sizeof *emitter.globals);
    plan_tallies(&emitter);
    size_procfs_files(&emitter);
    use_stack_keys(program);
    survey_program(&emitter);
    find_thread_keys(&emitter);
    plan_locks(&emitter);
    plan_folds(&emitter);
    struct text bodies = {0};
    add_bodies(&emitter, &bodies);
    struct stack_plan stack = plan_stack(&emitter);

    text_add(output, "/* Generated by ptap. */\n");
    add_script_c_header(&emitter, output);
    text_add(output, "#include \"runtime/module.h\"\n\n");
    add_limits(&emitter, output, stack.margin);
    add_state(&emitter, output);
    add_globals(&emitter, output);
    text_add(output, text_string(&emitter.regexes));
    add_embedded_prelude(&emitter, output);
    text_add(output, text_string(&bodies));
    text_add(output, "\n#line 1 \"<description>\"\n");
    add_embedded_postlude(&emitter, output);
    add_description(&emitter, output, stack.size);

    text_release(&bodies);
    text_release(&emitter.regexes);
    table_release(&emitter.regex_names);
    arena_release(&arena);
    return true;
}
