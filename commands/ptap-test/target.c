/* Builds the target programs of tests. A build has a folder named for its inputs; the first job to
   lock that folder builds there, and leaves either the program or the compiler's complaint. */
#include "commands/ptap-test/target.h"

#include "commands/ptap-test/job.h"
#include "commands/ptap-test/scratch.h"
#include "support/digest.h"
#include "support/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMPLAINT ".complaint"

static const struct language {
    const char *source;
    const char *compiler[3], *flags[3], *last_flag;
    bool wants_source_last;
} languages[] = {
    {"target.c", {"cc"}, {"-O2", "-g"}, "-pthread", false},
    {"target.cc", {"c++"}, {"-O2", "-g"}, "-pthread", false},
    {"target.go", {"go", "build"}, {NULL}, NULL, true},
    {"target.rs", {"rustc"}, {"-O", "-g"}, NULL, false},
};

static const struct language *language_of(const struct test_case *test)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (test_case_section(test, SECTION_TARGET) &&
            strcmp(test_case_section(test, SECTION_TARGET)->name, languages[i].source) == 0)
            return &languages[i];
    return NULL;
}

const char *target_optional_compiler(const struct test_case *test, struct arena *arena)
{
    const struct language *language = language_of(test);
    if (!language || !test_case_section(test, SECTION_COMPILER))
        return language && language != &languages[0] ? language->compiler[0] : NULL;
    line_list words = {0};
    struct text ignored = {0};
    scratch_add_words(test, SECTION_COMPILER, arena, &words, &ignored);
    text_release(&ignored);
    return words.count ? words.items[0] : NULL;
}

static bool add_chosen_or(const struct test_case *test, enum section_kind kind,
                          const char *const *otherwise, struct arena *arena, line_list *words,
                          struct text *details)
{
    if (test_case_section(test, kind))
        return scratch_add_words(test, kind, arena, words, details);
    for (; *otherwise; otherwise++)
        VECTOR_PUSH_IN(arena, words, *otherwise);
    return true;
}

/* Flags follow the source where they may, since libraries must. */
static bool make_words(const struct test_case *test, const struct language *language,
                       struct arena *arena, line_list *words, struct text *details)
{
    if (!add_chosen_or(test, SECTION_COMPILER, language->compiler, arena, words, details))
        return false;
    VECTOR_PUSH_IN(arena, words, "-o");
    VECTOR_PUSH_IN(arena, words, "target");
    if (!language->wants_source_last)
        VECTOR_PUSH_IN(arena, words, language->source);
    if (!add_chosen_or(test, SECTION_CFLAGS, language->flags, arena, words, details))
        return false;
    VECTOR_PUSH_IN(arena, words,
                   language->wants_source_last ? language->source : language->last_flag);
    VECTOR_PUSH_IN(arena, words, NULL);
    return true;
}

static struct digest digest_inputs(const struct test_case *test, const line_list *words)
{
    struct digest inputs = {0};
    for (const char *const *word = words->items; *word; word++)
        digest_add(&inputs, *word);
    VECTOR_EACH (section, &test->sections) {
        if (section->kind == SECTION_TARGET || section->kind == SECTION_FILE) {
            digest_add(&inputs, section->name);
            digest_add(&inputs, section->text);
        }
    }
    return inputs;
}

/* In the build's folder, with its lock. */
static bool build_once(const struct test_case *test, const line_list *words, unsigned time_limit,
                       struct text *details)
{
    if (file_read(COMPLAINT, details, NULL))
        return false;
    if (file_is_regular("target"))
        return true;
    if (scratch_save_files(test, details) && job_run_step(words->items, time_limit, details))
        return true;
    file_write(COMPLAINT, details->bytes, details->length, NULL);
    return false;
}

static bool copy_target(const char *from, struct text *details)
{
    struct text program = {0};
    struct failure failure;
    bool copied = file_read(from, &program, &failure) &&
                  file_write("target", program.bytes, program.length, &failure);
    if (copied)
        chmod("target", 0755);
    else
        text_add_format(details, "%s\n", failure.message);
    text_release(&program);
    return copied;
}

static bool build_in(const char *folder, const struct test_case *test, const line_list *words,
                     unsigned time_limit, struct text *details)
{
    mkdir(folder, 0700);
    int scratch = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool entered = scratch >= 0 && lock >= 0 && flock(lock, LOCK_EX) == 0 && fchdir(lock) == 0;
    if (!entered)
        text_add_format(details, "cannot build in %s: %m\n", folder);
    bool built = entered && build_once(test, words, time_limit, details) && fchdir(scratch) == 0;
    close(lock);
    close(scratch);
    return built;
}

bool target_provide(const struct test_case *test, const char *work_folder, unsigned time_limit,
                    struct text *details)
{
    const struct language *language = language_of(test);
    if (!language)
        return true;
    struct arena arena = {0};
    line_list words = {0};
    bool provided = make_words(test, language, &arena, &words, details);
    if (provided) {
        const char *folder = arena_format(&arena, "%s/build-%.16s", work_folder,
                                          digest_name(digest_inputs(test, &words)).text);
        provided = build_in(folder, test, &words, time_limit, details) &&
                   copy_target(arena_format(&arena, "%s/target", folder), details);
    }
    arena_release(&arena);
    return provided;
}
