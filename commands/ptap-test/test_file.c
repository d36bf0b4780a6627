/* Reads test files. Whatever is malformed is refused here, before any case of the file runs. */
#include "commands/ptap-test/test_file.h"

#include "commands/ptap-test/expectation.h"
#include "support/file.h"
#include "support/near.h"

#include <string.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct heading {
    const char *word;
    enum section_kind kind;
} headings[] = {
    {"script", SECTION_SCRIPT},       {"options", SECTION_OPTIONS},
    {"command", SECTION_COMMAND},     {"target.c", SECTION_TARGET},
    {"target.cc", SECTION_TARGET},    {"target.go", SECTION_TARGET},
    {"target.rs", SECTION_TARGET},    {"cflags", SECTION_CFLAGS},
    {"compiler", SECTION_COMPILER},   {"file", SECTION_FILE},
    {"setup", SECTION_SETUP},         {"requires", SECTION_REQUIRES},
    {"user-only", SECTION_USER_ONLY}, {"timeout", SECTION_TIMEOUT},
    {"stdout", SECTION_STDOUT},       {"stdout-matches", SECTION_STDOUT},
    {"stderr", SECTION_STDERR},       {"stderr-matches", SECTION_STDERR},
    {"error", SECTION_ERROR},         {"status", SECTION_STATUS},
};

struct reader {
    struct test_file *file;
    struct arena *arena;
    struct failure *failure;
    size_t next; /* the index of the next line, and so the number of the last */
};

#define MALFORMED(reader, line, format, ...)                                                       \
    fail((reader)->failure, "%s:%u: " format, (reader)->file->path, (unsigned)(line), ##__VA_ARGS__)

static bool is_blank(const char *line)
{
    return !line[strspn(line, BLANKS)];
}

line_list lines_split(const char *text, size_t size, struct arena *arena)
{
    line_list lines = {0};
    struct text line = {0};
    for (size_t i = 0; size && i <= size; i++) {
        if (i == size || text[i] == '\n') {
            VECTOR_PUSH_IN(arena, &lines, arena_string(arena, text_string(&line)));
            text_truncate(&line, 0);
        } else if (text[i]) {
            text_add_character(&line, text[i]);
        } else {
            text_add(&line, "\\0");
        }
    }
    text_release(&line);
    while (lines.count && is_blank(VECTOR_LAST(&lines)))
        lines.count--;
    return lines;
}

static bool starts_with_mark(const char *line, const char *mark)
{
    return strncmp(line, mark, 3) == 0 && (line[3] == ' ' || line[3] == '\t');
}

static bool is_heading(const char *line)
{
    return starts_with_mark(line, "---") || starts_with_mark(line, "===");
}

bool test_file_needs_escape(const char *line)
{
    return is_heading(line + strspn(line, "\\"));
}

const char *line_trimmed(const char *text, struct arena *arena)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    return arena_copy(arena, text, length);
}

static void split_lines(struct test_file *file, struct arena *arena)
{
    const char *next = file->contents;
    file->has_byte_order_mark = strncmp(next, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    if (file->has_byte_order_mark)
        next += strlen(BYTE_ORDER_MARK);
    const char *newline = strchr(next, '\n');
    bool is_crlf = newline && newline > next && newline[-1] == '\r';
    bool is_cr = !newline && strchr(next, '\r');
    file->line_end = is_crlf ? "\r\n" : is_cr ? "\r" : "\n";
    while (*next) {
        size_t length = strcspn(next, is_cr ? "\r" : "\n");
        size_t kept = length && next[length - 1] == '\r' ? length - 1 : length;
        VECTOR_PUSH_IN(arena, &file->lines, arena_copy(arena, next, kept));
        next += length + (next[length] != 0);
    }
}

static const char *peek(const struct reader *reader)
{
    return reader->next < reader->file->lines.count ? reader->file->lines.items[reader->next]
                                                    : NULL;
}

static bool skip_comments(struct reader *reader)
{
    for (const char *line; (line = peek(reader)) && !is_heading(line); reader->next++) {
        char first = line[strspn(line, BLANKS)];
        if (first && first != '#')
            return MALFORMED(reader, reader->next + 1,
                             "this line is in no section: one opens with a line such as "
                             "'--- script', and a comment starts with #");
    }
    return true;
}

static bool refuse_heading(struct reader *reader, const char *word)
{
    struct near_names near = {.wanted = word};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        near_offer(&near, headings[i].word);
    struct text hint = {0};
    text_add(&hint,
             near.count ? "did you mean " : "if the line is text, put a backslash before it");
    near_describe(&near, &hint);
    (void)MALFORMED(reader, reader->next, "unknown section '%s'; %s%s", word, text_string(&hint),
                    near.count ? "?" : "");
    text_release(&hint);
    return false;
}

static bool stays_in_folder(const char *name, struct arena *arena)
{
    return name[0] != '/' && !strstr(arena_format(arena, "/%s/", name), "/../");
}

static bool read_heading(struct reader *reader, struct section *section)
{
    const char *title = line_trimmed(peek(reader) + 3, reader->arena);
    section->line = ++reader->next;
    const char *word = arena_copy(reader->arena, title, strcspn(title, BLANKS));
    const char *rest = line_trimmed(title + strlen(word), reader->arena);
    const struct heading *heading = headings;
    while (strcmp(heading->word, word) != 0)
        if (++heading == headings + COUNT_OF(headings))
            return refuse_heading(reader, word);
    section->kind = heading->kind;
    section->has_patterns = file_has_suffix(word, "-matches");
    if (section->kind == SECTION_FILE) {
        section->name = rest;
        return (*rest && stays_in_folder(rest, reader->arena)) ||
               MALFORMED(reader, section->line, "'file' takes a name within the test's folder");
    }
    if (section->kind == SECTION_TARGET || section->kind == SECTION_SCRIPT)
        section->name = section->kind == SECTION_TARGET ? word : SCRIPT_NAME;
    return !*rest ||
           MALFORMED(reader, section->line, "'%s' belongs on the line below '--- %s'", rest, word);
}

static void read_text(struct reader *reader, struct section *section)
{
    struct text text = {0};
    size_t kept = 0;
    for (const char *line; (line = peek(reader)) && !is_heading(line);) {
        reader->next++;
        text_add_format(&text, "%s\n", line + test_file_needs_escape(line));
        if (!is_blank(line)) {
            kept = text.length;
            section->line_count = reader->next - section->line;
        }
    }
    section->text = arena_copy(reader->arena, text_string(&text), kept);
    text_release(&text);
}

static bool is_number_within(const char *text, unsigned long least, unsigned long most)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return end != text && !end[strspn(end, BLANKS "\n")] && number >= least && number <= most;
}

