/* A view hands what a script gives to the format that the user has chosen. */
#ifndef PTAP_RUNNER_FRONT_VIEWS_VIEW_H
#define PTAP_RUNNER_FRONT_VIEWS_VIEW_H

#include "runner/front/views/format.h"

/* Whether there is such a format, and it goes with the other options. Ask before running. */
bool view_check_format(const struct runner_options *options, struct failure *failure);
/* Whether the format, which has been checked, cannot be split over files. */
bool view_makes_document(const struct runner_options *options);
/* False if the format is binary and the output goes to a terminal. */
bool view_open(struct view *view, struct sink *sink, struct names *names, struct failure *failure);
void view_start(struct view *view);
void view_text(struct view *view, const char *bytes, size_t size);
/* A stack that the script has printed. */
void view_stack(struct view *view, const struct ptap_stack_record *stack, size_t size,
                enum ptap_stack_style style);
/* False if the record is damaged. */
bool view_event(struct view *view, const char *bytes, size_t size);
/* Likewise, for an event whose stack has come another way. */
bool view_event_with(struct view *view, const char *bytes, size_t size, const struct stack *stack);
/* A PTAP_RECORD_ROWS. False if it is damaged. */
bool view_rows(struct view *view, const char *bytes, size_t size);
/* Gives up what has come of the summary that has this number. */
metric_list view_take_summary(struct view *view, unsigned number);
/* Takes results as if the script had just emitted them. */
void view_add_results(struct view *view, const metric_list *results);
void view_start_interval(struct view *view);
/* Writes what has come since the interval began, and by how much `summary` has changed. It takes
   that over, unless it is NULL. The next interval then begins. */
void view_end_interval(struct view *view, metric_list *summary);
void view_switch_file(struct view *view);
/* Writes what is left. False if the metric that was asked for is not among the script's. */
bool view_finish(struct view *view);
/* Likewise, for a last summary that has come another way. */
bool view_finish_with(struct view *view, const metric_list *summary);
void view_release(struct view *view);

#endif
