/* Selecting from a tree of paths such as "kernel/sched.c:2180", whose levels end at each slash and
   colon. A pattern names one path, or a level with all below it. It may have wildcards, which stay
   within a level, and "" names everything. */
#ifndef PTAP_SUPPORT_SITE_PATH_H
#define PTAP_SUPPORT_SITE_PATH_H

#include <stdbool.h>
#include <stddef.h>

/* Sets `chosen` for each of the paths, and returns how many are. Only if the pattern fits none from
   its start may it leave out leading folders. */
size_t site_path_select(const char *pattern, const char *const *paths, size_t count, bool *chosen);

#endif
