/* Near names, by edit distance in which a swap of neighbours is one edit and case is free. */
#include "support/near.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

enum {
    LONGEST_NAME = 255,
    SHORTEST_PART = 4,
    FAR = INT_MAX,
};

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned rows[3][LONGEST_NAME + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            unsigned change = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            row[j] = least(above[j - 1] + change, least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* A name is near if a third of it is wrong, or, less so, if it contains the wanted one. */
static unsigned distance_between(const char *wanted, const char *name)
{
    size_t wanted_length = strlen(wanted), length = strlen(name);
    if (wanted_length > LONGEST_NAME || length > LONGEST_NAME)
        return FAR;
    unsigned allowed = wanted_length < 3 ? 1 : (wanted_length + 1) / 3;
    unsigned gap = length > wanted_length ? length - wanted_length : wanted_length - length;
    if (gap <= allowed) {
        unsigned distance = edit_distance(wanted, wanted_length, name, length);
        if (distance <= allowed && distance < wanted_length)
            return distance;
    }
    return wanted_length >= SHORTEST_PART && strstr(name, wanted) ? allowed + gap : FAR;
}

void near_offer(struct near_names *near, const char *name)
{
    unsigned distance = distance_between(near->wanted, name);
    if (distance == FAR || strcmp(name, near->wanted) == 0)
        return;
    size_t place = 0;
    for (; place < near->count && near->distances[place] <= distance; place++) {
        int order = strcmp(near->names[place], name);
        if (order == 0)
            return;
        if (order > 0 && near->distances[place] == distance)
            break;
    }
    if (place == NEAR_MOST)
        return;
    if (near->count < NEAR_MOST)
        near->count++;
    for (size_t i = near->count - 1; i > place; i--) {
        near->names[i] = near->names[i - 1];
        near->distances[i] = near->distances[i - 1];
    }
    near->names[place] = name;
    near->distances[place] = distance;
}

void near_describe(const struct near_names *near, struct text *text)
{
    for (size_t i = 0; i < near->count; i++) {
        const char *separator = i + 1 < near->count ? ", " : " or ";
        text_add_format(text, "%s'%s'", i ? separator : "", near->names[i]);
    }
}

bool near_fail(const struct near_names *near, const char *what, struct failure *failure)
{
    struct text guess = {0};
    if (near->count) {
        text_add(&guess, "; did you mean ");
        near_describe(near, &guess);
        text_add(&guess, "?");
    }
    failure_set(failure, "%s '%s'%s", what, near->wanted, text_string(&guess));
    text_release(&guess);
    return false;
}
