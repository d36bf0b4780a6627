/* The command line, read and checked. */
#ifndef PTAP_COMMANDS_PTAP_OPTIONS_H
#define PTAP_COMMANDS_PTAP_OPTIONS_H

#include "commands/ptap/module/kernel_build.h"
#include "commands/ptap/module/recipe.h"
#include "runner/fleet/plan.h"
#include "runner/session/options.h"
#include "support/vector.h"
#include "translator/emit/emit.h"
#include "translator/translator.h"

enum pass {
    PASS_PARSE = 1,
    PASS_ELABORATE,
    PASS_TRANSLATE,
    PASS_COMPILE,
    PASS_RUN,
};

enum action {
    ACTION_SCRIPT,
    ACTION_MODULE, /* `file` is a module that was built earlier */
    ACTION_LIST,
    ACTION_LIST_VARIABLES,
    ACTION_DUMP_PROBE_TYPES,
    ACTION_DUMP_PROBE_ALIASES,
    ACTION_DUMP_FUNCTIONS,
    ACTION_LIST_TOOLS,
    ACTION_HELP,
    ACTION_VERSION,
};

typedef VECTOR(const char *) word_list;

struct options {
    struct arena arena;
    word_list words; /* the whole command line */
    enum action action;
    const char *file;    /* the script or module; "-" for stdin; NULL with -e */
    const char *script;  /* -e */
    const char *points;  /* -l, -L */
    const char *command; /* -c, as typed */
    const char *tool;
    const char *module_name;
    const char *cgroup, *user, *sysroot; /* as typed: only the machine of the targets knows them */
    word_list extra_scripts, tapset_path, package_path, arguments, definitions, settings,
        make_flags;
    recipe shaping_flags; /* those that a module carries, in the order given */
    /* When a module is built again: the names and texts of its scripts, and of the user's tapsets.
     */
    recipe carried_scripts, carried_tapsets;
    enum pass last_pass;
    int verbosity[PASS_RUN + 1];
    const char *temporary_folder; /* --tmpdir, or NULL */
    bool names_runtime;           /* --runtime was given */
    bool keep, disable_cache, poison_cache, quiet;

    bool is_hub;
    /* In a member: its hub's request; and where the bytes of `file` are, or NULL. */
    struct text request;
    const char *sent_file;

    /* What each part is to be given. Their lists are those above. */
    struct translator_options translator;
    struct emit_options emit;
    struct kernel_options kernel;
    struct runner_options runner;
    struct fleet_plan fleet;
};

/* False after reporting what is wrong. Release `options->arena` in either case. */
bool options_read(struct options *options, int count, char **words);
/* The same for a member, which has set `options->words` and all else that it was sent. */
bool options_read_words(struct options *options);
/* The end of options_read(), for options that come from elsewhere. */
bool options_complete(struct options *options);
/* Always true. */
bool options_add_word(struct options *options, word_list *list, const char *word);
/* Puts the bytes into a file with no name, so that nothing is left behind however ptap ends, and
   nobody can swap them. Returns a path that leads to it, or NULL after reporting why not. */
const char *options_hold_file(struct options *options, const void *bytes, size_t size);

#endif
