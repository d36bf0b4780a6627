/* The script's globals as C globals, and the heap that its arrays can need. */
#include "translator/emit/emitter.h"

#include <inttypes.h>

#define MEGABYTE ((uint64_t)1024 * 1024)
/* The heap is only address space until it is used. An array whose strings are all as long as they
   can be would want too much even of that. */
#define STRINGS_SIZE_MAX (1024 * MEGABYTE)
#define HEAP_SIZE_MAX (16 * 1024 * MEGABYTE)
/* The widest window of a distribution, with one of each size that it can have outgrown. */
#define WINDOWS_SIZE_MAX MEGABYTE

static int64_t entry_limit(const struct emitter *emitter, const struct variable *map)
{
    if (!map->size)
        return emitter->limits.values[LIMIT_MAP_ENTRIES];
    return map->size < INT32_MAX ? map->size : INT32_MAX;
}

static void add_shape(struct emitter *emitter, struct text *output, const struct variable *global)
{
    text_add_format(output, "static const struct ptap_shape shape_%s = {.buckets = %" PRIu32,
                    global->identifier, bucket_count(&global->histogram));
    if (global->histogram.kind == HISTOGRAM_LINEAR)
        text_add_format(output, ", .low = %s, .step = %s", c_number(emitter, global->histogram.low),
                        c_number(emitter, global->histogram.step));
    if (global->extractors & 1U << EXTRACTOR_VARIANCE)
        text_add_format(output, ", .has_variance = true, .shift = %d", global->variance_shift);
    if (has_distribution(global))
        text_add(output, ", .has_distribution = true");
    text_add(output, "};\n");
}

static unsigned string_keys(const struct variable *map)
{
    unsigned mask = 0;
    for (unsigned i = 0; i < map->key_count; i++)
        mask |= (unsigned)(map->key_types[i] == TYPE_STRING) << i;
    return mask;
}

/* See runtime/maps/leaves.h. */
static bool is_packed(const struct emitter *emitter, const struct variable *map)
{
    const struct global_plan *plan = &emitter->globals[map->index];
    bool is_folded_last = plan->keyed_by && plan->is_used_last;
    return !plan->is_walked && !is_folded(plan) && !is_folded_last && !map->wraps &&
           !string_keys(map) && map->type != TYPE_STATISTIC;
}

static void add_index_types(struct text *output, const struct variable *map,
                            const struct global_plan *plan)
{
    text_add_format(output, "static const struct ptap_index_type indexes_%s[] = {\n",
                    map->identifier);
    for (unsigned index = 0; index < plan->index_count; index++) {
        unsigned count = 0, strings = 0;
        for (unsigned key = 0; key < map->key_count; key++)
            if (plan->indexes[index] >> key & 1)
                strings |= (unsigned)(map->key_types[key] == TYPE_STRING) << count++;
        text_add_format(output,
                        "    {%#x, {.key_count = %u, .string_keys = %#x, .limit = UINT32_MAX}},\n",
                        plan->indexes[index], count, strings);
    }
    text_add(output, "};\n");
}

static void add_map_type(struct emitter *emitter, struct text *output, const struct variable *map)
{
    const char *name = map->identifier;
    const struct global_plan *plan = &emitter->globals[map->index];
    if (is_folded(plan))
        text_add_format(output, "static uint64_t serial_%s;\n", name);
    if (plan->index_count)
        add_index_types(output, map, plan);
    text_add_format(output,
                    "static const struct ptap_map_type type_%s = {\n"
                    "    .key_count = %u, .string_keys = %#x, .values = %s, .limit = %" PRId64 ",",
                    name, map->key_count, string_keys(map),
                    map->type == TYPE_STATISTIC ? "PTAP_STATISTICS"
                    : map->type == TYPE_STRING  ? "PTAP_STRINGS"
                                                : "PTAP_LONGS",
                    entry_limit(emitter, map));
    if (map->size)
        text_add(output, " .is_sized = true,");
    if (map->wraps)
        text_add(output, " .wraps = true,");
    if (is_packed(emitter, map))
        text_add(output, " .is_packed = true,");
    if (map->type == TYPE_STATISTIC)
        text_add_format(output, " .shape = &shape_%s,", name);
    if (is_folded(plan))
        text_add_format(output, " .serial = &serial_%s,", name);
    if (plan->index_count)
        text_add_format(output, " .index_count = %u, .indexes = indexes_%s,", plan->index_count,
                        name);
    text_add(output, "\n};\n");
}

