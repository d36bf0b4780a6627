#include "runner/front/http/server.h"

#include "runner/front/http/address.h"
#include "runner/front/http/library.h"
#include "runner/front/http/profiles.h"
#include "runner/front/http/prometheus.h"
#include "runner/session/report.h"
#include "support/clock.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#define PLAIN_TYPE "text/plain; charset=utf-8"
/* For the output thread, which is held up if nobody reads ptap's output. */
#define PATIENCE MILLISECONDS(30000)

enum {
    MOST_CONNECTIONS = 64,
    IDLE_SECONDS = 20,
    THREAD_STACK_SIZE = 256 * 1024,
    MOST_SECONDS = 3600, /* of a profile */
    MOST_TIMED_PROFILES = 8,
};

/* It lies on its connection's stack, and is in the server's list until it has a status. */
struct request {
    const struct profile_page *page; /* NULL for /metrics */
    uint64_t length;                 /* of the time that a profile covers; 0 for all of the run */
    uint64_t start;                  /* of that time, once `before` has the results until then */
    metric_list before;
    bool is_taken;
    unsigned status;
    const char *type;
    struct text body;
};

struct server {
    const struct session *session;
    struct view *view;
    struct http_library library;
    struct MHD_Daemon *daemon;
    int listener;
    void (*rouse)(void *data);
    void *data;

    pthread_mutex_t lock;
    pthread_cond_t answered;
    VECTOR(struct request *) requests;
    bool is_closing;

    /* The output thread's. */
    uint64_t start;
    metric_list streamed;
    struct prometheus prometheus;
};

static void refuse(struct request *request, unsigned status, const char *reason)
{
    request->status = status;
    text_add_format(&request->body, "%s\n", reason);
}

static bool has_room(const struct server *server, const struct request *request)
{
    size_t timed = 0;
    VECTOR_EACH (other, &server->requests)
        timed += (*other)->length != 0;
    return !request->length || timed < MOST_TIMED_PROFILES;
}

static void await_answer(struct server *server, struct request *request)
{
    uint64_t deadline = clock_nanoseconds() + request->length + PATIENCE;
    struct timespec until = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    pthread_mutex_lock(&server->lock);
    if (!has_room(server, request))
        refuse(request, MHD_HTTP_TOO_MANY_REQUESTS, "too many profiles are being taken");
    VECTOR_PUSH(&server->requests, request);
    if (!server->is_closing)
        server->rouse(server->data);
    while (!request->status && !server->is_closing &&
           pthread_cond_clockwait(&server->answered, &server->lock, CLOCK_MONOTONIC, &until) !=
               ETIMEDOUT)
        continue;
    if (!request->status)
        refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
               server->is_closing ? "the run has ended"
                                  : "ptap is waiting for its probes, or for its output to be read");
    VECTOR_EACH (other, &server->requests)
        if (*other == request)
            VECTOR_DROP(&server->requests, other);
    pthread_mutex_unlock(&server->lock);
    metrics_release(&request->before);
}

static void serve_profile(struct server *server, struct request *request, const char *seconds)
{
    char *end = NULL;
    double length = seconds ? strtod(seconds, &end) : request->page->default_seconds;
    if (seconds && (*end || !(length >= 0.001 && length <= MOST_SECONDS)))
        return refuse(request, MHD_HTTP_BAD_REQUEST, "seconds must be above 0, and at most 3600");
    request->length = (uint64_t)(length * 1e9);
    await_answer(server, request);
}

static void serve(struct server *server, struct MHD_Connection *connection, const char *path,
                  struct request *request)
{
    const struct runner_options *options = server->session->options;
    if (strncmp(path, PROFILES_FOLDER, strlen(PROFILES_FOLDER)) == 0)
        request->page = profile_page_named(path + strlen(PROFILES_FOLDER));
    if (strcmp(path, "/metrics") == 0)
        return await_answer(server, request);
    if (request->page && profile_page_may_fit(request->page, options))
        return serve_profile(
            server, request,
            server->library.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds"));
    bool is_index = strcmp(path, "/") == 0 || strcmp(path, PROFILES_FOLDER) == 0;
    request->status = is_index ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND;
    text_add(&request->body, "This run of ptap has these pages:\n/metrics\n");
    profile_pages_list(&request->body, options);
}

/* The library calls this once for the headers, and again when the request is whole. Only an answer
   to that second call lets the connection be used again. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **has_begun)
{
    struct server *server = data;
    const struct http_library *library = &server->library;
    struct request request = {.type = PLAIN_TYPE};
    (void)version;
    (void)upload;
    bool reads = !strcmp(method, MHD_HTTP_METHOD_GET) || !strcmp(method, MHD_HTTP_METHOD_HEAD);
    if (reads && (!*has_begun || *upload_size)) {
        *has_begun = server;
        *upload_size = 0;
        return MHD_YES;
    }
    if (reads)
        serve(server, connection, path, &request);
    else
        refuse(&request, MHD_HTTP_METHOD_NOT_ALLOWED, "ptap's pages can only be read");
    struct MHD_Response *response = library->create_response_from_buffer(
        request.body.length, request.body.bytes, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        text_release(&request.body);
        return MHD_NO;
    }
    library->add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, request.type);
    library->add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (!reads)
        library->add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    /* With this header `go tool pprof` shows the reason. */
    if (request.page && request.status != MHD_HTTP_OK)
        library->add_response_header(response, "X-Go-Pprof", "1");
    enum MHD_Result result = library->queue_response(connection, request.status, response);
    library->destroy_response(response);
    return result;
}

