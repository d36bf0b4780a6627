/* From the names of programs and libraries in a script to open files. */
#include "translator/probes/process_files.h"

#include "binary/elf/dynamic.h"
#include "binary/elf/libraries.h"
#include "binary/elf/loaded.h"
#include "binary/search/search.h"
#include "support/file.h"
#include "support/proc/loader_command.h"
#include "support/proc/task.h"
#include "support/subprocess.h"

#include <fnmatch.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>

enum {
    MOST_INTERPRETERS = 4, /* in a row, as in the kernel */
    LONGEST_FIRST_LINE = 256,
    MOST_OWN_LIBRARIES = 256,
    MOST_COMMON_LIBRARIES = 16,
};

struct open_files {
    struct table by_key; /* "PATH" on disk, or "PID:PATH" as mapped */
    VECTOR(struct binary *) all;
    struct pids processes; /* see distinct_processes() */
};

static void release_files(void *state)
{
    struct open_files *files = state;
    VECTOR_EACH (binary, &files->all)
        binary_close(*binary);
    VECTOR_RELEASE(&files->all);
    table_release(&files->by_key);
}

static struct open_files *open_files(struct translation *translation)
{
    return translation_state(translation, "process files", sizeof(struct open_files),
                             release_files);
}

/* A file that is reached in two ways is kept once, so that its debuginfo is read once. */
static struct binary *keep(struct translation *translation, const char *key, struct binary *binary)
{
    struct open_files *files = open_files(translation);
    if (!binary)
        return NULL;
    VECTOR_EACH (known, &files->all) {
        if (strcmp(binary_path(*known), binary_path(binary)) == 0 &&
            strcmp(binary_identity(*known), binary_identity(binary)) == 0) {
            binary_close(binary);
            return *table_slot(&files->by_key, key) = *known;
        }
    }
    VECTOR_PUSH(&files->all, binary);
    return *table_slot(&files->by_key, key) = binary;
}

static const char *real_path(struct translation *translation, const char *path)
{
    char *real = realpath(path, NULL);
    path = arena_string(&translation->arena, real ?: path);
    free(real);
    return path;
}

static struct binary *open_in_sysroot(struct translation *translation, const char *path,
                                      struct failure *failure)
{
    const char *root = translation->options->sysroot;
    const char *key = arena_format(&translation->arena, "%s%s", root, path);
    struct binary *known = table_get(&open_files(translation)->by_key, key);
    int descriptor = known ? -1 : file_open_in_root(root, path, failure);
    if (descriptor < 0)
        return known;
    const char *real =
        real_path(translation, arena_format(&translation->arena, "/proc/self/fd/%d", descriptor));
    return keep(
        translation, key,
        binary_open_descriptor(descriptor, real + (root[1] ? strlen(root) : 0), root, failure));
}

static struct binary *open_path(struct translation *translation, const char *path,
                                struct failure *failure)
{
    const char *command = translation->options->command_path;
    if (translation->options->sysroot && *path == '/' && !(command && strcmp(path, command) == 0))
        return open_in_sysroot(translation, path, failure);
    path = real_path(translation, path);
    return table_get(&open_files(translation)->by_key, path)
               ?: keep(translation, path, binary_open(path, failure));
}

static struct binary *open_region(struct translation *translation, pid_t pid,
                                  const struct loaded_map *map, const struct loaded_region *region,
                                  struct failure *failure)
{
    const char *key =
        arena_format(&translation->arena, "%d:%" PRIu64 ":%s", pid, region->inode, region->path);
    return table_get(&open_files(translation)->by_key, key)
               ?: keep(translation, key, loaded_open(pid, map, region, failure));
}

struct binary *files_executable(struct translation *translation, pid_t pid, struct failure *failure)
{
    const char *key = arena_format(&translation->arena, "%d", pid);
    return table_get(&open_files(translation)->by_key, key)
               ?: keep(translation, key, loaded_open_executable(pid, failure));
}

