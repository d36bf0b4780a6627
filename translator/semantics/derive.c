/* Follows a probe's points through wildcards and aliases down to the families, and makes a handler
   for each point that has sites: the probe's body inside the prologues and epilogues of its
   aliases, under all of their conditions. */
#include "machine/abi/name.h"
#include "machine/runtime/kernel.h"
#include "translator/semantics/point_tree.h"

#include <string.h>

/* One step from a probe towards its sites. */
struct step {
    const struct probe_definition *definition; /* the probe, or an alias */
    const struct point *name;                  /* of the alias */
    const struct point *point;                 /* one of the definition's, as written */
    const struct point *matched;               /* what it was taken for */
    const struct step *outer;
    const struct provenance *origin;
    const struct match *suffix_from; /* or NULL */
    bool optional;
    bool is_alternative;   /* this step or an outer one has `!` */
    bool is_sufficient;    /* the one that gives the choice and rank has */
    uint32_t choice, rank; /* as in struct ptap_pattern */
    unsigned depth;
};

static size_t derive_points(struct elaboration *elaboration, struct step step);

static const char *point_text(struct arena *arena, const struct point *point)
{
    struct text text = {0};
    print_components(&text, point);
    const char *result = arena_string(arena, text_string(&text));
    text_release(&text);
    return result;
}

struct search {
    const char *name;
    bool found;
};

static bool find_write(struct node *node, void *data)
{
    struct search *search = data;
    const struct node *left = node_is_update(node) ? node->left : NULL;
    if (left && left->kind == NODE_INDEX)
        left = left->base;
    if (left && (left->kind == NODE_VARIABLE || left->kind == NODE_TARGET))
        search->found |= strcmp(left->name, search->name) == 0;
    return !search->found;
}

/* `data` is the code that the alias surrounds. An alias sets variables that a probe need not use,
   so they get no warnings. */
static bool adapt_alias_node(struct node *node, void *data)
{
    if (node->kind == NODE_ASSIGN)
        node->is_synthetic = true;
    if (node->kind == NODE_PROBEWRITE) {
        struct search search = {node->name, false};
        node_walk(data, find_write, &search);
        *node = (struct node){.kind = NODE_NUMBER, .type = TYPE_LONG, .span = node->span};
        node->number = search.found;
    }
    return true;
}

static bool note_mention(struct node *node, void *mentioned)
{
    if (node->kind == NODE_VARIABLE)
        *table_slot(mentioned, node->name) = node;
    return true;
}

/* The local variable that a statement only sets, or NULL. */
static const char *local_set_by(struct elaboration *elaboration, const struct node *statement)
{
    const struct node *store = statement->kind == NODE_EXPRESSION ? statement->operand : NULL;
    if (!store || store->kind != NODE_ASSIGN || store->left->kind != NODE_VARIABLE ||
        find_global(elaboration, &(struct body){0}, store->left->name, store->left->span))
        return NULL;
    return store->left->name;
}

/* ptap's own aliases compute their variables with no other effect, so one that nothing later names
   can go at once. As dead code it would go too late: a $variable in it would have been looked up,
   and in a return probe been given a probe at the entry. */
static void drop_unnamed_variables(struct elaboration *elaboration, struct node *prologue,
                                   struct node *inner, struct node *epilogue)
{
    struct table mentioned = {0};
    node_walk(inner, note_mention, &mentioned);
    node_walk(epilogue, note_mention, &mentioned);
    for (size_t index = prologue->items.count; index--;) {
        struct node **statement = &prologue->items.items[index];
        const char *name = local_set_by(elaboration, *statement);
        if (name && !table_get(&mentioned, name))
            *statement = node_new(elaboration->arena, NODE_BLOCK, (*statement)->span);
        node_walk(*statement, note_mention, &mentioned);
    }
    table_release(&mentioned);
}

static struct node *compose_body(struct elaboration *elaboration, const struct step *step)
{
    if (!step->outer)
        return copy_code(elaboration, step->definition->body);
    struct node *inner = compose_body(elaboration, step->outer);
    struct node *block = node_new(elaboration->arena, NODE_BLOCK, inner->span);
    struct node *parts[] = {copy_code(elaboration, step->definition->body), inner,
                            copy_code(elaboration, step->definition->epilogue)};
    const struct translation *translation = elaboration->translation;
    if (parts[0] && step->definition->script->source->is_shipped && !translation->listing &&
        !translation->options->unoptimized)
        drop_unnamed_variables(elaboration, parts[0], inner, parts[2]);
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        if (parts[index] != inner)
            node_walk(parts[index], adapt_alias_node, inner);
        if (parts[index])
            VECTOR_PUSH_IN(elaboration->arena, &block->items, parts[index]);
    }
    return block;
}

