/* The command line of ptap-test. */
#ifndef PTAP_COMMANDS_PTAP_TEST_SETTINGS_H
#define PTAP_COMMANDS_PTAP_TEST_SETTINGS_H

#include "commands/ptap-test/job.h"

enum {
    EXIT_USAGE = 2
};

/* Returns the operands, which end with NULL. After --help, --version or a mistake, it exits. */
char **settings_read(struct settings *settings, int count, char **words, struct arena *arena);

#endif
