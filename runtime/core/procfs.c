#include "runtime/core/procfs.h"

#include "runtime/core/control.h"
#include "runtime/core/strings.h"

#define CHUNK_SIZE sizeof((struct ptap_control *)0)->string

/* A reader's text is kept in the sizes in which it is fetched. The chunks serve every later read.
 */
struct chunk {
    struct chunk *next;
    char bytes[CHUNK_SIZE];
};

static struct {
    struct chunk *first, *filling; /* the second holds the last byte, if there is one */
    uint64_t length;
} reading;

static struct {
    const char *bytes;
    size_t length;
} given;

/* A string cannot hold zeros, so they are left out. */
void ptap_procfs_given(char *destination)
{
    const char *last = destination + ptap_limits.string_size - 1;
    for (size_t index = 0; index < given.length && destination < last; index++)
        destination += (*destination = given.bytes[index]) != '\0';
    *destination = '\0';
}

static bool start_chunk(struct ptap_context *context)
{
    struct chunk **link = reading.length ? &reading.filling->next : &reading.first;
    if (!*link && !(*link = ptap_host_allocate(sizeof **link))) {
        ptap_error(context, "out of memory for $value, check STP_MAXMEMORY");
        return false;
    }
    reading.filling = *link;
    return true;
}

void ptap_procfs_give(struct ptap_context *context, const char *text, bool appends)
{
    const struct ptap_site *site = ptap_host(context)->site;
    if (!appends)
        reading.length = 0;
    size_t length = ptap_string_length(text), room = site->parameter - reading.length;
    unsigned long long wanted = reading.length + length + 1;
    if (length > room)
        ptap_error(context, "buffer size exceeded, consider .maxsize(%llu).", wanted);
    for (length = length < room ? length : room; length;) {
        size_t used = reading.length % CHUNK_SIZE;
        size_t part = length < CHUNK_SIZE - used ? length : CHUNK_SIZE - used;
        if (!used && !start_chunk(context))
            return;
        memcpy(reading.filling->bytes + used, text, part);
        reading.length += part;
        text += part;
        length -= part;
    }
}

static bool fetch(struct ptap_control *request, uint32_t index)
{
    uint64_t start = (uint64_t)index * CHUNK_SIZE;
    request->number = (int64_t)reading.length;
    if (start >= reading.length)
        return !index;
    const struct chunk *chunk = reading.first;
    while (index--)
        chunk = chunk->next;
    memcpy(request->string, chunk->bytes,
           reading.length - start < CHUNK_SIZE ? reading.length - start : CHUNK_SIZE);
    return true;
}

static bool fire(struct ptap_context *context, const struct ptap_site *site)
{
    if (!ptap_kind_may_fire(&ptap_status, site->kind))
        return false;
    ptap_host(context)->site = site;
    site->handler(context);
    return true;
}

/* A line of input is cut to fit a string, but what was written to a file comes whole, in pieces. */
static bool fire_with(struct ptap_context *context, const struct ptap_site *site, const char *text,
                      size_t length)
{
    size_t most = site->kind == PTAP_SITE_INPUT ? length : ptap_limits.string_size - 1;
    do {
        given.bytes = text;
        given.length = length < most ? length : most;
        if (!fire(context, site))
            return false;
        text += given.length;
        length -= given.length;
    } while (length);
    return true;
}

static bool is_site_of(uint32_t index, enum ptap_site_kind kind)
{
    return index < ptap_module.site_count && ptap_module.sites[index].kind == kind;
}

static bool feed(struct ptap_context *context, struct ptap_control *request)
{
    struct ptap_firing firing;
    size_t size = request->number;
    if (size > sizeof request->string)
        return false;
    for (size_t done = 0; done + sizeof firing <= size; done += firing.length) {
        memcpy(&firing, request->string + done, sizeof firing);
        done += sizeof firing;
        if (firing.length > size - done ||
            !(is_site_of(firing.site, PTAP_SITE_PROCFS_WRITE) ||
              is_site_of(firing.site, PTAP_SITE_INPUT)) ||
            !fire_with(context, &ptap_module.sites[firing.site], request->string + done,
                       firing.length))
            return false;
    }
    return true;
}

bool ptap_procfs_control(struct ptap_context *context, struct ptap_control *request)
{
    if (request->operation == PTAP_CONTROL_FEED)
        return feed(context, request);
    if (request->operation == PTAP_CONTROL_READ_ON)
        return fetch(request, request->index);
    reading.length = 0;
    return is_site_of(request->index, PTAP_SITE_PROCFS_READ) &&
           fire(context, &ptap_module.sites[request->index]) && fetch(request, 0);
}
