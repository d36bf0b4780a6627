/* Where ptap's own files lie. The build leaves the file "ptap.uninstalled" beside the programs,
   naming the source tree, so that no path of the build is compiled in. */
#include "support/install/installation.h"

#include "configured.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

static const char *programs, *data, *libraries;

static bool find_uninstalled(void)
{
    char *marker = memory_format("%s/ptap.uninstalled", programs);
    struct text source = {0};
    if (file_read(marker, &source, NULL)) {
        const char *name = text_string(&source);
        char *path = memory_format("%s/%.*s", name[0] == '/' ? "" : programs,
                                   (int)strcspn(name, "\n"), name);
        data = realpath(path, NULL);
        free(path);
    }
    text_release(&source);
    free(marker);
    if (data)
        libraries = memory_format("%s/runtime", programs);
    return data;
}

/* The folder that stands to the programs as `configured` stands to their configured place. */
static const char *relocate(const char *configured)
{
    static const char bin[] = CONFIGURED_PROGRAMS "/";
    size_t shared = 0;
    for (size_t i = 0; bin[i] && bin[i] == configured[i]; i++)
        if (bin[i] == '/')
            shared = i + 1;
    struct text path = {0};
    text_add_format(&path, "%s/", programs);
    for (size_t i = shared; bin[i]; i++)
        if (bin[i] == '/')
            text_add(&path, "../");
    text_add(&path, configured + shared);
    const char *moved = realpath(text_string(&path), NULL);
    text_release(&path);
    return moved ? moved : configured;
}

/* The kernel then gives no loader, and /proc/self/exe is the loader. */
static bool is_run_by_loader(void)
{
    return !getauxval(AT_BASE) && _r_debug.r_ldbase;
}

const char *installation_own_program(void)
{
    return is_run_by_loader() ? program_invocation_name : "/proc/self/exe";
}

const char *const *installation_own_command(const char *const *arguments, struct arena *arena)
{
    const char *const start[] = {"/proc/self/exe", "--library-path", installation_programs(),
                                 installation_own_program()};
    VECTOR(const char *) words = {0};
    for (size_t index = 0; index < (is_run_by_loader() ? COUNT_OF(start) : 1); index++)
        VECTOR_PUSH_IN(arena, &words, start[index]);
    do
        VECTOR_PUSH_IN(arena, &words, *arguments);
    while (*arguments++);
    return words.items;
}

static void find(void)
{
    char *self = realpath(installation_own_program(), NULL);
    programs = self ? file_folder(self) : CONFIGURED_PROGRAMS;
    free(self);
    if (find_uninstalled())
        return;
    data = relocate(CONFIGURED_DATA);
    libraries = relocate(CONFIGURED_LIBRARIES);
}

static void find_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find);
}

const char *installation_programs(void)
{
    find_once();
    return programs;
}

const char *installation_data(void)
{
    find_once();
    return data;
}

bool installation_list_runtime(struct arena *arena, file_list *files, struct failure *failure)
{
    static const char *const folders[] = {
        "abi",
        "runtime",
        "arch/" CONFIGURED_ARCH "/include/machine/abi",
        "arch/" CONFIGURED_ARCH "/include/machine/runtime",
        "arch/" CONFIGURED_ARCH "/runtime",
    };
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (!folder_list(arena_format(arena, "%s/%s", installation_data(), folders[i]), arena,
                         files, failure))
            return false;
    return true;
}

const char *installation_libraries(void)
{
    find_once();
    return libraries;
}

bool installation_check_whole(struct failure *failure)
{
    char *tapsets = memory_format("%s/tapset", installation_data());
    bool is_whole =
        file_is_folder(tapsets) ||
        fail(failure,
             "this installation runs only tools and built modules: scripts and listings "
             "need %s and a C compiler. Install the package ptap, or build a module "
             "on another machine with ptap -p4 -m NAME",
             tapsets);
    free(tapsets);
    return is_whole;
}

bool installation_has_tapset(const char *path)
{
    size_t length = strlen(installation_data());
    return strncmp(path, data, length) == 0 &&
           strncmp(path + length, "/tapset/", strlen("/tapset/")) == 0;
}
