/* The services that the formatter, the matcher and the unwinder ask of a host. */
#include "testsuite/fuzz/runtime.h"

#include <string.h>

const struct ptap_limits ptap_limits = {
    .string_size = STRING_SIZE, .state_size = 2 * REGEX_SIZE, .regex_size = REGEX_SIZE};

static struct fuzz_host current;

struct ptap_context *fuzz_context(struct fuzz_host host)
{
    static const struct ptap_site site = {.kind = PTAP_SITE_STATEMENT};
    static uint64_t no_pages[PTAP_READABLE_PAGES];
    static _Alignas(struct ptap_context) char room[sizeof(struct ptap_context) + 2 * REGEX_SIZE];
    struct ptap_context *context = (void *)room;
    current = host;
    context->host =
        (struct ptap_host_context){.site = &site, .readable = no_pages, .has_registers = true};
    context->unwinding = context->staged = context->text_open = 0;
    return context;
}

bool ptap_host_read(struct ptap_context *context, void *to, uint64_t address, size_t size)
{
    (void)context;
    uint64_t offset = address - MEMORY_START;
    if (offset >= current.size || size > current.size - offset)
        return false;
    memcpy(to, (const char *)current.memory + offset, size);
    return true;
}

const struct ptap_image *ptap_host_image(struct ptap_context *context)
{
    (void)context;
    return current.image;
}

bool ptap_host_output(struct ptap_context *context, const void *records, size_t size)
{
    (void)context, (void)records, (void)size;
    return true;
}

void ptap_host_stop(struct ptap_context *context)
{
    (void)context;
}
