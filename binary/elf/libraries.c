/* The loader's search for libraries: run paths, LD_LIBRARY_PATH, its cache and its own folders. */
#include "binary/elf/libraries.h"

#include "binary/elf/dynamic.h"
#include "machine/binary/files.h"
#include "support/file.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

struct cache_header {
    char magic[sizeof CACHE_MAGIC - 1];
    uint32_t count, unused[6];
};

struct cache_line {
    uint32_t flags, name, path, unused;
    uint64_t hardware;
};

struct finder {
    struct binary *program; /* or NULL */
    library_list *libraries;
    struct arena *arena;
    const char *musl;   /* its loader, which is also its C library; or NULL */
    bool by_name_alone; /* files are not opened, and several may have one name */
};

static bool has_library(const library_list *libraries, const char *name)
{
    VECTOR_EACH (library, libraries)
        if (strcmp(library->name, name) == 0)
            return true;
    return false;
}

/* Like the loader, it passes over what is for another processor, or is a linker script. */
static void offer(struct finder *finder, const char *name, const char *path)
{
    if (finder->by_name_alone) {
        if (strstr(name, ".so"))
            VECTOR_PUSH_IN(finder->arena, finder->libraries,
                           {arena_string(finder->arena, name), arena_string(finder->arena, path)});
        return;
    }
    struct binary *binary = has_library(finder->libraries, name) ? NULL : binary_open(path, NULL);
    if (binary)
        VECTOR_PUSH_IN(finder->arena, finder->libraries,
                       {arena_string(finder->arena, name), arena_string(finder->arena, path)});
    binary_close(binary);
}

static const char *expand_origin(struct finder *finder, const char *folder, struct binary *asker)
{
    size_t length = strncmp(folder, "$ORIGIN", strlen("$ORIGIN")) == 0       ? strlen("$ORIGIN")
                    : strncmp(folder, "${ORIGIN}", strlen("${ORIGIN}")) == 0 ? strlen("${ORIGIN}")
                                                                             : 0;
    if (!length || !asker)
        return folder;
    char *origin = file_folder(binary_path(asker));
    folder = arena_format(finder->arena, "%s%s", origin, folder + length);
    free(origin);
    return folder;
}

static void search_folders(struct finder *finder, const char *folders, const char *pattern,
                           struct binary *asker)
{
    char *rest = folders && *folders ? arena_string(finder->arena, folders) : NULL;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        glob_t found;
        folder = *folder ? expand_origin(finder, folder, asker) : ".";
        if (glob(arena_format(finder->arena, "%s/%s", folder, pattern), 0, NULL, &found) != 0)
            continue;
        for (size_t i = 0; i < found.gl_pathc; i++)
            offer(finder, file_name(found.gl_pathv[i]), found.gl_pathv[i]);
        globfree(&found);
    }
}

static void search_cache(struct finder *finder, const char *pattern)
{
    struct text cache = {0};
    const struct cache_header *header = NULL;
    if (file_read("/etc/ld.so.cache", &cache, NULL) && cache.length >= sizeof *header &&
        memcmp(cache.bytes, CACHE_MAGIC, sizeof header->magic) == 0)
        header = (const struct cache_header *)cache.bytes;
    size_t room = header ? (cache.length - sizeof *header) / sizeof(struct cache_line) : 0;
    for (size_t i = 0; i < room && i < header->count; i++) {
        const struct cache_line *line = (const struct cache_line *)(header + 1) + i;
        if (line->flags == LOADER_CACHE_FLAGS && line->name < cache.length &&
            line->path < cache.length && fnmatch(pattern, cache.bytes + line->name, 0) == 0)
            offer(finder, cache.bytes + line->name, cache.bytes + line->path);
    }
    text_release(&cache);
}

static void search(struct finder *finder, const char *pattern, struct binary *asker)
{
    if (strchr(pattern, '/')) {
        offer(finder, file_name(pattern), pattern);
        return;
    }
    const char *run_path = asker ? dynamic_tag_string(asker, DT_RUNPATH) : NULL;
    if (finder->musl && fnmatch(pattern, "libc.so", 0) == 0)
        offer(finder, "libc.so", finder->musl);
    if (asker && !run_path) {
        search_folders(finder, dynamic_tag_string(asker, DT_RPATH), pattern, asker);
        search_folders(finder, dynamic_tag_string(finder->program, DT_RPATH), pattern,
                       finder->program);
    }
    search_folders(finder, getenv("LD_LIBRARY_PATH"), pattern, finder->program);
    search_folders(finder, run_path, pattern, asker);
    if (!finder->musl)
        search_cache(finder, pattern);
    if (!has_library(finder->libraries, pattern))
        search_folders(finder, finder->musl ? MUSL_LIBRARY_FOLDERS : GLIBC_LIBRARY_FOLDERS, pattern,
                       NULL);
}

static struct finder new_finder(struct binary *program, library_list *libraries,
                                struct arena *arena)
{
    const char *loader = program ? dynamic_interpreter(program) : NULL;
    return (struct finder){program, libraries, arena,
                           loader && strstr(loader, "ld-musl") ? loader : NULL, false};
}

static void add_needs(struct finder *finder, struct binary *asker)
{
    size_t count;
    const Elf64_Dyn *entries = dynamic_entries(asker, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name =
            entries[i].d_tag == DT_NEEDED ? dynamic_string(asker, entries[i].d_un.d_val) : NULL;
        if (name && !has_library(finder->libraries, name))
            search(finder, name, asker);
    }
}

void libraries_needed(struct binary *program, library_list *libraries, struct arena *arena)
{
    struct finder finder = new_finder(program, libraries, arena);
    const char *loader = dynamic_interpreter(program);
    if (loader) {
        offer(&finder, file_name(loader), loader);
        char *preloaded = arena_string(arena, getenv("LD_PRELOAD") ?: "");
        for (const char *name; (name = strsep(&preloaded, ": "));)
            if (*name)
                search(&finder, name, program);
    }
    add_needs(&finder, program);
    for (size_t done = 0; done < libraries->count; done++) {
        struct binary *library = binary_open(libraries->items[done].path, NULL);
        if (library)
            add_needs(&finder, library);
        binary_close(library);
    }
}

void libraries_available(struct binary *program, const char *pattern, library_list *libraries,
                         struct arena *arena)
{
    struct finder finder = new_finder(program, libraries, arena);
    search(&finder, pattern, program);
    if (!libraries->count) /* where a program is likely to keep its plugins */
        search_folders(&finder, "$ORIGIN:.", pattern, program);
}

void libraries_for_later(struct binary *program, const char *pattern, library_list *own,
                         library_list *common, struct arena *arena)
{
    struct finder finder = new_finder(program, own, arena);
    finder.by_name_alone = true;
    if (strchr(pattern, '/')) {
        search_folders(&finder, *pattern == '/' ? "/" : ".", pattern, program);
        return;
    }
    const char *places[] = {dynamic_tag_string(program, DT_RPATH), getenv("LD_LIBRARY_PATH"),
                            dynamic_tag_string(program, DT_RUNPATH), "$ORIGIN:."};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        search_folders(&finder, places[i], pattern, program);
    finder.libraries = common;
    if (!finder.musl)
        search_cache(&finder, pattern);
    if (!common->count)
        search_folders(&finder, finder.musl ? MUSL_LIBRARY_FOLDERS : GLIBC_LIBRARY_FOLDERS, pattern,
                       NULL);
}
