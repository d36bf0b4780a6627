/* nfs_helper HANDLE: the least of rpcbind and mountd that Linux's NFS needs, on TCP port 111 of the
   loopback. It agrees to every registration, and answers every mount with that handle, given in
   hexadecimal. */
#include <err.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOUNT_PROGRAM = 100005,
    /* Words of a call, after its length. */
    XID = 0,
    PROGRAM = 3,
    PROCEDURE = 5,
    /* Of an answer, with its length: all between are 0, for success. */
    FIRST_RESULT = 7,
    HANDLE_WORDS = 16,
};

static size_t add_handle(uint32_t *words, const char *text)
{
    size_t size = strlen(text) / 2, count = 2 + (size + 3) / 4;
    words[1] = htonl(size);
    for (size_t i = 0; i < size; i++)
        sscanf(text + 2 * i, "%2hhx", (unsigned char *)&words[2] + i);
    words[count++] = htonl(1); /* one way to authenticate, */
    words[count++] = htonl(1); /* which is AUTH_UNIX */
    return count;
}

static void serve(int client, const char *handle)
{
    for (uint32_t mark, call[256]; recv(client, &mark, sizeof mark, MSG_WAITALL) == sizeof mark;) {
        size_t size = ntohl(mark) & 0x7fffffff, count = FIRST_RESULT;
        if (size > sizeof call || recv(client, call, size, MSG_WAITALL) != (ssize_t)size)
            return;
        uint32_t answer[FIRST_RESULT + HANDLE_WORDS + 4] = {0, call[XID], htonl(1)};
        if (call[PROCEDURE] && ntohl(call[PROGRAM]) == MOUNT_PROGRAM)
            count += add_handle(answer + count, handle);
        else if (call[PROCEDURE])
            answer[count++] = htonl(1);
        answer[0] = htonl(0x80000000 | (count - 1) * sizeof *answer);
        send(client, answer, count * sizeof *answer, 0);
    }
}

int main(int count, char **words)
{
    struct sockaddr_in address = {AF_INET, htons(111), {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (count != 2 || strlen(words[1]) > 2 * sizeof(uint32_t[HANDLE_WORDS]))
        errx(2, "usage: nfs_helper HANDLE");
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 8))
        err(1, "port 111");
    signal(SIGCHLD, SIG_IGN);
    puts("ready");
    fflush(stdout);
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
        if (fork() == 0) {
            serve(client, words[1]);
            return 0;
        }
}
