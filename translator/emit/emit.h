/* Pass 3: an elaborated program becomes one C file, to be linked with the runtime. */
#ifndef PTAP_TRANSLATOR_EMIT_EMIT_H
#define PTAP_TRANSLATOR_EMIT_EMIT_H

#include "support/digest.h"
#include "support/failure.h"
#include "support/text.h"

struct program;

struct emit_options {
    const char *const *macros; /* -D: "NAME" or "NAME=VALUE", ending with NULL; or NULL */
    bool timing;               /* -t */
    bool coverage;             /* the module ends by saying what ran */
    bool suppress_handler_errors;
    bool suppress_time_limits;
};

/* A file that the C includes, from a folder that -I names. */
struct emitted_data {
    struct digest_name name;
    struct text bytes; /* empty if there is no such file */
};

/* Whether each -D is well formed, and each limit among them a number within its range. */
bool emit_check_options(const struct emit_options *options, struct failure *failure);

/* Adds the C to `output`: the same text for the same program and options, with the macros in it, so
   cc needs no -D. If `data` is NULL, the C is complete by itself. Fails only as
   emit_check_options() does. */
bool emit_program(const struct program *program, const struct emit_options *options,
                  struct text *output, struct emitted_data *data, struct failure *failure);

#endif
