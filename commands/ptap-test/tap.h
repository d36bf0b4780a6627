/* Reads the Test Anything Protocol. */
#ifndef PTAP_COMMANDS_PTAP_TEST_TAP_H
#define PTAP_COMMANDS_PTAP_TEST_TAP_H

#include "commands/ptap-test/test_file.h"
#include "support/text.h"

enum verdict {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICTS
};

struct tap_point {
    enum verdict verdict;
    const char *description; /* may be empty */
    const char *reason;      /* for a skip */
    line_list details;       /* the comments that follow it, without "# " */
};

struct tap {
    VECTOR(struct tap_point) points;
    bool has_plan;
    size_t planned;
};

/* "Bail out!" counts as a failure, and "1..0" as a skip. */
struct tap tap_parse(const struct text *text, struct arena *arena);

#endif
