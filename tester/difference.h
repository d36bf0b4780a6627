/* Shows how two texts differ, line by line. */
#ifndef PTAP_TESTER_DIFFERENCE_H
#define PTAP_TESTER_DIFFERENCE_H

#include "support/text.h"
#include "tester/test_file.h"

/* Returns whether they differ. Adds lines that start with "- ", "+ " or, for context, "  ". */
bool difference_add(struct text *text, const line_list *expected, const line_list *actual);
/* Adds one line, with control characters and a final space made visible. */
void difference_add_line(struct text *text, const char *prefix, const char *line);

#endif
