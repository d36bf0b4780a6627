/* From the connection to the exit status. */
#include "runner/fleet/member.h"

#include "runner/fleet/courier.h"
#include "runner/fleet/ssh.h"
#include "runner/session/run.h"
#include "support/clock.h"
#include "support/install/installation.h"

#include <errno.h>
#include <sys/wait.h>

#define GET(flag) __atomic_load_n(&(flag), __ATOMIC_SEQ_CST)
#define SET(flag) __atomic_store_n(&(flag), true, __ATOMIC_SEQ_CST)

enum {
    /* End probes, and the names of a large profile, can take long. */
    PATIENCES_FOR_ENDING = 6,
};

/* A run can hang while its courier still answers. */
struct lateness {
    uint64_t live_since, last_packet;
    uint64_t overdue; /* for how long it should have ended, and has sent only pulses */
};

static void hear_errors(void *owner, const char *bytes, size_t size)
{
    struct member *member = owner;
    gathering_take_text(&member->fleet->gathering, &member->origin, ORIGIN_CONNECTION, bytes, size);
}

static void hear_silence(void *owner, unsigned seconds)
{
    const struct member *member = owner;
    report(member->fleet->plan->options, SEVERITY_WARNING, "%s: no answer for %u second%s",
           member->origin.name, seconds, seconds == 1 ? "" : "s");
}

static bool check_lateness(struct member *member, struct lateness *lateness, bool is_pulse)
{
    const struct runner_options *options = member->fleet->plan->options;
    uint64_t now = clock_nanoseconds(), patience = member->connection.patience;
    uint64_t step = now - lateness->last_packet, before = lateness->overdue;
    uint64_t longest_step = MILLISECONDS(2 * PULSE_MILLISECONDS);
    if (!lateness->live_since && member_is_live(member))
        lateness->live_since = now;
    bool is_due = GET(member->was_stopped) ||
                  (options->time_limit && lateness->live_since &&
                   now - lateness->live_since > MILLISECONDS(options->time_limit));
    lateness->last_packet = now;
    lateness->overdue =
        is_due && is_pulse ? before + (step < longest_step ? step : longest_step) : 0;
    if (before < patience && lateness->overdue >= patience)
        report(options, SEVERITY_WARNING, "%s: its run has not ended yet", member->origin.name);
    return lateness->overdue < PATIENCES_FOR_ENDING * patience ||
           fail(&member->connection.failure,
                "its run does not end, so it is given up (PTAP_PATIENCE allows more)");
}

static bool compile(struct member *member, const struct packet *packet)
{
    const struct text source = {(char *)packet->bytes, packet->size, packet->size};
    struct text module = {0};
    builds_get(&member->fleet->builds, &source, !member->cgroup, &module);
    bool is_sent =
        connection_send(&member->connection, PACKET_MODULE, text_string(&module), module.length);
    text_release(&module);
    return is_sent;
}

static bool take_packet(struct member *member, const struct packet *packet)
{
    struct gathering *gathering = &member->fleet->gathering;
    switch (packet->kind) {
    case PACKET_OUTPUT:
    case PACKET_ERRORS:
        gathering_take_text(gathering, &member->origin,
                            packet->kind == PACKET_OUTPUT ? ORIGIN_OUTPUT : ORIGIN_ERRORS,
                            packet->bytes, packet->size);
        return true;
    case PACKET_RECORDS:
        return gathering_take_records(gathering, &member->origin, packet->bytes, packet->size) ||
               fail(&member->connection.failure, "its records are damaged");
    case PACKET_SOURCE:
        return compile(member, packet);
    default:
        return true;
    }
}

/* The container's name is no use to its run, so the request ends with its cgroup. */
static bool send_request(struct member *member)
{
    const struct text *request = &member->fleet->plan->request;
    struct text body = {0};
    packet_add_number(&body, member->connection.patience);
    text_add_bytes(&body, request->bytes, request->length);
    packet_add_string(&body, member->cgroup);
    bool is_sent = connection_send(&member->connection, PACKET_REQUEST, body.bytes, body.length);
    text_release(&body);
    SET(member->has_request);
    return is_sent;
}

static bool greet(struct member *member)
{
    struct fleet *fleet = member->fleet;
    return member->cgroup
               ? connection_await_line(&member->connection,
                                       (const char *[]){COURIER_GREETING, NULL}) >= 0
               : ssh_start_member(&member->connection, &fleet->bundle, fleet->plan->version);
}

