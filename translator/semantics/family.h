/* A family of probe points: the shapes that it answers to, and how it turns one into sites.
   Aliases, wildcards in component names, `?`, `!` and near names are handled for it. A new family
   is one file, and a line in translator/probes/families.c. */
#ifndef PTAP_TRANSLATOR_SEMANTICS_FAMILY_H
#define PTAP_TRANSLATOR_SEMANTICS_FAMILY_H

#include "translator/semantics/services.h"

/* One point on its way to sites. */
struct resolution {
    struct translation *translation;
    const struct point *point; /* it fits one of the family's patterns exactly */
    const char *text;          /* of the point */
    site_list sites;
    struct diagnostic *problem;
    const char *guard;    /* script statements to run before the handler, or NULL */
    const char *if_empty; /* statements that stand for a handler that has none, or NULL */
    struct node *address; /* of a movable watchpoint: an expression like a condition; or NULL */
    bool needs_no_site;   /* the point has resolved, even if it has none */
    bool is_optional;     /* it has `?` or `!`, or an alias that led to it has */
    bool is_refused;      /* the site may well exist, so `?` does not hide the problem */
    bool is_alternative;  /* it has `!`, so the next point is tried if it has no site now */
    /* A family whose sites can be bound at run time sets the first of these. */
    bool can_be_bound;
    opening_list openings;
    unsigned pattern_flags;
    bool awaits_files; /* it names some that are not there, or has a wildcard for more */
    const struct process_target *bound; /* at run time, the one file that it is to look in */
};

/* In a pattern, a component that takes any name. The family gets it with its wildcards. */
#define ANY_NAME "NAME"

/* A variable that a family provides becomes a NODE_TARGET whose name starts with this. Its `number`
   is the enum type that it has at a site that lacks it. */
#define PROVIDED_PREFIX "$:"

struct probe_family {
    /* Ends with NULL. Arguments are "(number)" or "(string)", and braces give alternatives:
       "process{,(number),(string)}.function(string){,.call,.return}". */
    const char *const *patterns;
    /* Adds sites. Adding none is a failure, which is silent under `?` and `!`: say why with
       resolution_fail(). An error that `?` must not hide goes to report_error(). */
    void (*resolve)(struct resolution *resolution);
    bool needs_no_site; /* `never` */
    /* The type of a variable that the point provides, or TYPE_NONE. This member may be NULL. */
    enum type (*provides)(const struct resolution *resolution, const char *name, bool is_changed);
    /* Puts code in the place of the $variables that are the family's own. It may be NULL too. */
    void (*rewrite)(const struct resolution *resolution, struct node *body);
};

/* Ends with NULL. */
extern const struct probe_family *const probe_families[];

/* The site is zeroed, but for the starting values that struct site lists. */
struct site *resolution_add_site(struct resolution *resolution, enum ptap_site_kind kind);
/* Records the reason, at `component` or (if NULL) the whole point, and returns it for notes. */
struct diagnostic *resolution_fail(struct resolution *resolution, const struct component *component,
                                   const char *format, ...) PRINTF_LIKE(3, 4);

/* For a point that only the kernel runtime has: false, having said so, under the other. */
bool resolution_has_kernel(struct resolution *resolution);

/* The first component of that name, or NULL. */
const struct component *point_find(const struct point *point, const char *name);
/* Its argument; NULL or false if it is absent or has another type. */
const char *point_string(const struct point *point, const char *name);
bool point_number(const struct point *point, const char *name, int64_t *number);

/* Why a point that no family knows cannot be had, if SystemTap has it; else NULL. */
const char *point_refusal(struct translation *translation, const struct point *point,
                          const struct component *unknown);

#endif
