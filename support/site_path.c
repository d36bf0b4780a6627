/* Matches a pattern against each level of each path. */
#include "support/site_path.h"

#include "support/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* A file may have a bracket in its name, and "::" in a function's name is no level. */
static bool fits_a_level(const char *pattern, char *path)
{
    for (char *end = path;; end++) {
        char kept = *end;
        if (kept && kept != '/' && (kept != ':' || end[1] == ':' || (end > path && end[-1] == ':')))
            continue;
        *end = '\0';
        bool fits = strcmp(pattern, path) == 0 || fnmatch(pattern, path, FNM_PATHNAME) == 0;
        *end = kept;
        if (fits || !kept)
            return fits;
    }
}

static bool fits(const char *pattern, const char *path, bool may_skip)
{
    char *copy = memory_string(path);
    bool is_chosen = fits_a_level(pattern, copy);
    for (char *slash = copy; may_skip && !is_chosen && (slash = strchr(slash, '/'));)
        is_chosen = fits_a_level(pattern, ++slash);
    free(copy);
    return is_chosen;
}

size_t site_path_select(const char *pattern, const char *const *paths, size_t count, bool *chosen)
{
    while (strncmp(pattern, "./", 2) == 0 || strncmp(pattern, "../", 3) == 0)
        pattern = strchr(pattern, '/') + 1;
    char *level = memory_string(pattern);
    for (size_t length = strlen(level); length && level[length - 1] == '/';)
        level[--length] = '\0';
    size_t total = 0;
    for (int may_skip = 0; may_skip <= 1 && !total; may_skip++)
        for (size_t i = 0; i < count; i++)
            total += chosen[i] = !*level || fits(level, paths[i], may_skip);
    free(level);
    return total;
}
