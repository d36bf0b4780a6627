/* Pass 4. The module is cached under a digest of all that decides its bytes: the generated C, the
   runtime's library and headers, the compiler and the flags. */
#include "commands/ptap/compiler.h"

#include "commands/ptap/message.h"
#include "commands/ptap/module/enclosure.h"
#include "runner/link/packets.h"
#include "support/file.h"
#include "support/install/cache.h"
#include "support/install/installation.h"
#include "support/subprocess.h"

#include "configured.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

/* Loading the linker's plugin, which only LTO needs, would be a tenth of a small build. */
static const char flags[] = CONFIGURED_RUNTIME_CFLAGS
    " -pipe -Werror=implicit-function-declaration -shared -nostdlib -fno-use-linker-plugin"
    " -Wl,-Bsymbolic,--gc-sections,-z,defs,-z,norelro,-z,noexecstack,-u,ptap_user_host";

struct build {
    const struct compiler_run *compilation;
    struct arena arena;
    const char *compiler, *library;
    const char *folder, *source_path, *module_path;
    struct kernel_build kernel;
};

static bool digest_add_file(struct digest *digest, const char *path)
{
    struct text contents = {0};
    struct failure failure;
    bool read = file_read(path, &contents, &failure);
    digest_add_bytes(digest, text_string(&contents), contents.length);
    text_release(&contents);
    return read || refuse("ptap's installation is incomplete: %s", failure.message);
}

static bool make_key(struct build *build, struct digest *key)
{
    *key = (struct digest){0};
    digest_add(key, text_string(build->compilation->source));
    digest_add(key, flags);
    digest_add_file_stamp(key, build->compiler);
    file_list files = {0};
    struct failure failure;
    if (!installation_list_runtime(&build->arena, &files, &failure))
        return refuse("ptap's installation is incomplete: %s", failure.message);
    VECTOR_EACH (path, &files)
        if (file_has_suffix(*path, ".h") && !digest_add_file(key, *path))
            return false;
    return digest_add_file(key, build->library);
}

static bool is_clang(const char *compiler)
{
    char *real = realpath(compiler, NULL);
    bool is_named_so =
        strstr(file_name(compiler), "clang") || (real && strstr(file_name(real), "clang"));
    free(real);
    return is_named_so;
}

static const char *const *make_command(struct build *build)
{
    struct arena *arena = &build->arena;
    VECTOR(const char *) words = {0};
    VECTOR_PUSH_IN(arena, &words, build->compiler);
    char *rest = arena_string(arena, flags);
    for (char *flag; (flag = strtok_r(rest, " \t", &rest));)
        VECTOR_PUSH_IN(arena, &words, flag);
    VECTOR_PUSH_IN(arena, &words, arena_format(arena, "-I%s", installation_data()));
    VECTOR_PUSH_IN(arena, &words, arena_format(arena, "-I%s/runtime/user", installation_data()));
    VECTOR_PUSH_IN(
        arena, &words,
        arena_format(arena, "-I%s/arch/" CONFIGURED_ARCH "/include", installation_data()));
    if (build->compilation->data->bytes.length)
        VECTOR_PUSH_IN(arena, &words, arena_format(arena, "-I%s", build->folder));
    if (is_clang(build->compiler)) /* Its own limit, 256, is below that on a script's nesting. */
        VECTOR_PUSH_IN(arena, &words, "-fbracket-depth=10000");
    if (build->compilation->has_includes)
        VECTOR_PUSH_IN(arena, &words, "-idirafter.");
    const char *files[] = {"-o", build->module_path, build->source_path, build->library, NULL};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        VECTOR_PUSH_IN(arena, &words, files[i]);
    return words.items;
}

static void print_command(const char *const *words)
{
    fputs("Running", stderr);
    for (; *words; words++)
        fprintf(stderr, " %s", *words);
    fputc('\n', stderr);
}

