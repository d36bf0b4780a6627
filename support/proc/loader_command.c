/* The options are those of glibc's loader, of which musl's has a few. */
#include "support/proc/loader_command.h"

#include "support/proc/task.h"

static bool takes_value(const char *option)
{
    static const char *const options[] = {"--library-path",
                                          "--preload",
                                          "--audit",
                                          "--argv0",
                                          "--inhibit-rpath",
                                          "--glibc-hwcaps-mask",
                                          "--glibc-hwcaps-prepend"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(option, options[i]) == 0)
            return true;
    return false;
}

struct loader_command loader_command_read(const char *const *words)
{
    struct loader_command command = {0};
    while (*words && strncmp(*words, "--", 2) == 0) {
        const char *option = *words++;
        const char *value = takes_value(option) && *words ? *words++ : NULL;
        if (strcmp(option, "--library-path") == 0)
            command.library_path = value;
        else if (strcmp(option, "--preload") == 0)
            command.preload = value;
        command.inhibits_cache |= strcmp(option, "--inhibit-cache") == 0;
    }
    command.program = *words;
    return command;
}

char *loader_command_program_of(pid_t task)
{
    struct text line = {0};
    VECTOR(const char *) words = {0};
    task_read_entry(task, "cmdline", &line);
    for (size_t at = strlen(text_string(&line)) + 1; at < line.length;
         at += strlen(line.bytes + at) + 1)
        VECTOR_PUSH(&words, line.bytes + at);
    VECTOR_PUSH(&words, NULL);
    const char *program = loader_command_read(words.items).program;
    char *path =
        program ? memory_format("/proc/%d/%s%s", task, *program == '/' ? "root" : "cwd/", program)
                : NULL;
    VECTOR_RELEASE(&words);
    text_release(&line);
    return path;
}
