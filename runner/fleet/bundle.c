/* The files lie as in a build folder, where support/install/installation.c looks for them. */
#include "runner/fleet/bundle.h"

#include "support/install/cache.h"
#include "support/install/installation.h"
#include "support/subprocess.h"

#include <link.h>
#include <sys/stat.h>

#define CACHE_KIND "bundle"

static struct text *add_file(struct bundle *bundle, const char *name)
{
    VECTOR_PUSH(&bundle->files, {.name = name});
    return &VECTOR_LAST(&bundle->files).bytes;
}

/* Symbols and debuginfo, which follow the segments, are most of an unstripped program. */
static void keep_only_segments(struct text *file)
{
    ElfW(Ehdr) *header = (void *)file->bytes;
    const ElfW(Phdr) *segments = (void *)(file->bytes + header->e_phoff);
    size_t end = header->e_phoff + header->e_phnum * sizeof *segments;
    for (size_t index = 0; index < header->e_phnum; index++)
        if (segments[index].p_offset + segments[index].p_filesz > end)
            end = segments[index].p_offset + segments[index].p_filesz;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    text_truncate(file, end);
}

/* The program has no name in the loader's list, and the vDSO's is no path. */
static bool add_libraries(struct bundle *bundle, struct failure *failure)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        const char *name =
            map->l_addr == _r_debug.r_ldbase ? BUNDLE_LOADER : file_name(map->l_name);
        if (strchr(map->l_name, '/') && !file_read(map->l_name, add_file(bundle, name), failure))
            return false;
    }
    return true;
}

/* An installation that runs only tools has no tapsets. */
static bool add_folder(struct bundle *bundle, const char *parent, const char *child,
                       const char *below, const char *const *suffixes, struct failure *failure)
{
    const char *folder = arena_format(&bundle->arena, "%s/%s", parent, child);
    file_list paths = {0};
    if (file_is_folder(folder) && !folder_list(folder, &bundle->arena, &paths, failure))
        return false;
    VECTOR_EACH (path, &paths) {
        const char *name = arena_format(&bundle->arena, "%s%s", below, *path + strlen(parent) + 1);
        for (const char *const *suffix = suffixes; *suffix; suffix++)
            if (file_has_suffix(name, *suffix) &&
                !file_read(*path, add_file(bundle, name), failure))
                return false;
    }
    return true;
}

bool bundle_gather(struct bundle *bundle, struct failure *failure)
{
    static const char *const scripts[] = {".stp", ".stpm", NULL};
    static const char *const modules[] = {".so", NULL};
    *bundle = (struct bundle){.packing = PTHREAD_MUTEX_INITIALIZER};
    struct text *program = add_file(bundle, BUNDLE_PROGRAM);
    if (!file_read(installation_own_program(), program, failure))
        return false;
    keep_only_segments(program);
    text_add(add_file(bundle, "ptap.uninstalled"), ".\n");
    if (!add_libraries(bundle, failure) ||
        !add_folder(bundle, installation_data(), "tapset", "", scripts, failure) ||
        !add_folder(bundle, installation_data(), "tools", "", scripts, failure) ||
        !add_folder(bundle, installation_libraries(), "tools", "runtime/", modules, failure))
        return false;
    VECTOR_EACH (file, &bundle->files) {
        digest_add(&bundle->digest, file->name);
        digest_add_bytes(&bundle->digest, text_string(&file->bytes), file->bytes.length);
    }
    return true;
}

static bool lay_out(struct bundle *bundle, const char *folder, struct failure *failure)
{
    VECTOR_EACH (file, &bundle->files) {
        const char *path = arena_format(&bundle->arena, "%s/%s", folder, file->name);
        char *parent = file_folder(path);
        bool is_written = folder_make(parent, S_IRWXU, failure) &&
                          file_write(path, text_string(&file->bytes), file->bytes.length, failure);
        free(parent);
        if (!is_written)
            return false;
        chmod(path, S_IRWXU);
    }
    return true;
}

static bool pack(struct bundle *bundle, struct failure *failure)
{
    char *folder = folder_make_temporary("ptap", failure);
    if (!folder)
        return false;
    const struct subprocess tar = {.words = (const char *[]){"tar", "-czf", "-", ".", NULL},
                                   .variables = (const char *[]){"TAR_OPTIONS=", NULL},
                                   .folder = folder};
    struct subprocess_result result = {0};
    bool is_packed = lay_out(bundle, folder, failure) && subprocess_run(&tar, &result, failure) &&
                     (!result.status || fail(failure, "tar ended with status %d: %s", result.status,
                                             text_string(&result.errors)));
    if (is_packed) {
        text_add_bytes(&bundle->archive, result.output.bytes, result.output.length);
        cache_put(CACHE_KIND, bundle->digest, result.output.bytes, result.output.length);
    }
    subprocess_result_release(&result);
    folder_remove(folder);
    free(folder);
    return is_packed;
}

const struct text *bundle_archive(struct bundle *bundle, struct failure *failure)
{
    struct cache_entry entry;
    pthread_mutex_lock(&bundle->packing);
    if (!bundle->archive.length && cache_get(CACHE_KIND, bundle->digest, &entry)) {
        text_add_bytes(&bundle->archive, entry.bytes, entry.size);
        cache_release(&entry);
    }
    bool is_there = bundle->archive.length || pack(bundle, failure);
    pthread_mutex_unlock(&bundle->packing);
    return is_there ? &bundle->archive : NULL;
}

void bundle_release(struct bundle *bundle)
{
    VECTOR_EACH (file, &bundle->files)
        text_release(&file->bytes);
    VECTOR_RELEASE(&bundle->files);
    text_release(&bundle->archive);
    arena_release(&bundle->arena);
}
