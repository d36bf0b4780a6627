/* Hashes the names in paths, and finds them again by listing folders. */
#include "binary/index/veil.h"

#include "support/digest.h"
#include "support/file.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

uint64_t veil_hash(uint64_t salt, const char *first, const char *second)
{
    struct digest digest = {.low = salt};
    digest_add(&digest, first);
    if (second)
        digest_add(&digest, second);
    return digest.low;
}

const char *veil_draw(struct veil *veil, const char *path)
{
    const char *veiled = "";
    char *names = arena_string(veil->arena, path), *rest;
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
        veiled =
            arena_format(veil->arena, "%s/%" PRIx64, veiled, veil_hash(veil->salt, name, NULL));
    return veiled;
}

/* The names in a folder, by their hashes. */
static struct table *listing_of(struct veil *veil, const char *path)
{
    struct table *listing = table_get(&veil->listed, path);
    if (listing)
        return listing;
    listing = *table_slot(&veil->listed, path) = ARENA_NEW(veil->arena, struct table);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint64_t hash = veil_hash(veil->salt, entry->d_name, NULL);
        if (entry->d_type != DT_LNK)
            *table_slot_bytes(listing, &hash, sizeof hash) =
                arena_string(veil->arena, entry->d_name);
    }
    if (folder)
        closedir(folder);
    return listing;
}

const char *veil_lift(struct veil *veil, const char *veiled)
{
    const char *slash = strrchr(veiled, '/'), *path = table_get(&veil->paths, veiled);
    if (!slash || path)
        return path ?: "/";
    const char *folder = veil_lift(veil, arena_copy(veil->arena, veiled, slash - veiled));
    uint64_t hash = strtoull(slash + 1, NULL, 16);
    const char *name =
        folder ? table_get_bytes(listing_of(veil, folder), &hash, sizeof hash) : NULL;
    if (!name)
        return NULL;
    return *table_slot(&veil->paths, veiled) =
               arena_format(veil->arena, "%s/%s", folder[1] ? folder : "", name);
}

void veil_release(struct veil *veil)
{
    TABLE_EACH (listing, &veil->listed)
        table_release(listing->value);
    table_release(&veil->listed);
    table_release(&veil->paths);
}

/* Its owner or group can be allowed less than others, and an access control list can shut anyone
   out. */
bool path_is_public(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    mode_t needed = S_ISDIR(status.st_mode) ? 0555 : 0444;
    if ((status.st_mode & needed) != needed ||
        lgetxattr(path, "system.posix_acl_access", NULL, 0) > 0)
        return false;
    char *folder = file_folder(path);
    bool is_public = strcmp(folder, path) == 0 || path_is_public(folder);
    free(folder);
    return is_public;
}
