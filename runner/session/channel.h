/* Messages between ptap's own processes, over socket pairs that no target can reach. */
#ifndef PTAP_RUNNER_SESSION_CHANNEL_H
#define PTAP_RUNNER_SESSION_CHANNEL_H

#include "abi/control.h"
#include "abi/watchpoints.h"
#include "support/text.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    CHANNEL_LONGEST_BODY = 128 * 1024,
};

enum message_kind {
    /* From the supervisor to the front end. */
    MESSAGE_NOTE,
    MESSAGE_WARNING,
    MESSAGE_ERROR,
    MESSAGE_OBJECT, /* `number` is its number; the body its path and root; with its descriptor */
    MESSAGE_IMAGE,  /* `number` is its id; the body an array of struct image_entry */
    MESSAGE_SITES,  /* from site `number` on; the body is the pattern; with a file of the binding */
    MESSAGE_USER,   /* the targets are those of user `number`, who is not ptap's */
    MESSAGE_STARTED, /* the probes are in place in `number` processes: output may flow */
    MESSAGE_ENDED,   /* `number` has the bits of enum ending */
    /* From the front end to the supervisor. */
    MESSAGE_JOIN, /* see runner/joining/application.h */
    MESSAGE_STOP,
    MESSAGE_SUMMARY, /* the module is to make summary `number`: see abi/rows.h */
    /* These two come with a channel, which gets MESSAGE_DONE, or MESSAGE_ERROR with the reason, and
       is closed once the request has taken effect. */
    MESSAGE_CONTROL, /* the body, and that of the answer, is a struct ptap_control */
    MESSAGE_SWITCH,  /* the body has a bit for each site, set if it is to be off */
    /* To the process that starts commands: from the front end, and the rest from the supervisor. */
    MESSAGE_COMMAND,
    MESSAGE_REFUSAL,   /* no more are to be run; the body says why */
    MESSAGE_CGROUPS,   /* the body is as /proc/PID/cgroup */
    MESSAGE_RESOURCES, /* the body is a struct resources */
    MESSAGE_FILTER,    /* the body is seccomp filter `number`, or empty after the last */
    /* From the supervisor to the helper, which answers each with MESSAGE_DONE and its `number`. */
    MESSAGE_BEGIN,
    MESSAGE_BEGIN_LATE, /* the body is sites that have just been bound, to be run as begin probes */
    MESSAGE_START_TIMERS,
    MESSAGE_SEAL,
    MESSAGE_STOP_TIMERS, /* another helper will go on with them */
    MESSAGE_END,
    MESSAGE_EVENT,   /* `number` is a slot; the body the sites to run; with the process's memory */
    MESSAGE_SAMPLES, /* likewise, but see runner/helper/sample_batch.h */
    MESSAGE_ACCESS,  /* likewise, but the body is a struct access_event */
    MESSAGE_FINISH,  /* likewise, but the body is the registers of a dead thread */
    MESSAGE_DONE,
};

enum ending {
    ENDING_FAILED = 1,
    ENDING_SUPERVISOR_STAYS = 2, /* for other runs */
};

struct image_entry {
    uint64_t start, end, bias, object;
};

struct access_event {
    struct ptap_access access;
    uint64_t site;
};

struct message {
    uint32_t kind, number;
    int descriptor; /* or -1 */
    struct text body;
};

static inline bool message_is_for_procfs(const struct message *message)
{
    return message->kind == MESSAGE_CONTROL &&
           message->body.length == sizeof(struct ptap_control) &&
           ptap_control_is_of_procfs(((const struct ptap_control *)message->body.bytes)->operation);
}

bool channel_open(int ends[2]);

/* False, with errno, if the other end has gone or, without `wait`, is not keeping up. */
bool channel_send(int channel, const struct message *message, bool wait);
/* Sends a message that has no more than a kind and a number, and waits. */
bool channel_tell(int channel, enum message_kind kind, uint32_t number);

/* Waits. False once the other end has gone. The caller releases the message. */
bool channel_receive(int channel, struct message *message);
void message_release(struct message *message);

#endif
