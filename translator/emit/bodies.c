/* The C functions: one for each function, condition and handler of the script. */
#include "machine/runtime/kernel.h"
#include "translator/core/options.h"
#include "translator/emit/emitter.h"

#include <inttypes.h>

#define FRAME_OVERHEAD 256
/* Where a stack has windows, a move to the next wastes up to so many times what was used of the
   last, and never more than the second. */
#define WINDOW_WASTE_FACTOR 16
#define WINDOW_WASTE_MOST (80 * 1024)

/* How much C is optimised: in one function, where the time that it takes grows faster than the
   function; in all that frequent events run; and in all the rest. */
#define SMALL_FUNCTION_MAX 512
#define OPTIMIZED_FUNCTION_MAX (40 * 1024)
#define OPTIMIZED_FREQUENT_MAX (512 * 1024)
#define OPTIMIZED_OTHER_MAX (48 * 1024)

static void begin_body(struct emitter *emitter, struct c_function *body,
                       const variable_list *locals)
{
    static const variable_list none;
    *body = (struct c_function){.locals = locals ? locals : &none, .depth = 1, .failure = "out"};
    emitter->body = body;
}

static uint64_t string_bytes(const struct emitter *emitter, uint64_t count)
{
    return count * (emitter->limits.values[LIMIT_STRING] + 32);
}

static bool has_windows(const struct emitter *emitter)
{
    return PTAP_KERNEL_HAS_WINDOWS && emitter->program->options->kernel_runtime;
}

static uint64_t count_strings(const struct c_function *body)
{
    uint64_t strings = body->strings_most;
    VECTOR_EACH (local, body->locals)
        strings += (*local)->type == TYPE_STRING;
    return strings;
}

/* `number` counts the function's strings. */
static void declare_string(struct emitter *emitter, struct text *output, const char *name,
                           uint64_t number)
{
    if (has_windows(emitter))
        text_add_format(output, "    char *const %s = room + %" PRIu64 ";\n", name,
                        string_bytes(emitter, number) & -16);
    else
        text_add_format(output, "    PTAP_BLOCK_ALIGNED char %s[MAXSTRINGLEN];\n", name);
}

static void add_declarations(struct emitter *emitter, struct text *output)
{
    struct c_function *body = emitter->body;
    uint64_t strings = 0;
    if (has_windows(emitter))
        text_add_format(output, "    %sPTAP_STACK_ROOM(%" PRIu64 ");\n",
                        count_strings(body) ? "char *const room = " : "",
                        string_bytes(emitter, count_strings(body)));
    VECTOR_EACH (local, body->locals) {
        const char *name = variable_text(emitter, *local);
        if ((*local)->type == TYPE_STRING)
            declare_string(emitter, output, name, strings++);
        text_add_format(
            output,
            (*local)->type == TYPE_STRING ? "    %s[0] = '\\0';\n" : "    int64_t %s = 0;\n", name);
    }
    for (unsigned i = 1; i <= body->strings_most; i++)
        declare_string(emitter, output, arena_format(emitter->arena, "text%u", i), strings++);
    if (body->sort_flags)
        text_add_format(output, "    bool is_sorted[%u] = {false};\n", body->sort_flags);
    if (body->cells_most)
        text_add_format(output, "    int64_t cells[%u];\n", body->cells_most);
}

static uint64_t frame_size(const struct emitter *emitter)
{
    const struct c_function *body = emitter->body;
    uint64_t words = body->names + body->cells_most + body->locals->count;
    if (body->function)
        words += body->function->parameters.count;
    return FRAME_OVERHEAD + 2 * BYTES_PER_CELL * words +
           string_bytes(emitter, count_strings(body)) + body->other_bytes;
}

static bool is_optimized(struct emitter *emitter)
{
    const struct c_function *body = emitter->body;
    if (body->code.length > OPTIMIZED_FUNCTION_MAX)
        return false;
    size_t size = emitter->optimized[body->is_frequent] += body->code.length;
    return size <= (body->is_frequent ? OPTIMIZED_FREQUENT_MAX : OPTIMIZED_OTHER_MAX);
}

