/* The loader's search for libraries. glibc's looks in this order:

   1. the RPATH of the file that asks, of the file that asked for that one, and so on up to the
      program, unless the file that asks has a RUNPATH;
   2. LD_LIBRARY_PATH;
   3. the RUNPATH of the file that asks;
   4. its cache, and then its own folders.

   In each folder it first tries the variants for this processor. musl's starts with
   LD_LIBRARY_PATH, inherits both kinds of run path, and has neither a cache nor variants. */
#include "binary/elf/libraries.h"

#include "binary/elf/dynamic.h"
#include "machine/binary/files.h"
#include "support/file.h"
#include "support/install/own_loader.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

struct cache_header {
    char magic[sizeof CACHE_MAGIC - 1];
    uint32_t count, unused[6];
};

struct cache_line {
    uint32_t flags, name, path, unused;
    uint64_t hardware;
};

/* A file that has been found, and that may ask for others. */
struct asker {
    const struct asker *parent; /* that first asked for it */
    const char *origin, *rpath, *run_path, *soname;
    VECTOR(const char *) needs;
    bool shuns_defaults; /* -z nodefaultlib */
    struct stat file;
};

struct finder {
    const struct library_setting *setting;
    library_list *libraries;
    struct arena *arena;
    const struct asker *program;
    VECTOR(const struct asker *) found; /* in the order of loading, the program first */
    const char *loader;                 /* or NULL */
    bool is_musl;
    bool by_name_alone;    /* files are not opened, and several may have one name */
    struct own_loader own; /* asked only when it matters */
};

static const struct own_loader *own_loader(struct finder *finder)
{
    if (!finder->own.variants.count)
        finder->own = own_loader_ask(finder->arena);
    return &finder->own;
}

static const char *keep(struct finder *finder, const char *string)
{
    return string ? arena_string(finder->arena, string) : NULL;
}

static const char *folder_of(struct finder *finder, const char *path)
{
    char *folder = file_folder(path);
    const char *kept = keep(finder, folder);
    free(folder);
    return kept;
}

/* $ORIGIN is the folder of the path by which a file was found, even if that is a symbolic link. */
static const struct asker *add_asker(struct finder *finder, struct binary *binary, const char *path,
                                     const struct asker *parent)
{
    struct asker *asker = arena_allocate(finder->arena, sizeof *asker);
    *asker = (struct asker){.parent = parent, .origin = "."};
    VECTOR_PUSH_IN(finder->arena, &finder->found, asker);
    if (!binary)
        return asker;
    asker->origin = folder_of(finder, path);
    asker->run_path = keep(finder, dynamic_tag_string(binary, DT_RUNPATH));
    asker->rpath = asker->run_path ? NULL : keep(finder, dynamic_tag_string(binary, DT_RPATH));
    asker->soname = keep(finder, dynamic_tag_string(binary, DT_SONAME));
    asker->shuns_defaults = dynamic_value(binary, DT_FLAGS_1) & DF_1_NODEFLIB && !finder->is_musl;
    fstat(binary_descriptor(binary), &asker->file);
    size_t count;
    const Elf64_Dyn *entries = dynamic_entries(binary, &count);
    for (size_t i = 0; i < count; i++) {
        int64_t tag = entries[i].d_tag;
        const char *name = tag == DT_NEEDED || tag == DT_FILTER || tag == DT_AUXILIARY
                               ? dynamic_string(binary, entries[i].d_un.d_val)
                               : NULL;
        if (name)
            VECTOR_PUSH_IN(finder->arena, &asker->needs, keep(finder, name));
    }
    return asker;
}

static bool has_library(const struct finder *finder, const char *name)
{
    VECTOR_EACH (library, finder->libraries)
        if (strcmp(library->name, name) == 0)
            return true;
    return false;
}

static bool has_soname(const struct finder *finder, const char *name)
{
    VECTOR_EACH (known, &finder->found)
        if ((*known)->soname && strcmp((*known)->soname, name) == 0)
            return true;
    return false;
}

static bool has_file(const struct finder *finder, const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    VECTOR_EACH (known, &finder->found)
        if ((*known)->file.st_ino == file.st_ino && (*known)->file.st_dev == file.st_dev)
            return true;
    return false;
}

