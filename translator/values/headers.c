#include "translator/values/headers.h"

#include "binary/kernel/relocatable.h"
#include "support/install/cache.h"
#include "support/subprocess.h"
#include "translator/core/target_kernel.h"

#include <fcntl.h>
#include <string.h>

#define KERNEL "kernel"
#define CACHE_KIND "headers"
#define ALL_TYPES "-fno-eliminate-unused-debug-types"

bool headers_are_kernels(const char *name)
{
    return strncmp(name, KERNEL "<", strlen(KERNEL "<")) == 0;
}

/* In quotes, a header is looked for in the current folder and then among the system's. */
static bool write_includes(const char *name, struct text *source, struct failure *failure)
{
    for (const char *header = name; *header;) {
        size_t length = strcspn(header + 1, "<>\"\n");
        if (*header != '<' || !length || header[1 + length] != '>')
            return fail(failure, "'%s' is not a list of headers such as \"<stdio.h><time.h>\"",
                        name);
        text_add_format(source, "#include \"%.*s\"\n", (int)length, header + 1);
        header += length + 2;
    }
    return true;
}

static bool run_compiler(const char *const *words, const char *source, struct failure *failure)
{
    struct subprocess_result result = {0};
    bool is_done =
        subprocess_run(&(struct subprocess){.words = words, .input = source}, &result, failure);
    if (is_done && result.status) {
        const char *errors = text_string(&result.errors), *first = strstr(errors, "error: ");
        first = first ? first + strlen("error: ") : errors;
        is_done =
            fail(failure, "the header does not compile: %.*s", (int)strcspn(first, "\n"), first);
    }
    subprocess_result_release(&result);
    return is_done;
}

static bool compile_for_process(const char *source, const char *output, struct failure *failure)
{
    static const char *const languages[] = {"c", "c++"};
    char *compiler = subprocess_find_compiler(failure);
    bool is_done = false;
    for (size_t i = 0; compiler && !is_done && i < COUNT_OF(languages); i++)
        is_done =
            run_compiler((const char *[]){compiler, "-g", "-w", ALL_TYPES, "-shared", "-fPIC",
                                          "-nostdlib", "-x", languages[i], "-", "-o", output, NULL},
                         source, i ? NULL : failure);
    free(compiler);
    return is_done;
}

static bool save_in(struct arena *arena, const char *folder, const char *name, const char *text,
                    struct failure *failure)
{
    return file_write(arena_format(arena, "%s/%s", folder, name), text, strlen(text), failure);
}

/* Many of the kernel's headers take it for granted that others have come first. */
static bool build_with_kbuild(struct arena *arena, const char *tree, const char *source,
                              const char *folder, struct text *file, struct failure *failure)
{
    const char *object = arena_format(arena, "%s/types.o", folder);
    return save_in(arena, folder, "Kbuild", "obj-m := types.o\nccflags-y := -g -w " ALL_TYPES "\n",
                   failure) &&
           save_in(
               arena, folder, "types.c",
               arena_format(arena, "#include <linux/kernel.h>\n%sint ptap_types = 1;\n", source),
               failure) &&
           run_compiler((const char *[]){"make", "-s", "-C", tree,
                                         arena_format(arena, "M=%s", folder), "types.o", NULL},
                        NULL, failure) &&
           relocatable_link(object, object, file, failure);
}

static bool compile_for_kernel(struct translation *translation, const char *source,
                               const char *folder, const char *output, struct failure *failure)
{
    struct arena *arena = &translation->arena;
    const char *tree = target_kernel_tree(translation->options, arena);
    struct digest key = {0};
    struct cache_entry entry;
    struct text file = {0};
    digest_add(&key, source);
    digest_add(&key, tree);
    digest_add_file_stamp(&key, arena_format(arena, "%s/Module.symvers", tree));
    if (cache_get(CACHE_KIND, key, &entry)) {
        text_add_bytes(&file, entry.bytes, entry.size);
        cache_release(&entry);
    } else if (build_with_kbuild(arena, tree, source, folder, &file, failure)) {
        cache_put(CACHE_KIND, key, file.bytes, file.length);
    }
    bool is_done = file.length && file_write(output, file.bytes, file.length, failure);
    text_release(&file);
    return is_done;
}

struct binary *headers_compile(struct translation *translation, const char *name,
                               struct failure *failure)
{
    bool is_kernels = headers_are_kernels(name);
    struct text source = {0};
    struct binary *binary = NULL;
    char *folder = write_includes(name + (is_kernels ? strlen(KERNEL) : 0), &source, failure)
                       ? folder_make_temporary("ptap-header", failure)
                       : NULL;
    if (folder) {
        const char *path = arena_format(&translation->arena, "%s/types.so", folder);
        if (is_kernels
                ? compile_for_kernel(translation, text_string(&source), folder, path, failure)
                : compile_for_process(text_string(&source), path, failure))
            binary = binary_open_descriptor(open(path, O_RDONLY | O_CLOEXEC), name, NULL, failure);
        folder_remove(folder);
    }
    free(folder);
    text_release(&source);
    return binary;
}