typedef VECTOR(const char *) word_list;

/* What `env` would run, given the words from `first` on. */
static size_t skip_settings(const word_list *words, size_t first)
{
    for (; first < words->count; first++) {
        const char *word = words->items[first];
        if (*word != '-' && !strchr(word, '='))
            break;
        first += strcmp(word, "-u") == 0 || strcmp(word, "--unset") == 0 ||
                 strcmp(word, "-C") == 0 || strcmp(word, "--chdir") == 0;
    }
    return first;
}

/* The command on a script's first line, past `env`, with the program's path first and NULL last. Or
   NULL. */
static const char *const *find_interpreter(struct arena *arena, const char *path)
{
    char line[LONGEST_FIRST_LINE], *rest;
    word_list words = {0};
    FILE *file = file_is_regular(path) ? fopen(path, "re") : NULL;
    bool is_script = file && fgets(line, sizeof line, file) && strncmp(line, "#!", 2) == 0;
    if (file)
        fclose(file);
    for (const char *word;
         is_script && (word = strtok_r(words.count ? NULL : line + 2, " \t\r\n", &rest));)
        VECTOR_PUSH_IN(arena, &words, arena_string(arena, word));
    size_t first =
        words.count && strcmp(file_name(words.items[0]), "env") == 0 ? skip_settings(&words, 1) : 0;
    char *found = first < words.count ? subprocess_find(words.items[first]) : NULL;
    if (!found)
        return NULL;
    words.items[first] = arena_string(arena, found);
    free(found);
    VECTOR_PUSH_IN(arena, &words, NULL);
    return words.items + first;
}

/* What runs when the file is executed with these arguments, which may be NULL. If a loader is named
   for it, `setting` is changed as the loader's options say. */
static struct binary *open_started(struct translation *translation, const char *path,
                                   const char *const *arguments, struct library_setting *setting,
                                   struct failure *failure)
{
    struct arena *arena = &translation->arena;
    const char *const *words;
    for (int i = 0; i < MOST_INTERPRETERS && (words = find_interpreter(arena, path)); i++) {
        path = words[0];
        arguments = words + 1;
    }
    struct binary *started = open_path(translation, path, failure);
    if (!started || !arguments || !binary_is_loader(started))
        return started;
    struct loader_command command = loader_command_read(arguments);
    if (!command.program)
        return started;
    *setting = (struct library_setting){
        command.library_path ?: setting->library_path,
        arena_format(arena, "%s:%s", setting->preload ?: "", command.preload ?: ""),
        binary_path(started), command.program, command.inhibits_cache};
    return open_path(translation, command.program, failure);
}

static struct binary *open_program(struct translation *translation, const char *path,
                                   struct failure *failure)
{
    return open_started(translation, path, NULL, &(struct library_setting){0}, failure);
}

/* Under a shell, the words are not the program's. */
static struct binary *open_command(struct translation *translation, struct library_setting *setting,
                                   struct failure *failure)
{
    const char *path = translation->options->command_path;
    const char *const *words = translation->options->command_words;
    bool has_words = words && strcmp(file_name(words[0]), file_name(path)) == 0;
    return open_started(translation, path, has_words ? words + 1 : NULL, setting, failure);
}

struct binary *files_target(struct translation *translation, struct failure *failure)
{
    const struct translator_options *options = translation->options;
    if (options->target)
        return files_executable(translation, options->target, failure);
    if (options->command_path)
        return open_command(translation, &(struct library_setting){0}, failure);
    failure_set(failure, "there is no target: give -c COMMAND or -x PID");
    return NULL;
}

static const char *variable_in(struct arena *arena, const struct text *variables, const char *start)
{
    for (size_t at = 0; at < variables->length; at += strlen(variables->bytes + at) + 1)
        if (strncmp(variables->bytes + at, start, strlen(start)) == 0)
            return arena_string(arena, variables->bytes + at + strlen(start));
    return NULL;
}