/* Adds the finished function to `output`, and returns the size of its frame. */
static uint64_t end_body(struct emitter *emitter, struct text *output, const char *signature)
{
    struct c_function *body = emitter->body;
    uint64_t frame = frame_size(emitter);
    if (!is_optimized(emitter))
        text_add(output, "PTAP_UNOPTIMIZED ");
    else if (body->function && frame > string_bytes(emitter, 1) + FRAME_OVERHEAD)
        text_add(output, "PTAP_NOT_INLINED ");
    /* A handler that calls nothing can run in its stub. */
    else if (body->function && body->is_frequent && body->code.length <= SMALL_FUNCTION_MAX)
        text_add(output, "inline ");
    text_add_format(output, "%s\n{\n", signature);
    add_declarations(emitter, output);
    text_add_format(output, "%s}\n", text_string(&body->code));
    text_release(&body->code);
    emitter->body = NULL;
    uint64_t waste = has_windows(emitter) ? WINDOW_WASTE_FACTOR * frame : 0;
    return frame + (waste < WINDOW_WASTE_MOST ? waste : WINDOW_WASTE_MOST);
}

struct search {
    const struct variable *variable;
    bool found;
};

static bool names(const struct node *node, const struct variable *variable)
{
    return node && node->kind == NODE_VARIABLE && node->variable == variable;
}

static bool find_store(struct node *node, void *data)
{
    struct search *search = data;
    if (node->kind == NODE_ASSIGN || node->kind == NODE_DELETE)
        search->found |= names(node->left, search->variable);
    if (node->kind == NODE_FOREACH || node->kind == NODE_TRY)
        search->found |= names(node->value, search->variable);
    if (node->kind == NODE_FOREACH)
        VECTOR_EACH (key, &node->keys->items)
            search->found |= names(*key, search->variable);
    return !search->found;
}

/* A string is passed by address, and copied only by a function that may change it. */
static bool is_copied(const struct function *function, const struct variable *parameter)
{
    if (parameter->type != TYPE_STRING)
        return false;
    if (function->embedded)
        return function->embedded->is_scripts && !function->embedded->unmodified_arguments;
    struct search search = {parameter, false};
    node_walk(function->body, find_store, &search);
    return search.found;
}

static const char *function_signature(struct emitter *emitter, const struct function *function)
{
    const char *result = function->embedded ? "ptap_result" : "result";
    bool returns_long = function->type == TYPE_LONG && !function->embedded;
    struct text text = {0};
    text_add_format(&text, "static %s f_%s(struct ptap_context *context",
                    returns_long ? "int64_t" : "void", function->identifier);
    if (function->type != TYPE_NONE && !returns_long)
        text_add_format(&text, ", %s *%s", function->type == TYPE_LONG ? "int64_t" : "char",
                        result);
    VECTOR_EACH (parameter, &function->parameters)
        text_add_format(&text, ", %s%s_%s",
                        (*parameter)->type == TYPE_STRING ? "const char *" : "int64_t ",
                        is_copied(function, *parameter) ? "given" : "l", (*parameter)->identifier);
    const char *signature = c_format(emitter, "%s)", text_string(&text));
    text_release(&text);
    return signature;
}

static void copy_parameters(struct emitter *emitter, const struct function *function)
{
    VECTOR_EACH (parameter, &function->parameters) {
        if (!is_copied(function, *parameter))
            continue;
        const char *name = (*parameter)->identifier;
        line(emitter,
             has_windows(emitter) ? "char *const l_%s = PTAP_STACK_ROOM(MAXSTRINGLEN);"
                                  : "char l_%s[MAXSTRINGLEN];",
             name);
        emitter->body->other_bytes += has_windows(emitter) ? WINDOW_WASTE_MOST : 0;
        line(emitter, "ptap_string_copy(l_%s, given_%s);", name, name);
        emitter->body->other_bytes += string_bytes(emitter, 1);
    }
}

static void emit_script_body(struct emitter *emitter, const struct function *function)
{
    if (function->type != TYPE_NONE)
        line(emitter, function->type == TYPE_LONG ? "int64_t result = 0;" : "result[0] = '\\0';");
    bool nests = function->is_recursive ||
                 (emitter->limits.given[LIMIT_NESTING] && users_span(function->span).source);
    if (nests)
        fail_if(emitter, "context->nesting++ >= MAXNESTING", "PTAP_TOO_DEEP", NULL);
    if (function->is_recursive)
        fail_if(emitter, "ptap_stack_is_short(context, STACK_MARGIN)", "PTAP_OUT_OF_STACK", NULL);
    emit_counted(emitter, function->body, emitter->functions[function->index].counts_actions);
    label(emitter, "out");
    if (nests)
        line(emitter, "context->nesting--;");
    if (function->type == TYPE_LONG)
        line(emitter, "return result;");
}

