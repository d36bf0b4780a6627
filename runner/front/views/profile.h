/* The profile: for each metric, the sum of the weights of each stack. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_PROFILE_H
#define PTAP_RUNNER_FRONT_VIEWS_PROFILE_H

#include "runner/front/views/format.h"

#include <string.h>

typedef VECTOR(struct weight) weight_list;

void profile_add(struct view *view, const struct view_event *event);
/* The metric that the user named, or else the first; NULL if there is none. */
const struct metric *profile_metric(const struct view *view);
/* Joins the stacks that read the same, and leaves out those whose weight is not above 0. Each has
   its names, outermost first, with a zero and its frame's kind after each; they are sorted by
   those. */
weight_list profile_fold(struct view *view, const struct metric *metric);

static inline enum ptap_frame_kind folded_kind(const char *name)
{
    return (enum ptap_frame_kind)name[strlen(name) + 1];
}

static inline const char *folded_next(const char *name)
{
    return name + strlen(name) + 2;
}

#endif
