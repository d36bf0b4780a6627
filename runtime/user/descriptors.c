/* What is behind a descriptor. The kernel is asked where that is safe, and otherwise, or if the
   process has no /proc, the supervisor. */
#include "runtime/core/format.h"
#include "runtime/user/internal.h"

enum {
    SOCKET_LEVEL = 1,
    TYPE_OPTION = 3,
    PROTOCOL_OPTION = 38,
};

static int32_t socket_option(int descriptor, int option)
{
    int32_t value = 0;
    uint32_t size = sizeof value;
    ptap_call_kernel_with_five(PTAP_CALL_GETSOCKOPT, descriptor, SOCKET_LEVEL, option, (long)&value,
                               (long)&size);
    return value;
}

static void socket_address(enum ptap_call call, int descriptor, struct ptap_socket_address *address)
{
    address->size = sizeof address->bytes;
    if (ptap_call_kernel(call, descriptor, (long)address->bytes, (long)&address->size, 0))
        address->size = 0;
}

static bool ask_kernel(int descriptor, struct ptap_descriptor *found)
{
    char link[48];
    ptap_format(link, sizeof link,
                descriptor == PTAP_CURRENT_FOLDER ? "/proc/thread-self/cwd"
                                                  : "/proc/thread-self/fd/%d",
                descriptor);
    long length = ptap_call_kernel(PTAP_CALL_READLINKAT, PTAP_CURRENT_FOLDER, (long)link,
                                   (long)found->path, sizeof found->path - 1);
    if (length < 0)
        return false;
    found->path[length] = '\0';
    found->type = found->path[0] == 's' ? socket_option(descriptor, TYPE_OPTION) : 0;
    if (found->type) {
        found->protocol = socket_option(descriptor, PROTOCOL_OPTION);
        socket_address(PTAP_CALL_GETSOCKNAME, descriptor, &found->local);
        socket_address(PTAP_CALL_GETPEERNAME, descriptor, &found->peer);
    }
    return true;
}

bool ptap_host_descriptor(struct ptap_context *context, int descriptor,
                          struct ptap_descriptor *found)
{
    const struct ptap_thread *thread = ptap_thread(context);
    if (thread->mode == PTAP_MODE_HELPER)
        return false;
    uint64_t offset = (char *)found - (char *)context;
    return (ptap_may_ask_kernel(thread) && ask_kernel(descriptor, found)) ||
           ptap_ask(context, PTAP_REQUEST_DESCRIPTOR, offset << 32 | (uint32_t)descriptor);
}
