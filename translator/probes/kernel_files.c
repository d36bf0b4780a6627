/* Chooses among the files that could describe the kernel or a module, and converts the best. */
#include "translator/probes/kernel_files.h"

#include "binary/elf/debug_file.h"
#include "binary/kernel/btf.h"
#include "binary/kernel/relocatable.h"
#include "binary/kernel/survey.h"
#include "support/install/cache.h"
#include "translator/core/target_kernel.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_KIND "vmlinux"
/* An empty section of this name marks a file that was made from BTF. */
#define BTF_MARK ".ptap.btf"

/* What has been found of the kernel or of one module. */
struct part {
    const char *module; /* NULL for the kernel */
    file_list places;
    const char *build_id;
    const char *code_path, *dwarf_path, *btf_path;
    const char *refused; /* a file of another build */
    struct text btf;
    struct binary *binary;
    struct failure failure;
};

struct kernel_files {
    struct table parts;   /* by what was asked for */
    struct table modules; /* the file_list of each name */
    bool has_listed;
};

static void release_files(void *state)
{
    struct kernel_files *files = state;
    TABLE_EACH (entry, &files->parts) {
        struct part *part = entry->value;
        binary_close(part->binary);
        text_release(&part->btf);
    }
    table_release(&files->parts);
    table_release(&files->modules);
}

static struct kernel_files *kernel_files(struct translation *translation)
{
    return translation_state(translation, "kernel files", sizeof(struct kernel_files),
                             release_files);
}

