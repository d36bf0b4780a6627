/* The loader is told to list ptap's libraries instead of running it, and to log where it looks for
   them, starting with a folder that cannot exist:

       search path=/dev/null/lib64/@/haswell/@/tls:/dev/null/lib64/@/haswell/@   (LD_LIBRARY_PATH)
 */
#include "support/install/own_loader.h"

#include "support/install/installation.h"
#include "support/subprocess.h"

#define START "/dev/null/"
#define MARK "/@"

static void read_folder(struct own_loader *loader, char *folder)
{
    char *first = strncmp(folder, START, strlen(START)) == 0 ? strstr(folder, MARK "/") : NULL;
    char *second = first ? strstr(first + 1, MARK) : NULL;
    if (!second)
        return;
    *first = *second = 0;
    loader->lib = folder + strlen(START);
    loader->platform = first + strlen(MARK "/");
}

struct own_loader own_loader_ask(struct arena *arena)
{
    const struct subprocess listing = {
        .words = (const char *[]){installation_own_program(), NULL},
        .variables = (const char *[]){
            "LD_TRACE_LOADED_OBJECTS=1", "LD_DEBUG=libs", "LD_PRELOAD=", "LD_AUDIT=",
            ("LD_LIBRARY_PATH=" START "$LIB" MARK "/$PLATFORM" MARK), NULL}};
    struct own_loader loader = {0};
    struct subprocess_result result = {0};
    subprocess_run(&listing, &result, NULL);
    const char *line = strstr(text_string(&result.errors), "=" START);
    char *rest = line ? arena_copy(arena, line + 1, strcspn(line + 1, "\t\n")) : NULL;
    for (char *folder; (folder = strsep(&rest, ":"));) {
        const char *last_mark = strrchr(folder, '@');
        if (last_mark && last_mark[1])
            VECTOR_PUSH_IN(arena, &loader.variants, last_mark + 1);
        read_folder(&loader, folder);
    }
    VECTOR_PUSH_IN(arena, &loader.variants, "");
    subprocess_result_release(&result);
    return loader;
}
