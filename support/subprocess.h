/* Finding other programs, and running them without a shell. */
#ifndef PTAP_SUPPORT_SUBPROCESS_H
#define PTAP_SUPPORT_SUBPROCESS_H

#include "support/failure.h"
#include "support/text.h"

/* The path of an executable file, for free(), or NULL. As in a shell, PATH is searched unless the
   name has a slash. */
char *subprocess_find(const char *name);
/* The C compiler: $PTAP_CC, or else cc, gcc or clang. The failure says what to install. */
char *subprocess_find_compiler(struct failure *failure);

struct subprocess {
    const char *const *words;     /* the program and its arguments, ending with NULL */
    const char *const *variables; /* "NAME=VALUE" to add to the environment, likewise; or NULL */
    const char *folder;           /* where it runs, or NULL */
    const char *input;            /* a string for its standard input, or NULL for none */
    /* In milliseconds, or 0. With a limit the program leads a process group, and what remains of
       that is killed at the limit, at the program's exit, or by subprocess_kill_running(). */
    unsigned time_limit;
};

struct subprocess_result {
    struct text output, errors;
    int status; /* the exit status, or 128 plus `signal` */
    int signal; /* that killed it, or 0 */
    bool timed_out;
    bool flooded; /* it wrote more than a gigabyte, and was killed */
};

/* Runs the program to its end. False means that it could not be started: look at `status` for the
   rest. Release the result in either case. */
bool subprocess_run(const struct subprocess *program, struct subprocess_result *result,
                    struct failure *failure);
void subprocess_result_release(struct subprocess_result *result);

/* For a signal handler: kills the process group of the program that is running with a limit. */
void subprocess_kill_running(void);

#endif
