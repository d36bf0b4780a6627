#include "runner/front/procfs/firing.h"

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
    VECTOR_EACH (site, sites) {
        if (feed->count == MOST_FIRINGS ||
            request->number + sizeof(struct ptap_firing) + length > sizeof request->string)
            feed_flush(feed);
        ptap_control_add_firing(request, *site, text, length);
        feed->count++;
    }
}

/* The supervisor arms before it passes on any request. */
void await_arming(const struct asker *asker)
{
    ask(asker, &(struct ptap_control){.operation = PTAP_CONTROL_FEED});
}

bool fire_read(const struct asker *asker, uint32_t site, uint64_t most, struct text *text)
{
    struct ptap_control request = {.operation = PTAP_CONTROL_READ, .index = site};
    while (ask(asker, &request)) {
        most = (uint64_t)request.number < most ? (uint64_t)request.number : most;
        size_t left = most > text->length ? most - text->length : 0;
        text_add_bytes(text, request.string,
                       left < sizeof request.string ? left : sizeof request.string);
        if (text->length >= most)
            return true;
        request.operation = PTAP_CONTROL_READ_ON;
        request.index = text->length / sizeof request.string;
    }
    return false;
}
