/* kprobe.function("name") and its .return, under --runtime=kernel. They need no debuginfo, and so
   have registers but no variables. Names are looked up if the kernel's symbols are at hand;
   otherwise loading it is what finds a wrong one. */
#include "translator/core/target_kernel.h"
#include "translator/probes/process.h"
#include "translator/semantics/family.h"

#include <fnmatch.h>
#include <string.h>

static void add_kprobe(struct resolution *resolution, const char *name, bool may_be_missing)
{
    struct arena *arena = &resolution->translation->arena;
    bool returns = point_find(resolution->point, "return");
    struct site *site =
        resolution_add_site(resolution, returns ? PTAP_SITE_KPROBE_RETURN : PTAP_SITE_KPROBE);
    site->function = arena_string(arena, name);
    site->point = arena_format(arena, "kprobe.function(%s)%s", process_quote(arena, name),
                               returns ? ".return" : "");
    site->parameter = may_be_missing;
}

/* Padding before a function, and a function's cold part, have symbols too. */
static bool is_function(const char *name)
{
    return strncmp(name, "__pfx_", strlen("__pfx_")) != 0 && !strstr(name, ".cold");
}

/* A line is "address type name", and perhaps a tab and a module. */
static void add_matches(struct resolution *resolution, const char *pattern, char *lines,
                        bool is_wild)
{
    struct table seen = {0};
    for (char *line; (line = strtok_r(lines, "\n", &lines));) {
        char *type = strchr(line, ' ');
        if (!type || strlen(type) <= strlen(" t ") || !strchr("tTwW", type[1]))
            continue;
        char *name = type + strlen(" t ");
        name[strcspn(name, "\t")] = 0;
        if (fnmatch(pattern, name, 0) == 0 && is_function(name) && !table_get(&seen, name)) {
            *table_slot(&seen, name) = resolution;
            add_kprobe(resolution, name, is_wild);
        }
    }
    table_release(&seen);
}

static void resolve_kprobe(struct resolution *resolution)
{
    const struct translator_options *options = resolution->translation->options;
    struct arena *arena = &resolution->translation->arena;
    const struct component *function = point_find(resolution->point, "function");
    const char *pattern = point_string(resolution->point, "function");
    bool is_wild = strpbrk(pattern, "*?[");
    struct text symbols = {0};
    if (!options->kernel_runtime) {
        resolution_fail(resolution, NULL, "a kprobe %s",
                        translation_need_kernel(resolution->translation));
        resolution->is_refused = true;
        return;
    }
    bool has_symbols = target_kernel_read_symbols(options, arena, &symbols);
    if (has_symbols)
        add_matches(resolution, pattern, symbols.bytes, is_wild);
    text_release(&symbols);
    if (resolution->sites.count)
        return;
    /* A name that another kernel's list lacks may be that of a function in one of its modules. */
    if (has_symbols && target_kernel_is_running(options, arena))
        resolution_fail(resolution, function,
                        "the running kernel has no function %s (see /proc/kallsyms)", pattern);
    else if (has_symbols && (is_wild || resolution->is_alternative))
        resolution_fail(resolution, function, "the System.map of Linux %s has no function %s",
                        target_kernel_release(options, arena), pattern);
    else if (is_wild)
        resolution_fail(resolution, function,
                        "a wildcard needs /proc/kallsyms, so the module must be built on the "
                        "kernel that it is for, or with its System.map");
    else
        add_kprobe(resolution, pattern, resolution->is_optional && !resolution->is_alternative);
    resolution->is_refused = !has_symbols && is_wild;
}

const struct probe_family kprobe_family = {
    .patterns = (const char *const[]){"kprobe.function(string){,.call,.return}", NULL},
    .resolve = resolve_kprobe,
};
