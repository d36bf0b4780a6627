/* Threads that are each blocked halfway through one large transfer until the program is told to
   stop. Each call must then return its whole count, with every byte in its place. With an argument,
   it keeps sending them an ignored signal. SIGUSR1 has a handler, and must cut the first short. */
#include "target.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    SIZE = 2000 * 1000,
    PIECES = 25,
};

enum way {
    BY_WRITE,
    BY_SEND,
    BY_WRITEV,
    BY_SENDMSG,
    BY_HAND,
    BY_RECEIVE,
    WAYS
};

static unsigned char data[SIZE], received[SIZE];
static int ends[WAYS][2];
static struct iovec pieces[PIECES];
static volatile sig_atomic_t handled;

PROBED void tick(void)
{
    usleep(1000);
}

static void on_signal(int number)
{
    handled = number;
}

/* The kernel keeps every register but three. */
static long write_by_hand(long descriptor)
{
    long result = SYS_write, first = descriptor, size = SIZE;
    const void *bytes = data;
    __asm__ volatile("syscall"
                     : "+a"(result), "+D"(first), "+S"(bytes), "+d"(size)
                     :
                     : "rcx", "r11", "memory");
    EXPECT(first == descriptor && bytes == data && size == SIZE);
    return result;
}

static long move_once(enum way way, int end)
{
    switch (way) {
    case BY_WRITE:
        return write(end, data, SIZE);
    case BY_SEND:
        return send(end, data, SIZE, 0);
    case BY_WRITEV:
        return writev(end, pieces, PIECES);
    case BY_SENDMSG:
        return sendmsg(end, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = PIECES}, 0);
    case BY_HAND:
        return write_by_hand(end);
    default:
        return recv(end, received, SIZE, MSG_WAITALL);
    }
}

static void *move(void *which)
{
    enum way way = (enum way)(long)which;
    long moved = move_once(way, ends[way][1]);
    if (way == BY_WRITE && handled) {
        EXPECT(moved > 0 && moved < SIZE);
        puts("cut");
        fflush(stdout);
        moved += write(ends[way][1], data + moved, SIZE - moved);
    }
    EXPECT(moved == SIZE);
    EXPECT(way != BY_RECEIVE || memcmp(received, data, SIZE) == 0);
    close(ends[way][1]);
    return NULL;
}

static void take_all(int end)
{
    static unsigned char taken[SIZE + 1];
    long size = 0;
    for (long more; (more = read(end, taken + size, sizeof taken - size)) > 0;)
        size += more;
    EXPECT(size == SIZE && memcmp(taken, data, SIZE) == 0);
}

int main(int count, char **words)
{
    pthread_t threads[WAYS];
    sigset_t own, first;
    (void)words;
    for (long index = 0; index < SIZE; index++)
        data[index] = index % 251;
    for (long index = 0; index < PIECES; index++)
        pieces[index] = (struct iovec){data + index * (SIZE / PIECES), SIZE / PIECES};
    signal(SIGUSR1, on_signal);
    sigemptyset(&first);
    sigaddset(&first, SIGTERM);
    own = first;
    sigaddset(&own, SIGUSR1);
    for (long way = 0; way < WAYS; way++) {
        EXPECT(way % 2 ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends[way]) == 0 : !pipe(ends[way]));
        pthread_sigmask(SIG_SETMASK, way == BY_WRITE ? &first : &own, NULL);
        pthread_create(&threads[way], NULL, move, (void *)way);
    }
    pthread_sigmask(SIG_UNBLOCK, &first, NULL);
    EXPECT(write(ends[BY_RECEIVE][0], data, 1000) == 1000);
    announce();
    for (int round = 0; !stopping; round++) {
        tick();
        if (count > 1)
            pthread_kill(threads[round % WAYS], SIGCHLD);
    }
    for (int way = 0; way < BY_RECEIVE; way++)
        take_all(ends[way][0]);
    EXPECT(write(ends[BY_RECEIVE][0], data + 1000, SIZE - 1000) == SIZE - 1000);
    for (int way = 0; way < WAYS; way++)
        pthread_join(threads[way], NULL);
    puts("ok");
    return 0;
}
