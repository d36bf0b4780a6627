/* The pattern's point is resolved by its family, as in pass 2, but in the one file. Each site that
   this gives goes to the first of the pattern's handlers whose clauses hold there. */
#include "translator/binding.h"

#include "binary/dwarf/point.h"
#include "translator/probes/process.h"
#include "translator/syntax/syntax.h"
#include "translator/translator.h"
#include "translator/values/variants.h"

struct binder {
    struct translator_options options;
    struct translation *translation;
};

struct pool {
    struct text bytes;
    struct table strings;
};

/* A binding in the making. */
struct draft {
    struct translation *translation;
    struct variants *variants;
    VECTOR(struct binding_site) visible, internal;
    VECTOR(struct ptap_range) ranges;
    fetch_list fetches;
    struct pool pool;
    struct text warnings, problem;
};

struct binder *binder_new(struct binary *binary, pid_t pid)
{
    struct binder *binder = memory_allocate(sizeof *binder);
    binder->options = (struct translator_options){.target = pid, .guru = true};
    binder->translation = translator_new(&binder->options);
    binder->translation->bound = binary;
    return binder;
}

void binder_release(struct binder *binder)
{
    translator_release(binder->translation);
    free(binder);
}

static uint32_t pool_string(struct pool *pool, const char *string)
{
    if (!string || !*string)
        return 0;
    void **offset = table_slot(&pool->strings, string);
    if (!*offset) {
        *offset = (void *)pool->bytes.length;
        text_add_bytes(&pool->bytes, string, strlen(string) + 1);
    }
    return (uintptr_t)*offset;
}

static void add_site(struct draft *draft, const struct site *site, struct variant_choice choice,
                     char mark)
{
    const struct code_point *point = site->payload;
    const struct ptap_range *ranges = draft->translation->program.ranges.items;
    struct pool *pool = &draft->pool;
    struct binding_site bound = {
        .address = site->address,
        .semaphore = site->semaphore,
        .parameter = site->parameter,
        .spread = site->spread,
        .model = choice.model,
        .kind = site->kind,
        .flags = site->flags,
        .first_range = draft->ranges.count,
        .range_count = site->range_count,
        .first_fetch = choice.first_fetch,
        .is_in_vdso = point && point->binary != draft->translation->bound,
        .point = pool_string(pool, mark == '-' ? site->point
                                               : arena_format(&draft->translation->arena, "%s%c",
                                                              site->point, mark)),
        .function = pool_string(pool, site->function),
        .provider = pool_string(pool, site->provider),
        .name = pool_string(pool, site->name),
        .format = pool_string(pool, site->format)};
    for (uint32_t index = 0; index < site->range_count; index++)
        VECTOR_PUSH(&draft->ranges, ranges[site->first_range + index]);
    if (site->flags & PTAP_SITE_INTERNAL)
        VECTOR_PUSH(&draft->internal, bound);
    else
        VECTOR_PUSH(&draft->visible, bound);
}

static void add_sites(struct draft *draft, const site_list *sites, char mark)
{
    struct failure first, failure;
    size_t refused = 0;
    VECTOR_EACH (site, sites) {
        struct variant_match match;
        if (!variants_match(draft->variants, *site, &draft->fetches, &match, &failure)) {
            if (!refused++)
                failure_set(&first, "%s is not probed: %s", (*site)->point, failure.message);
            continue;
        }
        add_site(draft, *site, match.own, mark);
        if (match.entry_site)
            add_site(draft, match.entry_site, match.entry, mark);
    }
    if (!refused)
        return;
    text_add(&draft->problem, first.message);
    text_add(&draft->warnings, first.message);
    if (refused > 1)
        text_add_format(&draft->warnings, "; nor are %zu more sites of that probe", refused - 1);
    text_add_character(&draft->warnings, '\n');
}

