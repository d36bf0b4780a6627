/* A test file, read: cases made of sections. docs/testing.md describes the format. */
#ifndef PTAP_COMMANDS_PTAP_TEST_TEST_FILE_H
#define PTAP_COMMANDS_PTAP_TEST_TEST_FILE_H

#include "support/failure.h"
#include "support/vector.h"

/* The name under which a case's script is saved and run. */
#define SCRIPT_NAME "script.stp"

enum section_kind {
    SECTION_SCRIPT,
    SECTION_OPTIONS,
    SECTION_COMMAND,
    SECTION_TARGET, /* its name is that of the source file */
    SECTION_CFLAGS,
    SECTION_COMPILER,
    SECTION_FILE,
    SECTION_SETUP,
    SECTION_REQUIRES,
    SECTION_USER_ONLY,
    SECTION_TIMEOUT,
    SECTION_STDOUT, /* with `has_patterns`, stdout-matches */
    SECTION_STDERR,
    SECTION_ERROR,
    SECTION_STATUS,
};

struct section {
    enum section_kind kind;
    const char *name; /* of the file that it is saved as, or NULL */
    bool has_patterns;
    bool is_shared;
    const char *text;    /* whole lines, without the blank ones at the end */
    unsigned line;       /* of its heading, from 1 */
    unsigned line_count; /* of `text` */
};

struct test_case {
    const struct test_file *file;
    const char *name; /* NULL if the file has no "===" */
    unsigned line, last_line;
    VECTOR(struct section) sections; /* with the shared ones that it does not replace */
};

typedef VECTOR(const char *) line_list;

struct test_file {
    const char *path;
    const char *contents; /* as read */
    const char *line_end; /* "\n", "\r\n" or "\r" */
    bool has_byte_order_mark;
    line_list lines;
    VECTOR(struct test_case) cases;
};

/* NULL if it cannot be read or is malformed; the failure then starts with "PATH:LINE: ". */
struct test_file *test_file_read(const char *path, struct arena *arena, struct failure *failure);

/* NULL if the case has none. */
const struct section *test_case_section(const struct test_case *test, enum section_kind kind);
const struct section *test_case_file(const struct test_case *test, const char *name);
/* The value of a status or timeout section. */
unsigned test_case_number(const struct test_case *test, enum section_kind kind, unsigned otherwise);
/* The section's text, with spaces for its newlines. */
const char *section_as_line(const struct section *section, struct arena *arena);

/* Whether a line of a section must be written with a backslash before it. */
bool test_file_needs_escape(const char *line);

/* Splits at "\n", and drops the blank lines at the end. A zero byte becomes "\0". */
line_list lines_split(const char *text, size_t size, struct arena *arena);
/* Without the spaces and tabs around it. */
const char *line_trimmed(const char *text, struct arena *arena);

#endif