/* A process that runs already has an environment of its own. */
static struct library_setting setting_for(struct translation *translation, struct binary *program,
                                          pid_t pid)
{
    struct library_setting setting = {.library_path = getenv("LD_LIBRARY_PATH"),
                                      .preload = getenv("LD_PRELOAD")};
    struct library_setting of_command = setting;
    struct text variables = {0};
    if (pid && task_read_entry(pid, "environ", &variables)) {
        const char *own = variable_in(&translation->arena, &variables, "LD_LIBRARY_PATH=");
        setting.library_path = own ?: setting.library_path;
    } else if (translation->options->command_path &&
               open_command(translation, &of_command, NULL) == program) {
        setting = of_command;
    }
    text_release(&variables);
    return setting;
}

/* A site serves every copy of its file, so a second copy would make each call fire twice. */
static void add_binary(struct translation *translation, binary_list *list, struct binary *binary)
{
    if (!binary)
        return;
    VECTOR_EACH (known, list)
        if (*known == binary || (!translation->listing &&
                                 strcmp(binary_identity(*known), binary_identity(binary)) == 0))
            return;
    VECTOR_PUSH_IN(&translation->arena, list, binary);
}

/* One process of the roster for each program that it has. */
static const struct pids *distinct_processes(struct translation *translation)
{
    struct pids *processes = &open_files(translation)->processes;
    struct table paths = {0};
    if (processes->count || !translation->options->target)
        return processes;
    VECTOR_PUSH_IN(&translation->arena, processes, translation->options->target);
    VECTOR_EACH (pid, &translation->options->roster) {
        char *path = task_program_path(*pid);
        size_t count = paths.entries.count;
        if (path && table_slot(&paths, path) && paths.entries.count > count &&
            *pid != processes->items[0])
            VECTOR_PUSH_IN(&translation->arena, processes, *pid);
        free(path);
    }
    table_release(&paths);
    return processes;
}

/* What cannot be bound to any program at run time is looked for in those that are running. */
binary_list files_targets(struct translation *translation, struct failure *failure)
{
    const struct translator_options *options = translation->options;
    const struct pids *others =
        options->any_program ? distinct_processes(translation) : &options->targets;
    binary_list list = {0};
    add_binary(translation, &list, files_target(translation, failure));
    for (size_t index = 1; options->target && index < others->count; index++)
        add_binary(translation, &list, files_executable(translation, others->items[index], NULL));
    return list;
}

pid_t files_process_of(struct translation *translation, struct binary *program)
{
    const struct pids *processes = distinct_processes(translation);
    VECTOR_EACH (pid, processes)
        if (files_executable(translation, *pid, NULL) == program)
            return *pid;
    return 0;
}

static bool fits(const char *pattern, const char *text)
{
    return text && (strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0);
}

/* A library is mapped under its real name, libz.so.1.2.13, and known by another, libz.so.1. */
static void add_mapped(struct translation *translation, pid_t pid, const char *pattern,
                       bool libraries_only, binary_list *list)
{
    struct loaded_map map;
    if (!pid || !loaded_map_read(pid, &map, NULL))
        return;
    bool is_path = strchr(pattern, '/');
    const char *real = is_path ? real_path(translation, pattern) : pattern;
    VECTOR_EACH (region, &map.regions) {
        if ((!region->executable || region->shared || !region->inode) &&
            !loaded_region_is_data(region))
            continue;
        bool named = is_path ? fits(pattern, region->path) || fits(real, region->path)
                             : fits(pattern, file_name(region->path));
        struct binary *binary =
            named || !is_path ? open_region(translation, pid, &map, region, NULL) : NULL;
        if (binary && (named || fits(pattern, dynamic_tag_string(binary, DT_SONAME))) &&
            !(libraries_only && binary_is_executable(binary)))
            add_binary(translation, list, binary);
    }
    loaded_map_release(&map);
}

