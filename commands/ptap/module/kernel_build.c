/* Building a .ko. The runtime is compiled once for each kernel tree and cached as one object, so
   that only the script is then compiled, which reads almost none of the kernel's headers. */
#include "commands/ptap/module/kernel_build.h"

#include "machine/abi/name.h"
#include "machine/kernel/configuration.h"
#include "support/install/cache.h"
#include "support/install/installation.h"
#include "support/subprocess.h"

#include "configured.h"
#include "machine/runtime/kernel.h"

#include <string.h>
#include <unistd.h>

#define RUNTIME_CACHE_KIND "kernel"
/* The runner gives a module without -m another name as it loads it. */
#define UNNAMED "ptap_script"

/* Tracing the tracer would recurse, and clearing every string on the stack would cost more than
   most handlers do. */
static const char kbuild_flags[] =
    "ccflags-y := -I$(src) -I$(src)/runtime/kernel -I$(src)/arch/" CONFIGURED_ARCH "/include\n"
    "ccflags-y += -g0 -fno-stack-protector -fwrapv\n"
    "ccflags-remove-y := $(CC_FLAGS_FTRACE) -ftrivial-auto-var-init=% -fconserve-stack \\\n"
    "\t-Wframe-larger-than=% -Werror -Wdeclaration-after-statement\n"
    "KASAN_SANITIZE := n\n"
    "KCSAN_SANITIZE := n\n"
    "UBSAN_SANITIZE := n\n" PTAP_MACHINE_KBUILD_FLAGS;

static bool find_tree(const struct kernel_build *build, struct failure *failure)
{
    const struct kernel_options *options = build->options;
    return file_is_regular(arena_format(build->arena, "%s/Makefile", options->tree)) ||
           fail(failure,
                "the headers of Linux %s are missing: there is no %s/Makefile. Install them "
                "(apt install linux-headers-%s), or name their folder with -r",
                options->release, options->tree, options->release);
}

static bool check_configuration(const struct kernel_build *build, struct failure *failure)
{
    static const char *const needs[][2] = {
        {KERNEL_MACHINE_OPTION, "is not for " PTAP_MACHINE_NAME},
        {"CONFIG_MODULES", "cannot load modules"},
        {"CONFIG_MODULE_UNLOAD", "cannot unload modules"},
        {"CONFIG_UPROBES", "has no uprobes"},
        {"CONFIG_TRACEPOINTS", "has no tracepoints"},
        {"CONFIG_PROC_FS", "has no /proc"},
    };
    struct text settings = {0};
    bool is_fit = file_read(
        arena_format(build->arena, "%s/include/generated/autoconf.h", build->options->tree),
        &settings, failure);
    for (size_t i = 0; is_fit && i < COUNT_OF(needs); i++)
        is_fit = strstr(text_string(&settings),
                        arena_format(build->arena, "#define %s 1\n", needs[i][0])) ||
                 fail(failure,
                      "the kernel of %s %s. Use one that was built with %s, or leave out "
                      "--runtime=kernel: the user runtime needs nothing of the kind",
                      build->options->tree, needs[i][1], needs[i][0]);
    text_release(&settings);
    return is_fit;
}

static bool is_left_out(const char *source)
{
    static const char *const parts[] = {"runtime/user/", PTAP_MACHINE_UNUSED_SOURCES};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(source, parts[i]))
            return true;
    return false;
}

static bool digest_runtime(struct kernel_build *build, struct failure *failure)
{
    file_list files = {0};
    const char *data = installation_data();
    bool is_read = installation_list_runtime(build->arena, &files, failure);
    VECTOR_EACH (path, &files) {
        char *name = *path + strlen(data) + 1;
        bool is_source = file_has_suffix(name, ".c") && !is_left_out(name);
        struct text contents = {0};
        if (is_source || file_has_suffix(name, ".h"))
            is_read = is_read && file_read(*path, &contents, failure);
        digest_add_bytes(&build->runtime_key, text_string(&contents), contents.length);
        text_release(&contents);
        if (is_source)
            VECTOR_PUSH_IN(build->arena, &build->sources, name);
    }
    return is_read || fail(failure, "ptap's installation is incomplete: %s", failure->message);
}

