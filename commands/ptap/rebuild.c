/* The meaning of a recipe's fields. Modules outlive the ptap that built them, so a name, once
   released, keeps its meaning.

   Nothing in a recipe can make ptap run a program or write a file: only flags that shape a module
   are taken from it (commands/ptap/flags.c), and the tapsets that it names are read only to be
   compared. */
#include "commands/ptap/rebuild.h"

#include "binary/dwarf/debuginfo.h"
#include "commands/ptap/flags.h"
#include "commands/ptap/message.h"
#include "commands/ptap/user_scripts.h"
#include "support/install/installation.h"
#include "support/install/version.h"
#include "support/subprocess.h"
#include "translator/probes/process_files.h"
#include "translator/translator.h"

#include <unistd.h>

/* Any other field is a flag, such as "-D", with its value or "". */
#define VERSION "version"
#define FOLDER "folder"   /* the current one, for relative paths in the script */
#define PROGRAM "program" /* the target's executable, which a bare `process` means */
#define PROGRAM_IDENTITY "identity"
#define SCRIPT_NAME "script-name" /* of the SCRIPT that follows */
#define SCRIPT "script"
#define ARGUMENT "argument"
#define TAPSET_DIGEST "tapset-digest"           /* of the TAPSET that follows: XXH3, 128 bits */
#define TAPSET "tapset"                         /* the path of one of the user's own */
#define DEBUGINFO_IDENTITY "debuginfo-identity" /* of the DEBUGINFO that follows */
#define DEBUGINFO "debuginfo"                   /* the path of a probed file whose DWARF was read */
#define MAKE_FLAG "make-flag"                   /* -B, for people to read: it can name commands */
#define INCLUDES "includes"                     /* the user's embedded C includes headers */

static const char *absolute(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    path = arena_string(arena, real ? real : path);
    free(real);
    return path;
}

static void describe_sources(recipe *fields, struct arena *arena, struct translation *translation)
{
    VECTOR_EACH (source, &translation->sources) {
        recipe_add(fields, arena, SCRIPT_NAME, (*source)->name);
        recipe_add_bytes(fields, arena, SCRIPT, (*source)->text, (*source)->size);
    }
    VECTOR_EACH (tapset, &translation->own_tapsets) {
        if (!translator_needs_tapset(translation, tapset->source))
            continue;
        recipe_add(fields, arena, TAPSET_DIGEST, digest_name(tapset->digest).text);
        recipe_add(fields, arena, TAPSET, absolute(arena, tapset->source->name));
    }
    if (user_scripts_include_headers(translation))
        recipe_add(fields, arena, INCLUDES, "");
}

/* NULL for an object that is only a pattern. */
static struct binary *binary_of(struct translation *translation, const struct ptap_object *object)
{
    return *object->identity ? process_find_module(translation, object->path, NULL) : NULL;
}

static void describe_debuginfo(recipe *fields, struct arena *arena, struct translation *translation)
{
    VECTOR_EACH (object, &translation->program.objects) {
        struct binary *binary = binary_of(translation, object);
        if (binary && binary_has_used_dwarf(binary)) {
            recipe_add(fields, arena, DEBUGINFO_IDENTITY, object->identity);
            recipe_add(fields, arena, DEBUGINFO, object->path);
        }
    }
}

recipe rebuild_describe(struct options *options, struct translation *translation)
{
    struct arena *arena = &options->arena;
    recipe fields = {0};
    recipe_add(&fields, arena, VERSION, version_name);
    recipe_add(&fields, arena, FOLDER, options->translator.folder ?: absolute(arena, "."));
    struct binary *program = files_target(translation, NULL);
    if (program) {
        recipe_add(&fields, arena, PROGRAM, binary_path(program));
        recipe_add(&fields, arena, PROGRAM_IDENTITY, binary_identity(program));
    }
    VECTOR_EACH (flag, &options->shaping_flags)
        VECTOR_PUSH_IN(arena, &fields, *flag);
    VECTOR_EACH (flag, &options->make_flags)
        recipe_add(&fields, arena, MAKE_FLAG, *flag);
    VECTOR_EACH (argument, &options->arguments)
        recipe_add(&fields, arena, ARGUMENT, *argument);
    describe_debuginfo(&fields, arena, translation);
    describe_sources(&fields, arena, translation);
    return fields;
}

