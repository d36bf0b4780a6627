/* Where distributions and kernel trees keep a kernel's configuration and its symbols. */
#include "translator/core/target_kernel.h"

#include "support/file.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <zlib.h>

static const char *running_release(struct arena *arena)
{
    struct utsname system;
    return uname(&system) == 0 ? arena_string(arena, system.release) : "";
}

const char *target_kernel_release(const struct translator_options *options, struct arena *arena)
{
    return options->kernel_release ?: running_release(arena);
}

bool target_kernel_is_running(const struct translator_options *options, struct arena *arena)
{
    return strcmp(target_kernel_release(options, arena), running_release(arena)) == 0;
}

static bool read_from_tree(const struct translator_options *options, struct arena *arena,
                           const char *name, struct text *text)
{
    const char *tree =
        options->kernel_folder
            ?: arena_format(arena, "/lib/modules/%s/build", target_kernel_release(options, arena));
    return file_read(arena_format(arena, "%s/%s", tree, name), text, NULL);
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
    static const char *const folders[] = {"/boot", "/usr/lib/debug/boot"};
    const char *release = target_kernel_release(options, arena);
    if (target_kernel_is_running(options, arena))
        return file_read("/proc/kallsyms", text, NULL) && text->length;
    bool is_found = keep_if_real(read_from_tree(options, arena, "System.map", text), text);
    for (size_t index = 0; !is_found && index < COUNT_OF(folders); index++)
        is_found = keep_if_real(
            file_read(arena_format(arena, "%s/System.map-%s", folders[index], release), text, NULL),
            text);
    return is_found;
}