static void add_function(struct emitter *emitter, struct text *output,
                         const struct function *function)
{
    struct c_function body;
    begin_body(emitter, &body, &function->locals);
    struct function_plan *plan = &emitter->functions[function->index];
    body.function = function;
    body.effects = &function->effects;
    body.is_frequent = plan->is_frequent;
    if (function->script->source->kind != SOURCE_SYNTHETIC)
        cover(emitter, "function", function->name, function->span);
    copy_parameters(emitter, function);
    if (function->embedded)
        emit_embedded_body(emitter, function);
    else
        emit_script_body(emitter, function);
    text_add(output, "\n");
    add_line_directive(emitter, output, function->span);
    plan->frame = end_body(emitter, output, function_signature(emitter, function));
    plan->depth = plan->frame + body.callee_depth;
}

static bool has_tallied_handler(const struct emitter *emitter, const struct probe *probe)
{
    if (emitter->has_tallies)
        VECTOR_EACH (handler, &emitter->program->handlers)
            if ((*handler)->probe == probe && is_tallied(emitter, *handler))
                return true;
    return false;
}

/* The probe is on for as long as its condition, evaluated after each change, is true. */
static void add_condition(struct emitter *emitter, struct text *output, const struct probe *probe)
{
    struct c_function body;
    begin_body(emitter, &body, NULL);
    body.is_frequent = true;
    mark_line(emitter, probe->condition->span);
    bool is_counted = has_tallied_handler(emitter, probe);
    if (is_counted)
        line(emitter, "bool was_enabled = ptap_is_enabled(&probe_states[%" PRIu32 "]);",
             probe->index);
    line(emitter,
         probe->is_movable ? "ptap_set_address(context, &probe_states[%" PRIu32 "], %s);"
                           : "ptap_set_condition(context, &probe_states[%" PRIu32 "], %s != 0);",
         probe->index, emit_value(emitter, probe->condition).text);
    if (is_counted) {
        line(emitter, "if (ptap_is_enabled(&probe_states[%" PRIu32 "]) != was_enabled)",
             probe->index);
        line(emitter, "    ptap_host_close_tallies();");
    }
    if (body.must_finish) {
        label(emitter, "out");
        line(emitter, "ptap_finish(context);");
    }
    text_add_format(output, "\n/* The condition of %s */\n", c_comment(emitter, probe->name));
    uint64_t frame = end_body(
        emitter, output,
        c_format(emitter, "static void condition_%" PRIu32 "(struct ptap_context *context)",
                 probe->index));
    if (frame + body.callee_depth > emitter->condition_depth)
        emitter->condition_depth = frame + body.callee_depth;
}

/* Writes the script's part of a handler. Whether actions are counted is known only afterwards. */
static void emit_handler_body(struct emitter *emitter, const struct handler *handler)
{
    struct c_function *body = emitter->body;
    struct text before = body->code;
    body->code = (struct text){0};
    cover(emitter, "handler", handler->probe->name, handler->probe->span);
    if (body->is_frequent)
        line(emitter, "PTAP_HAS_NO_ERROR();");
    emit_folds(emitter, handler);
    if (is_summary(handler)) {
        line(emitter, "ptap_summary_enter(context);");
        emit_metrics(emitter, handler);
    }
    emit_counted(emitter, handler->body, false);
    struct text script = body->code;
    body->code = before;
    if (body->spends_actions)
        line(emitter, "context->actions = %s;",
             limit_name(may_run_alone(handler) ? LIMIT_ACTIONS_ALONE : LIMIT_ACTIONS));
    text_add(&body->code, text_string(&script));
    text_release(&script);
    label(emitter, "out");
    if (body->is_frequent && body->must_finish && !handler->affected.count &&
        !emitter->options->timing) {
        line(emitter, "if (ptap_is_settled(context)) {");
        emit_unlock(emitter, handler, true);
        line(emitter, "return;");
        line(emitter, "}");
    }
    emit_exit_note(emitter, handler);
    if (depends_on_tallies(emitter, handler) && may_exit(emitter, handler->body))
        line(emitter, "ptap_end_tallies_on_exit(context);");
    if (body->must_finish)
        emit_finish(emitter, handler);
    if (is_summary(handler))
        line(emitter, "ptap_summary_leave(context);");
    VECTOR_EACH (probe, &handler->affected)
        line(emitter, "condition_%" PRIu32 "(context);", (*probe)->index);
}

