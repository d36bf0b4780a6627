/* What is behind one of the running task's descriptors. */
#include "runtime/kernel/run/workers.h"

#include <linux/fs_struct.h>
#include <net/sock.h>

static bool copy_path(const struct path *path, struct ptap_descriptor *found)
{
    const char *text = d_path(path, found->path, sizeof found->path);
    if (!IS_ERR(text))
        memmove(found->path, text, strlen(text) + 1);
    return !IS_ERR(text);
}

static void copy_socket_address(struct socket *socket, bool of_peer,
                                struct ptap_socket_address *address)
{
    int size = (of_peer ? kernel_getpeername : kernel_getsockname)(socket, (void *)address->bytes);
    address->size = max(size, 0);
}

/* Asking a socket for its address takes a lock that may sleep. */
static bool describe_file(struct ptap_event *event, struct file *file,
                          struct ptap_descriptor *found)
{
    struct socket *socket = sock_from_file(file);
    if (socket && socket->sk && ptap_sleep_begin(event)) {
        found->type = socket->type;
        found->protocol = socket->sk->sk_protocol;
        copy_socket_address(socket, false, &found->local);
        copy_socket_address(socket, true, &found->peer);
        ptap_sleep_end(event);
    }
    return copy_path(ptap_path_of(file), found);
}

static bool describe_folder(struct ptap_event *event, struct ptap_descriptor *found)
{
    struct path folder;
    if (!ptap_sleep_begin(event))
        return false;
    get_fs_pwd(current->fs, &folder);
    bool is_found = copy_path(&folder, found);
    path_put(&folder);
    ptap_sleep_end(event);
    return is_found;
}

bool ptap_host_descriptor(struct ptap_context *context, int descriptor,
                          struct ptap_descriptor *found)
{
    struct ptap_event *event = ptap_event(context);
    if (event->task != current || event->mode == PTAP_MODE_ATOMIC || !current->fs ||
        !current->files)
        return false;
    found->type = 0;
    if (descriptor == PTAP_CURRENT_FOLDER)
        return describe_folder(event, found);
    struct file *file = fget_raw(descriptor);
    if (!file)
        return false;
    bool is_found = describe_file(event, file, found);
    fput(file);
    return is_found;
}
