/* What a module carries so that another version of ptap can build it again, and the way back from
   that to the options of a build. */
#ifndef PTAP_COMMANDS_PTAP_REBUILD_H
#define PTAP_COMMANDS_PTAP_REBUILD_H

#include "commands/ptap/options.h"

/* The recipe of the module that has just been translated. It lives in the options' arena. */
recipe rebuild_describe(struct options *options, struct translation *translation);

/* Whether the recipe is that of another version's module. */
bool rebuild_is_due(const recipe *fields);

/* Makes `build` the options that build the module of `given` again, and run it if `given` would.
   False after reporting why not. Release `build->arena` in either case. */
bool rebuild_prepare(const struct options *given, const recipe *fields, struct options *build);

/* After pass 2 of such a build. Symbols alone might do for it, but would leave out inlined calls,
   and turn @defined() false. False after reporting a file that has lost its debuginfo. */
bool rebuild_check_debuginfo(const recipe *fields, struct translation *translation);

/* Follows the errors of such a build, to say what the user can do. */
void rebuild_advise(const struct options *given);

#endif
