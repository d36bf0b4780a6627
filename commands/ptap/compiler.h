/* Pass 4: generated C becomes a module, by way of the cache or the C compiler. */
#ifndef PTAP_COMMANDS_PTAP_COMPILER_H
#define PTAP_COMMANDS_PTAP_COMPILER_H

#include "commands/ptap/module/kernel_build.h"
#include "support/digest.h"
#include "support/text.h"
#include "translator/emit/emit.h"

#include <stdbool.h>

struct compiler_run {
    const struct text *source;
    struct emitted_data *data;           /* its bytes may be released */
    const struct kernel_options *kernel; /* NULL for the user runtime */
    int courier;                         /* in a member, whose hub compiles for it; otherwise 0 */
    bool is_foreign;                     /* another machine has sent the C */
    bool has_user_c;                     /* so the compiler's errors may be the user's to mend */
    bool has_includes;                   /* which the cache's key does not cover */
    bool has_macros;                     /* -D */
    bool keep;                           /* -k */
    bool ignore_cached;                  /* --poison-cache */
    int verbosity;
};

struct built_module {
    struct text bytes;
    struct digest key;
    const char *kind; /* "so" or "ko": its suffix, and its kind in the cache */
    bool was_cached;
};

/* False after reporting why. */
bool compiler_build(const struct compiler_run *compilation, struct built_module *module);

#endif
