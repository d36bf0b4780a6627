/* The formats of the output. Each is a table of operations on what a script gives: text, printed
   stacks and events. One that has no `event` writes, at the end, the profile that stacks add up to.
 */
#ifndef PTAP_RUNNER_FRONT_VIEWS_FORMAT_H
#define PTAP_RUNNER_FRONT_VIEWS_FORMAT_H

#include "runner/front/names/names.h"
#include "runner/front/results/metrics.h"
#include "runner/front/views/sink.h"
#include "runner/front/views/subject.h"

struct view_event {
    struct ptap_event_record record; /* an END has its span's length as its value */
    const char *name, *detail;
    struct stack stack;
    size_t depth; /* how many of the thread's spans are open around it */
};

struct view {
    const struct format_operations *format;
    const struct format_operations *shown_format; /* in a member, its hub's; otherwise the same */
    const struct runner_options *options;
    struct sink *sink;
    struct names *names;
    struct text out;    /* on its way to the sink */
    struct text line;   /* text that has no newline yet */
    struct text joined; /* the last stack that had frames put on top */
    frame_list frames;  /* see view_frames() */
    struct table words; /* the names in stacks that scripts have made */
    struct table spans; /* those that are open, by thread */
    void *last_spans;   /* those of the thread that had the last event */
    uint32_t last_tid;
    uint64_t written; /* the format's own count */
    bool has_failed;  /* the format has reported an error */
    struct subject subject;
    /* What `finish` writes: the results of this interval, or else of the run. */
    metric_list metrics, rows;
    uint64_t start, end; /* of that time */
    bool is_interval;
    uint64_t first_start;   /* of the first interval */
    uint64_t size_at_start; /* of the sink */
    struct arena arena;     /* it lasts as long as they do */

    metric_list summary; /* as far as it has come */
    unsigned summary_number;
    metric_list previous;  /* the summary at the end of the last interval */
    metric_list earlier;   /* for text: all else that the earlier intervals had */
    metric_list *streamed; /* see streams.h; or NULL */
};

struct format_operations {
    const char *name;
    bool is_document; /* it cannot be split over files */
    bool is_binary;
    bool has_one_metric;
    bool chooses_files;               /* by a pattern after its name */
    void (*start)(struct view *view); /* once the probes are in place; or NULL */
    /* If this is NULL, text goes to standard error. */
    void (*line)(struct view *view, const char *bytes, size_t size);
    void (*event)(struct view *view, const struct view_event *event);
    /* At the end; and before that, after each interval. */
    void (*finish)(struct view *view);
};

extern const struct format_operations text_format, json_format, folded_format, flamegraph_format,
    pprof_format, chrome_format, callgrind_format, lcov_format;

/* Adds to `view->out` the name under which a timeline shows the process. */
void chrome_name_process(struct view *view, uint32_t pid, const char *name);

#endif