static struct node *conjoin(struct elaboration *elaboration, struct node *first,
                            const struct point *point)
{
    struct node *second = point ? copy_code(elaboration, point->condition) : NULL;
    if (!first || !second)
        return first ? first : second;
    return node_binary(elaboration->arena, first, OPERATOR_AND, second, second->span);
}

static struct node *compose_condition(struct elaboration *elaboration, const struct step *step)
{
    struct node *outer = step->outer ? compose_condition(elaboration, step->outer) : NULL;
    return conjoin(elaboration, conjoin(elaboration, outer, step->name), step->point);
}

/* `condition ? address : 0` */
static struct node *address_under(struct arena *arena, struct node *condition, struct node *address)
{
    if (!condition || !address)
        return condition ?: address;
    struct node *choice = node_new(arena, NODE_TERNARY, condition->span);
    choice->condition = condition;
    choice->then = address;
    choice->otherwise = node_number(arena, 0, address->span);
    return choice;
}

struct handler *new_handler(struct elaboration *elaboration, struct probe *probe, site_list sites,
                            struct node *body)
{
    struct handler *handler = ARENA_NEW(elaboration->arena, struct handler);
    handler->probe = probe;
    handler->sites = sites;
    handler->body = body;
    VECTOR_EACH (site, &sites)
        (*site)->handler = handler;
    handler->facts = ARENA_NEW(elaboration->arena, struct body);
    *handler->facts = (struct body){.root = &handler->body,
                                    .locals = &handler->locals,
                                    .handler = handler,
                                    .aliases = probe->aliases,
                                    .effects = &handler->effects};
    return handler;
}

struct handler *add_handler(struct elaboration *elaboration, const struct probe *model,
                            site_list sites, struct node *body)
{
    struct probe *probe = arena_copy(elaboration->arena, model, sizeof *model);
    struct handler *handler = new_handler(elaboration, probe, sites, body);
    VECTOR_PUSH_IN(elaboration->arena, &elaboration->derived, handler);
    if (probe->condition) {
        struct body *condition = ARENA_NEW(elaboration->arena, struct body);
        *condition = (struct body){.root = &probe->condition,
                                   .handler = handler,
                                   .aliases = probe->aliases,
                                   .effects = &probe->condition_effects};
        VECTOR_PUSH_IN(elaboration->arena, &elaboration->conditions, condition);
        bind_code(elaboration, condition, probe->condition);
    }
    elaboration->site_count += sites.count;
    if (elaboration->site_count > SITES_MAX)
        report_overflow(elaboration, probe->span, SITES_MAX, "sites");
    return handler;
}

/* pp() ends with the `?` or `!` of the point that the family resolved. */
static void add_marks(struct arena *arena, const struct point *point, const site_list *sites)
{
    VECTOR_EACH (site, sites)
        (*site)->point = arena_format(arena, "%s%c", (*site)->point, point->sufficient ? '!' : '?');
}

static bool has_no_statement(const struct node *node)
{
    VECTOR_EACH (item, &node->items)
        if (!has_no_statement(*item))
            return false;
    return node->kind == NODE_BLOCK;
}

static struct pattern *pattern_for(struct elaboration *elaboration, const struct step *step,
                                   const struct probe_family *family,
                                   const struct resolution *resolution)
{
    if (!resolution->openings.count || !resolution->sites.count)
        return NULL;
    bool is_unbound = resolution->sites.items[0]->is_model;
    bool is_optional = step->optional || step->point->optional;
    size_t number = 0;
    while (probe_families[number] != family)
        number++;
    struct pattern *pattern = ARENA_NEW(elaboration->arena, struct pattern);
    *pattern = (struct pattern){
        .point = arena_format(elaboration->arena, "%zu %c %d %s", number,
                              step->point->sufficient ? '!'
                              : step->point->optional ? '?'
                                                      : '-',
                              resolution->guard != NULL, resolution->text),
        .openings = resolution->openings,
        .flags = (resolution->pattern_flags &
                  (is_optional || is_unbound ? ~(unsigned)PTAP_PATTERN_NAMES_FILE : ~0U)) |
                 (is_unbound ? PTAP_PATTERN_UNBOUND : 0) |
                 (is_optional ? PTAP_PATTERN_OPTIONAL : 0) |
                 (step->is_sufficient ? PTAP_PATTERN_SUFFICIENT : 0),
        .choice = is_unbound ? step->choice : 0,
        .rank = is_unbound ? step->rank : 0};
    elaboration->unbound_count += is_unbound;
    return pattern;
}

