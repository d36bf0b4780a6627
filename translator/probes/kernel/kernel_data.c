/* Watchpoints in the kernel: kernel.data("symbol") and kernel.data(ADDRESS). The running kernel
   looks a symbol up, since only it knows where it has put itself and its modules. */
#include "abi/watchpoints.h"
#include "translator/core/target_kernel.h"
#include "translator/semantics/family.h"

#include <string.h>

/* A line is "address type name", and perhaps a tab and a module. */
static bool is_missing(struct translation *translation, const char *name)
{
    struct arena *arena = &translation->arena;
    struct text symbols = {0};
    bool is_absent = target_kernel_is_running(translation->options, arena) &&
                     target_kernel_read_symbols(translation->options, arena, &symbols) &&
                     !strstr(symbols.bytes, arena_format(arena, " %s\n", name)) &&
                     !strstr(symbols.bytes, arena_format(arena, " %s\t", name));
    text_release(&symbols);
    return is_absent;
}

static void resolve_kernel_data(struct resolution *resolution)
{
    const struct point *point = resolution->point;
    const char *name = point_string(point, "data");
    int64_t length = 1, address = 0;
    point_number(point, "length", &length);
    point_number(point, "data", &address);
    if (!resolution_has_kernel(resolution))
        return;
    if (length < 1 || length > PTAP_LONGEST_DATA) {
        resolution_fail(resolution, point_find(point, "length"),
                        "the length must be from 1 to %d bytes", PTAP_LONGEST_DATA);
    } else if (!name && address >= 0) {
        resolution_fail(resolution, point_find(point, "data"),
                        "that is no address of the kernel's: for a process, use process.data");
    } else if (name && (!*name || is_missing(resolution->translation, name))) {
        resolution_fail(resolution, point_find(point, "data"),
                        "the running kernel has no symbol \"%s\" (see /proc/kallsyms)", name);
    } else {
        struct site *site = resolution_add_site(resolution, PTAP_SITE_KERNEL_DATA);
        site->function = name ?: "";
        site->address = address;
        /* A debug register covers a power of two. */
        for (site->parameter = 1; site->parameter < length;)
            site->parameter *= 2;
        site->spread = point_find(point, "rw") ? PTAP_DATA_READS : 0;
        site->flags = resolution->is_optional ? PTAP_SITE_UNNAMED : 0;
    }
}

const struct probe_family kernel_data_family = {
    .patterns =
        (const char *const[]){"kernel.data{(number),(string)}{,.length(number)}.{write,rw}", NULL},
    .resolve = resolve_kernel_data,
};
