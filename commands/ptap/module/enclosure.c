/* Landlock's rules hold for a thread and for the processes that it starts, so a new thread takes
   them. */
#include "commands/ptap/module/enclosure.h"

#include "support/file.h"
#include "support/install/installation.h"
#include "support/new_linux.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#define READING (LANDLOCK_EXECUTES | LANDLOCK_READS_FILE)

struct enclosure {
    const struct subprocess *compiler;
    const char *folder;
    struct subprocess_result *result;
    struct failure *failure;
    bool has_run;
};

/* What is not there needs no rule. */
static void allow(int rules, const char *parent, const char *child, uint64_t access)
{
    char *path = memory_format("%s/%s", parent, child);
    struct landlock_path rule = {access, open(path, O_PATH | O_CLOEXEC)};
    free(path);
    if (rule.descriptor < 0)
        return;
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH, &rule, 0);
    close(rule.descriptor);
}

/* The prefix itself may be the user's home. */
static void allow_prefix(int rules, const char *prefix)
{
    static const char *const parts[] = {"bin", "lib", "lib64", "libexec", "include"};
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        allow(rules, prefix, parts[index], READING | LANDLOCK_READS_FOLDER);
}

static void add_rules(int rules, const struct enclosure *enclosure)
{
    static const char *const runtime[] = {"abi", "runtime", "arch"};
    char *compiler = realpath(enclosure->compiler->words[0], NULL);
    char *programs = file_folder(compiler ?: "/"), *prefix = file_folder(programs);
    allow_prefix(rules, prefix);
    free(compiler);
    free(programs);
    free(prefix);
    allow_prefix(rules, "");
    allow_prefix(rules, "/usr");
    allow(rules, "/etc", "ld.so.cache", READING);
    allow(rules, "/dev", "null", LANDLOCK_READS_FILE | LANDLOCK_WRITES_FILE);
    for (size_t index = 0; index < COUNT_OF(runtime); index++)
        allow(rules, installation_data(), runtime[index], READING);
    allow(rules, installation_libraries(), "libptap-user.a", READING);
    allow(rules, enclosure->folder, ".", LANDLOCK_FIRST_RIGHTS);
}

static void *run_enclosed(void *data)
{
    struct enclosure *enclosure = data;
    uint64_t handled = LANDLOCK_FIRST_RIGHTS;
    int rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules >= 0)
        add_rules(rules, enclosure);
    if (rules < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_landlock_restrict_self, rules, 0) != 0)
        failure_set(enclosure->failure,
                    "a script for another host is compiled under Landlock (Linux 5.13), which "
                    "keeps that host from this machine's files, and this kernel refuses it: %m. "
                    "Build a module with -p4, and give that in the script's place");
    else
        enclosure->has_run =
            subprocess_run(enclosure->compiler, enclosure->result, enclosure->failure);
    if (rules >= 0)
        close(rules);
    return NULL;
}

bool enclosure_run(const struct subprocess *compiler, const char *folder,
                   struct subprocess_result *result, struct failure *failure)
{
    struct enclosure enclosure = {compiler, folder, result, failure, false};
    pthread_t thread;
    *result = (struct subprocess_result){0};
    if ((errno = pthread_create(&thread, NULL, run_enclosed, &enclosure)))
        return fail(failure, "cannot start a thread: %m");
    pthread_join(thread, NULL);
    return enclosure.has_run;
}
