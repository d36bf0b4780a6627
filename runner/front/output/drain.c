/* The reading end of the output ring. A target can write anything there, so records are copied out
   before they are looked at, and nothing in them is a pointer or a path. */
#include "runner/front/output/drain.h"

#include "runner/front/output/summaries.h"
#include "runner/front/output/trace.h"
#include "runner/front/snapshots/snapshots.h"
#include "runner/session/report.h"
#include "support/file.h"
#include "support/new_linux.h"

#include <errno.h>
#include <string.h>

#define SHORTEST_NAP 500000
#define LONGEST_NAP 16000000
/* A writer can be killed on its way to waking the reader. */
#define LONGEST_SLEEP 2000000000

enum {
    CHUNK_SIZE = 2 * PTAP_OUTPUT_MAX,
    LEAST_BATCH = PTAP_OUTPUT_MAX,
    MOST_WARNINGS_REMEMBERED = 10000,
    /* Some two seconds. By the clock, the time that ptap was stopped would count too. */
    NAPS_FOR_IMAGE = 4000,
};

static void take_message(struct front *front, struct message *message)
{
    if (message->kind == MESSAGE_OBJECT || message->kind == MESSAGE_IMAGE) {
        front->images_unreliable &= message->kind != MESSAGE_IMAGE;
        names_learn(&front->names, message);
        return;
    }
    if (message->kind == MESSAGE_USER)
        perf_maps_restrict(&front->names.perf_maps, message->number);
    else
        front->started = true;
    if (message->kind == MESSAGE_STARTED)
        view_start(&front->view);
    message_release(message);
}

/* Returns whether the run was already over when they were taken. */
static bool take_messages(struct front *front)
{
    pthread_mutex_lock(&front->lock);
    __typeof__(front->inbox) inbox = front->inbox;
    front->inbox = (__typeof__(inbox)){0};
    bool over = front->over, switch_wanted = front->switch_wanted;
    front->switch_wanted = false;
    pthread_mutex_unlock(&front->lock);
    VECTOR_EACH (message, &inbox)
        take_message(front, message);
    VECTOR_RELEASE(&inbox);
    if (switch_wanted)
        view_switch_file(&front->view);
    return over;
}

static void nap(struct front *front, int64_t nanoseconds)
{
    struct ptap_ring *ring = &front->session->commons.host->ring;
    commons_wait(&ring->reader_asleep, PTAP_READER_NAPS, nanoseconds);
}

static void await_image(struct front *front, const struct ptap_stack_record *stack)
{
    /* The supervisor sent the image first, but it may still be on its way. */
    for (unsigned naps = 0; stack->image > front->names.images.count && !front->images_unreliable;
         naps++) {
        SHARED_SET(front->session->commons.host->ring.reader_asleep, PTAP_READER_NAPS);
        bool over = take_messages(front);
        if (stack->image <= front->names.images.count)
            break;
        front->images_unreliable = over || naps == NAPS_FOR_IMAGE;
        nap(front, SHORTEST_NAP);
    }
}

/* Likewise for a site that has just been bound. */
static void await_site(struct front *front, const char *bytes, size_t size)
{
    const struct module *module = &front->session->module;
    const struct ptap_trace_record *record = (const struct ptap_trace_record *)bytes;
    for (unsigned naps = 0;
         size >= sizeof *record && record->site >= SHARED_GET(module->site_total) &&
         record->site < module->site_room && !front->sites_unreliable;
         naps++) {
        SHARED_SET(front->session->commons.host->ring.reader_asleep, PTAP_READER_NAPS);
        front->sites_unreliable = take_messages(front) || naps == NAPS_FOR_IMAGE;
        nap(front, SHORTEST_NAP);
    }
}

/* False if the record is damaged. */
static bool take_stack(struct front *front, uint32_t kind, const char *bytes, size_t size)
{
    const struct ptap_stack_record *stack = (const struct ptap_stack_record *)bytes;
    if (size < sizeof *stack)
        return false;
    enum ptap_stack_style style = stack->style;
    await_image(front, stack);
    if (kind == PTAP_RECORD_SNAPSHOT)
        return snapshots_take(&front->snapshots, &front->view, bytes, size);
    if (kind == PTAP_RECORD_STACK_DEFINITION) {
        names_define_stack(&front->names, stack, size);
        return true;
    }
    if (stack->serial)
        stack = names_known_stack(&front->names, stack->serial, &size);
    if (stack)
        view_stack(&front->view, stack, size, style);
    return stack;
}

