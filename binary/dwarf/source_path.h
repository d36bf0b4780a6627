/* Compares the paths of source files. */
#ifndef PTAP_BINARY_DWARF_SOURCE_PATH_H
#define PTAP_BINARY_DWARF_SOURCE_PATH_H

#include <stdbool.h>

/* Whether all of `text` fits. */
bool text_fits(const char *pattern, bool has_wildcard, const char *text);
/* The pattern may leave out leading folders. */
bool source_path_fits(const char *pattern, bool has_wildcard, const char *path);
/* Either path may be relative to a folder that is not known. */
bool same_source_file(const char *left, const char *right);

#endif
