/* A request is the hub's own command line, and the files that it names. A member reads that as the
   hub did, and then finds the targets and runs the passes on its own machine. Only pass 4 comes
   back to the hub. */
#include "commands/ptap/fleet.h"

#include "commands/ptap/compiler.h"
#include "commands/ptap/message.h"
#include "runner/fleet/courier.h"
#include "runner/fleet/hub.h"
#include "runner/link/packets.h"
#include "support/install/installation.h"
#include "support/install/version.h"
#include "support/table.h"
#include "translator/syntax/syntax.h"

#include "config.h"

#include <unistd.h>

#define MEMBER_FLAG "--member"
#define NEEDS_TAPSETS "+tapsets"

static const char *version_of_member(struct arena *arena, bool needs_tapsets)
{
    return arena_format(arena, PACKAGE_VERSION "-%s-" LINK_VERSION "%s", version_name,
                        needs_tapsets ? NEEDS_TAPSETS : "");
}

static bool add_file(struct text *request, const char *path, size_t most)
{
    struct text bytes = {0};
    struct failure failure;
    bool is_read = strcmp(path, "-") == 0
                       ? file_read_descriptor_within(STDIN_FILENO, most, &bytes) ||
                             fail(&failure, "cannot read standard input: %m")
                       : file_read_within(path, most, &bytes, &failure);
    packet_add_string(request, path);
    packet_add_bytes(request, text_string(&bytes), bytes.length);
    text_release(&bytes);
    return is_read || refuse("%s", failure.message);
}

/* The last folder is ptap's own, which a member has too. */
static bool add_tapsets(struct text *request, struct options *options)
{
    struct table seen = {0};
    struct failure failure;
    bool is_added = true;
    for (size_t index = 0; is_added && index + 1 < options->tapset_path.count; index++) {
        const char *folder = options->tapset_path.items[index];
        file_list paths = {0};
        is_added =
            folder_list(folder, &options->arena, &paths, &failure) || refuse("%s", failure.message);
        VECTOR_EACH (path, &paths) {
            char *real = realpath(*path, NULL);
            size_t count = seen.entries.count;
            if (real && library_takes_file(folder, *path) && !installation_has_tapset(real) &&
                table_slot(&seen, real) && seen.entries.count > count)
                is_added = is_added && add_file(request, *path, SOURCE_SIZE_MAX);
            free(real);
        }
    }
    table_release(&seen);
    return is_added;
}

/* Three lists, each ending with NULL: the words; the script or module, with its name; and the
   tapsets, likewise. */
static bool write_request(struct options *options, struct text *request)
{
    if (options->runner.courier) {
        text_add_bytes(request, options->request.bytes, options->request.length);
        return true;
    }
    VECTOR_EACH (word, &options->words)
        packet_add_string(request, *word);
    packet_add_string(request, NULL);
    if (options->file && !options->tool &&
        !add_file(request, options->file,
                  options->action == ACTION_MODULE ? LARGEST_PACKET / 2 : SOURCE_SIZE_MAX))
        return false;
    packet_add_string(request, NULL);
    if (options->action != ACTION_MODULE && !add_tapsets(request, options))
        return false;
    packet_add_string(request, NULL);
    return true;
}

static bool compile(void *data, const struct text *source, bool is_foreign, struct text *bytes)
{
    const struct options *options = data;
    struct built_module module = {0};
    struct compiler_run compilation = {.source = source,
                                       .data = &(struct emitted_data){.bytes = {0}},
                                       .courier = options->runner.courier,
                                       .is_foreign = is_foreign,
                                       .has_user_c = options->translator.guru,
                                       .has_macros = options->definitions.count,
                                       .keep = options->keep,
                                       .ignore_cached = options->poison_cache,
                                       .verbosity = options->verbosity[PASS_COMPILE]};
    bool is_built = compiler_build(&compilation, &module);
    *bytes = module.bytes;
    return is_built;
}

/* For a picture's title. The hub cannot look at them. */
static char *describe_targets(struct options *options)
{
    const struct container_choice *containers = &options->fleet.containers;
    const name_list *names =
        containers->patterns.count ? &containers->patterns : &containers->labels;
    struct arena *arena = &options->arena;
    if (options->runner.targets.count)
        return arena_format(arena, "pid %d", options->runner.targets.items[0]);
    if (options->cgroup)
        return arena_format(arena, "cgroup %s", options->cgroup);
    return names->count ? arena_format(arena, "containers %s", names->items[0])
                        : arena_string(arena, options->command ?: "ptap");
}

int fleet_run_hub(struct options *options)
{
    struct runner_options runner = options->runner;
    runner.command = (char *[]){describe_targets(options), NULL};
    struct fleet_plan plan = options->fleet;
    plan.options = &runner;
    plan.version = version_of_member(&options->arena, options->action != ACTION_MODULE);
    plan.compile = compile;
    plan.data = options;
    int status = write_request(options, &plan.request) ? hub_run(&plan) : EXIT_FAILURE;
    text_release(&plan.request);
    return status;
}

bool fleet_is_member(int count, char **words)
{
    return count == 3 && strcmp(words[1], MEMBER_FLAG) == 0;
}

static void read_files(struct byte_reader *reader, struct arena *arena, recipe *files)
{
    for (const char *name; (name = packet_read_string(reader));) {
        size_t size;
        const char *bytes = packet_read_bytes(reader, &size);
        VECTOR_PUSH_IN(arena, files, {name, bytes, size});
    }
}

static bool read_request(struct options *options, const struct text *request)
{
    struct arena *arena = &options->arena;
    char *kept = arena_copy(arena, request->bytes, request->length);
    struct byte_reader reader = packet_reader(kept, request->length);
    recipe files = {0};
    for (const char *word; (word = packet_read_string(&reader));)
        options_add_word(options, &options->words, word);
    read_files(&reader, arena, &files);
    read_files(&reader, arena, &options->carried_tapsets);
    options->request = (struct text){kept, (const char *)reader.at - kept, 0};
    options->runner.cgroup = packet_read_string(&reader);
    if (reader.failed || !options->words.count)
        return refuse("the request is damaged");
    VECTOR_EACH (file, &files)
        if (!(options->sent_file = options_hold_file(options, file->value, file->size)))
            return false;
    return true;
}

bool fleet_read_member(struct options *options, const char *version)
{
    *options = (struct options){0};
    bool needs_tapsets = file_has_suffix(version, NEEDS_TAPSETS);
    struct failure failure;
    if (strcmp(version, version_of_member(&options->arena, needs_tapsets)) != 0)
        return refuse("the hub is of another version, %s", version);
    if (needs_tapsets && !installation_check_whole(&failure))
        return refuse("%s", failure.message);
    struct text request = {0};
    courier_start(&options->runner, &request);
    bool is_read = read_request(options, &request);
    text_release(&request);
    if (!is_read || !options_read_words(options))
        return false;
    /* The hub writes the files. */
    options->runner.output_path = NULL;
    options->runner.output_file_size = options->runner.output_file_count = 0;
    options->runner.has_file_per_interval = false;
    return true;
}
