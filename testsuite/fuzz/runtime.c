/* The services that the formatter and the matcher ask of a host. */
#include "testsuite/fuzz/runtime.h"

#include <string.h>

const struct ptap_limits ptap_limits = {
    .string_size = STRING_SIZE, .state_size = 2 * REGEX_SIZE, .regex_size = REGEX_SIZE};

struct ptap_context *fuzz_context(void)
{
    static _Alignas(
        struct ptap_context) char room[sizeof(struct ptap_context) + 2 * (size_t)REGEX_SIZE];
    struct ptap_context *context = (void *)room;
    context->unwinding = context->staged = context->text_open = 0;
    return context;
}

bool ptap_host_read(struct ptap_context *context, void *to, uint64_t address, size_t size)
{
    static const char memory[1024] = "some bytes";
    uint64_t offset = address - MEMORY_START;
    (void)context;
    return offset < sizeof memory && size <= sizeof memory - offset &&
           memcpy(to, memory + offset, size);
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
