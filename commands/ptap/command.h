/* The command of -c. As in stap, it is split into words without a shell, so that the target is the
   program itself; quotes, ~, $NAME and globs work. Only what needs a shell gets `sh -c`. */
#ifndef PTAP_COMMANDS_PTAP_COMMAND_H
#define PTAP_COMMANDS_PTAP_COMMAND_H

#include "support/arena.h"
#include "support/failure.h"

struct command {
    char *const *words; /* ending with NULL */
    /* What a bare `process` means: the program, or under a shell the first that it is to run. */
    const char *program;
    bool is_found; /* otherwise `program` is as typed */
};

bool command_split(const char *text, struct arena *arena, struct command *command,
                   struct failure *failure);
/* Whether its program can be started; if not, why. */
bool command_check(const struct command *command, struct failure *failure);

#endif
