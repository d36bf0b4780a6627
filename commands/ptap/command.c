/* The command of -c. */
#include "commands/ptap/command.h"

#include "support/file.h"
#include "support/subprocess.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

typedef VECTOR(char *) command_words;

/* Returns what wordexp() does. */
static int expand(const char *text, struct arena *arena, command_words *words)
{
    wordexp_t expansion;
    int problem = wordexp(text, &expansion, WRDE_NOCMD);
    if (problem)
        return problem;
    for (size_t i = 0; i < expansion.we_wordc; i++)
        VECTOR_PUSH_IN(arena, words, arena_string(arena, expansion.we_wordv[i]));
    wordfree(&expansion);
    return 0;
}

static bool is_assignment(const char *word)
{
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    return length && word[length] == '=';
}

static bool is_shell_word(const char *word)
{
    static const char *const names[] = {"!",      ".",     ":",    "cd",     "command",
                                        "eval",   "exec",  "exit", "export", "set",
                                        "ulimit", "umask", "wait"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(word, names[i]) == 0)
            return true;
    return is_assignment(word);
}

static void find_program(const char *name, struct arena *arena, struct command *command)
{
    char *path = subprocess_find(name);
    command->program = arena_string(arena, path ? path : name);
    command->is_found = path;
    free(path);
}

/* The longest start of the text that needs no shell holds its first simple command. */
static const char *first_program_name(const char *text, struct arena *arena)
{
    static const char operators[] = "|&;<>(){}`\n";
    command_words words = {0};
    for (size_t length = strcspn(text, operators);;
         length += 1 + strcspn(text + length + 1, operators))
        if (expand(arena_copy(arena, text, length), arena, &words) == 0 || !text[length])
            break;
    VECTOR_EACH (word, &words)
        if (!is_assignment(*word) && strcmp(*word, "exec") != 0)
            return *word;
    return "sh";
}

static void use_shell(const char *text, struct arena *arena, struct command *command)
{
    char *words[] = {"/bin/sh", "-c", arena_string(arena, text), NULL};
    command->words = arena_copy(arena, words, sizeof words);
    find_program(first_program_name(text, arena), arena, command);
    if (!command->is_found)
        find_program(words[0], arena, command);
}

bool command_split(const char *text, struct arena *arena, struct command *command,
                   struct failure *failure)
{
    command_words words = {0};
    int problem = expand(text, arena, &words);
    /* That variable is set only once the script has been translated. */
    bool needs_procfs = strstr(text, "$PTAP_PROCFS") || strstr(text, "${PTAP_PROCFS");
    if (problem == WRDE_BADCHAR || problem == WRDE_CMDSUB || needs_procfs ||
        (words.count && is_shell_word(words.items[0]))) {
        use_shell(text, arena, command);
        return true;
    }
    if (problem)
        return fail(failure, "-c: cannot split \"%s\" into words: is a quote left open?", text);
    if (!words.count)
        return fail(failure, "-c: the command is empty");
    VECTOR_PUSH_IN(arena, &words, NULL);
    command->words = words.items;
    find_program(words.items[0], arena, command);
    return true;
}

bool command_check(const struct command *command, struct failure *failure)
{
    const char *name = command->program;
    if (command->is_found)
        return true;
    if (!strchr(name, '/') && file_is_regular(name))
        return fail(failure, "-c: no program '%s' is on PATH; did you mean ./%s?", name, name);
    if (!strchr(name, '/'))
        return fail(failure, "-c: no program '%s' is on PATH", name);
    if (access(name, X_OK) != 0)
        return fail(failure, "-c: cannot run %s: %m", name);
    return fail(failure, "-c: cannot run %s: it is not a regular file", name);
}