/* What is wrong with the machine rather than with the C, or NULL. */
static const char *outside_cause(const struct subprocess_result *result)
{
    static const char *const causes[][2] = {
        {"No space left on device", "the temporary folder is full (set TMPDIR)"},
        {"Disk quota exceeded", "the temporary folder is full (set TMPDIR)"},
        {"File size limit exceeded", "the limit on file size is too low"},
        {"out of memory", "it ran out of memory"},
        {"memory exhausted", "it ran out of memory"},
        {"Killed", "it was killed, perhaps for lack of memory"},
        {"cannot execute", "a part of it is missing (apt install gcc binutils)"},
        {"cannot find 'ld'", "the linker is missing (apt install binutils)"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (strstr(text_string(&result->errors), causes[i][0]))
            return causes[i][1];
    return result->signal ? "it was killed by a signal" : NULL;
}

static void explain_failure(const struct build *build, const struct subprocess_result *result)
{
    const struct compiler_run *compilation = build->compilation;
    const char *cause = outside_cause(result);
    if (compilation->verbosity > 1 || (compilation->has_user_c && !cause))
        fputs(text_string(&result->errors), stderr);
    if (cause)
        message_error("the C compiler %s failed: %s", build->compiler, cause);
    else if (compilation->has_user_c)
        message_error("the script's embedded C does not compile");
    else if (compilation->kernel)
        message_error("kbuild failed in %s; it needs the compiler that built that kernel, and "
                      "Linux 6.1 or later:\n%s",
                      compilation->kernel->tree,
                      compilation->verbosity > 1 ? "" : text_string(&result->errors));
    else
        message_error("%s could not compile the generated C. This is a fault in ptap%s, not in "
                      "the script; -k --vp 0002 keeps the C and shows the compiler's messages",
                      build->compiler, compilation->has_macros ? " or in a -D macro" : "");
}

static bool is_interrupted(const sigset_t *interruptions)
{
    sigset_t pending;
    sigpending(&pending);
    sigandset(&pending, &pending, interruptions);
    return !sigisemptyset(&pending);
}

/* Leaves `module_path` NULL if the kernel's module needs another command. */
static bool run_compiler(struct build *build, const sigset_t *interruptions)
{
    struct failure failure;
    const char *variables[] = {
        arena_format(&build->arena, "TMPDIR=%s", build->folder), "LC_ALL=C",
        "MAKEFLAGS=", build->compilation->is_foreign ? "CCACHE_DISABLE=1" : NULL, NULL};
    struct subprocess compiler = {.variables = variables};
    compiler.words = build->compilation->kernel
                         ? kernel_build_prepare(&build->kernel, build->folder, &failure)
                         : make_command(build);
    if (!compiler.words)
        return refuse("%s", failure.message);
    text_release(&build->compilation->data->bytes);
    if (build->compilation->verbosity > 1)
        print_command(compiler.words);
    struct subprocess_result result;
    bool built =
        (build->compilation->is_foreign ? enclosure_run(&compiler, build->folder, &result, &failure)
                                        : subprocess_run(&compiler, &result, &failure)) ||
        refuse("%s", failure.message);
    if (built && result.status != 0 && !is_interrupted(interruptions))
        explain_failure(build, &result);
    built = built && result.status == 0;
    if (built && build->compilation->kernel) {
        build->module_path = kernel_build_finish(&build->kernel, build->folder);
        fputs(build->compilation->verbosity > 1 ? text_string(&result.errors) : "", stderr);
    }
    subprocess_result_release(&result);
    return built;
}

static bool compile_in_folder(struct build *build, const sigset_t *interruptions,
                              struct text *module)
{
    const struct text *source = build->compilation->source;
    build->source_path = arena_format(&build->arena, "%s/module.c", build->folder);
    build->module_path = arena_format(&build->arena, "%s/module.so", build->folder);
    struct failure failure;
    struct emitted_data *data = build->compilation->data;
    if (!file_write(build->source_path, text_string(source), source->length, &failure) ||
        (data->bytes.length &&
         !file_write(arena_format(&build->arena, "%s/%s", build->folder, data->name.text),
                     data->bytes.bytes, data->bytes.length, &failure)))
        return refuse("%s", failure.message);
    do
        if (!run_compiler(build, interruptions))
            return false;
    while (!build->module_path);
    return file_read(build->module_path, module, &failure) || refuse("%s", failure.message);
}

/* An interruption waits until the temporary folder is gone. Ctrl-C also reaches the compiler. */
static bool compile(struct build *build, struct text *module)
{
    sigset_t interruptions, before;
    sigemptyset(&interruptions);
    sigaddset(&interruptions, SIGINT);
    sigaddset(&interruptions, SIGTERM);
    sigaddset(&interruptions, SIGHUP);
    sigprocmask(SIG_BLOCK, &interruptions, &before);

    struct failure failure;
    char *folder = folder_make_temporary("ptap", &failure);
    build->folder = folder;
    bool built =
        folder ? compile_in_folder(build, &interruptions, module) : refuse("%s", failure.message);
    if (folder && build->compilation->keep)
        fprintf(stderr, "Keeping temporary directory \"%s\"\n", folder);
    else if (folder)
        folder_remove(folder);
    free(folder);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return built;
}

static bool fetch_or_compile(struct build *build, struct built_module *module)
{
    const struct compiler_run *compilation = build->compilation;
    struct cache_entry entry;
    module->was_cached = !compilation->keep && !compilation->ignore_cached &&
                         !compilation->has_includes && cache_get(module->kind, module->key, &entry);
    if (module->was_cached) {
        text_add_bytes(&module->bytes, entry.bytes, entry.size);
        cache_release(&entry);
        return true;
    }
    if (!compile(build, &module->bytes))
        return false;
    cache_put(module->kind, module->key, module->bytes.bytes, module->bytes.length);
    return true;
}

/* A digest can be forged, and one host must not choose another's module. So these entries are of a
   kind of their own, and start with their whole source. */
static bool fetch_or_compile_foreign(struct build *build, struct built_module *module)
{
    static const char kind[] = "foreign";
    const struct compiler_run *compilation = build->compilation;
    struct text both = {0};
    struct cache_entry entry;
    packet_add_bytes(&both, compilation->source->bytes, compilation->source->length);
    if (!compilation->keep && !compilation->ignore_cached && cache_get(kind, module->key, &entry)) {
        if (entry.size > both.length && memcmp(entry.bytes, both.bytes, both.length) == 0)
            text_add_bytes(&module->bytes, (const char *)entry.bytes + both.length,
                           entry.size - both.length);
        cache_release(&entry);
    }
    module->was_cached = module->bytes.length;
    bool built = module->was_cached || compile(build, &module->bytes);
    if (built && !module->was_cached) {
        text_add_bytes(&both, module->bytes.bytes, module->bytes.length);
        cache_put(kind, module->key, both.bytes, both.length);
    }
    text_release(&both);
    return built;
}

static bool ask_hub(const struct compiler_run *compilation, struct built_module *module)
{
    const struct text *source = compilation->source;
    module->key = digest_of(source->bytes, source->length);
    packet_ask(compilation->courier, PACKET_SOURCE, source->bytes, source->length, &module->bytes);
    return module->bytes.length || refuse("the script's C was not compiled");
}

static bool build_for_kernel(const struct compiler_run *compilation, struct built_module *module)
{
    struct failure failure;
    struct build build = {.compilation = compilation, .compiler = "of kbuild"};
    build.kernel = (struct kernel_build){compilation->kernel, &build.arena,
                                         .ignores_cache = compilation->ignore_cached,
                                         .has_includes = compilation->has_includes};
    digest_add(&module->key, text_string(compilation->source));
    bool built = (kernel_build_start(&build.kernel, &module->key, &failure) ||
                  refuse("%s", failure.message)) &&
                 fetch_or_compile(&build, module);
    arena_release(&build.arena);
    return built;
}

bool compiler_build(const struct compiler_run *compilation, struct built_module *module)
{
    module->kind = compilation->kernel ? "ko" : "so";
    if (compilation->kernel)
        return build_for_kernel(compilation, module);
    if (compilation->courier)
        return ask_hub(compilation, module);
    struct failure failure;
    char *compiler = subprocess_find_compiler(&failure);
    if (!compiler)
        return refuse("%s", failure.message);
    struct build build = {.compilation = compilation, .compiler = compiler};
    build.library = arena_format(&build.arena, "%s/libptap-user.a", installation_libraries());
    bool built =
        make_key(&build, &module->key) &&
        (compilation->is_foreign ? fetch_or_compile_foreign : fetch_or_compile)(&build, module);
    arena_release(&build.arena);
    free(compiler);
    return built;
}
