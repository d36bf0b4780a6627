/* The module's description of itself: struct ptap_module, with its tables. */
#include "machine/translator/assembly.h"
#include "support/install/version.h"
#include "translator/emit/emitter.h"
#include "translator/emit/packed_sites.h"

#include <inttypes.h>

#define OPTIMIZED_SETTERS_MAX 16

/* C has no empty arrays, so a table without rows is a null pointer. */
void add_table(struct text *output, const char *type, const char *name, struct text *rows)
{
    if (rows->length)
        text_add_format(output, "\nstatic const struct %s %s[] = {\n%s};\n", type, name,
                        text_string(rows));
    else
        text_add_format(output, "\n#define %s NULL\n", name);
    text_release(rows);
}

static const char *index_text(struct emitter *emitter, uint32_t index)
{
    return index == PTAP_NONE ? "PTAP_NONE" : c_format(emitter, "%" PRIu32, index);
}

static void add_targets(struct emitter *emitter, struct text *output)
{
    const struct program *program = emitter->program;
    struct text rows = {0};
    VECTOR_EACH (object, &program->objects)
        text_add_format(&rows, "    {%s, %s, %" PRIu32 ", %d},\n", c_string(emitter, object->path),
                        c_string(emitter, object->identity), object->executable,
                        program_is_fixed(program, object->identity));
    add_table(output, "ptap_object", "module_objects", &rows);
    VECTOR_EACH (scope, &program->scopes)
        text_add_format(&rows, "    {%" PRId64 ", %s},\n", scope->pid,
                        index_text(emitter, scope->executable));
    add_table(output, "ptap_scope", "module_scopes", &rows);
}

static const char *c_string_or_null(struct emitter *emitter, const char *string)
{
    return string ? c_string(emitter, string) : "NULL";
}

/* The runner compares the kernel's build id before it loads the module. */
static void add_kernel_parts(struct emitter *emitter, struct text *output)
{
    const struct program *program = emitter->program;
    struct text rows = {0};
    VECTOR_EACH (part, &program->kernel_parts)
        text_add_format(&rows, "    {%s, %s, %s, %#" PRIx64 ", %" PRIu32 "},\n",
                        c_string(emitter, part->module), c_string_or_null(emitter, part->build_id),
                        c_string_or_null(emitter, part->anchor), part->address, part->is_per_cpu);
    add_table(output, "ptap_kernel_part", "module_kernel_parts", &rows);
    if (program->kernel_build_id)
        text_add_format(output,
                        "\n__attribute__((used, section(\".modinfo\"), aligned(1)))\n"
                        "static const char module_kernel[] = \"kernel_build_id=%s\";\n",
                        program->kernel_build_id);
}

const char *kind_text(struct emitter *emitter, enum ptap_site_kind kind)
{
#define NAMED(kind) [kind] = #kind
    static const char *const names[PTAP_SITE_KINDS] = {
        NAMED(PTAP_SITE_BEGIN),          NAMED(PTAP_SITE_END),
        NAMED(PTAP_SITE_ERROR),          NAMED(PTAP_SITE_TIMER),
        NAMED(PTAP_SITE_ENTRY),          NAMED(PTAP_SITE_STATEMENT),
        NAMED(PTAP_SITE_RETURN),         NAMED(PTAP_SITE_PROCESS_BEGIN),
        NAMED(PTAP_SITE_PROCESS_END),    NAMED(PTAP_SITE_THREAD_BEGIN),
        NAMED(PTAP_SITE_THREAD_END),     NAMED(PTAP_SITE_SYSCALL),
        NAMED(PTAP_SITE_SYSCALL_RETURN), NAMED(PTAP_SITE_KPROBE),
        NAMED(PTAP_SITE_ITRACE),         NAMED(PTAP_SITE_BTRACE),
        NAMED(PTAP_SITE_KPROBE_RETURN),  NAMED(PTAP_SITE_PROFILE),
        NAMED(PTAP_SITE_DATA),           NAMED(PTAP_SITE_THREAD_FINAL),
        NAMED(PTAP_SITE_PROCFS_READ),    NAMED(PTAP_SITE_PROCFS_WRITE),
        NAMED(PTAP_SITE_INPUT),          NAMED(PTAP_SITE_SUMMARY),
        NAMED(PTAP_SITE_TRACEPOINT),     NAMED(PTAP_SITE_KERNEL_DATA),
        NAMED(PTAP_SITE_PERF),           NAMED(PTAP_SITE_NETFILTER),
    };
    return names[kind] ? names[kind] : c_format(emitter, "%d", kind);
}