bool rebuild_is_due(const recipe *fields)
{
    const char *version = recipe_find(fields, VERSION);
    return version && strcmp(version, version_name) != 0;
}

void rebuild_advise(const struct options *given)
{
    if (given->last_pass == PASS_RUN)
        message_error("%s was built by another version of ptap, and cannot be rebuilt here. Where "
                      "this version has all that the script needs, run: ptap -p4 -m NAME %s",
                      given->file, given->file);
}

static bool take_tapset_at(struct options *build, const char *path, const char *digest)
{
    struct text text = {0};
    bool is_same = file_is_regular(path) && file_read_within(path, SOURCE_SIZE_MAX, &text, NULL) &&
                   strcmp(digest_name(digest_of(text.bytes, text.length)).text, digest) == 0;
    if (is_same)
        recipe_add_bytes(&build->carried_tapsets, &build->arena, path, text_string(&text),
                         text.length);
    text_release(&text);
    return is_same;
}

/* It may have moved to a folder of -I or PTAP_TAPSET_PATH. */
static bool take_tapset(const struct options *given, struct options *build, const char *path,
                        const char *digest)
{
    file_list places = {0};
    VECTOR_EACH (folder, &given->tapset_path)
        folder_list(*folder, &build->arena, &places, NULL);
    if (take_tapset_at(build, path, digest))
        return true;
    VECTOR_EACH (place, &places)
        if (strcmp(file_name(*place), file_name(path)) == 0 &&
            take_tapset_at(build, *place, digest))
            return true;
    return refuse(
        "%s was built with the tapset %s, which %s. Give -I a folder that has the file as "
        "it was, or build the module again from its script",
        given->file, path,
        access(path, R_OK) == 0 ? "has changed since" : "is missing or unreadable");
}

static bool is_named(const struct recipe_field *field, const char *name)
{
    return strcmp(field->name, name) == 0;
}

static bool take_field(const struct options *given, const struct recipe_field *field,
                       const struct recipe_field *previous, struct options *build)
{
    static const char *const read_elsewhere[] = {
        VERSION,       FOLDER,    PROGRAM,  PROGRAM_IDENTITY,   SCRIPT_NAME,
        TAPSET_DIGEST, MAKE_FLAG, INCLUDES, DEBUGINFO_IDENTITY, DEBUGINFO};
    for (size_t i = 0; i < COUNT_OF(read_elsewhere); i++)
        if (is_named(field, read_elsewhere[i]))
            return true;
    if (is_named(field, ARGUMENT))
        return options_add_word(build, &build->arguments, field->value);
    if (is_named(field, TAPSET) && is_named(previous, TAPSET_DIGEST))
        return take_tapset(given, build, field->value, previous->value);
    if (is_named(field, SCRIPT) && is_named(previous, SCRIPT_NAME)) {
        recipe_add_bytes(&build->carried_scripts, &build->arena, previous->value, field->value,
                         field->size);
        return true;
    }
    if (flags_shapes_module(field->name))
        return flags_apply_shaping(build, field->name, field->value);
    return refuse("%s was built with '%.40s', which this version of ptap does not take from a "
                  "module; build it again from its script",
                  given->file, field->name);
}

/* What a user must ask for, with -p, since the module might come out different in silence. */
static bool check_unattended(const struct options *given, const recipe *fields)
{
    const char *file = given->file;
    if (recipe_find(fields, MAKE_FLAG))
        return refuse("%s was built with -B, which can name commands, and so is never taken from a "
                      "module; give -B again",
                      file);
    if (recipe_find(fields, INCLUDES))
        return refuse("the embedded C of %s includes headers, which it does not carry, and which "
                      "may have changed",
                      file);
    struct failure failure;
    if (given->translator.kernel_runtime || given->runner.courier)
        return true;
    char *compiler = subprocess_find_compiler(&failure);
    bool is_found = compiler;
    free(compiler);
    return is_found || refuse("%s", failure.message);
}

/* A module is for one program, whatever it is run with: -c may name a shell that starts it. So the
   target of this run stands for that program only if it is the same, or a new build in its place.
 */
