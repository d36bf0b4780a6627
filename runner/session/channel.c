/* Messages as packets: a header, a body and at most one descriptor. */
#include "runner/session/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

bool channel_open(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
}

bool channel_send(int channel, const struct message *message, bool wait)
{
    uint32_t header[2] = {message->kind, message->number};
    size_t size =
        message->body.length < CHANNEL_LONGEST_BODY ? message->body.length : CHANNEL_LONGEST_BODY;
    struct iovec parts[2] = {{header, sizeof header}, {message->body.bytes, size}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 2};
    union rights rights = {.room = {0}};
    if (message->descriptor >= 0) {
        rights.header.cmsg_len = CMSG_LEN(sizeof(int));
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&rights.header), &message->descriptor, sizeof(int));
        packet.msg_control = &rights;
        packet.msg_controllen = sizeof rights;
    }
    int flags = MSG_NOSIGNAL | (wait ? 0 : MSG_DONTWAIT);
    return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, flags)) >= 0;
}

bool channel_tell(int channel, enum message_kind kind, uint32_t number)
{
    return channel_send(channel,
                        &(struct message){.kind = kind, .number = number, .descriptor = -1}, true);
}

bool channel_receive(int channel, struct message *message)
{
    uint32_t header[2];
    char body[CHANNEL_LONGEST_BODY];
    union rights rights;
    struct iovec parts[2] = {{header, sizeof header}, {body, sizeof body}};
    struct msghdr packet = {.msg_iov = parts,
                            .msg_iovlen = 2,
                            .msg_control = &rights,
                            .msg_controllen = CMSG_LEN(sizeof(int))};
    *message = (struct message){.descriptor = -1};
    ssize_t size;
    /* A peer that left with messages unread causes one ECONNRESET, ahead of its last words. */
    do
        size = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    while (size < 0 && (errno == EINTR || errno == ECONNRESET));
    if (size < (ssize_t)sizeof header)
        return false;
    message->kind = header[0];
    message->number = header[1];
    text_add_bytes(&message->body, body, size - sizeof header);
    if (packet.msg_controllen >= CMSG_LEN(sizeof(int)) && rights.header.cmsg_type == SCM_RIGHTS)
        memcpy(&message->descriptor, CMSG_DATA(&rights.header), sizeof(int));
    return true;
}

void message_release(struct message *message)
{
    if (message->descriptor >= 0)
        close(message->descriptor);
    message->descriptor = -1;
    text_release(&message->body);
}
