/* tracefs is only for root and the running kernel, and headers lack what a driver keeps to itself.
   An image has all, but may be unreadable or slow to unpack, so it comes last. */
#include "translator/probes/kernel/systems.h"

#include "binary/kernel/event_systems.h"
#include "translator/core/target_kernel.h"
#include "translator/probes/kernel_files.h"

#include <string.h>

struct systems {
    struct table listed;  /* by event */
    struct table imaged;  /* by module and event */
    struct table modules; /* whose images have been read */
    bool has_listed;
};

static void release_systems(void *state)
{
    struct systems *systems = state;
    table_release(&systems->listed);
    table_release(&systems->imaged);
    table_release(&systems->modules);
}

static struct systems *systems_of(struct translation *translation)
{
    return translation_state(translation, "tracepoint systems", sizeof(struct systems),
                             release_systems);
}

static void take_lines(struct arena *arena, struct text *lines, const char *prefix,
                       struct table *table)
{
    for (char *rest = lines->bytes, *line; rest && (line = strtok_r(rest, "\n", &rest));) {
        const char *system = strsep(&line, ":");
        void **place = line ? table_slot(table, arena_format(arena, "%s%s", prefix, line)) : NULL;
        if (place && !*place)
            *place = arena_string(arena, system);
    }
    text_release(lines);
}

/* Where a tree has only what the build made, its Makefile includes that of the sources. */
static const char *source_tree(struct arena *arena, const char *tree)
{
    struct text makefile = {0};
    file_read(arena_format(arena, "%s/Makefile", tree), &makefile, NULL);
    const char *start = "include /", *line = strstr(text_string(&makefile), start);
    const char *end = line ? strstr(line, "/Makefile") : NULL;
    const char *folder = end ? arena_copy(arena, strchr(line, '/'), end - strchr(line, '/')) : tree;
    text_release(&makefile);
    return file_is_folder(arena_format(arena, "%s/include/trace", tree)) ? tree : folder;
}

static void read_headers(struct translation *translation, struct text *lines)
{
    struct arena *arena = &translation->arena;
    const char *tree = source_tree(arena, target_kernel_tree(translation->options, arena));
    file_list headers = {0};
    folder_list(arena_format(arena, "%s/include/trace/events", tree), arena, &headers, NULL);
    VECTOR_EACH (header, &headers)
        event_systems_of_header(*header, lines);
}

const char *tracepoint_listed_system(struct translation *translation, const char *event)
{
    struct systems *systems = systems_of(translation);
    struct text lines = {0};
    if (!systems->has_listed) {
        if (target_kernel_is_running(translation->options, &translation->arena))
            file_read("/sys/kernel/tracing/available_events", &lines, NULL);
        read_headers(translation, &lines);
        take_lines(&translation->arena, &lines, "", &systems->listed);
        systems->has_listed = true;
    }
    return table_get(&systems->listed, event);
}

static const char *system_in_image(struct translation *translation, const char *module,
                                   const char *event)
{
    struct systems *systems = systems_of(translation);
    struct arena *arena = &translation->arena;
    const char *prefix = arena_format(arena, "%s ", module ?: "");
    if (!table_get(&systems->modules, prefix)) {
        struct text lines = {0};
        file_list paths = kernel_file_places(translation, module);
        for (size_t index = 0; !lines.length && index < paths.count; index++)
            event_systems_of_image(paths.items[index], &lines);
        take_lines(arena, &lines, prefix, &systems->imaged);
        *table_slot(&systems->modules, prefix) = systems;
    }
    return table_get(&systems->imaged, arena_format(arena, "%s%s", prefix, event));
}

const char *tracepoint_system(struct translation *translation, const char *module,
                              const char *event)
{
    return tracepoint_listed_system(translation, event)
               ?: system_in_image(translation, module, event)
                      ?: "";
}