/* The request's first line is "FAMILY MARK GUARD POINT". */
static void resolve(struct draft *draft, const struct ptap_pattern *pattern, bool explains)
{
    struct translation *translation = draft->translation;
    struct arena *arena = &translation->arena;
    const char *request = pattern->request;
    size_t family = 0, length = strcspn(request, "\n"), head = strlen("0 - 0 ");
    while (probe_families[family] && length > head && family != (size_t)(request[0] - '0'))
        family++;
    struct script *script =
        length > head && probe_families[family]
            ? parse_synthetic(
                  translation,
                  arena_format(arena, "probe %.*s {}", (int)(length - head), request + head), NULL,
                  0, NOWHERE)
            : NULL;
    if (!script || !script->probes.count ||
        !(draft->variants = variants_read(translation, request + length))) {
        text_add(&draft->problem, "the module is damaged; build it again");
        return;
    }
    struct point *point = script->probes.items[0]->points.items[0];
    const char *path = process_quote(arena, binary_path(translation->bound));
    struct process_target target = {
        translation->bound, PTAP_NONE,
        *pattern->owner ? arena_format(arena, "%s.library(%s)", pattern->owner, path)
                        : arena_format(arena, "process(%s)", path)};
    struct resolution resolution = {translation, point, "", .bound = &target};
    unsigned errors = translation->diagnostics.error_count;
    point->optional = !explains;
    probe_families[family]->resolve(&resolution);
    if (translation->diagnostics.error_count > errors)
        text_add_bytes(&draft->problem, draft->warnings.bytes,
                       strcspn(text_string(&draft->warnings), "\n"));
    else if (resolution.sites.count && resolution.guard && request[4] == '0')
        text_add_format(
            &draft->warnings,
            "%s is not probed: its calls are made in another way than the module expects\n",
            resolution.sites.items[0]->point);
    else if (resolution.sites.count)
        add_sites(draft, &resolution.sites, request[2]);
    else if (resolution.problem && !resolution.needs_no_site)
        diagnostic_add_line(resolution.problem, &draft->problem);
}

static void finish(struct draft *draft, struct text *bytes)
{
    struct binding binding = {.site_count = draft->visible.count + draft->internal.count,
                              .range_count = draft->ranges.count,
                              .fetch_count = draft->fetches.count,
                              .visible_count = draft->visible.count,
                              .warnings = pool_string(&draft->pool, draft->warnings.bytes),
                              .problem = pool_string(&draft->pool, draft->problem.bytes),
                              .needs_others = draft->translation->has_read_others};
    if (draft->variants)
        variants_finish(draft->variants, &draft->fetches, &draft->pool.bytes);
    do
        text_add_character(&draft->pool.bytes, 0);
    while (draft->pool.bytes.length % sizeof(uint64_t));
    size_t start = bytes->length;
    text_add_bytes(bytes, &binding, sizeof binding);
    text_add_bytes(bytes, draft->visible.items,
                   draft->visible.count * sizeof *draft->visible.items);
    text_add_bytes(bytes, draft->internal.items,
                   draft->internal.count * sizeof *draft->internal.items);
    text_add_bytes(bytes, draft->ranges.items, draft->ranges.count * sizeof *draft->ranges.items);
    VECTOR_EACH (fetch, &draft->fetches)
        text_add_bytes(bytes, &(struct binding_fetch){fetch->code, fetch->start},
                       sizeof(struct binding_fetch));
    text_add_bytes(bytes, draft->pool.bytes.bytes, draft->pool.bytes.length);
    ((struct binding *)(bytes->bytes + start))->size = bytes->length - start;
}

void binder_bind(struct binder *binder, const struct ptap_pattern *pattern, bool explains,
                 struct text *bytes)
{
    struct draft draft = {.translation = binder->translation};
    text_add_character(&draft.pool.bytes, 0);
    draft.translation->diagnostics.lines = &draft.warnings;
    resolve(&draft, pattern, explains);
    draft.translation->diagnostics.lines = NULL;
    finish(&draft, bytes);
    VECTOR_RELEASE(&draft.visible);
    VECTOR_RELEASE(&draft.internal);
    VECTOR_RELEASE(&draft.ranges);
    VECTOR_RELEASE(&draft.fetches);
    text_release(&draft.pool.bytes);
    table_release(&draft.pool.strings);
    text_release(&draft.warnings);
    text_release(&draft.problem);
}
