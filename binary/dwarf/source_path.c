/* Compares the paths of source files, which DWARF spells in many ways. */
#include "binary/dwarf/source_path.h"

#include "support/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* "operator[]" and Go's "(*T).Get" are names before they are patterns. */
bool text_fits(const char *pattern, bool has_wildcard, const char *text)
{
    return strcmp(pattern, text) == 0 || (has_wildcard && fnmatch(pattern, text, 0) == 0);
}

/* Without "./" and "name/../", and without any "../" at its start. For free(). */
static char *tidy_path(const char *path)
{
    char *tidy = memory_allocate(strlen(path) + 1), *first = tidy + (*path == '/'), *end = first;
    *tidy = *path == '/' ? '/' : 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && path[0] == '.' && path[1] == '.') {
            while (end > first && *--end != '/')
                continue;
        } else if (length != 1 || path[0] != '.') {
            if (end > first)
                *end++ = '/';
            end = mempcpy(end, path, length);
        }
    }
    *end = 0;
    return tidy;
}

static bool fits_end_of_path(const char *pattern, bool has_wildcard, const char *path)
{
    for (const char *rest = path; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL)
        if (text_fits(pattern, has_wildcard, rest))
            return true;
    return false;
}

/* Distributions build with folders made relative, and in one program not always alike. */
bool source_path_fits(const char *pattern, bool has_wildcard, const char *path)
{
    if (text_fits(pattern, has_wildcard, path))
        return true;
    if (!has_wildcard && strcmp(basename(pattern), basename(path)) != 0)
        return false;
    char *tidy_pattern = tidy_path(pattern), *tidy = tidy_path(path);
    bool fitting =
        fits_end_of_path(tidy_pattern, has_wildcard, tidy) ||
        (*tidy_pattern == '/' && *tidy != '/' && fits_end_of_path(tidy, false, tidy_pattern));
    free(tidy_pattern);
    free(tidy);
    return fitting;
}

bool same_source_file(const char *left, const char *right)
{
    return left == right || source_path_fits(left, false, right);
}
