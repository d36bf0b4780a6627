#include "support/proc/descriptor.h"

#include "support/file.h"
#include "support/proc/task.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static void describe_socket(int socket, struct ptap_descriptor *found)
{
    found->local.size = found->peer.size = sizeof found->local.bytes;
    getsockopt(socket, SOL_SOCKET, SO_TYPE, &found->type, &(socklen_t){sizeof found->type});
    getsockopt(socket, SOL_SOCKET, SO_PROTOCOL, &found->protocol,
               &(socklen_t){sizeof found->protocol});
    if (getsockname(socket, (struct sockaddr *)found->local.bytes, &found->local.size))
        found->local.size = 0;
    if (getpeername(socket, (struct sockaddr *)found->peer.bytes, &found->peer.size))
        found->peer.size = 0;
}

bool descriptor_describe(pid_t process, pid_t thread, int descriptor, struct ptap_descriptor *found)
{
    char link[64];
    if (descriptor == PTAP_CURRENT_FOLDER)
        snprintf(link, sizeof link, "/proc/%d/cwd", thread);
    else
        snprintf(link, sizeof link, "/proc/%d/fd/%d", thread, descriptor);
    if (readlink(link, found->path, sizeof found->path - 1) < 0)
        return false;
    /* Borrowing a socket moves it to the borrower's traffic class. */
    int borrowed = found->path[0] == 's' && task_shares_traffic_class(thread)
                       ? task_borrow_descriptor(process, descriptor)
                       : -1;
    if (borrowed >= 0) {
        describe_socket(borrowed, found);
        close(borrowed);
    }
    return true;
}

bool descriptor_may_have_suffix(pid_t thread, const char *suffix)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/fd", thread);
    DIR *folder = opendir(path);
    if (!folder)
        return true;
    bool has_one = false;
    for (struct dirent *entry; !has_one && (entry = readdir(folder));) {
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1);
        path[length > 0 ? length : 0] = '\0';
        has_one = file_has_suffix(path, suffix);
    }
    closedir(folder);
    return has_one;
}