/* Like the loader, it passes over what is for another processor, or is a linker script. */
static void add_library(struct finder *finder, const char *name, const char *path,
                        const struct asker *asker)
{
    struct binary *binary = finder->by_name_alone ? NULL : binary_open(path, NULL);
    if (binary || (finder->by_name_alone && strstr(name, ".so")))
        VECTOR_PUSH_IN(finder->arena, finder->libraries, {keep(finder, name), keep(finder, path)});
    if (binary && !has_file(finder, path))
        add_asker(finder, binary, path, asker);
    binary_close(binary);
}

static void offer(struct finder *finder, const char *name, const char *path,
                  const struct asker *asker)
{
    if (finder->by_name_alone || !has_library(finder, name))
        add_library(finder, name, path, asker);
}

/* The length of "$NAME" or "${NAME}" if `text` starts with that; or 0. */
static size_t token_length(const char *text, const char *name)
{
    size_t length = strlen(name);
    bool has_braces = text[0] == '$' && text[1] == '{';
    if (text[0] != '$' || strncmp(text + 1 + has_braces, name, length) != 0)
        return 0;
    char next = text[1 + has_braces + length];
    if (has_braces)
        return next == '}' ? length + strlen("${}") : 0;
    return isalnum((unsigned char)next) || next == '_' ? 0 : length + 1;
}

static const char *expand(struct finder *finder, const char *path, const struct asker *owner)
{
    struct text expanded = {0};
    for (size_t length; *path; path += length ?: 1) {
        if ((length = token_length(path, "ORIGIN")))
            text_add(&expanded, owner->origin);
        else if ((length = token_length(path, "LIB")))
            text_add(&expanded, own_loader(finder)->lib ?: "$LIB");
        else if ((length = token_length(path, "PLATFORM")))
            text_add(&expanded, own_loader(finder)->platform ?: "$PLATFORM");
        else
            text_add_character(&expanded, *path);
    }
    path = keep(finder, text_string(&expanded));
    text_release(&expanded);
    return path;
}