static void add_paths(struct translation *translation, const char *pattern, binary_list *list,
                      struct failure *failure)
{
    if (!pattern_has_wildcard(pattern) || file_is_regular(pattern)) {
        add_binary(translation, list, open_program(translation, pattern, failure));
        return;
    }
    glob_t found;
    failure_set(failure, "no executable or library matches \"%s\"", pattern);
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_binary(translation, list, open_path(translation, found.gl_pathv[i], NULL));
    globfree(&found);
}

static void add_by_name(struct translation *translation, const char *name, binary_list *list,
                        struct failure *failure)
{
    const char *command = translation->options->command_path;
    struct library_setting setting = {0};
    struct binary *target = command ? open_command(translation, &setting, NULL) : NULL;
    if (target && setting.program_path && strcmp(file_name(setting.program_path), name) == 0)
        command = setting.program_path;
    char *path = command && strcmp(file_name(command), name) == 0 ? memory_string(command)
                                                                  : subprocess_find(name);
    if (path || file_is_regular(name)) {
        add_binary(translation, list, open_program(translation, path ?: name, failure));
    } else {
        if (strstr(name, ".so"))
            *list = files_libraries(translation, files_target(translation, NULL), name, 0, NULL);
        failure_set(failure, "there is no program \"%s\" in PATH; give its path", name);
    }
    free(path);
}

static const char *from_script_folder(struct translation *translation, const char *name)
{
    const char *folder = translation->options->folder;
    return folder && name[0] != '/' && strchr(name, '/')
               ? arena_format(&translation->arena, "%s/%s", folder, name)
               : name;
}

const char *files_library_pattern(struct translation *translation, const char *pattern)
{
    char *real = library_real_pattern(from_script_folder(translation, pattern));
    pattern = arena_string(&translation->arena, real);
    free(real);
    return pattern;
}

binary_list files_programs(struct translation *translation, const char *name,
                           struct failure *failure)
{
    binary_list list = {0};
    name = from_script_folder(translation, name);
    bool has_wildcard = pattern_has_wildcard(name);
    const struct pids *processes = distinct_processes(translation);
    for (size_t index = 0; !has_wildcard && !list.count && index < processes->count; index++)
        add_mapped(translation, processes->items[index], name, false, &list);
    if (!list.count && (has_wildcard || strchr(name, '/')))
        add_paths(translation, name, &list, failure);
    else if (!list.count)
        add_by_name(translation, name, &list, failure);
    return list;
}

static void add_libraries(struct translation *translation, const library_list *libraries,
                          const char *pattern, binary_list *list)
{
    VECTOR_EACH (library, libraries) {
        const char *real = real_path(translation, library->path);
        if (strchr(pattern, '/') ? fits(pattern, library->path) || fits(pattern, real)
                                 : fits(pattern, library->name) || fits(pattern, file_name(real)))
            add_binary(translation, list, open_path(translation, library->path, NULL));
    }
}

static void explain_no_library(struct binary *program, const library_list *needed,
                               const char *pattern, struct failure *failure)
{
    struct text names = {0};
    VECTOR_EACH (library, needed)
        text_add_format(&names, "%s%s", names.length ? ", " : "", library->name);
    if (needed->count)
        failure_set(failure,
                    "no library matches \"%s\"; give the path of one that is loaded later. "
                    "%s loads %s",
                    pattern, binary_path(program), text_string(&names));
    else
        failure_set(failure, "no library matches \"%s\"%s", pattern,
                    program ? ", and the program is linked statically" : "");
    text_release(&names);
}

