/* The command line of ptap-test. */
#include "commands/ptap-test/settings.h"

#include "support/file.h"
#include "support/install/installation.h"

#include "config.h"

#include <errno.h>
#include <error.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_TIME_LIMIT = 60,
    MOST_JOBS = 1024,
    MOST_SECONDS = 86400,
};

static const char help[] =
    "Usage: ptap-test [OPTION...] FOLDER|FILE...\n"
    "Runs the script tests (*.test) and check programs (*.check) in and below each folder.\n"
    "\n"
    "  -I FOLDER              add a tapset folder for every test\n"
    "  -n, --name=TEXT        run only the cases whose names contain TEXT\n"
    "  -j, --jobs=N           run N tests at once (default: one for each processor)\n"
    "  -t, --timeout=SECONDS  the time limit of a case (default: 60; five times that for a check)\n"
    "  -v, --verbose          name every test that passes\n"
    "  -k, --keep             keep the tests' scratch folders\n"
    "      --tap              print TAP\n"
    "      --update           rewrite exact stdout and stderr sections with what was printed\n"
    "      --coverage         list the handlers, functions and lines that never ran\n"
    "      --runtime=user|kernel\n"
    "                         run the cases on this runtime; kernel skips the user-only ones\n"
    "      --skip=FILE        skip the tests that this file lists, for the reasons that it gives\n"
    "      --ptap=PROGRAM     the ptap to test (default: the one beside ptap-test)\n"
    "  -h, --help             print this\n"
    "  -V, --version          print the version\n"
    "\n"
    "The manual is ptap-test(1).\n";

static const struct option long_options[] = {
    {"coverage", no_argument, NULL, 'C'},      {"help", no_argument, NULL, 'h'},
    {"jobs", required_argument, NULL, 'j'},    {"keep", no_argument, NULL, 'k'},
    {"name", required_argument, NULL, 'n'},    {"ptap", required_argument, NULL, 'P'},
    {"runtime", required_argument, NULL, 'R'}, {"skip", required_argument, NULL, 'S'},
    {"tap", no_argument, NULL, 'T'},           {"timeout", required_argument, NULL, 't'},
    {"update", no_argument, NULL, 'U'},        {"verbose", no_argument, NULL, 'v'},
    {"version", no_argument, NULL, 'V'},       {0},
};

static unsigned read_count(const char *flag, const char *text, unsigned most)
{
    char *end;
    unsigned long count = strtoul(text, &end, 10);
    if (*end || count < 1 || count > most)
        error(EXIT_USAGE, 0, "%s takes a number from 1 to %u, not '%s'", flag, most, text);
    return count;
}

/* Tests run in folders of their own. */
static const char *absolute(const char *path, struct arena *arena)
{
    char *resolved = realpath(path, NULL);
    if (!resolved)
        error(EXIT_USAGE, errno, "%s", path);
    const char *copy = arena_string(arena, resolved);
    free(resolved);
    return copy;
}

static const char *find_ptap(const char *name, struct arena *arena)
{
    char *found = subprocess_find(name);
    if (!found)
        error(EXIT_USAGE, 0, "cannot find the program %s; name ptap with --ptap", name);
    const char *path = absolute(found, arena);
    free(found);
    return path;
}

static unsigned processor_count(void)
{
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) : 1;
}

static void read_skips(struct settings *settings, const char *path, struct arena *arena)
{
    struct text list = {0};
    struct failure failure;
    if (!file_read(path, &list, &failure))
        error(EXIT_USAGE, 0, "%s", failure.message);
    line_list lines = lines_split(text_string(&list), list.length, arena);
    text_release(&list);
    for (size_t index = 0; index < lines.count; index++) {
        const char *line = line_trimmed(lines.items[index], arena);
        if (!*line || *line == '#')
            continue;
        if (!strstr(line, SKIP_SEPARATOR))
            error(EXIT_USAGE, 0, "%s:%zu: the line gives no reason; write PATTERN # REASON", path,
                  index + 1);
        VECTOR_PUSH_IN(arena, &settings->skips, line);
    }
}

static void apply(struct settings *settings, int option, struct arena *arena)
{
    switch (option) {
    case 'C':
        settings->coverage = true;
        break;
    case 'h':
        fputs(help, stdout);
        exit(EXIT_SUCCESS);
    case 'I':
        VECTOR_PUSH_IN(arena, &settings->tapset_path, absolute(optarg, arena));
        break;
    case 'j':
        settings->jobs = read_count("--jobs", optarg, MOST_JOBS);
        break;
    case 'k':
        settings->keep = true;
        break;
    case 'n':
        settings->filter = optarg;
        break;
    case 'P':
        settings->ptap = optarg;
        break;
    case 'R':
        settings->kernel_runtime = strcmp(optarg, "kernel") == 0;
        if (!settings->kernel_runtime && strcmp(optarg, "user") != 0)
            error(EXIT_USAGE, 0, "--runtime takes user or kernel, not '%s'", optarg);
        break;
    case 'S':
        read_skips(settings, optarg, arena);
        break;
    case 'T':
        settings->tap = true;
        break;
    case 't':
        settings->time_limit = read_count("--timeout", optarg, MOST_SECONDS);
        break;
    case 'U':
        settings->update = true;
        break;
    case 'V':
        puts("ptap-test " PACKAGE_VERSION);
        exit(EXIT_SUCCESS);
    case 'v':
        settings->verbose = true;
        break;
    default:
        error(EXIT_USAGE, 0, "ptap-test --help lists the options");
    }
}

char **settings_read(struct settings *settings, int count, char **words, struct arena *arena)
{
    program_invocation_name = words[0] = "ptap-test";
    *settings = (struct settings){.jobs = processor_count(), .time_limit = DEFAULT_TIME_LIMIT};
    settings->ptap = arena_format(arena, "%s/ptap", installation_programs());
    for (int option; (option = getopt_long(count, words, "hI:j:kn:t:Vv", long_options, NULL)) >= 0;)
        apply(settings, option, arena);
    if (optind == count)
        error(EXIT_USAGE, 0, "name a folder of tests or a test file (see ptap-test --help)");
    settings->ptap = find_ptap(settings->ptap, arena);
    return words + optind;
}