static void add_statistic(struct text *output, const struct variable *global, const char *copies)
{
    text_add(output, "static struct {\n    struct ptap_statistic statistic;\n");
    if (global->histogram.kind != HISTOGRAM_NONE)
        text_add_format(output, "    int64_t buckets[%" PRIu32 "];\n",
                        bucket_count(&global->histogram));
    if (has_distribution(global))
        text_add(output,
                 "    struct ptap_distribution distribution;\n    struct ptap_pool pool;\n");
    text_add_format(output, "} __attribute__((aligned(64))) g_%s%s;\n", global->identifier, copies);
}

static void add_scalar(struct emitter *emitter, struct text *output, const struct variable *global)
{
    const struct node *initial = global->initial;
    const char *name = global->identifier;
    if (global->type == TYPE_STRING) {
        text_add_format(output, "static char g_%s[MAXSTRINGLEN] = %s;\n", name,
                        string_literal(emitter, initial ? initial->string : ""));
        return;
    }
    const char *number = c_number(emitter, initial ? initial->number : 0);
    if (emitter->globals[global->index].is_sharded)
        text_add_format(output, "static struct ptap_sharded_long g_%s[1 + PTAP_SHARDS] = {{%s}};\n",
                        name, number);
    else
        text_add_format(output, "static int64_t g_%s = %s;\n", name, number);
}

void add_globals(struct emitter *emitter, struct text *output)
{
    VECTOR_EACH (item, &emitter->program->globals) {
        const struct variable *global = *item;
        const char *copies = emitter->globals[global->index].is_sharded ? "[1 + PTAP_SHARDS]" : "";
        if (global->type == TYPE_STATISTIC)
            add_shape(emitter, output, global);
        if (global->key_count) {
            add_map_type(emitter, output, global);
            text_add_format(output, "static struct ptap_map g_%s%s;\n", global->identifier, copies);
            if (emitter->globals[global->index].is_collected)
                text_add_format(output, "static struct ptap_map collected_%s[PTAP_SHARDS];\n",
                                global->identifier);
        } else if (global->type == TYPE_STATISTIC) {
            add_statistic(output, global, copies);
        } else {
            add_scalar(emitter, output, global);
        }
    }
}

static uint64_t least(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

static uint64_t map_size(const struct emitter *emitter, const struct variable *map)
{
    /* Its links, the buckets that lead to it, its keys and its value. */
    uint64_t cells = 4 + 8 + map->key_count + 1;
    if (map->type == TYPE_STATISTIC)
        cells += 5 + bucket_count(&map->histogram);
    if (has_distribution(map))
        cells += WINDOWS_SIZE_MAX / BYTES_PER_CELL;
    if (is_packed(emitter, map)) /* A leaf can be nearly empty. */
        cells += 16;
    uint64_t entries = entry_limit(emitter, map) + 1;
    uint64_t strings = __builtin_popcount(string_keys(map)) + (map->type == TYPE_STRING);
    uint64_t size = least(entries * cells * BYTES_PER_CELL * 5 / 4, HEAP_SIZE_MAX) + MEGABYTE;
    /* A block that was freed serves only strings of about its own length. */
    size += least(8 * entries * strings * (emitter->limits.values[LIMIT_STRING] + 16),
                  STRINGS_SIZE_MAX);
    const struct global_plan *plan = &emitter->globals[map->index];
    size *= 1 + 2 * plan->index_count; /* An index can have an entry for each element. */
    return plan->is_sharded ? (4 * size + SHARDS * MEGABYTE) << plan->is_collected : size;
}

uint64_t heap_size(const struct emitter *emitter)
{
    if (emitter->limits.given[LIMIT_MEMORY])
        return emitter->limits.values[LIMIT_MEMORY] * 1024;
    uint64_t size = emitter->program->heap_reserve + (emitter->has_embedded ? 16 * MEGABYTE : 0);
    if (emitter->program->needs & PTAP_NEEDS_UNWIND)
        size += PTAP_KNOWN_STACKS_SIZE;
    VECTOR_EACH (global, &emitter->program->globals)
        if ((*global)->key_count)
            size += map_size(emitter, *global);
        else if (has_distribution(*global))
            size +=
                WINDOWS_SIZE_MAX * (emitter->globals[(*global)->index].is_sharded ? 1 + SHARDS : 1);
    uint64_t longest_read = 0;
    VECTOR_EACH (site, &emitter->program->sites)
        if ((*site)->kind == PTAP_SITE_PROCFS_READ &&
            (uint64_t)(*site)->parameter + MEGABYTE > longest_read)
            longest_read = (*site)->parameter + MEGABYTE;
    return least(size + longest_read, HEAP_SIZE_MAX);
}
