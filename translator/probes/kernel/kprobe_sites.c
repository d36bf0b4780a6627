#include "translator/probes/kernel/kprobe_sites.h"

#include "translator/probes/kernel/parts.h"

#include <inttypes.h>

struct site *kprobe_add_site(struct resolution *resolution, uint32_t part, uint64_t address)
{
    struct site *site = resolution_add_site(resolution, point_find(resolution->point, "return")
                                                            ? PTAP_SITE_KPROBE_RETURN
                                                            : PTAP_SITE_KPROBE);
    site->parameter = part;
    site->address = address;
    point_number(resolution->point, "maxactive", &site->spread);
    return site;
}

void kprobe_resolve_absolute(struct resolution *resolution)
{
    struct translation *translation = resolution->translation;
    const struct component *statement = point_find(resolution->point, "statement");
    int64_t address = 0;
    point_number(resolution->point, "statement", &address);
    if (!translation->options->guru)
        resolution_fail(resolution, statement, "an absolute address needs -g");
    else if (address >= 0)
        resolution_fail(resolution, statement, "%#" PRIx64 " is no address of the kernel", address);
    else
        kprobe_add_site(resolution, kernel_part_named(translation, NULL, NULL), address)->point =
            arena_format(&translation->arena, "%s.statement(%#" PRIx64 ").absolute",
                         resolution->point->components.items->name, address);
}

static void release_names(void *names)
{
    table_release(names);
}

void kprobe_note_left_out(const struct resolution *resolution, const char *name, const char *reason)
{
    struct translation *translation = resolution->translation;
    if (!translation->options->verbosity)
        return;
    void **is_noted = table_slot(
        translation_state(translation, "left out", sizeof(struct table), release_names), name);
    if (!*is_noted)
        fprintf(stderr, "Left out %s: it %s\n", name, reason);
    *is_noted = translation;
}
