#include "runner/front/procfs/firing.h"

#include <errno.h>
#include <unistd.h>

/* In one request. The helper does none of its other work meanwhile. */
#define MOST_FIRINGS 2048

static bool ask(const struct asker *asker, struct ptap_control *request)
{
    return ask_supervisor(asker, MESSAGE_CONTROL, request, sizeof *request, NULL);
}

void feed_flush(struct feed *feed)
{
    feed->request.operation = PTAP_CONTROL_FEED;
    if (feed->count && !ask(feed->asker, &feed->request))
        feed->is_refused = true;
    feed->request.number = 0;
    feed->count = 0;
}

void feed_add(struct feed *feed, const site_numbers *sites, const char *text, size_t length)
{
    struct ptap_control *request = &feed->request;
    size_t size = sizeof *sites->items + length + 1;
    VECTOR_EACH (site, sites) {
        if (feed->count == MOST_FIRINGS || request->number + size > sizeof request->string)
            feed_flush(feed);
        char *place = mempcpy(request->string + request->number, site, sizeof *site);
        *(char *)mempcpy(place, text, length) = '\0';
        request->number += (int64_t)size;
        feed->count++;
    }
}

/* The file's position is left alone, for whoever reads on from there. */
static bool write_at(int file, const char *bytes, size_t size, uint64_t offset)
{
    ssize_t written = pwrite(file, bytes, size, (off_t)offset);
    if (written >= 0 && (size_t)written < size)
        errno = ENOSPC;
    return (size_t)written == size;
}

bool fire_read(const struct asker *asker, uint32_t site, uint64_t most, int file)
{
    struct ptap_control request = {.operation = PTAP_CONTROL_READ, .index = site};
    for (uint64_t done = 0; ask(asker, &request);) {
        most = (uint64_t)request.number < most ? (uint64_t)request.number : most;
        if (done >= most)
            break;
        size_t size = most - done < sizeof request.string ? most - done : sizeof request.string;
        if (!write_at(file, request.string, size, done))
            return false;
        if ((done += size) == most)
            break;
        request.operation = PTAP_CONTROL_READ_ON;
        request.index = done / sizeof request.string;
    }
    return true;
}
