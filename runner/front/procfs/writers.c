#include "runner/front/procfs/writers.h"

#include "support/clock.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#define PAUSE MILLISECONDS(100)

enum {
    CHUNK_SIZE = 64 * 1024,
    MOST_CHUNKS = 16, /* at a time, so that one writer cannot starve the other users */
};

struct writer *writer_start(const struct procfs_file *file, struct trap trap)
{
    struct writer *writer = memory_allocate(sizeof *writer);
    *writer = (struct writer){.file = file, .trap = trap};
    trap_release(&writer->trap);
    return writer;
}

bool writer_notice(struct writer *writer, uint32_t events)
{
    writer->opens += (events & IN_OPEN) != 0;
    writer->closes += (events & IN_CLOSE) != 0;
    if (procfs_file_is_fifo(writer->file))
        writer->is_closed = false; /* another may have come */
    if (procfs_file_is_fifo(writer->file) || writer->is_shared)
        return false;
    return writer->is_shared = writer->opens > 1 || writer->closes > 1;
}

/* A string cannot hold zeros, and those that filled a FIFO go with them. */
static void add_without_zeros(struct text *text, const char *bytes, size_t size)
{
    text_reserve(text, size);
    for (size_t index = 0; index < size; index++)
        if (bytes[index])
            text->bytes[text->length++] = bytes[index];
    text->bytes[text->length] = '\0';
}

bool writer_gather(struct writer *writer, uint64_t now)
{
    char chunk[CHUNK_SIZE];
    int descriptor = writer->trap.descriptor;
    bool is_fifo = procfs_file_is_fifo(writer->file);
    bool has_gone = !is_fifo && trap_is_unused(writer->trap);
    for (unsigned count = 0; count < MOST_CHUNKS; count++) {
        ssize_t size = read(descriptor, chunk, sizeof chunk);
        if (size <= 0) {
            writer->is_closed = is_fifo ? size == 0 : has_gone;
            if (!is_fifo && count && !has_gone)
                fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                          lseek(descriptor, 0, SEEK_CUR));
            return true;
        }
        add_without_zeros(&writer->pending, chunk, size);
        writer->heard = now;
    }
    return false;
}

void writer_pass_on(struct writer *writer, struct feed *feed, uint64_t now, bool is_last)
{
    struct text *pending = &writer->pending;
    is_last |= writer->is_closed || writer->closes || now - writer->heard >= PAUSE;
    size_t done = 0;
    while (done < pending->length) {
        const char *start = pending->bytes + done;
        size_t length = pending->length - done;
        length = length < PTAP_LONGEST_FED ? length : PTAP_LONGEST_FED;
        const char *end = memchr(start, '\n', length);
        if (!end && length < PTAP_LONGEST_FED && !is_last)
            break;
        length = end ? (size_t)(end + 1 - start) : length;
        feed_add(feed, &writer->file->writers, start, length);
        done += length;
    }
    if (!done)
        return;
    memmove(pending->bytes, pending->bytes + done, pending->length - done);
    text_truncate(pending, pending->length - done);
}

void writer_end(const struct procfs_files *files, struct writer *writer)
{
    trap_close(files, writer->trap);
    text_release(&writer->pending);
    free(writer);
}
