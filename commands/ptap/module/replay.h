/* Most of kbuild's time goes into reading its makefiles and describing the module to the kernel,
   and both come out the same for nearly every script. So the commands with which it compiled and
   linked one module are cached, with that description, and are run again for the next. */
#ifndef PTAP_COMMANDS_PTAP_MODULE_REPLAY_H
#define PTAP_COMMANDS_PTAP_MODULE_REPLAY_H

#include "support/arena.h"
#include "support/digest.h"

#include <stdbool.h>

/* A line for the Kbuild file, which saves the variables that kbuild's tools read. */
#define REPLAY_KBUILD "$(file >$(obj)/exports,export ARCH=$(ARCH) SRCARCH=$(SRCARCH))\n"

struct replay {
    struct digest key; /* of all but the script that decides what kbuild does */
    const char *tree, *folder, *module_name;
    struct arena *arena;
    const char *imports; /* the kernel's symbols that the cached description covers */
};

/* The folder must have ptap-script.c and ptap-runtime.o. Adds the description, and returns a shell
 * script; NULL if nothing is cached. */
const char *replay_prepare(struct replay *replay);
/* After that script has succeeded: false if the module needs symbols that were not described. */
bool replay_is_enough(const struct replay *replay);
/* After kbuild has succeeded. */
void replay_record(const struct replay *replay);

#endif
