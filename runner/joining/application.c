/* What each end finds out about the other. */
#include "runner/joining/application.h"

#include "binary/elf/binary.h"
#include "support/digest.h"
#include "support/install/installation.h"
#include "support/proc/user.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void application_name_build(char build[IDENTITY_SIZE])
{
    struct binary *program = binary_open(installation_own_program(), NULL);
    snprintf(build, IDENTITY_SIZE, "%s", program ? binary_identity(program) : "");
    binary_close(program);
}

char *application_notice_for(const struct watched *watched)
{
    return memory_format("ptap-watch/%u/%" PRIx64 "-%" PRIx64, geteuid(), watched->device,
                         watched->inode);
}

static char *cgroup_notice(bool is_exact, const char *folder, size_t length)
{
    return memory_format("ptap-cgroup-%s/%u/%s", is_exact ? "at" : "within", geteuid(),
                         digest_name(digest_of(folder, length)).text);
}

/* A cgroup goes by its path, since a unit's is made anew at a restart. */
void application_list_cgroup_notices(const char *folder, bool is_seeking, purpose_list *purposes)
{
    size_t length = strlen(folder);
    VECTOR_PUSH(purposes, cgroup_notice(!is_seeking, folder, length));
    for (size_t end = length; end > 0; end--)
        if (end == length || folder[end] == '/')
            VECTOR_PUSH(purposes, cgroup_notice(is_seeking, folder, end));
}

bool application_is_from_equal(pid_t pid, struct failure *failure)
{
    struct task_status own, other;
    struct walls own_walls, other_walls;
    task_read_status(getpid(), &own, NULL);
    if (task_read_status(pid, &other, NULL) && memcmp(own.uids, other.uids, sizeof own.uids) != 0)
        return fail(failure, "the two are run by different users (%s and %s)",
                    user_name(own.uids[1]).text, user_name(other.uids[1]).text);
    return (walls_read(&own_walls, getpid()) && walls_read(&other_walls, pid) &&
            memcmp(own.gids, other.gids, sizeof own.gids) == 0 &&
            walls_add_nothing(&own_walls, &other_walls, NULL) &&
            walls_add_nothing(&other_walls, &own_walls, NULL)) ||
           fail(failure, "the two have different groups, capabilities, namespaces or filters");
}