/* `?` is for what the target lacks. What ptap lacks would leave a run that reports nothing. */
static void warn_of_refusal(struct elaboration *elaboration, const struct step *step,
                            const char *reason)
{
    if ((step->optional || step->point->optional) && !step->is_alternative &&
        !elaboration->translation->listing && step->point->span.source &&
        step->point->span.source->kind == SOURCE_USER)
        report_warning(elaboration->diagnostics, step->point->span, "%s is left out: %s",
                       point_text(elaboration->arena, step->point), reason);
}

static void refuse_stepping(struct resolution *resolution)
{
    enum ptap_site_kind kind = resolution->sites.items[0]->kind;
    if (kind != PTAP_SITE_ITRACE && kind != PTAP_SITE_BTRACE && kind != PTAP_SITE_DATA &&
        kind != PTAP_SITE_KERNEL_DATA)
        return;
    resolution_fail(resolution, NULL,
                    "on " PTAP_MACHINE_NAME
                    " a kernel module cannot single-step, which this probe needs%s",
                    kind == PTAP_SITE_KERNEL_DATA ? "" : "; use --runtime=user");
    resolution->is_refused = true;
    resolution->sites.count = 0;
}

static size_t derive_family(struct elaboration *elaboration, const struct step *step,
                            const struct probe_family *family, struct diagnostic **problem)
{
    struct resolution resolution = {.translation = elaboration->translation,
                                    .point = step->matched,
                                    .text = point_text(elaboration->arena, step->matched),
                                    .is_optional = step->optional || step->point->optional,
                                    .is_alternative = step->is_alternative};
    elaboration->diagnostics->aliases = step->origin;
    family->resolve(&resolution);
    if (!PTAP_KERNEL_CAN_STEP && elaboration->translation->options->kernel_runtime &&
        resolution.sites.count)
        refuse_stepping(&resolution);

    if (!resolution.sites.count && !family->needs_no_site && !resolution.needs_no_site) {
        if (!*problem)
            *problem = resolution.problem;
        if (resolution.is_refused)
            warn_of_refusal(elaboration, step, resolution.problem->message);
        return 0;
    }
    if (step->point->optional && !elaboration->translation->listing)
        add_marks(elaboration->arena, step->point, &resolution.sites);
    const struct step *outermost = step;
    while (outermost->outer)
        outermost = outermost->outer;
    struct probe probe = {.name = point_text(elaboration->arena, outermost->matched),
                          .span = outermost->point->span,
                          .point = step->matched,
                          .aliases = step->origin,
                          .condition = address_under(elaboration->arena,
                                                     compose_condition(elaboration, step),
                                                     resolution.address),
                          .is_movable = resolution.address != NULL,
                          .pattern = pattern_for(elaboration, step, family, &resolution)};
    struct node *body = compose_body(elaboration, step);
    if (family->rewrite)
        family->rewrite(&resolution, body);
    if (family->provides)
        body = provide_variables(elaboration, family, &resolution, body);
    if (resolution.if_empty && !elaboration->translation->listing && has_no_statement(body))
        resolution.guard = resolution.if_empty;
    struct node *guard = resolution.guard
                             ? translation_parse_statements(elaboration->translation,
                                                            resolution.guard, NULL, 0, probe.span)
                             : NULL;
    if (guard) {
        VECTOR_PUSH_IN(elaboration->arena, &guard->items, body);
        body = guard;
    }
    add_handler(elaboration, &probe, resolution.sites, body);
    return 1;
}

/* The chain of origins goes on through the macros of the use, and then the outer aliases. */
static struct source_span followed_by(struct arena *arena, struct source_span span,
                                      const struct provenance *outer)
{
    if (!span.origin) {
        span.origin = outer;
        return span;
    }
    struct provenance *macro = arena_copy(arena, span.origin, sizeof *macro);
    macro->span = followed_by(arena, macro->span, outer);
    span.origin = macro;
    return span;
}

static size_t derive_alias(struct elaboration *elaboration, const struct step *step,
                           const struct alias *alias, const struct match *match)
{
    const char *name = point_text(elaboration->arena, alias->name);
    elaboration->diagnostics->aliases = step->origin;
    for (const struct step *outer = step; outer; outer = outer->outer) {
        if (outer->name == alias->name) {
            report_error(elaboration->diagnostics, step->point->span,
                         "the alias '%s' is defined in terms of itself", name);
            return 0;
        }
    }
    if (step->depth >= ALIAS_DEPTH_MAX) {
        report_overflow(elaboration, step->point->span, ALIAS_DEPTH_MAX, "levels of aliases");
        return 0;
    }
    bool has_suffix = match->length < match->point->components.count;
    struct provenance *origin = ARENA_NEW(elaboration->arena, struct provenance);
    *origin = (struct provenance){"alias", name,
                                  followed_by(elaboration->arena, step->point->span, step->origin)};
    size_t count = derive_points(
        elaboration, (struct step){.definition = alias->definition,
                                   .name = alias->name,
                                   .outer = step,
                                   .origin = origin,
                                   .suffix_from = has_suffix ? match : NULL,
                                   .optional = step->optional || step->point->optional ||
                                               (match->by_wildcard &&
                                                (has_suffix || elaboration->translation->listing)),
                                   .is_alternative = step->is_alternative,
                                   .is_sufficient = step->is_sufficient,
                                   .choice = step->choice,
                                   .rank = step->rank,
                                   .depth = step->depth + 1});
    if (count)
        use_script(elaboration, alias->definition->script);
    return count;
}

