/* A member, as its hub has it. Each has a thread of its own, so none waits for another. */
#ifndef PTAP_RUNNER_FLEET_MEMBER_H
#define PTAP_RUNNER_FLEET_MEMBER_H

#include "runner/fleet/builds.h"
#include "runner/fleet/bundle.h"
#include "runner/fleet/connection.h"
#include "runner/fleet/gathering.h"

/* What the members share. */
struct fleet {
    const struct fleet_plan *plan;
    struct gathering gathering;
    struct bundle bundle;
    struct builds builds;
};

/* Threads other than its own read and write the flags, atomically. */
struct member {
    struct fleet *fleet;
    struct origin origin;
    char *cgroup; /* a container's folder; NULL for a host */
    struct connection connection;
    pthread_t thread;
    uint32_t question; /* the last that it was sent */
    bool has_thread;
    bool has_request; /* it has been sent, and other packets may follow it */
    bool was_stopped;
    bool is_over, has_failed;
};

/* It takes over the labels. A member that cannot be started is over, and has said why. */
struct member *member_start(struct fleet *fleet, const char *name, struct text labels,
                            const char *cgroup, uint32_t number);
/* These four never wait, so what they send may have to wait for a later call. `signal` may be 0. */
void member_send_pulse(struct member *member);
void member_ask(struct member *member, uint32_t question);
void member_stop(struct member *member, int signal);
void member_abandon(struct member *member);
bool member_is_live(const struct member *member);
bool member_is_over(const struct member *member);
/* For one that is over. */
void member_release(struct member *member);

#endif
