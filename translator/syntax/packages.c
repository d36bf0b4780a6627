#include "translator/syntax/packages.h"

#include "support/file.h"
#include "translator/syntax/library.h"
#include "translator/syntax/syntax.h"

struct packages {
    bool is_listed;
    file_list unread; /* NULL for one that has been read since */
};

/* SystemTap keeps its own library in the same folder, and that is written for its own runtime. */
static bool is_systemtaps_own(const char *relative_path)
{
    static const char names[] =
        " ansi argv bpf choose_defined container_of context dyninst errno floatingpoint indent"
        " indent-default init input java linux livepatch logging macros null offsetof oneshot pn"
        " print_stats private30 prometheus python python2 python3 queue_stats random regex "
        "registers"
        " sizeof speculative sreg_arch stap_staticmarkers stopwatch string switchfile system this"
        " timers tls tokenize try_assign type_defined tzinfo uconversions uconversions-guru ";
    const char *parts[] = {relative_path, file_name(relative_path)};
    bool is_own = false;
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        size_t length = strcspn(parts[index], "/");
        const char *suffix = strstr(parts[index], ".stp");
        length = suffix && (size_t)(suffix - parts[index]) < length
                     ? (size_t)(suffix - parts[index])
                     : length;
        char *word = memory_format(" %.*s ", (int)length, parts[index]);
        is_own |= strstr(names, word) != NULL;
        free(word);
    }
    return is_own;
}

static void list_files(struct translation *translation, file_list *unread)
{
    for (const char *const *folder = translation->options->package_path; folder && *folder;
         folder++) {
        file_list files = {0};
        folder_list(*folder, &translation->arena, &files, NULL);
        VECTOR_EACH (path, &files)
            if (library_takes_file(*folder, *path) &&
                !is_systemtaps_own(*path + strlen(*folder) + 1))
                VECTOR_PUSH_IN(&translation->arena, unread, *path);
    }
}

static void read_if_mentioning(struct translation *translation, char **path, const char *word)
{
    struct text text = {0};
    if (file_read_within(*path, SOURCE_SIZE_MAX, &text, NULL) &&
        memmem(text_string(&text), text.length, word, strlen(word))) {
        translator_add_tapset(translation, *path, text_string(&text), text.length);
        *path = NULL;
    }
    text_release(&text);
}

script_list packages_load(struct translation *translation, const char *word)
{
    struct packages *packages = translation_state(translation, "packages", sizeof *packages, NULL);
    size_t first_source = translation->library.count, first_script = translation->tapsets.count;
    if (!packages->is_listed)
        list_files(translation, &packages->unread);
    packages->is_listed = true;
    VECTOR_EACH (path, &packages->unread)
        if (*path && file_has_suffix(*path, ".stp"))
            read_if_mentioning(translation, path, word);
    VECTOR_EACH (path, &packages->unread)
        if (*path && file_has_suffix(*path, ".stpm") && translation->library.count > first_source)
            read_if_mentioning(translation, path, "");
    library_parse_from(translation, first_source);
    if (translation->tapsets.count == first_script)
        return (script_list){0};
    return (script_list){translation->tapsets.items + first_script,
                         translation->tapsets.count - first_script, 0};
}
