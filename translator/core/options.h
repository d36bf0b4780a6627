/* What the command line asks of a translation. */
#ifndef PTAP_TRANSLATOR_CORE_OPTIONS_H
#define PTAP_TRANSLATOR_CORE_OPTIONS_H

#include "support/proc/task.h"

/* The version of SystemTap whose language this is. */
#define LANGUAGE_VERSION "4.8"

/* No more of a script need be read than one byte past this. */
#define SOURCE_SIZE_MAX (16 << 20)

/* Each list ends with NULL, or is NULL. All must outlive the translation. */
struct translator_options {
    const char *const *tapset_path;  /* folders, searched with their subfolders; the first wins */
    const char *const *package_path; /* likewise, for those that are read only on demand */
    const char *const *arguments;    /* $1, @1, argv */
    const char *const *definitions;  /* -D: "NAME" or "NAME=VALUE" */
    const char *const *settings;     /* -G: "NAME=VALUE"; such a global is not taken for constant */
    pid_t target;                    /* the first of the roster, or 0 */
    struct pids roster;              /* the running processes that are to be traced */
    struct pids targets;             /* those of -x */
    const char *sysroot;             /* --sysroot, or NULL */
    const char *command_path;        /* the executable that -c will run, or NULL */
    const char *const *command_words; /* of -c, ending with NULL; or NULL */
    const char *folder;     /* where the script's relative paths start; NULL for the current one */
    const char *compatible; /* --compatible, or NULL */
    const char *kernel_release; /* -r, or NULL for the running kernel's */
    const char *kernel_folder;  /* -r, if that names a folder; or NULL */
    const char *privilege;      /* --privilege, or NULL */
    unsigned snapshot_bytes;    /* --unwind=snapshot, or 0 */
    bool kernel_runtime;        /* --runtime=kernel */
    bool any_program;           /* --any-program */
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

static inline bool translator_has_targets(const struct translator_options *options)
{
    return options->target || options->command_path || options->any_program;
}

#endif
