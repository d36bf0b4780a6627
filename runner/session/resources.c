/* Limits are read from /proc, since prlimit() on another user's process takes CAP_SYS_RESOURCE. */
#include "runner/session/resources.h"

#include "support/proc/task.h"

#include <unistd.h>

enum {
    HARD_COLUMN = 47, /* of /proc/PID/limits, which has a heading and then each in order */
    HELPER_DESCRIPTORS = 16,
    HELPER_GROWTH = 256 * 1024 * 1024,
    HELPER_ADDRESSES = 512 * 1024 * 1024, /* malloc() sets many aside for each thread */
    STATM_SIZE = 0,
    STATM_DATA = 5,
    STATM_FIELDS = 6,
};

static rlim_t least(rlim_t first, rlim_t second)
{
    return first < second ? first : second;
}

void resources_read(struct resources *resources, pid_t task)
{
    struct text table = {0};
    task_read_entry(task, "limits", &table);
    const char *line = text_string(&table);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        line = strchrnul(line, '\n');
        line += *line == '\n';
        bool is_limited = strcspn(line, "\n") > HARD_COLUMN && line[HARD_COLUMN] != 'u';
        resources->most[resource] =
            is_limited ? strtoull(line + HARD_COLUMN, NULL, 10) : RLIM_INFINITY;
    }
    text_release(&table);
}

bool resources_lower(struct resources *resources, const struct resources *others)
{
    bool has_changed = false;
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        has_changed |= others->most[resource] < resources->most[resource];
        resources->most[resource] = least(resources->most[resource], others->most[resource]);
    }
    return has_changed;
}

/* It is born with all of ptap's memory, so the limits on that allow for a fixed growth instead. */
void resources_fit_helper(struct resources *resources, size_t stacks)
{
    struct text sizes = {0};
    rlim_t pages[STATM_FIELDS] = {0};
    task_read_entry(getpid(), "statm", &sizes);
    char *rest = sizes.bytes;
    for (size_t field = 0; rest && field < STATM_FIELDS; field++)
        pages[field] = strtoull(rest, &rest, 10);
    text_release(&sizes);
    resources->most[RLIMIT_AS] = pages[STATM_SIZE] * getpagesize() + stacks + HELPER_ADDRESSES;
    resources->most[RLIMIT_DATA] = pages[STATM_DATA] * getpagesize() + stacks + HELPER_GROWTH;
    if (resources->most[RLIMIT_NOFILE] < HELPER_DESCRIPTORS)
        resources->most[RLIMIT_NOFILE] = HELPER_DESCRIPTORS;
}

void resources_take(const struct resources *resources)
{
    struct rlimit own;
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (getrlimit(resource, &own) == 0 && own.rlim_max > resources->most[resource])
            setrlimit(resource, &(struct rlimit){least(own.rlim_cur, resources->most[resource]),
                                                 resources->most[resource]});
}
