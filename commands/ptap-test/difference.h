/* Shows how two texts differ, line by line. */
#ifndef PTAP_COMMANDS_PTAP_TEST_DIFFERENCE_H
#define PTAP_COMMANDS_PTAP_TEST_DIFFERENCE_H

#include "commands/ptap-test/test_file.h"
#include "support/text.h"

/* Returns whether they differ. Adds lines that start with "- ", "+ " or, for context, "  ". */
bool difference_add(struct text *text, const line_list *expected, const line_list *actual);
/* Adds one line, with control characters and a final space made visible. */
void difference_add_line(struct text *text, const char *prefix, const char *line);

#endif
