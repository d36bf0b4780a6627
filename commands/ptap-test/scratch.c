/* Turns a case's sections into files and words. */
#include "commands/ptap-test/scratch.h"

#include "support/file.h"

#include <string.h>
#include <sys/stat.h>
#include <wordexp.h>

bool scratch_save_files(const struct test_case *test, struct text *details)
{
    VECTOR_EACH (section, &test->sections) {
        if (!section->name)
            continue;
        struct failure failure;
        char *folder = file_folder(section->name);
        bool saved = folder_make(folder, 0777, &failure) &&
                     file_write(section->name, section->text, strlen(section->text), &failure);
        free(folder);
        if (!saved) {
            text_add_format(details, "%s\n", failure.message);
            return false;
        }
        if (strncmp(section->text, "#!", 2) == 0)
            chmod(section->name, 0755);
    }
    return true;
}

bool scratch_add_words(const struct test_case *test, enum section_kind kind, struct arena *arena,
                       line_list *words, struct text *details)
{
    const struct section *section = test_case_section(test, kind);
    if (!section)
        return true;
    wordexp_t expansion;
    int problem = wordexp(section_as_line(section, arena), &expansion, WRDE_NOCMD);
    if (problem) {
        text_add_format(details, "%s:%u: cannot split this section into words: %s\n",
                        test->file->path, section->line,
                        problem == WRDE_SYNTAX ? "a quote is left open"
                                               : "put single quotes around | & ; < > ( ) { } `");
        return false;
    }
    for (size_t i = 0; i < expansion.we_wordc; i++)
        VECTOR_PUSH_IN(arena, words, arena_string(arena, expansion.we_wordv[i]));
    wordfree(&expansion);
    return true;
}
