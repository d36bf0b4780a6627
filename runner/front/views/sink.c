/* Writing the output. A file's name may have strftime directives; with -S, files are numbered. */
#include "runner/front/views/sink.h"
#include "support/file.h"

#include "runner/link/packets.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_PENDING = 256 * 1024,
};

/* The number goes before the extension, by which a viewer knows the file: heap.0001.pb.gz. */
static char *interval_path(const char *path, unsigned number)
{
    const char *name = file_name(path);
    const char *extension = strchrnul(name + (*name == '.'), '.');
    return memory_format("%.*s.%04u%s", (int)(extension - path), path, number, extension);
}

static bool open_next(struct sink *sink)
{
    char stamped[PATH_MAX];
    time_t now = time(NULL);
    struct tm parts;
    if (!strftime(stamped, sizeof stamped, sink->options->output_path, localtime_r(&now, &parts)))
        stamped[0] = 0;
    bool numbered = sink->options->output_file_size || sink->file_number;
    VECTOR_PUSH(&sink->paths, sink->options->has_file_per_interval
                                  ? interval_path(stamped, sink->file_number + 1)
                              : numbered ? memory_format("%s.%u", stamped, sink->file_number)
                                         : memory_string(stamped));
    sink->file_number++;
    sink->size = 0;
    sink->is_file_done = false;
    if (sink->options->output_file_count && sink->paths.count > sink->options->output_file_count) {
        unlink(sink->paths.items[0]);
        free(sink->paths.items[0]);
        memmove(sink->paths.items, sink->paths.items + 1, --sink->paths.count * sizeof(char *));
    }
    sink->descriptor =
        open(VECTOR_LAST(&sink->paths), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return sink->descriptor >= 0;
}

bool sink_open(struct sink *sink, const struct runner_options *options, struct failure *failure)
{
    *sink = (struct sink){.options = options, .descriptor = STDOUT_FILENO};
    return !options->output_path || open_next(sink) ||
           fail(failure, "cannot write %s: %m", sink_name(sink));
}

const char *sink_name(const struct sink *sink)
{
    return sink->paths.count ? VECTOR_LAST(&sink->paths) : "the output";
}

static void note_error(struct sink *sink, int error)
{
    int unread;
    sink->error = error;
    if (error == EPIPE && ioctl(sink->descriptor, FIONREAD, &unread) == 0)
        sink->unwritten += unread;
}

void sink_flush(struct sink *sink)
{
    size_t done = 0;
    if (sink->options->courier && sink->pending.length && !sink->error) {
        done = sink->pending.length;
        if (!packet_ask(sink->options->courier, PACKET_RECORDS, sink->pending.bytes, done, NULL))
            sink->error = EPIPE;
    }
    while (done < sink->pending.length && !sink->error &&
           !__atomic_load_n(&sink->is_abandoned, __ATOMIC_SEQ_CST)) {
        ssize_t size =
            write(sink->descriptor, sink->pending.bytes + done, sink->pending.length - done);
        if (size >= 0)
            done += size;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){sink->descriptor, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            note_error(sink, errno);
    }
    sink->unwritten += sink->pending.length - done;
    text_truncate(&sink->pending, 0);
}

void sink_switch_file(struct sink *sink)
{
    if (!sink->options->output_path || sink->error)
        return;
    sink_flush(sink);
    if (close(sink->descriptor) != 0 || !open_next(sink))
        sink->error = errno;
}

void sink_make_room(struct sink *sink, size_t size)
{
    uint64_t limit = sink->options->output_file_size;
    if (sink->options->has_file_per_interval ? sink->is_file_done
                                             : limit && sink->size && sink->size + size > limit)
        sink_switch_file(sink);
}

void sink_end_file(struct sink *sink)
{
    sink_make_room(sink, 0);
    sink_flush(sink);
    sink->is_file_done = true;
}

void sink_write(struct sink *sink, const void *bytes, size_t size)
{
    sink_make_room(sink, size);
    text_add_bytes(&sink->pending, bytes, size);
    sink->size += size;
    if (sink->pending.length >= MOST_PENDING)
        sink_flush(sink);
}

bool sink_close(struct sink *sink, struct failure *failure)
{
    bool closed = !sink->options->output_path || sink->descriptor < 0 ||
                  close(sink->descriptor) == 0 || sink->error ||
                  fail(failure, "cannot write %s: %m", sink_name(sink));
    VECTOR_EACH (path, &sink->paths)
        free(*path);
    VECTOR_RELEASE(&sink->paths);
    text_release(&sink->pending);
    return closed;
}
