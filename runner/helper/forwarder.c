/* The output of a confined target's commands. They are given pipes, and the forwarder copies
   from those: with ptap's own descriptors they could read its terminal, or cut its output file
   short. */
#include "runner/helper/forwarder.h"

#include "support/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LIFELINE, /* for ending it; the other two are named by their descriptors */
    PIPES = STDERR_FILENO + 1,
    BLOCK_SIZE = 1024 * 1024, /* no less than a pipe holds */
};

static void copy_until_told(int pipes[PIPES][2])
{
    static char block[BLOCK_SIZE];
    struct pollfd sources[PIPES];
    prctl(PR_SET_NAME, "ptap-forwarder");
    for (int index = 0; index < PIPES; index++) {
        sources[index] = (struct pollfd){pipes[index][0], POLLIN, 0};
        fcntl(pipes[index][0], F_SETFL, O_NONBLOCK);
        close(pipes[index][1]);
    }
    while (poll(sources, PIPES, -1) >= 0) {
        for (int index = STDOUT_FILENO; index < PIPES; index++) {
            ssize_t size = read(sources[index].fd, block, sizeof block);
            if (size == 0 || (size > 0 && !file_write_descriptor(index, block, size))) {
                close(sources[index].fd);
                sources[index].fd = -1;
            }
        }
        if (sources[LIFELINE].revents)
            break;
    }
}

int forwarder_start(void)
{
    int pipes[PIPES][2], status;
    for (int index = 0; index < PIPES; index++)
        if (pipe2(pipes[index], O_CLOEXEC) != 0)
            return -1;
    /* The forwarder is a grandchild, since this process waits for all its children. The front end
       does wait for the forwarder, which keeps the channel for commands open. */
    pid_t child = fork();
    if (child == 0) {
        pid_t forwarder = fork();
        if (forwarder == 0)
            copy_until_told(pipes);
        _exit(forwarder < 0);
    }
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        return -1;
    for (int index = 0; index < PIPES; index++) {
        close(pipes[index][0]);
        if (index != LIFELINE) {
            dup2(pipes[index][1], index);
            close(pipes[index][1]);
        }
    }
    return pipes[LIFELINE][1];
}
