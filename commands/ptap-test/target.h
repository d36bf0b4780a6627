/* Builds the target programs of tests. */
#ifndef PTAP_COMMANDS_PTAP_TEST_TARGET_H
#define PTAP_COMMANDS_PTAP_TEST_TARGET_H

#include "commands/ptap-test/test_file.h"
#include "support/text.h"

/* The compiler without which the case is skipped, or NULL. */
const char *target_optional_compiler(const struct test_case *test, struct arena *arena);

/* Puts ./target in the current folder, if the case has one. Cases with the same sources and flags
   share one build, below `work_folder`. */
bool target_provide(const struct test_case *test, const char *work_folder, unsigned time_limit,
                    struct text *details);

#endif
