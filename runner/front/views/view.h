/* The formats of the output. Each is a table of operations on what a script gives: text, printed
   stacks and events. One that has no `event` writes, at the end, the profile that stacks add up to.
 */
#ifndef PTAP_RUNNER_FRONT_VIEWS_VIEW_H
#define PTAP_RUNNER_FRONT_VIEWS_VIEW_H

#include "runner/front/output/names.h"
#include "runner/front/output/sink.h"

/* A struct ptap_stack_record; or names between semicolons, the outermost first. */
struct stack {
    const char *bytes;
    size_t size;
    bool is_named;
};

struct event {
    struct ptap_event_record record; /* an END has its span's length as its value */
    const char *name, *detail;
    struct stack stack;
    size_t depth; /* how many of the thread's spans are open around it */
};

struct metric {
    const char *name, *unit;
    struct table weights; /* a struct weight for each stack, by its bytes */
};

struct weight {
    struct stack stack;
    int64_t value;
};

struct view {
    const struct format_operations *format;
    const struct runner_options *options;
    struct sink *sink;
    struct names *names;
    struct text out;    /* on its way to the sink */
    struct text line;   /* text that has no newline yet */
    frame_list frames;  /* see view_frames() */
    struct table words; /* the names in stacks that scripts have made */
    struct table spans; /* those that are open, by thread */
    uint64_t written;   /* the format's own count */
    VECTOR(struct metric) metrics;
    struct snapshots *snapshots; /* once one has come */
    struct arena arena;
};

struct format_operations {
    const char *name;
    bool is_document; /* it cannot be split over files */
    bool is_binary;
    bool has_one_metric;
    /* Without this, text goes to standard error. */
    void (*line)(struct view *view, const char *bytes, size_t size);
    void (*event)(struct view *view, const struct event *event);
    void (*finish)(struct view *view);
};

extern const struct format_operations text_format, json_format, folded_format, flamegraph_format,
    pprof_format, chrome_format;

/* view.c */

/* False if the format does not suit the place where the output goes. */
bool view_open(struct view *view, struct sink *sink, struct names *names, struct failure *failure);
void view_text(struct view *view, const char *bytes, size_t size);
/* A stack that the script has printed. */
void view_stack(struct view *view, const struct ptap_stack_record *stack, size_t size,
                enum ptap_stack_style style);
/* False if the record is damaged. */
bool view_event(struct view *view, const char *bytes, size_t size);
/* Likewise, for an event whose stack has come another way. */
bool view_event_with(struct view *view, const char *bytes, size_t size, const struct stack *stack);
void view_switch_file(struct view *view);
/* Writes what is left. False if the metric that was asked for is not among the script's. */
bool view_finish(struct view *view);
void view_release(struct view *view);

/* A stack's frames, innermost first and with those that were inlined, until the next call. One that
   is cut or broken ends with a frame that says so. */
const frame_list *view_frames(struct view *view, struct stack stack);

/* profile.c */

typedef VECTOR(struct weight) weight_list;

void profile_add(struct view *view, const struct event *event);
/* The metric that the user named, or else the first; NULL if there is none. */
const struct metric *profile_metric(const struct view *view);
/* Joins the stacks that read the same, and leaves out those whose weight is not above 0. Each has
   its names, outermost first, with a zero after each; they are sorted by those. */
weight_list profile_fold(struct view *view, const struct metric *metric);

/* json.c: adds an array of the stack's frames. */
/* A comma and a member. `decimals` is as for text_add_number(). */
void json_add_number(struct text *out, const char *name, int64_t value, unsigned decimals);
void json_add_frames(struct view *view, struct stack stack);

#endif
