/* The binaries in which @cast and @var look. A header becomes one by being compiled. */
#include "support/file.h"
#include "support/subprocess.h"
#include "translator/probes/kernel/parts.h"
#include "translator/probes/kernel/tracepoint.h"
#include "translator/probes/process.h"
#include "translator/values/values.h"

#include <fcntl.h>
#include <string.h>

struct module {
    struct catalog *catalog;
    struct failure failure;
};

struct catalog *catalog_of(struct values *values, struct binary *binary)
{
    void **place = table_slot_bytes(&values->catalogs, &binary, sizeof binary);
    if (!*place)
        *place = catalog_new(binary);
    return *place;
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

static bool compile(const char *compiler, const char *language, const char *source,
                    const char *output, struct failure *failure)
{
    const char *words[] = {compiler,  "-g",    "-w",        "-fno-eliminate-unused-debug-types",
                           "-shared", "-fPIC", "-nostdlib", "-x",
                           language,  "-",     "-o",        output,
                           NULL};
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

static struct binary *compile_headers(const char *name, struct failure *failure)
{
    struct text source = {0};
    struct binary *binary = NULL;
    char *compiler =
        write_includes(name, &source, failure) ? subprocess_find_compiler(failure) : NULL;
    char *folder = compiler ? folder_make_temporary("ptap-header", failure) : NULL;
    if (folder) {
        char *path = memory_format("%s/types.so", folder);
        if (compile(compiler, "c", text_string(&source), path, failure) ||
            compile(compiler, "c++", text_string(&source), path, NULL))
            binary = binary_open_descriptor(open(path, O_RDONLY | O_CLOEXEC), name, NULL, failure);
        folder_remove(folder);
        free(path);
    }
    free(folder);
    free(compiler);
    text_release(&source);
    return binary;
}

bool catalog_is_kernels(struct values *values, struct catalog *catalog)
{
    const char *module;
    return catalog && kernel_file_owner(values->translation, catalog_binary(catalog), &module);
}

static bool names_kernel_module(struct translation *translation, const char *name)
{
    if (strchr(name, '/'))
        return strstr(file_name(name), ".ko");
    file_list installed =
        translation->options->kernel_runtime ? kernel_module_names(translation) : (file_list){0};
    const char *wanted = strchr(name, '.') ? name : kernel_module_name(&translation->arena, name);
    VECTOR_EACH (each, &installed)
        if (strcmp(*each, wanted) == 0)
            return true;
    return false;
}

/* A module gets a part, by which the run refuses another build of it. */
static struct binary *open_kernel(struct translation *translation, const char *module,
                                  struct failure *failure)
{
    if (!translation->options->kernel_runtime) {
        failure_set(failure, "the kernel's debuginfo %s", translation_need_kernel(translation));
        return NULL;
    }
    struct binary *binary = kernel_file(translation, module, failure);
    if (binary && module)
        kernel_part_of_file(translation, binary);
    return binary;
}

static struct binary *open_module(struct values *values, const char *name, struct failure *failure)
{
    if (name && (strcmp(name, "kernel") == 0 || strncmp(name, "kernel<", strlen("kernel<")) == 0))
        return open_kernel(values->translation, NULL, failure);
    if (name && name[0] != '<' && names_kernel_module(values->translation, name))
        return open_kernel(values->translation, name, failure);
    if (!name || name[0] != '<')
        return process_find_module(values->translation, name, failure);
    struct binary *binary = compile_headers(name, failure);
    if (binary)
        VECTOR_PUSH(&values->headers, binary);
    return binary;
}

struct catalog *module_named(struct values *values, const char *name, struct failure *failure)
{
    struct module *module = table_get(&values->modules, name ? name : "");
    if (!module) {
        module = ARENA_NEW(&values->translation->arena, struct module);
        *table_slot(&values->modules, name ? name : "") = module;
        struct binary *binary = open_module(values, name, &module->failure);
        module->catalog = binary ? catalog_of(values, binary) : NULL;
    }
    if (!module->catalog)
        failure_set(failure, "%s", module->failure.message);
    return module->catalog;
}

struct catalog *module_of_site(struct values *values, const struct site *site,
                               struct failure *failure)
{
    const struct program *program = &values->translation->program;
    if (point_of(site))
        return catalog_of(values, point_of(site)->binary);
    if (tracepoint_of(site))
        return catalog_of(values, tracepoint_of(site)->binary);
    if (site && ptap_kind_is_in_kernel(site->kind))
        return module_named(values, "kernel", failure);
    uint32_t object = site && site->scope != PTAP_NONE
                          ? program->scopes.items[site->scope].executable
                          : PTAP_NONE;
    if (object != PTAP_NONE)
        return module_named(values, program->objects.items[object].path, failure);
    struct catalog *catalog = module_named(values, NULL, NULL);
    if (!catalog)
        failure_set(failure,
                    "this probe is in no program or library: name one as the last argument");
    return catalog;
}