static const struct point *with_suffix(struct arena *arena, const struct step *step)
{
    const struct match *match = step->suffix_from;
    if (!match)
        return step->point;
    struct point *point = ARENA_NEW(arena, struct point);
    point->span = step->point->span;
    VECTOR_EACH (component, &step->point->components)
        VECTOR_PUSH_IN(arena, &point->components, *component);
    for (size_t index = match->length; index < match->point->components.count; index++)
        VECTOR_PUSH_IN(arena, &point->components, match->point->components.items[index]);
    return point;
}

static size_t derive_match(struct elaboration *elaboration, struct step step,
                           const struct match *match, struct diagnostic **problem)
{
    size_t count = 0;
    step.matched = match->point;
    if (++elaboration->match_count > PROBES_MAX)
        report_overflow(elaboration, step.point->span, PROBES_MAX, "probe points");
    if (elaboration->overflowed)
        return 0;
    /* SystemTap leaves the name `summary` to scripts, so an alias of that name has it to itself. */
    bool is_hidden =
        match->tree->aliases.count && strcmp(match->point->components.items->name, "summary") == 0;
    VECTOR_EACH (family, &match->tree->families)
        if (match->length == match->point->components.count && !is_hidden)
            count += derive_family(elaboration, &step, *family, problem);
    VECTOR_EACH (alias, &match->tree->aliases)
        count += derive_alias(elaboration, &step, alias, match);
    return count;
}

static size_t derive_point(struct elaboration *elaboration, struct step step)
{
    struct diagnostics *diagnostics = elaboration->diagnostics;
    const struct point *point = with_suffix(elaboration->arena, &step);
    const char *head = point->components.items[0].name;
    if (!point_tree_has_head(elaboration, head))
        index_packages(elaboration, arena_copy(elaboration->arena, head, strcspn(head, "*")));
    match_list matches = point_tree_match(elaboration, point);
    struct diagnostic *problem = NULL;
    unsigned errors = diagnostics->error_count;
    size_t count = 0;
    VECTOR_EACH (match, &matches)
        count += derive_match(elaboration, step, match, &problem);
    const char *refusal =
        matches.count || point_tree_has_head(elaboration, head)
            ? NULL
            : point_refusal(elaboration->translation, point, point->components.items);
    if (refusal)
        warn_of_refusal(elaboration, &step, arena_format(elaboration->arena, "it %s", refusal));
    if (count || step.optional || step.point->optional || diagnostics->error_count > errors ||
        elaboration->overflowed || diagnostics_saturated(diagnostics))
        return count;

    if (!matches.count)
        problem = point_tree_explain(elaboration, point);
    else if (!problem)
        problem = diagnostic_new(diagnostics, point->span, "no probe point matches %s",
                                 point_text(elaboration->arena, point));
    diagnostics->aliases = step.origin;
    diagnostic_report(diagnostics, problem);
    return 0;
}

/* If an alternative is unbound, it is for the runner to choose among it and the later ones. */
static size_t derive_points(struct elaboration *elaboration, struct step step)
{
    const point_list *points = &step.definition->points;
    bool is_alternative = step.is_alternative, has_choice = false;
    size_t total = 0;
    VECTOR_EACH (point, points)
        has_choice |= (*point)->sufficient;
    step.choice = has_choice ? ++elaboration->choice_count : step.choice;
    VECTOR_EACH (point, points) {
        size_t unbound = elaboration->unbound_count;
        step.point = *point;
        step.is_alternative = is_alternative || step.point->sufficient;
        step.rank = has_choice ? point - points->items : step.rank;
        step.is_sufficient = has_choice ? step.point->sufficient : step.is_sufficient;
        size_t count = derive_point(elaboration, step);
        total += count;
        if (elaboration->overflowed ||
            (count > elaboration->unbound_count - unbound && step.point->sufficient))
            break;
    }
    return total;
}

void derive_probe(struct elaboration *elaboration, const struct probe_definition *definition)
{
    derive_points(elaboration, (struct step){.definition = definition});
}