static const char *hex_text(struct emitter *emitter, uint64_t number)
{
    return c_format(emitter, "%#" PRIx64, number);
}

static void add_site(struct emitter *emitter, struct text *rows, const struct site *whole,
                     const char *handler, uint32_t probe)
{
    struct site site = site_for_module(*whole);
    text_add_format(rows, "    {.handler = %s, .kind = %s, .probe = %" PRIu32 ",\n    ", handler,
                    kind_text(emitter, site.kind), probe);
    if (site.data)
        text_add_format(rows, " .data = %s,", site.data);
#define ADD(field, text)                                                                           \
    if (site.field)                                                                                \
        text_add_format(rows, " ." #field " = %s,", text(emitter, site.field));
    SITE_NUMBERS(ADD)
    SITE_STRINGS(ADD)
    text_add(rows, "},\n");
}

/* Under --coverage one more probe, with an end site and an error site, runs after all others. */
static void add_coverage(struct emitter *emitter, struct text *output, struct text *sites,
                         struct text *probes)
{
    text_add(output, "\nstatic void report_coverage(struct ptap_context *context)\n{\n"
                     "    static const char *const lines[] = {\n");
    VECTOR_EACH (point, &emitter->coverage)
        text_add_format(output, "        %s,\n", c_string(emitter, *point));
    text_add_format(output,
                    "        NULL,\n    };\n"
                    "    ptap_report_coverage(context, lines, covered, %zu);\n}\n",
                    emitter->coverage.count);
    struct site site = {PTAP_SITE_END,          .scope = PTAP_NONE,  .object = PTAP_NONE,
                        .parameter = INT64_MAX, .point = "coverage", .function = ""};
    add_site(emitter, sites, &site, "report_coverage", emitter->program->probes.count);
    site.kind = PTAP_SITE_ERROR;
    add_site(emitter, sites, &site, "report_coverage", emitter->program->probes.count);
    text_add(probes, "    {\"coverage\", \"\", 0},\n");
}

static void add_sites(struct emitter *emitter, struct text *output, struct text *probes)
{
    struct text rows = {0};
    VECTOR_EACH (range, &emitter->program->ranges)
        text_add_format(&rows, "    {%#" PRIx64 ", %#" PRIx64 "},\n", range->start, range->end);
    add_table(output, "ptap_range", "module_ranges", &rows);
    VECTOR_EACH (site, &emitter->program->sites) {
        const struct handler *handler = (*site)->handler;
        add_site(emitter, &rows, *site, c_format(emitter, "handler_%" PRIu32, handler->index),
                 handler->probe->index);
    }
    if (emitter->options->coverage)
        add_coverage(emitter, output, &rows, probes);
    add_table(output, "ptap_site", "module_sites", &rows);
}

static void add_probes(struct emitter *emitter, struct text *output)
{
    struct text probes = {0};
    VECTOR_EACH (probe, &emitter->program->probes)
        text_add_format(&probes, "    {%s, %s, %d},\n", c_string(emitter, (*probe)->name),
                        c_string(emitter, span_text(emitter->arena, (*probe)->span)),
                        (*probe)->condition != NULL);
    if (packs_sites(emitter))
        add_packed_sites(emitter, output);
    else
        add_sites(emitter, output, &probes);
    add_table(output, "ptap_probe", "module_probes", &probes);
}

/* Returns whether any probe has a condition. */
static bool add_start(struct emitter *emitter, struct text *output, size_t probe_count)
{
    struct text calls = {0};
    VECTOR_EACH (probe, &emitter->program->probes)
        if ((*probe)->condition)
            text_add_format(&calls, "    condition_%" PRIu32 "(context);\n", (*probe)->index);
    bool has_conditions = calls.length;
    if (has_conditions)
        text_add_format(
            output,
            "\nPTAP_NOT_INLINED static void evaluate_conditions(struct ptap_context *context)\n"
            "{\n%s    context->must_arm = 0;\n}\n",
            text_string(&calls));
    text_release(&calls);
    text_add_format(output,
                    "\nstatic void start_module(struct ptap_context *context)\n{\n"
                    "    ptap_enable_probes(probe_states, %zu);\n%s}\n",
                    probe_count, has_conditions ? "    evaluate_conditions(context);\n" : "");
    return has_conditions;
}

bool is_settable(const struct variable *global)
{
    if (global->key_count || global->type == TYPE_STATISTIC)
        return false;
    return users_span(global->span).source || (!global->is_private && global->name[0] != '_');
}

/* Returns how many there are. */
static size_t add_setters(struct emitter *emitter, struct text *output, bool has_conditions)
{
    struct text rows = {0};
    size_t count = 0;
    VECTOR_EACH (item, &emitter->program->globals) {
        const struct variable *global = *item;
        if (!is_settable(global))
            continue;
        bool is_string = global->type == TYPE_STRING;
        text_add_format(output,
                        "\n%sstatic void set_%s(struct ptap_context *context, "
                        "int64_t number, const char *string)\n{\n",
                        count < OPTIMIZED_SETTERS_MAX ? "" : "PTAP_UNOPTIMIZED ",
                        global->identifier);
        text_add_format(output,
                        is_string ? "    ptap_string_copy(%s, string);\n" : "    %s = number;\n",
                        variable_text(emitter, global));
        text_add(output, has_conditions ? "    evaluate_conditions(context);\n}\n" : "}\n");
        text_add_format(&rows, "    {%s, %s, set_%s, &g_%s, %d},\n",
                        c_string(emitter, global->name),
                        is_string ? "PTAP_GLOBAL_STRING" : "PTAP_GLOBAL_LONG", global->identifier,
                        global->identifier, emitter->globals[global->index].is_sharded);
        count++;
    }
    add_table(output, "ptap_global", "module_globals", &rows);
    return count;
}

void add_description(struct emitter *emitter, struct text *output, uint64_t stack_size)
{
    const struct program *program = emitter->program;
    size_t extra = emitter->options->coverage;
    add_targets(emitter, output);
    add_kernel_parts(emitter, output);
    add_probes(emitter, output);
    const char *patterns = add_patterns(emitter, output);
    bool has_conditions = add_start(emitter, output, program->probes.count + extra);
    size_t global_count = add_setters(emitter, output, has_conditions);
    text_add_format(
        output,
        "\n__attribute__((visibility(\"default\"))) const struct ptap_module ptap_module = {\n"
        "    .magic = PTAP_MAGIC,\n"
        "    .version = 0x%s,\n"
        "    .needs = %#x,\n"
        "    .context_size = sizeof(struct ptap_context) + STATE_SIZE,\n"
        "    .stack_size = %" PRIu64 ",\n"
        "    .heap_size = %" PRIu64 ",\n",
        version_name,
        program->needs | (emitter->options->timing ? PTAP_NEEDS_TIMING : 0) |
            (emitter->has_tallies ? PTAP_NEEDS_TALLIES : 0),
        stack_size, heap_size(emitter));
    const struct {
        const char *name;
        size_t count;
    } tables[] = {
        {"object", program->objects.count},
        {"scope", program->scopes.count},
        {"range", program->ranges.count},
        {"site", program->sites.count + 2 * extra},
        {"probe", program->probes.count + extra},
        {"global", global_count},
        {"kernel_part", program->kernel_parts.count},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        text_add_format(output, "    .%ss = module_%ss,\n    .%s_count = %zu,\n", tables[i].name,
                        tables[i].name, tables[i].name, tables[i].count);
    if (packs_sites(emitter))
        text_add(output, "    .site_strings = module_site_strings,\n"
                         "    .site_pointers = module_site_pointers,\n");
    text_add_format(output,
                    "    .probe_states = probe_states,\n"
                    "    .locks = locks,\n"
                    "    .lock_count = %" PRIu32 ",\n"
                    "    .status = &ptap_status,\n"
                    "    .start = start_module,\n"
                    "    .control = ptap_control,\n"
                    "    .end_summary = ptap_end_summary,\n"
                    "    .hits = &ptap_hits,\n"
                    "%s};\n",
                    emitter->lock_count, patterns);
    text_add(output, "\n/* A blank note: the script takes its place if the module is saved. "
                     "*/\n" BLANK_NOTE_TEXT(PTAP_RECIPE_SECTION));
}
