/* The probes of the session itself: begin, end, error, summary and never. */
#include "translator/semantics/family.h"

static void resolve_session(struct resolution *resolution)
{
    const struct point *point = resolution->point;
    enum ptap_site_kind kind = point_find(point, "begin")     ? PTAP_SITE_BEGIN
                               : point_find(point, "end")     ? PTAP_SITE_END
                               : point_find(point, "summary") ? PTAP_SITE_SUMMARY
                                                              : PTAP_SITE_ERROR;
    const struct node *sequence = point->components.items[0].argument;
    resolution_add_site(resolution, kind)->parameter = sequence ? sequence->number : 0;
}

const struct probe_family session_family = {
    .patterns = (const char *const[]){"{begin,end,error,summary}{,(number)}", NULL},
    .resolve = resolve_session,
};

static void resolve_never(struct resolution *resolution)
{
    (void)resolution;
}

const struct probe_family never_family = {
    .patterns = (const char *const[]){"never", NULL},
    .resolve = resolve_never,
    .needs_no_site = true,
};
