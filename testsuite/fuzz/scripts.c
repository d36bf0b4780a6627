/* What users write: scripts, test files, and the patterns and limits in options. */
#include "testsuite/fuzz/fuzz.h"

#include "binary/dwarf/source_path.h"
#include "binary/elf/names.h"
#include "binary/search/search.h"
#include "commands/ptap-test/test_file.h"
#include "support/site_path.h"
#include "testsuite/fuzz/image.h"
#include "translator/core/translation.h"
#include "translator/emit/emit.h"
#include "translator/translator.h"

#include <string.h>

static FILE *nowhere(void)
{
    static FILE *stream;
    if (!stream)
        stream =
            getenv("FUZZ_VERBOSE") ? stdout : fopencookie(NULL, "w", (cookie_io_functions_t){0});
    return stream;
}

static struct translation *parsed(const struct translator_options *options, const void *script,
                                  size_t size)
{
    struct translation *translation = translator_new(options);
    translation->diagnostics.stream = nowhere();
    translator_add_script(translation, "<input>", script, size);
    if (translator_parse(translation))
        return translation;
    translator_release(translation);
    return NULL;
}

static void finish(struct translation *translation)
{
    struct program *program = translation ? translator_elaborate(translation) : NULL;
    struct text source = {0};
    if (program) {
        translator_print_elaborated(translation, nowhere());
        DEMAND(emit_program(program, &(struct emit_options){0}, &source, NULL, NULL));
        DEMAND(strlen(text_string(&source)) == source.length);
    }
    text_release(&source);
    translator_release(translation);
}

void translate(const char *script)
{
    struct translator_options options = {.command_path = PROGRAM, .guru = true};
    struct translation *translation = parsed(&options, script, strlen(script));
    DEMAND(translation);
    finish(translation);
}

/* The script's length picks the options. */
static void run_script(struct input *input, const char *const *tapset_path)
{
    image_write_sample((struct sample){0});
    struct translator_options options = {
        .tapset_path = tapset_path,
        .arguments = (const char *const[]){"7", "a \"word\"", NULL},
        .command_path = PROGRAM,
        .kernel_release = "6.1.0",
        .guru = input->size % 2,
        .unoptimized = input->size % 5 == 0,
        .compatible = input->size % 7 ? NULL : "1.0",
        .skip_bad_variables = input->size % 11 == 0,
        .kernel_runtime = input->size % 13 == 0,
    };
    struct translation *translation = parsed(&options, input->bytes, input->size);
    if (translation)
        translator_print_parsed(translation, nowhere());
    finish(translation);
}

void fuzz_script(struct input *input)
{
    run_script(input, NULL);
}

/* Parsing the tapsets makes this one much slower. */
void fuzz_tapset_script(struct input *input)
{
    const char *folder = arena_format(input->arena, "%s/tapset", getenv("FUZZ_SOURCE") ?: ".");
    run_script(input, (const char *const[]){folder, NULL});
}

/* Two lines: a pattern or a -D, and something to match. */
void fuzz_options(struct input *input)
{
    const char *text = take_until(input, '\n'), *subject = take_until(input, '\n');
    struct failure failure;
    struct source_pattern pattern;
    bool chosen;
    if (source_pattern_parse(text, &pattern, input->arena, &failure)) {
        NAME_EACH_READING (reading, pattern.name)
            name_fits(name_pattern_make(pattern.name, reading, input->arena),
                      name_demangle(subject, input->arena), subject);
        pattern_fits_file(pattern.file ?: "", subject);
    }
    same_source_file(text, subject);
    DEMAND(site_path_select(text, &subject, 1, &chosen) == chosen);
    emit_check_options(&(struct emit_options){.macros = (const char *const[]){text, NULL}},
                       &failure);
}

void fuzz_test_file(struct input *input)
{
    struct failure failure;
    write_file("input.test", input->bytes, input->size);
    const struct test_file *file = test_file_read("input.test", input->arena, &failure);
    if (!file) {
        DEMAND(strstr(failure.message, "input.test"));
        return;
    }
    VECTOR_EACH (test, &file->cases) {
        test_case_number(test, SECTION_STATUS, 0);
        VECTOR_EACH (section, &test->sections) {
            DEMAND(section->line + section->line_count <= file->lines.count);
            section_as_line(section, input->arena);
        }
    }
}