static const char *module_name(const struct kernel_build *build)
{
    return build->options->module_name ? build->options->module_name : UNNAMED;
}

bool kernel_build_start(struct kernel_build *build, struct digest *key, struct failure *failure)
{
    static const char *const stamps[] = {"include/generated/autoconf.h",
                                         "include/generated/utsrelease.h", "Module.symvers"};
    if (!find_tree(build, failure) || !check_configuration(build, failure) ||
        !digest_runtime(build, failure))
        return false;
    digest_add(&build->runtime_key, kbuild_flags);
    for (size_t i = 0; i < COUNT_OF(stamps); i++)
        digest_add_file_stamp(&build->runtime_key,
                              arena_format(build->arena, "%s/%s", build->options->tree, stamps[i]));
    for (const char *const *flag = build->options->make_flags; *flag; flag++)
        digest_add(&build->runtime_key, *flag);
    build->replay = (struct replay){.key = build->runtime_key,
                                    .tree = build->options->tree,
                                    .module_name = module_name(build),
                                    .arena = build->arena};
    digest_add(&build->replay.key, build->options->tree);
    digest_add(&build->replay.key, module_name(build));
    digest_add_bytes(key, &build->runtime_key, sizeof build->runtime_key);
    digest_add(key, module_name(build));
    return true;
}

static bool save(const struct kernel_build *build, const char *folder, const char *name,
                 const char *text, struct failure *failure)
{
    return file_write(arena_format(build->arena, "%s/%s", folder, name), text, strlen(text),
                      failure);
}

/* kbuild writes an object beside its source, so each source is a line that includes the real one.
   The host's files share one, since it is their headers that take the time. */
static bool add_runtime_sources(const struct kernel_build *build, const char *folder,
                                struct text *kbuild, struct failure *failure)
{
    struct text host = {0};
    bool saved = true;
    text_add(kbuild, "runtime-parts := ptap-host.o");
    VECTOR_EACH (source, &build->sources) {
        const char *line = arena_format(build->arena, "#include \"%s\"\n", *source);
        size_t number = source - build->sources.items;
        if (strstr(*source, "runtime/kernel/")) {
            text_add(&host, line);
            continue;
        }
        text_add_format(kbuild, " ptap-%zu.o", number);
        saved = saved &&
                save(build, folder, arena_format(build->arena, "ptap-%zu.c", number),
                     arena_format(build->arena, "#define PTAP_PORTABLE_FILE\n%s", line), failure);
    }
    text_add_format(kbuild,
                    "\n%s-y += $(runtime-parts)\n"
                    "always-y += runtime.bin\n"
                    "$(obj)/runtime.bin: $(addprefix $(obj)/,$(runtime-parts))\n"
                    "\t$(LD) $(KBUILD_LDFLAGS) -r -o $@ $^\n",
                    module_name(build));
    saved = saved && save(build, folder, "ptap-host.c", text_string(&host), failure);
    text_release(&host);
    return saved;
}

static bool add_runtime(struct kernel_build *build, const char *folder, struct text *kbuild,
                        struct failure *failure)
{
    struct cache_entry entry;
    build->builds_runtime =
        build->ignores_cache || !cache_get(RUNTIME_CACHE_KIND, build->runtime_key, &entry);
    if (build->builds_runtime)
        return add_runtime_sources(build, folder, kbuild, failure);
    text_add_format(kbuild, "%s-y += ptap-runtime.o\n", module_name(build));
    bool saved = file_write(arena_format(build->arena, "%s/ptap-runtime.o", folder), entry.bytes,
                            entry.size, failure) &&
                 save(build, folder, ".ptap-runtime.o.cmd", "", failure);
    cache_release(&entry);
    return saved;
}

static bool link_to(const struct kernel_build *build, const char *folder, const char *name,
                    const char *target, struct failure *failure)
{
    return (target && symlink(target, arena_format(build->arena, "%s/%s", folder, name)) == 0) ||
           fail(failure, "cannot make a link in %s: %m", folder);
}

