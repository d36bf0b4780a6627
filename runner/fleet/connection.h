/* The hub's end of the way to one member: a program, such as ssh, that has a socket for its
   standard input and output. One thread reads and writes it, and no call waits for ever. */
#ifndef PTAP_RUNNER_FLEET_CONNECTION_H
#define PTAP_RUNNER_FLEET_CONNECTION_H

#include "runner/link/packets.h"
#include "support/failure.h"

#include <pthread.h>
#include <sys/types.h>

struct connection {
    /* The caller's. */
    void *owner;
    void (*hear_errors)(void *owner, const char *bytes, size_t size); /* the program's own */
    void (*hear_silence)(void *owner, unsigned seconds);
    uint64_t patience; /* in nanoseconds */
    bool is_abandoned; /* set by any thread: wait no longer */

    const char *program;
    pid_t process;
    int socket, errors;
    pthread_mutex_t writing;
    struct packet_stream stream;
    uint64_t silence;
    bool is_closed;         /* by the other end */
    struct failure failure; /* why a call has returned false */
};

/* The program is killed if the calling thread ends. It ignores what a terminal sends, so that a
   member can still deliver its results after Ctrl-C. */
bool connection_open(struct connection *connection, const char *const *words);
bool connection_write(struct connection *connection, const void *bytes, size_t size);
bool connection_send(struct connection *connection, enum packet_kind kind, const void *bytes,
                     size_t size);
/* Skips lines, such as a login script prints, up to one that ends with one of `endings`. Returns
   which, or -1. The list ends with NULL. */
int connection_await_line(struct connection *connection, const char *const *endings);
bool connection_receive(struct connection *connection, struct packet *packet);
/* For another thread: sends a packet of one number if that can be done at once. */
bool connection_offer(struct connection *connection, enum packet_kind kind, uint32_t number);
/* Ends the program. If it had ended by itself, `failure` then says how. */
void connection_close(struct connection *connection);

#endif
