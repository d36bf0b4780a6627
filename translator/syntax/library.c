/* Finds and parses the tapsets: first every macro library, then every script. */
#include "translator/syntax/library.h"
#include "machine/translator/tapsets.h"
#include "support/file.h"
#include "support/install/installation.h"
#include "translator/syntax/syntax.h"

#include <string.h>
#include <sys/stat.h>

#define KERNEL_FOLDER "/tapset/kernel/"

struct library {
    struct translation *translation;
    struct table files; /* by device and inode */
};

/* False for a file that has been seen, under any name. */
static bool is_new_file(struct library *library, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    uint64_t key[] = {status.st_dev, status.st_ino};
    void **place = table_slot_bytes(&library->files, key, sizeof key);
    bool is_new = !*place;
    *place = library;
    return is_new;
}

static bool is_for_another_machine(const char *relative_path)
{
    static const char *const folders[] = {OTHER_MACHINES_FOLDERS};
    for (size_t index = 0; index < COUNT_OF(folders); index++) {
        const char *found = strstr(relative_path, folders[index]);
        if (found && (found == relative_path || found[-1] == '/'))
            return true;
    }
    return false;
}

bool library_takes_file(const char *folder, const char *path)
{
    return (file_has_suffix(path, ".stp") || file_has_suffix(path, ".stpm")) &&
           !is_for_another_machine(path + strlen(folder));
}

void translator_add_tapset(struct translation *translation, const char *path, const char *text,
                           size_t size)
{
    struct arena *arena = &translation->arena;
    struct source *source = source_new(arena, path, text, size, SOURCE_TAPSET);
    source->is_shipped = installation_has_tapset(path);
    VECTOR_PUSH_IN(arena, &translation->library, source);
    if (!source->is_shipped)
        VECTOR_PUSH_IN(arena, &translation->own_tapsets, {source, digest_of(text, size)});
}

static bool is_in_program(const struct translation *translation, const struct source *source)
{
    VECTOR_EACH (tapset, &translation->tapsets)
        if ((*tapset)->source == source)
            return (*tapset)->is_used;
    return source->kind != SOURCE_TAPSET;
}

bool translator_needs_tapset(const struct translation *translation, const struct source *tapset)
{
    VECTOR_EACH (use, &translation->macro_uses)
        if (use->library == tapset && is_in_program(translation, use->user))
            return true;
    return is_in_program(translation, tapset);
}

static void read_file(struct library *library, const char *path)
{
    struct translation *translation = library->translation;
    struct text text = {0};
    struct failure failure;
    if (file_read_within(path, SOURCE_SIZE_MAX, &text, &failure))
        translator_add_tapset(translation, path, text_string(&text), text.length);
    else
        report_warning(&translation->diagnostics, NOWHERE, "%s", failure.message);
    text_release(&text);
}

/* Of ptap's own tapsets, those in kernel/ and user/ are for that runtime alone. */
static bool is_for_other_runtime(const struct translation *translation, const char *path)
{
    return installation_has_tapset(path) &&
           strstr(path + strlen(installation_data()),
                  translation->options->kernel_runtime ? "/tapset/user/" : KERNEL_FOLDER);
}

static void release_text(void *text)
{
    text_release(text);
}

static bool has_definition(const char *text, const char *opening)
{
    for (const char *found = text; (found = strstr(found, opening));) {
        found += strlen(opening);
        if (*found && strchr(" :(.", *found))
            return true;
    }
    return false;
}

bool library_kernel_defines(struct translation *translation, const char *keyword, const char *name)
{
    struct arena *arena = &translation->arena;
    if (translation->options->kernel_runtime)
        return false;
    struct text *text =
        translation_state(translation, "kernel tapsets", sizeof *text, release_text);
    file_list files = {0};
    if (!text->length)
        folder_list(arena_format(arena, "%s" KERNEL_FOLDER, installation_data()), arena, &files,
                    NULL);
    VECTOR_EACH (path, &files)
        file_read(*path, text, NULL);
    return has_definition(text_string(text), arena_format(arena, "\n%s %s", keyword, name));
}

static void read_folder(struct library *library, const char *folder)
{
    struct translation *translation = library->translation;
    struct failure failure;
    file_list files = {0};
    if (!file_is_folder(folder))
        return;
    if (!folder_list(folder, &translation->arena, &files, &failure))
        report_warning(&translation->diagnostics, NOWHERE, "%s", failure.message);
    VECTOR_EACH (path, &files)
        if (library_takes_file(folder, *path) && !is_for_other_runtime(translation, *path) &&
            is_new_file(library, *path))
            read_file(library, *path);
}

/* The tapset that gives scripts argc, argv[N] and argv_N. */
static struct script *argument_script(struct translation *translation)
{
    enum {
        NAMED_ARGUMENTS = 32
    };
    size_t count = translation->syntax->argument_count;
    const char *const *arguments = translation->options->arguments;
    struct text text = {0};
    text_add_format(&text, "global argc = %zu, argv", count);
    for (size_t index = 0; index < NAMED_ARGUMENTS; index++) {
        text_add_format(&text, ", argv_%zu = ", index + 1);
        print_string_literal(&text, index < count ? arguments[index] : "");
    }
    text_add(&text, "\nprobe begin(-9223372036854775808) {\n  if (0) argv[0] = \"\"\n");
    for (size_t index = 0; index < count; index++) {
        text_add_format(&text, "  argv[%zu] = ", index + 1);
        print_string_literal(&text, arguments[index]);
        text_add_character(&text, '\n');
    }
    text_add(&text, "}\n");
    struct source *source = source_new(&translation->arena, "<arguments>", text_string(&text),
                                       text.length, SOURCE_SYNTHETIC);
    source->is_shipped = true;
    text_release(&text);
    return parse_script(translation, source);
}

void library_parse_from(struct translation *translation, size_t first)
{
    for (size_t index = first; index < translation->library.count; index++)
        if (file_has_suffix(translation->library.items[index]->name, ".stpm"))
            parse_macro_library(translation, translation->library.items[index]);
    for (size_t index = first; index < translation->library.count; index++) {
        const struct source *source = translation->library.items[index];
        struct script *script =
            file_has_suffix(source->name, ".stp") ? parse_script(translation, source) : NULL;
        if (script)
            VECTOR_PUSH_IN(&translation->arena, &translation->tapsets, script);
    }
}

void library_load(struct translation *translation)
{
    struct library library = {.translation = translation};
    VECTOR_EACH (source, &translation->sources)
        is_new_file(&library, (*source)->name);
    for (const char *const *folder = translation->options->tapset_path; folder && *folder; folder++)
        read_folder(&library, *folder);
    library_parse_from(translation, 0);
    translation->syntax->argument_script = argument_script(translation);
    table_release(&library.files);
}