static bool link_to_data(const struct kernel_build *build, const char *folder, const char *name,
                         struct failure *failure)
{
    return link_to(build, folder, name,
                   arena_format(build->arena, "%s/%s", installation_data(), name), failure);
}

/* The objects' names have a dash, which a module's cannot. */
static bool fill_folder(struct kernel_build *build, const char *folder, struct failure *failure)
{
    struct text kbuild = {0};
    char *here = build->has_includes ? getcwd(NULL, 0) : NULL;
    text_add_format(&kbuild,
                    "%s" REPLAY_KBUILD "obj-m := %s.o\n%s-y := ptap-script.o\n"
                    "CFLAGS_ptap-script.o := -Wno-missing-prototypes -Wno-missing-declarations "
                    "-idirafter $(src)/here\n",
                    kbuild_flags, module_name(build), module_name(build));
    bool filled = link_to_data(build, folder, "abi", failure) &&
                  link_to_data(build, folder, "arch", failure) &&
                  link_to_data(build, folder, "runtime", failure) &&
                  (!build->has_includes || link_to(build, folder, "here", here, failure)) &&
                  link_to(build, folder, "ptap-script.c", "module.c", failure) &&
                  add_runtime(build, folder, &kbuild, failure) &&
                  save(build, folder, "Kbuild", text_string(&kbuild), failure);
    free(here);
    text_release(&kbuild);
    return filled;
}

static const char *const *make_command(const struct kernel_build *build, const char *folder,
                                       struct failure *failure)
{
    struct arena *arena = build->arena;
    char *make = subprocess_find("make");
    if (!make) {
        failure_set(failure,
                    "a kernel module is built by make, which is missing (apt install make)");
        return NULL;
    }
    VECTOR(const char *) words = {0};
    const char *fixed[] = {arena_string(arena, make),
                           "-s",
                           "-C",
                           build->options->tree,
                           arena_format(arena, "-j%ld", sysconf(_SC_NPROCESSORS_ONLN)),
                           arena_format(arena, "M=%s", folder),
                           "CONFIG_DEBUG_INFO_BTF_MODULES=",
                           "modules"};
    free(make);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        VECTOR_PUSH_IN(arena, &words, fixed[i]);
    if (*CONFIGURED_TOOL_PREFIX) {
        VECTOR_PUSH_IN(arena, &words, "ARCH=" PTAP_MACHINE_IN_LINUX);
        VECTOR_PUSH_IN(arena, &words, "CROSS_COMPILE=" CONFIGURED_TOOL_PREFIX);
    }
    for (const char *const *flag = build->options->make_flags; *flag; flag++)
        VECTOR_PUSH_IN(arena, &words, *flag);
    VECTOR_PUSH_IN(arena, &words, NULL);
    return words.items;
}

const char *const *kernel_build_prepare(struct kernel_build *build, const char *folder,
                                        struct failure *failure)
{
    if (strpbrk(folder, " \t\n:#$%'\"\\;&()*")) {
        failure_set(failure, "kbuild cannot work in %s: set TMPDIR to a folder with a plain name",
                    folder);
        return NULL;
    }
    bool is_first_try = !build->replay.folder;
    build->replay.folder = folder;
    if (is_first_try && !fill_folder(build, folder, failure))
        return NULL;
    const char *script =
        is_first_try && !build->builds_runtime ? replay_prepare(&build->replay) : NULL;
    build->is_replayed = script;
    const char *shell[] = {"/bin/sh", "-ec", script, NULL};
    return script ? arena_copy(build->arena, shell, sizeof shell)
                  : make_command(build, folder, failure);
}

const char *kernel_build_finish(struct kernel_build *build, const char *folder)
{
    struct text runtime = {0};
    if (build->is_replayed && !replay_is_enough(&build->replay))
        return NULL;
    if (build->builds_runtime &&
        file_read(arena_format(build->arena, "%s/runtime.bin", folder), &runtime, NULL))
        cache_put(RUNTIME_CACHE_KIND, build->runtime_key, runtime.bytes, runtime.length);
    text_release(&runtime);
    if (!build->is_replayed)
        replay_record(&build->replay);
    return arena_format(build->arena, "%s/%s.ko", folder, module_name(build));
}