static const char *site_number(struct emitter *emitter, const struct handler *handler)
{
    const struct pattern *pattern = handler->probe->pattern;
    if (handler->sites.count == 1 && (!pattern || pattern->is_closed))
        return c_format(emitter, "%zu", emitter->sites_passed);
    return emitter->program->patterns.count ? "context->host.site->number"
                                            : "context->host.site - ptap_module.sites";
}

/* Live control and scrapes show these counts. */
static bool is_counted(const struct site *site)
{
    if (site->is_model)
        return site->kind != PTAP_SITE_BEGIN;
    return site->object != PTAP_NONE || site->kind == PTAP_SITE_SYSCALL ||
           site->kind == PTAP_SITE_SYSCALL_RETURN || site->kind == PTAP_SITE_PROFILE ||
           ptap_kind_is_in_kernel(site->kind);
}

static void emit_handler(struct emitter *emitter, const struct handler *handler)
{
    const char *state = c_format(emitter, "&probe_states[%" PRIu32 "]", handler->probe->index);
    /* What a tally has counted came while the condition held. */
    const char *is_off = c_format(emitter, "%s!ptap_is_enabled(%s)",
                                  emitter->body->is_tallied ? "!context->weight && " : "", state);
    if (handler->probe->condition) {
        line(emitter, "if (%s)", is_off);
        line(emitter, "    return;");
    }
    if (depends_on_tallies(emitter, handler))
        line(emitter, "ptap_host_settle_tallies(context);");
    const struct site *site = handler->sites.count ? handler->sites.items[0] : NULL;
    if (site && is_counted(site))
        line(emitter, "ptap_count_site(context, %s);", site_number(emitter, handler));
    if (emitter->options->timing)
        line(emitter, "uint64_t started = ptap_machine_cycles();");
    bool is_locked = emit_lock(emitter, handler);
    if (is_locked && handler->probe->condition) {
        line(emitter, "if (%s)", is_off);
        line(emitter, "    goto unlock;");
    }
    emit_handler_body(emitter, handler);
    if (emitter->options->timing)
        line(emitter, "ptap_count_hit(%s, started);", state);
    if (is_locked) {
        label(emitter, "unlock");
        emit_unlock(emitter, handler, false);
    }
    if (handler->affected.count)
        line(emitter, "ptap_arm_if_asked(context);");
    if (emitter->body->must_finish)
        line(emitter, "ptap_wait_if_ahead(context);");
}

/* A handler that might be inlined may be split in two, and a stub's inlay would end at the seam. */
static void add_handler(struct emitter *emitter, struct text *output, const struct handler *handler)
{
    struct c_function body;
    begin_body(emitter, &body, &handler->locals);
    body.effects = &handler->effects;
    body.is_frequent = handler_company(handler) == COMPANY_FREQUENT;
    body.is_tallied = is_tallied(emitter, handler);
    emit_handler(emitter, handler);
    text_add_format(output, "\n/* probe %s */\n", c_comment(emitter, handler->probe->name));
    add_line_directive(emitter, output, handler->probe->span);
    uint64_t frame = end_body(emitter, output,
                              c_format(emitter,
                                       "PTAP_NOT_INLINED static void handler_%" PRIu32
                                       "(struct ptap_context *context)",
                                       handler->index));
    if (frame + body.callee_depth > emitter->handler_depth)
        emitter->handler_depth = frame + body.callee_depth;
}

void add_bodies(struct emitter *emitter, struct text *output)
{
    VECTOR_EACH (function, &emitter->callees_first)
        if ((*function)->is_recursive)
            text_add_format(output, "\n%s;\n", function_signature(emitter, *function));
    VECTOR_EACH (function, &emitter->callees_first)
        add_function(emitter, output, *function);
    VECTOR_EACH (probe, &emitter->program->probes)
        if ((*probe)->condition)
            add_condition(emitter, output, *probe);
    VECTOR_EACH (handler, &emitter->program->handlers) {
        add_handler(emitter, output, *handler);
        VECTOR_EACH (site, &(*handler)->sites)
            emitter->sites_passed += !(*site)->is_model;
    }
}
