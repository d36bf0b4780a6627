/* Where distributions and kernel trees keep a kernel's configuration, symbols and debuginfo. */
#include "translator/core/target_kernel.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <zlib.h>

#define BTF_FOLDER "/sys/kernel/btf"

static const char *running_release(struct arena *arena)
{
    struct utsname system;
    return uname(&system) == 0 ? arena_string(arena, system.release) : "";
}

bool target_kernel_choose(struct translator_options *options, const char *given,
                          struct arena *arena, struct failure *failure)
{
    options->kernel_release = given;
    if (!given || !strchr(given, '/'))
        return true;
    struct text header = {0};
    file_read(arena_format(arena, "%s/include/generated/utsrelease.h", given), &header, NULL);
    const char *quote = strchr(text_string(&header), '"');
    options->kernel_folder = given;
    options->kernel_release = quote ? arena_copy(arena, quote + 1, strcspn(quote + 1, "\"")) : NULL;
    text_release(&header);
    return options->kernel_release ||
           fail(failure,
                "-r %s: that is not a kernel's build folder, or it is not prepared "
                "(make modules_prepare): it has no include/generated/utsrelease.h",
                given);
}

const char *target_kernel_release(const struct translator_options *options, struct arena *arena)
{
    return options->kernel_release ?: running_release(arena);
}

bool target_kernel_is_running(const struct translator_options *options, struct arena *arena)
{
    return strcmp(target_kernel_release(options, arena), running_release(arena)) == 0;
}

const char *target_kernel_tree(const struct translator_options *options, struct arena *arena)
{
    const char *given =
        options->kernel_folder
            ?: arena_format(arena, "/lib/modules/%s/build", target_kernel_release(options, arena));
    char *real = realpath(given, NULL);
    const char *tree = arena_string(arena, real ?: given);
    free(real);
    return tree;
}

/* The folders that have the kernel's boot/ and lib/modules/, those with debuginfo first. If the
   kernel's packages were unpacked together somewhere, the tree says where. */
static file_list roots(const struct translator_options *options, struct arena *arena)
{
    file_list list = {0};
    const char *tree = target_kernel_tree(options, arena), *end = strstr(tree, "/usr/src/");
    char *own = arena_string(arena, getenv("PTAP_DEBUGINFO_PATH") ?: "");
    char *systems[] = {end && end > tree ? arena_copy(arena, tree, end - tree) : NULL,
                       arena_string(arena, options->sysroot ?: "")};
    for (char *folder; (folder = strsep(&own, ":"));)
        if (*folder)
            VECTOR_PUSH_IN(arena, &list, folder);
    for (size_t index = !systems[0]; index < COUNT_OF(systems); index++)
        VECTOR_PUSH_IN(arena, &list, arena_format(arena, "%s/usr/lib/debug", systems[index]));
    for (size_t index = !systems[0]; index < COUNT_OF(systems); index++)
        VECTOR_PUSH_IN(arena, &list, systems[index]);
    return list;
}

/* Adds ROOT, `before`, the release and `after`, for each root. */
static void add_places(const struct translator_options *options, struct arena *arena,
                       const char *before, const char *after, file_list *places)
{
    file_list folders = roots(options, arena);
    VECTOR_EACH (root, &folders)
        VECTOR_PUSH_IN(arena, places,
                       arena_format(arena, "%s%s%s%s", *root, before,
                                    target_kernel_release(options, arena), after));
}

file_list target_kernel_files(const struct translator_options *options, struct arena *arena)
{
    file_list places = {0};
    VECTOR_PUSH_IN(arena, &places,
                   arena_format(arena, "%s/vmlinux", target_kernel_tree(options, arena)));
    add_places(options, arena, "/boot/vmlinux-", "", &places);
    add_places(options, arena, "/lib/modules/", "/vmlinux", &places);
    if (target_kernel_is_running(options, arena))
        VECTOR_PUSH_IN(arena, &places, arena_string(arena, BTF_FOLDER "/vmlinux"));
    add_places(options, arena, "/boot/vmlinuz-", "", &places);
    add_places(options, arena, "/lib/modules/", "/vmlinuz", &places);
    return places;
}

static bool read_from_tree(const struct translator_options *options, struct arena *arena,
                           const char *name, struct text *text)
{
    return file_read(arena_format(arena, "%s/%s", target_kernel_tree(options, arena), name), text,
                     NULL);
}

/* A tree in which the kernel was built lists its modules, by their objects from Linux 6.2. */
static void add_built_modules(const struct translator_options *options, struct arena *arena,
                              file_list *files)
{
    struct text order = {0};
    const char *tree = target_kernel_tree(options, arena);
    read_from_tree(options, arena, "modules.order", &order);
    for (char *rest = order.bytes, *line; rest && (line = strtok_r(rest, "\n", &rest));)
        VECTOR_PUSH_IN(arena, files,
                       arena_format(arena, "%s/%.*s.ko", tree, (int)strcspn(line, "."), line));
    text_release(&order);
}

file_list target_kernel_module_files(const struct translator_options *options, struct arena *arena)
{
    file_list folders = {0}, all = {0}, files = {0};
    add_built_modules(options, arena, &files);
    add_places(options, arena, "/lib/modules/", "", &folders);
    VECTOR_EACH (folder, &folders)
        folder_list(*folder, arena, &all, NULL);
    if (target_kernel_is_running(options, arena))
        folder_list(BTF_FOLDER, arena, &all, NULL);
    VECTOR_EACH (path, &all)
        if (strstr(file_name(*path), ".ko") ||
            (strncmp(*path, BTF_FOLDER, strlen(BTF_FOLDER)) == 0 &&
             strcmp(file_name(*path), "vmlinux") != 0))
            VECTOR_PUSH_IN(arena, &files, *path);
    return files;
}

static bool read_compressed(const char *path, struct text *text)
{
    char bytes[BUFSIZ];
    int size = 0;
    gzFile file = gzopen(path, "re");
    while (file && (size = gzread(file, bytes, sizeof bytes)) > 0)
        text_add_bytes(text, bytes, size);
    return file && gzclose(file) == Z_OK && size == 0;
}

bool target_kernel_read_configuration(const struct translator_options *options, struct arena *arena,
                                      struct text *text)
{
    const char *release = target_kernel_release(options, arena);
    return read_from_tree(options, arena, ".config", text) ||
           (target_kernel_is_running(options, arena) && read_compressed("/proc/config.gz", text)) ||
           file_read(arena_format(arena, "/boot/config-%s", release), text, NULL);
}

/* Debian puts a note in the place of the list, which is in its debug package. */
static bool keep_if_real(bool is_read, struct text *text)
{
    if (!is_read || !strstr(text_string(text), " _stext\n"))
        text_truncate(text, 0);
    return text->length;
}

bool target_kernel_read_symbols(const struct translator_options *options, struct arena *arena,
                                struct text *text)
{
    file_list places = {0};
    if (target_kernel_is_running(options, arena))
        return file_read("/proc/kallsyms", text, NULL) && text->length;
    bool is_found = keep_if_real(read_from_tree(options, arena, "System.map", text), text);
    add_places(options, arena, "/boot/System.map-", "", &places);
    VECTOR_EACH (path, &places)
        is_found = is_found || keep_if_real(file_read(*path, text, NULL), text);
    return is_found;
}