/* False if the connection has failed. Otherwise `status` is the run's. */
static bool converse(struct member *member, int *status)
{
    struct lateness lateness = {0};
    struct packet packet;
    if (!greet(member) || !send_request(member))
        return false;
    while (connection_receive(&member->connection, &packet)) {
        if (packet.kind == PACKET_END && packet.size == sizeof *status) {
            memcpy(status, packet.bytes, sizeof *status);
            return true;
        }
        if (!take_packet(member, &packet) ||
            !check_lateness(member, &lateness, packet.kind == PACKET_PULSE))
            break;
    }
    return false;
}

/* A run that has exited with a failure has said why. A container that comes just as the hub ends,
   or goes before its run has begun, is not missed. */
static void conclude(struct member *member, bool has_ended, int status)
{
    const struct runner_options *options = member->fleet->plan->options;
    const char *name = member->origin.name;
    bool was_too_late = member->cgroup && !member_is_live(member) &&
                        (GET(member->was_stopped) || GET(member->connection.is_abandoned) ||
                         !file_is_folder(member->cgroup));
    connection_close(&member->connection);
    member->has_failed = (!has_ended || status != 0) && !was_too_late;
    gathering_end_origin(&member->fleet->gathering, &member->origin, member->has_failed,
                         !member->cgroup);
    if (!has_ended && !was_too_late)
        report(options, SEVERITY_ERROR, "%s: %s", name, member->connection.failure.message);
    else if (WIFSIGNALED(status) && !was_too_late)
        report(options, SEVERITY_ERROR, "%s: ptap was ended by signal %d (%s)%s", name,
               WTERMSIG(status), strsignal(WTERMSIG(status)),
               member_is_live(member) ? "" : " before its probes were in place");
    SET(member->is_over);
    merging_tell_news(&member->fleet->gathering.merging);
}

static void *attend(void *data)
{
    int status = 0;
    bool has_ended = converse(data, &status);
    conclude(data, has_ended, status);
    return NULL;
}

static bool open_connection(struct member *member)
{
    if (!member->cgroup)
        return ssh_open(&member->connection, member->origin.name);
    struct arena arena = {0};
    const char *const words[] = {"--member", member->fleet->plan->version, NULL};
    bool is_open = connection_open(&member->connection, installation_own_command(words, &arena));
    member->connection.program = "ptap";
    arena_release(&arena);
    return is_open;
}

struct member *member_start(struct fleet *fleet, const char *name, struct text labels,
                            const char *cgroup, uint32_t number)
{
    struct member *member = memory_allocate(sizeof *member);
    *member = (struct member){.fleet = fleet,
                              .origin = {memory_string(name), labels, number},
                              .cgroup = cgroup ? memory_string(cgroup) : NULL,
                              .connection = {member, hear_errors, hear_silence, run_patience()}};
    gathering_add_origin(&fleet->gathering, &member->origin);
    member->has_thread = open_connection(member) &&
                         (!(errno = pthread_create(&member->thread, NULL, attend, member)) ||
                          fail(&member->connection.failure, "cannot start a thread: %m"));
    if (!member->has_thread)
        conclude(member, false, 0);
    return member;
}

void member_send_pulse(struct member *member)
{
    if (GET(member->has_request))
        connection_offer(&member->connection, PACKET_PULSE, 0);
}

void member_ask(struct member *member, uint32_t question)
{
    if (member->question != question && GET(member->has_request) &&
        connection_offer(&member->connection, PACKET_QUESTION, question))
        member->question = question;
}

void member_stop(struct member *member, int signal)
{
    if (!GET(member->has_request))
        member_abandon(member);
    else if (!GET(member->was_stopped) &&
             connection_offer(&member->connection, PACKET_STOP, signal))
        SET(member->was_stopped);
}

void member_abandon(struct member *member)
{
    SET(member->connection.is_abandoned);
}

bool member_is_live(const struct member *member)
{
    return GET(member->origin.is_live);
}

bool member_is_over(const struct member *member)
{
    return GET(member->is_over);
}

void member_release(struct member *member)
{
    if (member->has_thread)
        pthread_join(member->thread, NULL);
    free((char *)member->origin.name);
    free(member->cgroup);
    free(member);
}
