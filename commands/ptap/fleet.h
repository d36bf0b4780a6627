/* The command as a hub, under --remote or --container, and as one of a hub's members. */
#ifndef PTAP_COMMANDS_PTAP_FLEET_H
#define PTAP_COMMANDS_PTAP_FLEET_H

#include "commands/ptap/options.h"

/* Returns the exit status. */
int fleet_run_hub(struct options *options);

/* Whether this is the command line with which a hub starts a member. */
bool fleet_is_member(int count, char **words);
/* Stands for options_read() in a member: the options are the hub's. It returns in a child. */
bool fleet_read_member(struct options *options, const char *version);

#endif
