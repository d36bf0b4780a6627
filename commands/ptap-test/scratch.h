/* Turns a case's sections into files and words, in the current folder. A function that returns
   false has added the cause to `details`. */
#ifndef PTAP_COMMANDS_PTAP_TEST_SCRATCH_H
#define PTAP_COMMANDS_PTAP_TEST_SCRATCH_H

#include "commands/ptap-test/test_file.h"
#include "support/text.h"

/* The script, the target's source and each file. One that starts with "#!" is made executable. */
bool scratch_save_files(const struct test_case *test, struct text *details);

/* Splits the section, if the case has it, as a shell would. No command is run. */
bool scratch_add_words(const struct test_case *test, enum section_kind kind, struct arena *arena,
                       line_list *words, struct text *details);

#endif
