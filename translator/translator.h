/* Passes 1 and 2: from script text to an elaborated program. A call that returns false or NULL has
   printed its errors on stderr. */
#ifndef PTAP_TRANSLATOR_TRANSLATOR_H
#define PTAP_TRANSLATOR_TRANSLATOR_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/* The version of SystemTap whose language this is. */
#define LANGUAGE_VERSION "4.8"

/* No more of a script need be read than one byte past this. */
#define SOURCE_SIZE_MAX (16 << 20)

struct program;
struct script;
struct source;
struct translation;

/* Each list ends with NULL, or is NULL. All must outlive the translation. */
struct translator_options {
    const char *const *tapset_path; /* folders, searched with their subfolders; the first wins */
    const char *const *arguments;   /* $1, @1, argv */
    const char *const *definitions; /* -D: "NAME" or "NAME=VALUE" */
    const char *const *settings;    /* -G: "NAME=VALUE"; such a global is not taken for constant */
    pid_t target;                   /* -x, or 0 */
    const char *command_path;       /* the executable that -c will run, or NULL */
    const char *folder;     /* where the script's relative paths start; NULL for the current one */
    const char *compatible; /* --compatible, or NULL */
    const char *kernel_release; /* -r, or NULL for the running kernel's */
    const char *privilege;      /* --privilege, or NULL */
    unsigned snapshot_bytes;    /* --unwind=snapshot, or 0 */
    bool kernel_runtime;        /* --runtime=kernel */
    bool guru;                  /* -g */
    bool unoptimized;           /* -u */
    bool no_warnings;           /* -w */
    bool warnings_are_errors;   /* -W */
    bool timing;                /* -t */
    bool skip_bad_variables;    /* --skip-badvars */
    bool hide_globals;          /* --no-global-var-display */
    bool suppress_handler_errors;
    bool suppress_time_limits;
    bool color;
    int verbosity;
};

struct translation *translator_new(const struct translator_options *options);
void translator_release(struct translation *translation);

/* Adds a user's script: the main one first, then each -E. Both are copied. `name` is the path, or
   "<input>". */
void translator_add_script(struct translation *translation, const char *name, const char *text,
                           size_t size);

/* Adds a tapset, named by its path, that comes before those of `tapset_path`. Both are copied. */
void translator_add_tapset(struct translation *translation, const char *path, const char *text,
                           size_t size);

/* Pass 1: the tapsets, and the scripts (there may be none, before a listing). */
bool translator_parse(struct translation *translation);
/* Pass 2. The program lives as long as the translation. */
struct program *translator_elaborate(struct translation *translation);

/* After pass 2: whether the program has anything of this tapset in it, if only a macro. */
bool translator_needs_tapset(const struct translation *translation, const struct source *tapset);

void translator_print_parsed(struct translation *translation, FILE *stream);     /* -p1 */
void translator_print_elaborated(struct translation *translation, FILE *stream); /* -p2 */

/* These follow translator_parse(), in the place of pass 2. -l and -L fail if nothing matches. */
bool translator_list(struct translation *translation, const char *points, bool with_variables,
                     FILE *stream);
bool translator_dump_probe_types(struct translation *translation, FILE *stream);
bool translator_dump_probe_aliases(struct translation *translation, FILE *stream);
bool translator_dump_functions(struct translation *translation, FILE *stream);

/* The parsed tapset files (translator/syntax/tree.h). After translator_type_tapsets(), which also
   takes the place of pass 2, their functions have the types that can be inferred. */
struct script *const *translator_tapsets(struct translation *translation, size_t *count);
bool translator_type_tapsets(struct translation *translation);

#endif