static void choose_program(const struct options *given, const recipe *fields,
                           struct translator_options *options)
{
    const char *path = recipe_find(fields, PROGRAM);
    const char *identity = recipe_find(fields, PROGRAM_IDENTITY);
    options->target = given->translator.target;
    options->roster = given->translator.roster;
    options->targets = given->translator.targets;
    options->sysroot = given->translator.sysroot;
    options->command_path = given->translator.command_path;
    options->command_words = given->translator.command_words;
    if (!path || !identity)
        return;
    struct translation *translation = translator_new(options);
    struct binary *program = files_target(translation, NULL);
    bool is_same = program && (strcmp(binary_path(program), path) == 0 ||
                               strcmp(binary_identity(program), identity) == 0);
    translator_release(translation);
    bool is_chosen = program && given->last_pass != PASS_RUN;
    if (!is_same && !is_chosen) {
        options->target = 0;
        options->command_path = path;
        options->command_words = NULL;
    }
}

static bool take_fields(const struct options *given, const recipe *fields, struct options *build)
{
    const struct recipe_field *previous = &(struct recipe_field){.name = ""};
    VECTOR_EACH (field, fields) {
        if (!take_field(given, field, previous, build))
            return false;
        previous = field;
    }
    return build->carried_scripts.count ||
           refuse("%s does not carry its script; build it again from that, with ptap -p4 -m NAME "
                  "SCRIPT",
                  given->file);
}

bool rebuild_prepare(const struct options *given, const recipe *fields, struct options *build)
{
    const char *folder = recipe_find(fields, FOLDER);
    *build = (struct options){
        .last_pass = given->last_pass,
        .keep = given->keep,
        .names_runtime = true,
        .poison_cache = given->poison_cache,
        .translator = {.kernel_runtime = given->translator.kernel_runtime,
                       .folder = folder && file_is_folder(folder) ? folder : NULL},
        .kernel.given_tree = given->kernel.given_tree,
        .runner.color = given->runner.color,
    };
    memcpy(build->verbosity, given->verbosity, sizeof build->verbosity);
    VECTOR_EACH (flag, &given->make_flags)
        options_add_word(build, &build->make_flags, *flag);
    bool runs = given->last_pass == PASS_RUN;
    struct failure failure;
    if (!installation_check_whole(&failure))
        return refuse("%s", failure.message);
    if ((runs && !check_unattended(given, fields)) || !take_fields(given, fields, build) ||
        (given->module_name && !flags_apply_shaping(build, "-m", given->module_name)) ||
        !options_complete(build))
        return false;
    /* Only ptap's own folder, which is the last, is searched: another could add or hide a name. */
    build->translator.tapset_path += build->tapset_path.count - 1;
    build->translator.package_path = NULL;
    build->translator.no_warnings |= given->translator.no_warnings;
    /* A .ko keeps the name that it had, but is saved only where -m now says. */
    build->module_name = given->module_name;
    build->runner = given->runner;
    choose_program(given, fields, &build->translator);
    if (runs && !given->runner.no_warnings)
        message_warning("%s was built by another version of ptap, so its script is compiled again; "
                        "to keep the result, run: ptap -p4 -m NAME %s",
                        given->file, given->file);
    return true;
}

/* The same build in another place counts, and so does another build of the same name. */
static bool had_debuginfo(const recipe *fields, const struct ptap_object *object)
{
    VECTOR_EACH (field, fields)
        if ((is_named(field, DEBUGINFO_IDENTITY) && strcmp(field->value, object->identity) == 0) ||
            (is_named(field, DEBUGINFO) &&
             strcmp(file_name(field->value), file_name(object->path)) == 0))
            return true;
    return false;
}

bool rebuild_check_debuginfo(const recipe *fields, struct translation *translation)
{
    struct failure failure;
    VECTOR_EACH (object, &translation->program.objects) {
        struct binary *binary =
            had_debuginfo(fields, object) ? binary_of(translation, object) : NULL;
        if (binary && !binary_dwarf(binary, &failure))
            return refuse("the module was built with debuginfo that is missing here: %s",
                          failure.message);
    }
    return true;
}
