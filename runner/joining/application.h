/* A process can have only one tracer. So a run whose processes another run traces starts no
   supervisor, and joins that of the other as its secondary. This is what the two ends agree on.

   The front end sends a MESSAGE_JOIN with its options, and one more for each of its descriptors.
   The supervisor reads the module for itself, maps the commons, and answers with MESSAGE_DONE or
   MESSAGE_ERROR. Each deals only with one that has just its own rights, so neither gains anything
   by the other. */
#ifndef PTAP_RUNNER_JOINING_APPLICATION_H
#define PTAP_RUNNER_JOINING_APPLICATION_H

#include "runner/roster/instances.h"
#include "runner/session/session.h"

#define JOINING_PURPOSE "ptap-join"

enum {
    IDENTITY_SIZE = 128,
};

/* The descriptors, in the order in which they are sent. */
enum {
    GIVEN_MODULE,
    GIVEN_COMMONS,
    GIVEN_COMMANDS,
    GIVEN_COMMANDS_END,
    GIVEN_FOLDER,
    GIVEN_STANDARD,
    GIVEN_COUNT = GIVEN_STANDARD + 3
};

/* The body of the first message. After it come the targets, and then the options' strings, each
   with a zero at its end: the cgroup, the output's path, the settings and the tool's arguments. */
struct application {
    char build[IDENTITY_SIZE]; /* the rest means something only to the same build of ptap */
    struct runner_options options;
    uint64_t base;
    sigset_t original_mask;
    mode_t file_mask;
    uint32_t setting_count, argument_count;
    bool is_thrifty;
};

void application_name_build(char build[IDENTITY_SIZE]);
/* Whether the other process has just the rights that this one has. */
bool application_is_from_equal(pid_t pid, struct failure *failure);
/* The purpose of the socket by which a supervisor says that it waits for the program. For free().
 */
char *application_notice_for(const struct watched *watched);

typedef VECTOR(char *) purpose_list;

/* Adds the purposes of the sockets that a supervisor has for a cgroup, or else of those that a
   front end seeks. The two lists meet if either cgroup holds the other. Each is for free(). */
void application_list_cgroup_notices(const char *folder, bool is_seeking, purpose_list *purposes);

#endif
