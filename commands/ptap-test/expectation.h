/* Compares what ptap did with what a case expects. */
#ifndef PTAP_COMMANDS_PTAP_TEST_EXPECTATION_H
#define PTAP_COMMANDS_PTAP_TEST_EXPECTATION_H

#include "commands/ptap-test/test_file.h"
#include "support/subprocess.h"

bool expectation_check_pattern(const char *pattern, struct failure *failure);

/* For a stdout or stderr section. Each function adds to `details` what differs. */
bool expectation_holds(const struct section *section, const struct text *output,
                       struct text *details);
bool expectation_of_error_holds(const struct test_case *test, const struct text *errors,
                                struct text *details);
int expectation_of_status(const struct test_case *test);
bool expectations_hold(const struct test_case *test, const struct subprocess_result *result,
                       struct text *details);

/* Adds output under a title, indented; its middle is left out if it is long. */
void details_add_output(struct text *details, const char *title, const struct text *output);

#endif
