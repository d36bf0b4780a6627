/* The formats of the output. Each is a table of operations on what a script gives: text, printed
   stacks and events. One that has no `event` writes, at the end, the profile that stacks add up to.
 */
#ifndef PTAP_RUNNER_FRONT_VIEWS_FORMAT_H
#define PTAP_RUNNER_FRONT_VIEWS_FORMAT_H

#include "runner/front/names/names.h"
#include "runner/front/views/sink.h"
#include "runner/front/views/subject.h"

/* A struct ptap_stack_record; or names between semicolons, the outermost first. */
struct stack {
    const char *bytes;
    size_t size;
    bool is_named;
};

struct view_event {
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
    struct text joined; /* the last stack that had frames put on top */
    frame_list frames;  /* see view_frames() */
    struct table words; /* the names in stacks that scripts have made */
    struct table spans; /* those that are open, by thread */
    uint64_t written;   /* the format's own count */
    bool has_failed;    /* the format has reported an error */
    struct subject subject;
    VECTOR(struct metric) metrics;
    struct arena arena;
};

struct format_operations {
    const char *name;
    bool is_document; /* it cannot be split over files */
    bool is_binary;
    bool has_one_metric;
    bool chooses_files; /* by a pattern after its name */
    /* If this is NULL, text goes to standard error. */
    void (*line)(struct view *view, const char *bytes, size_t size);
    void (*event)(struct view *view, const struct view_event *event);
    void (*finish)(struct view *view);
};

extern const struct format_operations text_format, json_format, folded_format, flamegraph_format,
    pprof_format, chrome_format, callgrind_format, lcov_format;

#endif
