/* Notes, warnings and errors for the user. */
#ifndef PTAP_RUNNER_SESSION_REPORT_H
#define PTAP_RUNNER_SESSION_REPORT_H

#include "runner/session/options.h"
#include "support/failure.h"

enum severity {
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

/* One line on stderr. */
void report(const struct runner_options *options, enum severity severity, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