/* What is loaded comes before what might be, and the name as given before "libz" for libz.so.1. */
binary_list files_libraries(struct translation *translation, struct binary *program,
                            const char *pattern, pid_t pid, struct failure *failure)
{
    struct arena *arena = &translation->arena;
    binary_list list = {0};
    library_list needed = {0};
    struct library_setting setting = setting_for(translation, program, pid);
    if (program)
        libraries_needed(program, &setting, &needed, arena);
    pattern = from_script_folder(translation, pattern);
    bool is_path = strchr(pattern, '/');
    const char *spellings[LIBRARY_SPELLINGS];
    library_spell(pattern, spellings, arena);
    for (size_t i = 0; i < (is_path ? 1 : COUNT_OF(spellings)) && !list.count; i++) {
        add_mapped(translation, pid, spellings[i], true, &list);
        if (!list.count)
            add_libraries(translation, &needed, spellings[i], &list);
    }
    if (!list.count && (is_path || file_is_regular(pattern))) {
        add_paths(translation, pattern, &list, failure);
        return list;
    }
    for (size_t i = 0; i < COUNT_OF(spellings) && !list.count && strcmp(pattern, "*") != 0; i++) {
        library_list available = {0};
        libraries_available(program, &setting, spellings[i], &available, arena);
        add_libraries(translation, &available, "*", &list);
    }
    if (!list.count)
        explain_no_library(program, &needed, pattern, failure);
    return list;
}

static void add_unless_many(struct translation *translation, const library_list *libraries,
                            size_t most, binary_list *list)
{
    VECTOR_EACH (library, libraries) {
        struct binary *binary =
            libraries->count <= most ? open_path(translation, library->path, NULL) : NULL;
        if (binary && !binary_is_executable(binary))
            add_binary(translation, list, binary);
    }
}

/* A pattern such as "lib*" is not to bring in every library on the machine. */
void files_add_later_libraries(struct translation *translation, struct binary *program,
                               const char *pattern, binary_list *list)
{
    library_list own = {0}, common = {0};
    if (!pattern_has_wildcard(pattern) || !binary_is_executable(program))
        return;
    struct library_setting setting =
        setting_for(translation, program, translation->options->target);
    libraries_for_later(program, &setting, pattern, &own, &common, &translation->arena);
    add_unless_many(translation, &own, MOST_OWN_LIBRARIES, list);
    add_unless_many(translation, &common, MOST_COMMON_LIBRARIES, list);
}

struct binary *process_find_module(struct translation *translation, const char *name,
                                   struct failure *failure)
{
    struct binary *bound = translation->bound;
    if (bound && (!name || library_fits(bound, name) || strcmp(binary_path(bound), name) == 0 ||
                  strcmp(file_name(binary_path(bound)), name) == 0))
        return bound;
    translation->has_read_others = true;
    if (!name)
        return files_target(translation, failure);
    const char *key = arena_format(&translation->arena, "module %s", name);
    struct binary *known = table_get(&open_files(translation)->by_key, key);
    if (known)
        return known;
    pid_t pid = translation->options->target;
    binary_list list = files_programs(translation, name, failure);
    if (!list.count && !strchr(name, '/')) {
        list = files_libraries(translation, files_target(translation, NULL), name, pid, NULL);
        failure_set(failure, "there is no program or library \"%s\"; give its path", name);
    }
    return list.count ? *table_slot(&open_files(translation)->by_key, key) = list.items[0] : NULL;
}

struct binary *process_file_at(struct translation *translation, pid_t pid, uint64_t *address,
                               struct failure *failure)
{
    struct loaded_map map;
    if (!loaded_map_read(pid, &map, failure))
        return NULL;
    struct binary *binary = NULL;
    uint64_t bias = 0;
    failure_set(failure, "process %d has no file's code at %#" PRIx64, pid, *address);
    VECTOR_EACH (region, &map.regions) {
        if (!region->executable || *address < region->start || *address >= region->end)
            continue;
        struct loaded_owner owner;
        if (loaded_region_may_be_copy(region) &&
            loaded_find_owner(pid, &map, region, NULL, NULL, &owner)) {
            binary_close(owner.binary);
            binary = open_region(translation, pid, &map, &owner.file, failure);
            bias = owner.bias;
            continue;
        }
        binary = open_region(translation, pid, &map, region, failure);
        if (binary && !loaded_bias(binary, region, &bias))
            binary = NULL;
    }
    loaded_map_release(&map);
    *address -= bias;
    return binary;
}
