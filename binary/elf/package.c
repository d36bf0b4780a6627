/* Which Debian package installed a file, so that advice can name the one with its debuginfo. It
   reads dpkg's lists: running dpkg-query would take ten times as long. */
#include "binary/elf/package.h"
#include "binary/elf/state.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

static bool lists(const char *list_path, const char *path)
{
    FILE *list = fopen(list_path, "re");
    if (!list)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, list) > 0) {
        line[strcspn(line, "\n")] = 0;
        /* A package may list under /lib or /bin what really lies under /usr. */
        found = strcmp(line, path) == 0 || strcmp(line, path + strlen("/usr")) == 0;
    }
    free(line);
    fclose(list);
    return found;
}

const char *binary_package(struct binary *binary)
{
    char *path = realpath(binary->file.path, NULL);
    const char *package = NULL;
    glob_t found;
    if (path && strncmp(path, "/usr/", strlen("/usr/")) == 0 &&
        glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc && !package; i++) {
            const char *name = basename(found.gl_pathv[i]);
            if (lists(found.gl_pathv[i], path))
                package = arena_copy(&binary->arena, name,
                                     (strchr(name, ':') ?: strrchr(name, '.')) - name);
        }
        globfree(&found);
    }
    free(path);
    return package;
}
