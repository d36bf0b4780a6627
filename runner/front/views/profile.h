/* The profile: for each metric, the sum of the weights of each stack. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_PROFILE_H
#define PTAP_RUNNER_FRONT_VIEWS_PROFILE_H

#include "runner/front/views/format.h"

#include <string.h>

typedef VECTOR(struct weight) weight_list;

void profile_add(metric_list *metrics, const struct view_event *event);
/* Adds metrics of either sort. A row becomes a stack with a frame for each label. A histogram gives
   its sums; and before those, if its unit says what it counts, a frame for each doubling. */
void profile_add_all(metric_list *metrics, const metric_list *from);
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