struct server *server_open(const struct session *session, struct view *view,
                           struct failure *failure)
{
    struct server *server = memory_allocate(sizeof *server);
    *server = (struct server){.session = session,
                              .view = view,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .answered = PTHREAD_COND_INITIALIZER};
    if (!http_library_load(&server->library, failure) ||
        (server->listener = address_listen(session->options->metrics_address, failure)) < 0) {
        free(server);
        return NULL;
    }
    view->streamed = &server->streamed;
    return server;
}

void server_give_up_port(const struct server *server)
{
    if (server)
        close(server->listener);
}

bool server_start(struct server *server, void (*rouse)(void *data), void *data)
{
    const struct runner_options *options = server->session->options;
    server->rouse = rouse;
    server->data = data;
    server->start = clock_nanoseconds();
    server->daemon = server->library.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, server, MHD_OPTION_LISTEN_SOCKET, server->listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK_SIZE, MHD_OPTION_END);
    if (server->daemon &&
        (options->shows_progress || address_leaves_port_open(options->metrics_address))) {
        struct text address = {0};
        address_describe(server->listener, &address);
        report(options, SEVERITY_NOTE, "Serving http://%s/metrics", address.bytes);
        text_release(&address);
    }
    return server->daemon;
}

void server_close(struct server *server)
{
    if (!server)
        return;
    pthread_mutex_lock(&server->lock);
    server->is_closing = true;
    pthread_cond_broadcast(&server->answered);
    pthread_mutex_unlock(&server->lock);
    if (server->daemon)
        server->library.stop_daemon(server->daemon);
    else
        close(server->listener);
    server->view->streamed = NULL;
    VECTOR_RELEASE(&server->requests);
    metrics_release(&server->streamed);
    prometheus_release(&server->prometheus);
    free(server);
}

/* A profile must not have the hits, so it never shares a summary with a scrape. The kind of the
   first request that is due decides. */
enum server_need server_take_requests(struct server *server, uint64_t now, uint64_t *next)
{
    enum server_need need = SERVER_NEEDS_NOTHING;
    pthread_mutex_lock(&server->lock);
    VECTOR_EACH (item, &server->requests) {
        struct request *request = *item;
        enum server_need own = request->page ? SERVER_NEEDS_SUMMARY : SERVER_NEEDS_SCRAPE;
        uint64_t due = request->start ? request->start + request->length : 0;
        request->is_taken = !request->status && (!need || need == own) && now >= due;
        *next = due > now && due < *next ? due : *next;
        need = request->is_taken ? own : need;
    }
    pthread_mutex_unlock(&server->lock);
    return need;
}

static void answer_profile(struct server *server, struct request *request,
                           const metric_list *results)
{
    uint64_t now = clock_nanoseconds();
    if (request->length && !request->start) {
        request->start = now;
        metrics_add(&request->before, results);
        return;
    }
    metric_list change = {0};
    metrics_add_change(&change, results, &request->before);
    if (profile_page_write(request->page, &request->body, server->session, server->view->names,
                           &change, now - (request->start ?: server->start))) {
        request->status = MHD_HTTP_OK;
        request->type = "application/octet-stream";
    } else {
        refuse(request, MHD_HTTP_NOT_FOUND,
               "the script has emitted no metric of this page; " PROFILES_FOLDER
               "all has them all");
    }
    metrics_release(&change);
}

void server_answer(struct server *server, metric_list *summary)
{
    const struct request *scrape = NULL;
    bool has_streamed = false;
    pthread_mutex_lock(&server->lock);
    VECTOR_EACH (item, &server->requests) {
        struct request *request = *item;
        if (!request->is_taken)
            continue;
        request->is_taken = false;
        if (!summary) {
            refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                   "the script's results were not read in time, or the run is ending");
        } else if (request->page) {
            if (!has_streamed)
                metrics_add(summary, &server->streamed);
            has_streamed = true;
            answer_profile(server, request, summary);
        } else {
            if (scrape)
                text_add_bytes(&request->body, scrape->body.bytes, scrape->body.length);
            else
                prometheus_write(&server->prometheus, &request->body, server->session, summary,
                                 &server->streamed);
            scrape = request;
            request->status = MHD_HTTP_OK;
            request->type = PROMETHEUS_TYPE;
        }
    }
    pthread_cond_broadcast(&server->answered);
    pthread_mutex_unlock(&server->lock);
}
