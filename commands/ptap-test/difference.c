/* Shows how two texts differ. Only the start of a difference is shown, so the longest common
   subsequence is sought in a window that opens at the first line that differs. */
#include "commands/ptap-test/difference.h"

#include <stdint.h>
#include <string.h>

enum {
    WINDOW = 500,
    CONTEXT = 2,
    MOST_CHANGES = 60,
    LONGEST_LINE = 400,
};

struct edit {
    const char *mark, *line;
};

typedef VECTOR(struct edit) edit_list;

void difference_add_line(struct text *text, const char *prefix, const char *line)
{
    text_add(text, prefix);
    size_t i = 0;
    for (; line[i] && i < LONGEST_LINE; i++) {
        unsigned char byte = line[i];
        if (byte == '\t' || byte == '\r')
            text_add(text, byte == '\t' ? "\\t" : "\\r");
        else if (byte < ' ' || byte == 0x7f || (byte == ' ' && !line[i + 1]))
            text_add_format(text, "\\x%02x", byte);
        else
            text_add_character(text, line[i]);
    }
    if (line[i])
        text_add_format(text, " (and %zu bytes more)", strlen(line + i));
    text_add_character(text, '\n');
}

static edit_list find_edits(const line_list *old, const line_list *new)
{
    uint16_t(*common)[WINDOW + 1] = memory_allocate((old->count + 1) * sizeof *common);
    for (size_t i = old->count; i--;) {
        for (size_t j = new->count; j--;) {
            uint16_t below = common[i + 1][j], beside = common[i][j + 1];
            bool same = strcmp(old->items[i], new->items[j]) == 0;
            common[i][j] = same ? common[i + 1][j + 1] + 1 : below > beside ? below : beside;
        }
    }
    edit_list edits = {0};
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        bool has_old = i < old->count, has_new = j < new->count;
        if (has_old && has_new && strcmp(old->items[i], new->items[j]) == 0)
            VECTOR_PUSH(&edits, {"  ", (j++, old->items[i++])});
        else if (has_old && (!has_new || common[i + 1][j] >= common[i][j + 1]))
            VECTOR_PUSH(&edits, {"- ", old->items[i++]});
        else
            VECTOR_PUSH(&edits, {"+ ", new->items[j++]});
    }
    free(common);
    return edits;
}

static bool is_near_change(const edit_list *edits, size_t index)
{
    size_t first = index > CONTEXT ? index - CONTEXT : 0;
    for (size_t i = first; i <= index + CONTEXT && i < edits->count; i++)
        if (edits->items[i].mark[0] != ' ')
            return true;
    return false;
}

static void add_edits(struct text *text, const edit_list *edits, size_t first_line)
{
    size_t line = first_line, changes = 0;
    bool is_showing = first_line == 1;
    for (size_t i = 0; i < edits->count; i++) {
        const struct edit *edit = &edits->items[i];
        changes += edit->mark[0] != ' ';
        if (changes > MOST_CHANGES) {
            text_add(text, "(more differences follow)\n");
            return;
        }
        bool was_showing = is_showing;
        is_showing = is_near_change(edits, i);
        if (is_showing && !was_showing)
            text_add_format(text, "@ line %zu\n", line);
        if (is_showing)
            difference_add_line(text, edit->mark, edit->line);
        line += edit->mark[0] != '-';
    }
}

static line_list window_of(const line_list *lines, size_t first)
{
    size_t count = lines->count - first;
    return (line_list){count ? lines->items + first : NULL, count < WINDOW ? count : WINDOW, 0};
}

bool difference_add(struct text *text, const line_list *expected, const line_list *actual)
{
    size_t same = 0;
    while (same < expected->count && same < actual->count &&
           strcmp(expected->items[same], actual->items[same]) == 0)
        same++;
    if (same == expected->count && same == actual->count)
        return false;
    size_t first = same > CONTEXT ? same - CONTEXT : 0;
    line_list old = window_of(expected, first), new = window_of(actual, first);
    edit_list edits = find_edits(&old, &new);
    add_edits(text, &edits, first + 1);
    VECTOR_RELEASE(&edits);
    return true;
}