const char *kernel_module_name(struct arena *arena, const char *path)
{
    char *name = arena_copy(arena, file_name(path), strcspn(file_name(path), "."));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static const struct table *installed_modules(struct translation *translation)
{
    struct kernel_files *files = kernel_files(translation);
    struct arena *arena = &translation->arena;
    file_list paths = files->has_listed ? (file_list){0}
                                        : target_kernel_module_files(translation->options, arena);
    files->has_listed = true;
    VECTOR_EACH (path, &paths) {
        void **places = table_slot(&files->modules, kernel_module_name(arena, *path));
        *places = *places ?: ARENA_NEW(arena, file_list);
        VECTOR_PUSH_IN(arena, (file_list *)*places, *path);
    }
    return &files->modules;
}

file_list kernel_module_names(struct translation *translation)
{
    file_list names = {0};
    TABLE_EACH (entry, installed_modules(translation))
        VECTOR_PUSH_IN(&translation->arena, &names, (char *)entry->key);
    return names;
}

static void consider(struct part *part, const char *path, struct arena *arena)
{
    struct kernel_survey survey;
    if (!kernel_survey(path, &survey, arena))
        return;
    if (part->build_id && survey.build_id && strcmp(part->build_id, survey.build_id) != 0) {
        part->refused = path;
        text_release(&survey.btf);
        return;
    }
    part->build_id = part->build_id ?: survey.build_id;
    if (survey.build_id && !file_has_suffix(path, ".debug"))
        part->code_path = part->code_path ?: path;
    if (survey.has_dwarf)
        part->dwarf_path = part->dwarf_path ?: path;
    if (survey.btf.length && !part->btf_path) {
        part->btf_path = path;
        part->btf = survey.btf;
    } else {
        text_release(&survey.btf);
    }
}

/* A boot image is slow to unpack, and is wanted only if nothing before it would do. */
static void search(struct part *part, struct arena *arena)
{
    VECTOR_EACH (path, &part->places)
        if (part->module ||
            (!part->dwarf_path && !(part->btf_path && strstr(file_name(*path), "vmlinuz"))))
            consider(part, *path, arena);
    if (!part->dwarf_path && part->build_id)
        part->dwarf_path = debug_file_with_build_id(part->build_id, arena);
}

static struct part *find_part(struct translation *translation, const char *module)
{
    struct arena *arena = &translation->arena;
    struct part *part = table_get(&kernel_files(translation)->parts, module ?: "");
    if (part)
        return part;
    part = *table_slot(&kernel_files(translation)->parts, module ?: "") =
        ARENA_NEW(arena, struct part);
    part->module = module ? kernel_module_name(arena, module) : NULL;
    if (module && strchr(module, '/')) {
        VECTOR_PUSH_IN(arena, &part->places, arena_string(arena, module));
    } else {
        const file_list *installed =
            module ? table_get(installed_modules(translation), part->module) : NULL;
        part->places = installed ? *installed
                       : module  ? (file_list){0}
                                 : target_kernel_files(translation->options, arena);
        if (target_kernel_is_running(translation->options, arena))
            part->build_id = kernel_notes_build_id(
                module
                    ? arena_format(arena, "/sys/module/%s/notes/.note.gnu.build-id", part->module)
                    : "/sys/kernel/notes",
                arena);
    }
    search(part, arena);
    return part;
}

/* A module's BTF continues the kernel's, which a vmlinux with DWARF has too. */
static bool convert_btf(struct translation *translation, struct part *part, struct text *file)
{
    struct part *kernel = part->module ? find_part(translation, NULL) : NULL;
    struct elf_writer writer = {0};
    struct failure cause = {0};
    if (!btf_convert(&part->btf, kernel ? &kernel->btf : NULL, &writer, &cause))
        return fail(&part->failure, "%s: %s", part->btf_path, cause.message);
    writer_add_text(&writer, BTF_MARK, &(struct text){0});
    *file = writer_finish(&writer);
    return true;
}

static struct binary *open_converted(struct translation *translation, struct part *part)
{
    const char *path = part->dwarf_path ?: part->btf_path;
    struct digest key = {0};
    struct text file = {0};
    digest_add(&key, part->build_id ?: "");
    if (part->dwarf_path)
        digest_add_file_stamp(&key, path);
    else
        digest_add_bytes(&key, part->btf.bytes, part->btf.length);
    char *cached = cache_path(CACHE_KIND, key);
    int descriptor = cached ? open(cached, O_RDONLY | O_CLOEXEC | O_NOFOLLOW) : -1;
    free(cached);
    if (descriptor >= 0)
        return binary_open_descriptor(descriptor, path, NULL, &part->failure);
    if (!(part->dwarf_path ? relocatable_link(part->code_path ?: path, path, &file, &part->failure)
                           : convert_btf(translation, part, &file)))
        return NULL;
    cache_put(CACHE_KIND, key, file.bytes, file.length);
    descriptor = memfd_create("ptap-kernel", MFD_CLOEXEC);
    file_write_descriptor(descriptor, file.bytes, file.length);
    text_release(&file);
    return binary_open_descriptor(descriptor, path, NULL, &part->failure);
}

static void explain_absence(struct translation *translation, struct part *part)
{
    struct arena *arena = &translation->arena;
    const char *release = target_kernel_release(translation->options, arena);
    if (part->module && !part->refused && !part->build_id)
        failure_set(&part->failure, "no module \"%s\" of Linux %s is installed", part->module,
                    release);
    else
        failure_set(
            &part->failure,
            "neither DWARF nor BTF was found for %sLinux %s%s. Install the kernel's debug "
            "package (apt install linux-image-%s-dbg), or put its vmlinux in the tree of -r",
            part->module ? arena_format(arena, "module \"%s\" of ", part->module) : "", release,
            part->refused ? arena_format(arena, "; %s is of another build", part->refused) : "",
            release);
}

struct binary *kernel_file(struct translation *translation, const char *module,
                           struct failure *failure)
{
    struct part *part = find_part(translation, module);
    if (part->binary)
        return part->binary;
    if (!*part->failure.message && !part->dwarf_path && !part->btf_path)
        explain_absence(translation, part);
    if (!*part->failure.message)
        part->binary = part->dwarf_path && !module ? binary_open(part->dwarf_path, &part->failure)
                                                   : open_converted(translation, part);
    if (part->binary && !module)
        translation->program.kernel_build_id = part->build_id;
    if (!part->binary)
        failure_set(failure, "%s", part->failure.message);
    return part->binary;
}

file_list kernel_file_places(struct translation *translation, const char *module)
{
    return find_part(translation, module)->places;
}

bool kernel_file_has_code(const struct binary *binary)
{
    return !binary_has_section(binary, BTF_MARK);
}

static const struct part *part_of(struct translation *translation, const struct binary *binary)
{
    TABLE_EACH (entry, &kernel_files(translation)->parts)
        if (binary && ((const struct part *)entry->value)->binary == binary)
            return entry->value;
    return NULL;
}

const char *kernel_file_build_id(struct translation *translation, struct binary *binary)
{
    const struct part *part = part_of(translation, binary);
    return part ? part->build_id : NULL;
}

bool kernel_file_owner(struct translation *translation, const struct binary *binary,
                       const char **module)
{
    const struct part *part = part_of(translation, binary);
    *module = part ? part->module : NULL;
    return part;
}
