/* The binaries in which @cast and @var look. */
#include "support/file.h"
#include "translator/probes/kernel/parts.h"
#include "translator/probes/kernel/tracepoint.h"
#include "translator/probes/process.h"
#include "translator/values/headers.h"
#include "translator/values/values.h"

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

bool catalog_is_kernels(struct values *values, struct catalog *catalog)
{
    const char *module;
    return catalog && (kernel_file_owner(values->translation, catalog_binary(catalog), &module) ||
                       headers_are_kernels(binary_path(catalog_binary(catalog))));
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
    struct translation *translation = values->translation;
    bool is_headers = name && (name[0] == '<' || headers_are_kernels(name));
    if (name && (strcmp(name, "kernel") == 0 ||
                 (headers_are_kernels(name) && !translation->options->kernel_runtime)))
        return open_kernel(translation, NULL, failure);
    if (!is_headers)
        return name && names_kernel_module(translation, name)
                   ? open_kernel(translation, name, failure)
                   : process_find_module(translation, name, failure);
    struct binary *binary = headers_compile(translation, name, failure);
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
