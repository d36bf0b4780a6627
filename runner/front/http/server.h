/* --metrics: an HTTP server that only reads. Each connection has a thread, which hands its request
   to the output thread and then sends the answer, so a slow client holds up nothing else. */
#ifndef PTAP_RUNNER_FRONT_HTTP_SERVER_H
#define PTAP_RUNNER_FRONT_HTTP_SERVER_H

#include "runner/front/views/format.h"
#include "runner/session/session.h"

struct server;

/* Takes the port, so that a run which cannot have it never starts. NULL on a failure. */
struct server *server_open(const struct session *session, struct view *view,
                           struct failure *failure);
/* For a child of the front end, which may outlive it. `server` may be NULL. */
void server_give_up_port(const struct server *server);
/* `rouse` is called, in any thread, when there is a new request. */
bool server_start(struct server *server, void (*rouse)(void *data), void *data);
/* Call it once the output thread has ended. `server` may be NULL. */
void server_close(struct server *server);

/* The rest is for the output thread. */

enum server_need {
    SERVER_NEEDS_NOTHING,
    SERVER_NEEDS_SUMMARY,
    SERVER_NEEDS_SCRAPE, /* a summary with the probes' hits */
    SERVER_NEED_KINDS,
};

/* The requests that are due now will be answered from the next summary. `next` is brought
   forward to when another will be due. */
enum server_need server_take_requests(struct server *server, uint64_t now, uint64_t *next);
/* `summary` is NULL if it has failed. Otherwise it may be changed. */
void server_answer(struct server *server, metric_list *summary);

#endif
