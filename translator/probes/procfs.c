/* The probes that the user fires from outside: procfs files, and input.line and input.char. */
#include "abi/control.h"
#include "translator/semantics/family.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* The files that the script's probes have named so far. */
struct named_files {
    VECTOR(const struct site *) sites;
};

/* Why the path cannot be a file's, or NULL. */
static const char *path_fault(const char *path)
{
    if (*path == '/')
        return "it must not start with a slash";
    if (strcmp(path, "__stdin") == 0)
        return "that name is reserved";
    for (const char *name = path;; name++) {
        size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") >= length)
            return "a part of it is empty, \".\" or \"..\"";
        if (length > NAME_MAX)
            return "a part of it is too long";
        if (!*(name += length))
            return NULL;
    }
}

static bool lies_in(const char *path, const char *folder)
{
    return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

/* Why it cannot stand beside the earlier ones, or NULL. */
static const char *clash(const struct named_files *files, const char *path, bool reads)
{
    VECTOR_EACH (site, &files->sites) {
        if (reads && (*site)->kind == PTAP_SITE_PROCFS_READ && strcmp((*site)->name, path) == 0)
            return "it has a read probe already, and can have only one";
        if (lies_in(path, (*site)->name) || lies_in((*site)->name, path))
            return "one name cannot be both a file and a folder";
    }
    return NULL;
}

static bool read_number(struct resolution *resolution, const char *name, int64_t least,
                        int64_t most, const char *range, int64_t *number)
{
    if (!point_number(resolution->point, name, number) || (*number >= least && *number <= most))
        return true;
    resolution_fail(resolution, point_find(resolution->point, name),
                    "the argument of %s() must be from %s", name, range);
    return false;
}

static void resolve_procfs(struct resolution *resolution)
{
    struct translation *translation = resolution->translation;
    struct named_files *files = translation_state(translation, "procfs", sizeof *files, NULL);
    const char *path = point_string(resolution->point, "procfs") ?: "command";
    bool reads = point_find(resolution->point, "read");
    const char *fault = path_fault(path) ?: translation->listing ? NULL : clash(files, path, reads);
    int64_t mask = 0077, size = 0;
    if (fault)
        resolution_fail(resolution, point_find(resolution->point, "procfs"),
                        "cannot have the procfs file \"%s\": %s", path, fault);
    if (fault || !read_number(resolution, "umask", 0, 0777, "0 to 0777", &mask) ||
        !read_number(resolution, "maxsize", 1, PTAP_PROCFS_MOST, "1 to 2^30", &size))
        return;
    struct site *site =
        resolution_add_site(resolution, reads ? PTAP_SITE_PROCFS_READ : PTAP_SITE_PROCFS_WRITE);
    site->provider = "procfs";
    site->name = path;
    site->parameter = size - 1; /* maxsize counts a final zero */
    site->spread = (reads ? 0444 : 0222) & ~mask;
    VECTOR_PUSH_IN(&translation->arena, &files->sites, site);
}

static bool is_value(const struct node *node)
{
    return node && node->kind == NODE_TARGET && strcmp(node->name, "$value") == 0 &&
           !node->items.count && !node->address_of && !node->pretty;
}

static bool rewrite_value(struct node *node, void *data)
{
    const struct resolution *resolution = data;
    struct arena *arena = &resolution->translation->arena;
    bool reads = resolution->sites.items[0]->kind == PTAP_SITE_PROCFS_READ;
    bool is_changed = node_is_update(node) && is_value(node->left);
    bool appends = is_changed && node->operation == OPERATOR_CONCATENATE;
    if (node->kind == NODE_DEFINED && is_value(node->operand)) {
        *node = *node_number(arena, 1, node->span);
    } else if (reads && is_changed && (appends || node->operation == OPERATOR_NONE)) {
        *node = *node_call(arena, appends ? "_procfs_append" : "_procfs_set", &node->right, 1,
                           node->span);
    } else if (!reads && is_value(node)) {
        *node = *node_call(arena, "_procfs_given", NULL, 0, node->span);
    } else if (is_changed || is_value(node)) {
        report_error(
            &resolution->translation->diagnostics, node->span,
            reads ? "in a procfs read probe, $value can only be given text, with = or .="
                  : "in a procfs write probe, $value is what was written, and cannot be changed");
        *node = *node_string(arena, "", node->span);
    }
    return true;
}

static void rewrite_procfs(const struct resolution *resolution, struct node *body)
{
    node_walk(body, rewrite_value, (void *)resolution);
}

const struct probe_family procfs_family = {
    .patterns =
        (const char *const[]){
            "procfs{,(string)}{,.umask(number)}.{read,read.maxsize(number),write}", NULL},
    .resolve = resolve_procfs,
    .rewrite = rewrite_procfs,
};

static void resolve_input(struct resolution *resolution)
{
    bool by_character = point_find(resolution->point, "char");
    resolution_add_site(resolution, PTAP_SITE_INPUT)->parameter = by_character;
    resolution->guard = by_character ? "char = _procfs_given()" : "line = _procfs_given()";
}

const struct probe_family input_family = {
    .patterns = (const char *const[]){"input.{line,char}", NULL},
    .resolve = resolve_input,
};