static void print_warning(struct front *front, const char *bytes, size_t size)
{
    if (table_get_bytes(&front->warnings, bytes, size))
        return;
    if (front->warnings.entries.count < MOST_WARNINGS_REMEMBERED &&
        front->session->options->verbosity < 2)
        *table_slot_bytes(&front->warnings, bytes, size) = front;
    report(front->session->options, SEVERITY_WARNING, "%.*s", (int)size, bytes);
}

/* A command goes to the helper, which has no more rights than the target that may have forged it.
 */
static void pass_command(const struct front *front, const char *bytes, size_t size)
{
    struct message message = {
        .kind = MESSAGE_COMMAND, .descriptor = -1, .body = {(char *)bytes, size, size}};
    if (front->session->module.about.needs & PTAP_NEEDS_SYSTEM)
        channel_send(front->commands, &message, true);
}

/* Writes out all that has been read, with the start of a line if no gap can come before its end.
   That is so if no more than `most_unread` bytes follow the ring's tail, and none of them is a gap,
   since there is then room for the rest of any line that is not as long as the ring. */
static void write_out(struct front *front, uint64_t most_unread)
{
    struct ptap_ring *ring = &front->session->commons.host->ring;
    sink_flush(&front->sink);
    bool has_gap = SHARED_GET(ring->gap) || SHARED_GET(ring->has_backlog);
    if (has_gap || SHARED_GET(ring->head) - front->tail > most_unread)
        return;
    lines_show(&front->lines);
    sink_flush(&front->sink);
}

/* What was printed before a message or a command comes out before it. Once output has been lost,
   there may be a gap among the unread records, and the start of a line has to wait. */
static void write_out_before_message(struct front *front)
{
    const struct commons *commons = &front->session->commons;
    lines_catch_up(&front->lines);
    write_out(front, SHARED_GET(commons->host->ring.lost_records) ? 0 : commons->ring_size / 2);
}

static void switch_file_for_script(struct front *front)
{
    if (!(front->session->module.about.needs & PTAP_NEEDS_FILES))
        return;
    lines_catch_up(&front->lines);
    lines_show(&front->lines);
    view_switch_file(&front->view);
}

static void take_record(struct front *front, uint32_t kind, const char *bytes, size_t size)
{
    if (kind == PTAP_RECORD_WARNING || kind == PTAP_RECORD_ERROR || kind == PTAP_RECORD_SYSTEM)
        write_out_before_message(front);
    switch (kind) {
    case PTAP_RECORD_STACK:
    case PTAP_RECORD_STACK_DEFINITION:
    case PTAP_RECORD_SNAPSHOT:
        front->damaged_bytes += take_stack(front, kind, bytes, size) ? 0 : size;
        break;
    case PTAP_RECORD_LANGUAGE_FRAME:
        front->damaged_bytes +=
            language_frames_define(&front->names.language_frames, bytes, size) ? 0 : size;
        break;
    case PTAP_RECORD_EVENT:
        front->damaged_bytes += view_event(&front->view, bytes, size) ? 0 : size;
        break;
    case PTAP_RECORD_ROWS:
        front->damaged_bytes += view_rows(&front->view, bytes, size) ? 0 : size;
        break;
    case PTAP_RECORD_SUMMARY_END:
        front->damaged_bytes += summaries_end(front, bytes, size) ? 0 : size;
        break;
    case PTAP_RECORD_TRACE:
        await_site(front, bytes, size);
        trace_print(front, bytes, size);
        break;
    case PTAP_RECORD_WARNING:
        print_warning(front, bytes, size);
        break;
    case PTAP_RECORD_ERROR:
        report(front->session->options, SEVERITY_ERROR, "%.*s", (int)size, bytes);
        break;
    case PTAP_RECORD_SYSTEM:
        pass_command(front, bytes, size);
        break;
    case PTAP_RECORD_SWITCH_FILE:
        switch_file_for_script(front);
        break;
    case PTAP_RECORD_COVERAGE:
        if (front->coverage >= 0)
            file_write_descriptor(front->coverage, bytes, size);
        break;
    default:
        front->damaged_bytes += size;
    }
}

/* Returns how many bytes the whole records among them take. */
static size_t take_records(struct front *front, const char *bytes, size_t size)
{
    size_t done = 0;
    while (size - done >= sizeof(struct ptap_record)) {
        const struct ptap_record *record = (const struct ptap_record *)(bytes + done);
        size_t length = ptap_record_length(record);
        if (length > size - done)
            break;
        if (lines_are_whole(&front->lines, record)) {
            view_text(&front->view, (const char *)(record + 1), record->size);
        } else {
            if (lines_take_record(&front->lines, record))
                take_record(front, record->kind, (const char *)(record + 1), record->size);
            lines_end_record(&front->lines, record);
        }
        done += length;
    }
    return done;
}

