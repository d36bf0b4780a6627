/* A confined target can read its helper's memory. So the supervisor never holds a secondary's
   environment, and the child has it once, where runner/helper/entering.c can wipe it. */
#include "runner/session/surroundings.h"

#include "runner/session/facts.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_entry(pid_t pid, const char *name, char *to, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    for (ssize_t count; size && (count = read(file, to, size)) > 0; size -= count)
        to += count;
    close(file);
    return true;
}

bool surroundings_enter(struct session *session)
{
    struct surroundings *own = &session->surroundings;
    struct ptap_process front = {0};
    VECTOR(char *) variables = {0};
    if (!task_describe(session->front, &front))
        return false;
    size_t arguments = front.arguments_end - front.arguments;
    size_t environment = front.environment_end - front.environment;
    own->arguments = memory_allocate(arguments + environment + 1);
    own->environment = own->arguments + arguments;
    own->end = own->environment + environment;
    if (!read_entry(session->front, "cmdline", own->arguments, arguments) ||
        !read_entry(session->front, "environ", own->environment, environment) ||
        fchdir(own->folder) != 0)
        return false;
    for (char **variable = environ; *variable; variable++)
        explicit_bzero(*variable, strlen(*variable));
    for (char *variable = own->environment; variable < own->end; variable += strlen(variable) + 1)
        VECTOR_PUSH(&variables, variable);
    VECTOR_PUSH(&variables, NULL);
    environ = variables.items;
    umask(own->file_mask);
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        dup2(own->standard[standard], standard);
    return true;
}