/* Only the pattern has wildcards. */
static void search_folder(struct finder *finder, const char *folder, const char *pattern,
                          const struct asker *asker)
{
    struct text wildcard = {0};
    glob_t found;
    for (; *folder; folder++)
        text_add_format(&wildcard, strchr("*?[\\", *folder) ? "\\%c" : "%c", *folder);
    text_add_format(&wildcard, "/%s", pattern);
    if (glob(wildcard.bytes, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            offer(finder, file_name(found.gl_pathv[i]), found.gl_pathv[i], asker);
        globfree(&found);
    }
    text_release(&wildcard);
}

static bool may_have_variants(struct finder *finder, const char *folder)
{
    static const char *const names[] = {"glibc-hwcaps", "tls", GLIBC_OLD_VARIANTS};
    for (size_t i = 0; i < COUNT_OF(names) && !finder->is_musl; i++)
        if (file_is_folder(arena_format(finder->arena, "%s/%s", folder, names[i])))
            return true;
    return false;
}

/* `owner` is the file that has named these folders. */
static void search_folders(struct finder *finder, const char *folders, const struct asker *owner,
                           const char *pattern, const struct asker *asker)
{
    const char *separators = folders == finder->setting->library_path ? ":;" : ":";
    char *rest = folders && *folders ? arena_string(finder->arena, folders) : NULL;
    for (const char *folder; (folder = strsep(&rest, separators));) {
        if (!finder->by_name_alone && has_library(finder, pattern))
            return;
        folder = *folder ? expand(finder, folder, owner) : ".";
        if (!may_have_variants(finder, folder)) {
            search_folder(finder, folder, pattern, asker);
            continue;
        }
        const struct own_loader *loader = own_loader(finder);
        VECTOR_EACH (variant, &loader->variants)
            search_folder(finder, arena_format(finder->arena, "%s%s", folder, *variant), pattern,
                          asker);
    }
}

static const char *default_folders(const struct finder *finder)
{
    return finder->is_musl ? MUSL_LIBRARY_FOLDERS : GLIBC_LIBRARY_FOLDERS;
}

static bool is_below_default_folder(const char *path)
{
    for (const char *at = GLIBC_LIBRARY_FOLDERS; *at; at += *at == ':') {
        size_t length = strcspn(at, ":");
        if (strncmp(path, at, length) == 0 && path[length] == '/')
            return true;
        at += length;
    }
    return false;
}

/* Before glibc 2.32, the cache starts with a table in an older format. */
static const struct cache_header *find_cache_header(const struct text *cache, size_t *size)
{
    const char *start = memmem(text_string(cache), cache->length, CACHE_MAGIC, strlen(CACHE_MAGIC));
    *size = start ? cache->bytes + cache->length - start : 0;
    return *size >= sizeof(struct cache_header) &&
                   (uintptr_t)start % _Alignof(struct cache_line) == 0
               ? (const struct cache_header *)start
               : NULL;
}

static void search_cache(struct finder *finder, const char *pattern, const struct asker *asker)
{
    struct text cache = {0};
    size_t size = 0;
    if (finder->is_musl || finder->setting->inhibits_cache)
        return;
    const struct cache_header *header =
        file_read("/etc/ld.so.cache", &cache, NULL) ? find_cache_header(&cache, &size) : NULL;
    const char *strings = (const char *)header;
    size_t room = header ? (size - sizeof *header) / sizeof(struct cache_line) : 0;
    VECTOR(const struct cache_line *) lines = {0};
    bool has_variants = false;
    for (size_t i = 0; i < room && i < header->count; i++) {
        const struct cache_line *line = (const struct cache_line *)(header + 1) + i;
        if (line->flags == LOADER_CACHE_FLAGS && line->name < size && line->path < size &&
            fnmatch(pattern, strings + line->name, 0) == 0 &&
            !(asker->shuns_defaults && is_below_default_folder(strings + line->path))) {
            VECTOR_PUSH(&lines, line);
            has_variants |= line->hardware != 0;
        }
    }
    for (size_t i = 0; has_variants && i + 1 < own_loader(finder)->variants.count; i++)
        VECTOR_EACH (line, &lines)
            if ((*line)->hardware && file_has_suffix(folder_of(finder, strings + (*line)->path),
                                                     finder->own.variants.items[i]))
                offer(finder, strings + (*line)->name, strings + (*line)->path, asker);
    VECTOR_EACH (line, &lines)
        if (!(*line)->hardware)
            offer(finder, strings + (*line)->name, strings + (*line)->path, asker);
    VECTOR_RELEASE(&lines);
    text_release(&cache);
}

static void search_own_places(struct finder *finder, const char *pattern, const struct asker *asker)
{
    const char *library_path = finder->setting->library_path;
    if (finder->is_musl) {
        search_folders(finder, library_path, finder->program, pattern, asker);
        for (const struct asker *owner = asker; owner; owner = owner->parent)
            search_folders(finder, owner->run_path ?: owner->rpath, owner, pattern, asker);
        return;
    }
    for (const struct asker *owner = asker->run_path ? NULL : asker; owner; owner = owner->parent)
        search_folders(finder, owner->rpath, owner, pattern, asker);
    search_folders(finder, library_path, finder->program, pattern, asker);
    search_folders(finder, asker->run_path, asker, pattern, asker);
}

/* A glibc that is installed apart from the system's keeps its libraries beside its loader. */
static void search_beside_loader(struct finder *finder, const char *pattern,
                                 const struct asker *asker)
{
    char *real = finder->loader && !finder->is_musl ? realpath(finder->loader, NULL) : NULL;
    if (real && !is_below_default_folder(real) && !asker->shuns_defaults)
        search_folders(finder, folder_of(finder, real), asker, pattern, asker);
    free(real);
}

static void search(struct finder *finder, const char *pattern, const struct asker *asker)
{
    pattern = expand(finder, pattern, asker);
    if (strchr(pattern, '/')) {
        add_library(finder, file_name(pattern), pattern, asker);
        return;
    }
    if (finder->is_musl && fnmatch(pattern, "libc.so", 0) == 0)
        offer(finder, "libc.so", finder->loader, asker);
    search_own_places(finder, pattern, asker);
    search_beside_loader(finder, pattern, asker);
    if (!has_library(finder, pattern))
        search_cache(finder, pattern, asker);
    if (!asker->shuns_defaults)
        search_folders(finder, default_folders(finder), asker, pattern, asker);
}

static struct finder new_finder(struct binary *program, const struct library_setting *setting,
                                library_list *libraries, struct arena *arena)
{
    struct finder finder = {setting, libraries, arena, .loader = setting->loader};
    if (!finder.loader && program)
        finder.loader = dynamic_interpreter(program);
    finder.is_musl = finder.loader && strstr(finder.loader, "-musl");
    const char *path = setting->program_path ?: program ? binary_path(program) : NULL;
    finder.program = add_asker(&finder, program, path, NULL);
    return finder;
}

/* A library that is there already serves, wherever the asker would have looked. */
static void need(struct finder *finder, const char *name, const struct asker *asker)
{
    if (*name && !has_library(finder, name) && !has_soname(finder, name))
        search(finder, name, asker);
}

static void preload(struct finder *finder, const char *names)
{
    char *rest = arena_string(finder->arena, names ?: "");
    for (const char *name; (name = strsep(&rest, ": \t\n"));)
        need(finder, name, finder->program);
}

static struct finder find_needed(struct binary *program, const struct library_setting *setting,
                                 library_list *libraries, struct arena *arena)
{
    struct finder finder = new_finder(program, setting, libraries, arena);
    if (finder.loader) {
        struct text listed = {0};
        offer(&finder, file_name(finder.loader), finder.loader, finder.program);
        preload(&finder, setting->preload);
        if (!finder.is_musl && file_read("/etc/ld.so.preload", &listed, NULL))
            preload(&finder, text_string(&listed));
        text_release(&listed);
    }
    for (size_t done = 0; done < finder.found.count; done++) {
        const struct asker *asker = finder.found.items[done];
        VECTOR_EACH (name, &asker->needs)
            need(&finder, *name, asker);
    }
    return finder;
}

void libraries_needed(struct binary *program, const struct library_setting *setting,
                      library_list *libraries, struct arena *arena)
{
    find_needed(program, setting, libraries, arena);
}

void libraries_available(struct binary *program, const struct library_setting *setting,
                         const char *pattern, library_list *libraries, struct arena *arena)
{
    struct finder finder = new_finder(program, setting, libraries, arena);
    search(&finder, pattern, finder.program);
    if (libraries->count)
        return;
    /* It may be a library that calls dlopen(), with run paths of its own. */
    library_list needed = {0};
    struct finder start = program ? find_needed(program, setting, &needed, arena) : finder;
    for (size_t i = 1; i < start.found.count && !libraries->count; i++)
        search_own_places(&finder, pattern, start.found.items[i]);
    if (!libraries->count) /* where a program is likely to keep its plugins */
        search_folders(&finder, "$ORIGIN:.", finder.program, pattern, finder.program);
}

void libraries_for_later(struct binary *program, const struct library_setting *setting,
                         const char *pattern, library_list *own, library_list *common,
                         struct arena *arena)
{
    struct finder finder = new_finder(program, setting, own, arena);
    const struct asker *asker = finder.program;
    finder.by_name_alone = true;
    if (strchr(pattern, '/')) {
        search_folder(&finder, *pattern == '/' ? "" : ".", pattern, asker);
        return;
    }
    search_own_places(&finder, pattern, asker);
    search_folders(&finder, "$ORIGIN:.", asker, pattern, asker);
    finder.libraries = common;
    search_cache(&finder, pattern, asker);
    if (!common->count)
        search_folders(&finder, default_folders(&finder), asker, pattern, asker);
}

void library_spell(const char *name, const char *spellings[LIBRARY_SPELLINGS], struct arena *arena)
{
    spellings[0] = name;
    spellings[1] = arena_format(arena, "%s[.-]*", name);
    spellings[2] = arena_format(arena, "lib%s.so*", name);
}

char *library_real_pattern(const char *pattern)
{
    if (!strchr(pattern, '/'))
        return memory_string(pattern);
    char *folder = file_folder(pattern), *real_folder = realpath(folder, NULL);
    char *real = realpath(pattern, NULL)
                     ?: memory_format("%s/%s", real_folder ?: folder, file_name(pattern));
    free(real_folder);
    free(folder);
    return real;
}

static bool has_name(const char *name, const char *pattern)
{
    return name && (strcmp(name, pattern) == 0 || fnmatch(pattern, name, 0) == 0);
}

bool library_fits(struct binary *binary, const char *pattern)
{
    const char *path = binary_path(binary), *spellings[LIBRARY_SPELLINGS];
    struct arena arena = {0};
    bool fits = false;
    if (binary_is_executable(binary) || *path != '/')
        return false;
    if (strchr(pattern, '/'))
        return has_name(path, pattern);
    library_spell(pattern, spellings, &arena);
    for (size_t index = 0; index < LIBRARY_SPELLINGS; index++)
        fits |= has_name(file_name(path), spellings[index]) ||
                has_name(dynamic_tag_string(binary, DT_SONAME), spellings[index]);
    arena_release(&arena);
    return fits;
}