static void drain_chunk(struct front *front, char *chunk, uint64_t waiting)
{
    const struct commons *commons = &front->session->commons;
    struct ptap_ring *ring = &commons->host->ring;
    size_t size = waiting < CHUNK_SIZE ? waiting : CHUNK_SIZE, taken = 0;
    size_t offset = front->tail & (commons->ring_size - 1), room = commons->ring_size - offset;
    if (waiting <= commons->ring_size) {
        memcpy(chunk, commons->ring + offset, size < room ? size : room);
        if (size > room)
            memcpy(chunk + room, commons->ring, size - room);
        taken = take_records(front, chunk, size);
    }
    if (!taken) {
        front->damaged_bytes += waiting < commons->ring_size ? waiting : commons->ring_size;
        taken = waiting;
    }
    front->tail += taken;
    write_out(front, 0);
    SHARED_SET(ring->tail, front->tail);
    if (__atomic_exchange_n(&ring->writers_asleep, 0, __ATOMIC_SEQ_CST))
        commons_wake(&ring->writers_asleep);
}

static void *drain_run(void *data)
{
    struct front *front = data;
    const struct commons *commons = &front->session->commons;
    struct ptap_ring *ring = &commons->host->ring;
    char *chunk = memory_allocate(CHUNK_SIZE);
    front->lines.view = &front->view;
    /* The ring of a run that is left on would otherwise take its pages over days, like a leak. */
    if (runner_has_summaries(front->session->options))
        madvise(commons->ring, commons->ring_size, MADV_POPULATE_READ);
    int64_t nap_time = SHORTEST_NAP;
    bool asked_to_stop = false, has_napped = true;
    for (uint64_t left = commons->ring_size;;) {
        /* Writers use no fence, so they are asked to wake the reader a whole nap before it counts
           on that. */
        uint32_t depth = nap_time < LONGEST_NAP ? PTAP_READER_NAPS : PTAP_READER_SLEEPS;
        SHARED_SET(ring->reader_asleep, depth);
        bool over = take_messages(front);
        uint64_t leisure = over ? 0 : summaries_attend(front);
        uint64_t waiting = SHARED_GET(ring->head) - front->tail, before = front->tail;
        /* Following close behind a writer takes its cache lines away, and makes many small writes.
         */
        bool is_due = over || waiting > commons->ring_size / 4 ||
                      (front->started && (has_napped || waiting >= LEAST_BATCH));
        has_napped = !(waiting && is_due);
        if (waiting && is_due) {
            SHARED_SET(ring->reader_asleep, 0);
            drain_chunk(front, chunk, waiting);
            nap_time = SHORTEST_NAP;
        } else if (!over) {
            write_out(front, 0);
            commons_wait(&ring->reader_asleep, depth,
                         leisure < (uint64_t)nap_time ? (int64_t)leisure : nap_time);
            /* No writer says when a line that is held back may be shown. */
            nap_time = nap_time < LONGEST_NAP          ? 2 * nap_time
                       : front->lines.line.held.length ? LONGEST_NAP
                                                       : LONGEST_SLEEP;
        }
        if (front->sink.error && !asked_to_stop)
            asked_to_stop = channel_tell(front->supervisor, MESSAGE_STOP, 0);
        /* Once it is over, no more than one ring's worth can be genuine. */
        if (over && (!waiting || front->tail - before >= left))
            break;
        left -= over ? front->tail - before : 0;
    }
    free(chunk);
    lines_finish(&front->lines, SHARED_GET(ring->gap));
    front->view_failed = !view_finish(&front->view);
    pthread_mutex_lock(&front->lock);
    front->is_draining = false;
    pthread_mutex_unlock(&front->lock);
    return NULL;
}

bool drain_start(struct front *front)
{
    pthread_mutex_lock(&front->lock);
    int error = pthread_create(&front->output, NULL, drain_run, front);
    front->is_draining = !error;
    pthread_mutex_unlock(&front->lock);
    errno = error;
    return !error;
}

void drain_rouse(const struct front *front)
{
    uint32_t *asleep = &front->session->commons.host->ring.reader_asleep;
    SHARED_SET(*asleep, 0);
    commons_wake(asleep);
}

void drain_set(struct front *front, bool *flag)
{
    pthread_mutex_lock(&front->lock);
    *flag = true;
    pthread_mutex_unlock(&front->lock);
    drain_rouse(front);
}