static bool check_section(struct reader *reader, const struct section *section)
{
    if (section->kind == SECTION_STATUS && !is_number_within(section->text, 0, 255))
        return MALFORMED(reader, section->line, "'status' takes a number from 0 to 255");
    if (section->kind == SECTION_TIMEOUT && !is_number_within(section->text, 1, 86400))
        return MALFORMED(reader, section->line, "'timeout' takes seconds, from 1 to 86400");
    if (section->kind == SECTION_ERROR && !section->line_count)
        return MALFORMED(reader, section->line, "'error' takes some text of the message");
    if (section->kind == SECTION_USER_ONLY && !section->line_count)
        return MALFORMED(reader, section->line, "'user-only' takes the reason");
    if (!section->has_patterns)
        return true;
    line_list patterns = lines_split(section->text, strlen(section->text), reader->arena);
    struct failure why;
    for (size_t i = 0; i < patterns.count; i++)
        if (!expectation_check_pattern(patterns.items[i], &why))
            return MALFORMED(reader, section->line + 1 + i, "bad pattern: %s", why.message);
    return true;
}

static const struct section *find_same(const struct test_case *test, const struct section *section)
{
    return section->kind == SECTION_FILE ? test_case_file(test, section->name)
                                         : test_case_section(test, section->kind);
}

static bool read_sections(struct reader *reader, struct test_case *test)
{
    if (!skip_comments(reader))
        return false;
    while (peek(reader) && starts_with_mark(peek(reader), "---")) {
        struct section section = {0};
        if (!read_heading(reader, &section))
            return false;
        read_text(reader, &section);
        const struct section *same = find_same(test, &section);
        if (same)
            return MALFORMED(reader, section.line,
                             "this repeats the section at line %u; a new case opens with "
                             "'=== its name'",
                             same->line);
        if (!check_section(reader, &section))
            return false;
        VECTOR_PUSH_IN(reader->arena, &test->sections, section);
        test->last_line = section.line + section.line_count;
    }
    return true;
}

static bool add_case(struct reader *reader, struct test_case *test)
{
    if (!test_case_section(test, SECTION_SCRIPT) && !test_case_section(test, SECTION_OPTIONS))
        return MALFORMED(reader, test->line, "this test has no '--- script'");
    VECTOR_PUSH_IN(reader->arena, &reader->file->cases, *test);
    return true;
}

static bool read_case(struct reader *reader, const struct test_case *shared)
{
    struct test_case test = {.file = reader->file};
    test.name = line_trimmed(peek(reader) + 3, reader->arena);
    test.line = test.last_line = ++reader->next;
    if (!*test.name)
        return MALFORMED(reader, test.line, "this case has no name");
    if (!read_sections(reader, &test))
        return false;
    VECTOR_EACH (section, &shared->sections) {
        section->is_shared = true;
        if (!find_same(&test, section))
            VECTOR_PUSH_IN(reader->arena, &test.sections, *section);
    }
    return add_case(reader, &test);
}

static bool read_contents(struct reader *reader)
{
    struct text text = {0};
    bool read = file_read(reader->file->path, &text, reader->failure);
    const char *contents = arena_copy(reader->arena, text_string(&text), text.length);
    bool has_zero = strlen(contents) != text.length;
    text_release(&text);
    reader->file->contents = contents;
    if (read && has_zero)
        return MALFORMED(reader, 1, "the file has zero bytes; if it is UTF-16, save it as UTF-8");
    return read;
}

struct test_file *test_file_read(const char *path, struct arena *arena, struct failure *failure)
{
    struct test_file *file = ARENA_NEW(arena, struct test_file);
    file->path = path;
    struct reader reader = {.file = file, .arena = arena, .failure = failure};
    if (!read_contents(&reader))
        return NULL;
    split_lines(file, arena);
    struct test_case shared = {.file = file, .line = 1};
    if (!read_sections(&reader, &shared))
        return NULL;
    if (!peek(&reader))
        return add_case(&reader, &shared) ? file : NULL;
    while (peek(&reader))
        if (!read_case(&reader, &shared))
            return NULL;
    return file;
}

const struct section *test_case_section(const struct test_case *test, enum section_kind kind)
{
    VECTOR_EACH (section, &test->sections)
        if (section->kind == kind)
            return section;
    return NULL;
}

const struct section *test_case_file(const struct test_case *test, const char *name)
{
    VECTOR_EACH (section, &test->sections)
        if (section->name && strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

unsigned test_case_number(const struct test_case *test, enum section_kind kind, unsigned otherwise)
{
    const struct section *section = test_case_section(test, kind);
    return section ? strtoul(section->text, NULL, 10) : otherwise;
}

const char *section_as_line(const struct section *section, struct arena *arena)
{
    char *line = arena_string(arena, section->text);
    for (char *newline = line; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    return line;
}
