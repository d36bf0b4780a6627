/* process.itrace and process.btrace: a handler at every instruction, or after every taken branch.
 */
#include "translator/probes/process.h"

static void resolve_tracing(struct resolution *resolution)
{
    const struct point *point = resolution->point;
    bool by_block = point_find(point, "btrace") || point_find(point, "block");
    bool is_chosen = point_find(point, "thread");
    const char *suffix = arena_format(&resolution->translation->arena, "%s.%s",
                                      is_chosen ? ".thread" : "", by_block ? "btrace" : "itrace");
    process_add_event(resolution, by_block ? PTAP_SITE_BTRACE : PTAP_SITE_ITRACE,
                      is_chosen ? PTAP_SITE_CHOSEN : 0, suffix);
}

const struct probe_family process_tracing_family = {
    .patterns =
        (const char *const[]){PROCESS_PATTERN "{,.thread}.{itrace,btrace,insn,insn.block}", NULL},
    .resolve = resolve_tracing,
};
