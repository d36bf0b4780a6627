/* Threads that are each blocked halfway through one large transfer until the program is told to
   stop. Each call must then return its whole count, with every byte in its place. With an argument,
   it keeps sending them an ignored signal. SIGUSR1 has a handler, and must cut the first short. */
#include "target.h"

#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    SIZE = 2000 * 1000,
    PIECES = 25,
    MANY_PIECES = 500, /* more than ptap passes on at one go */
};

enum way {
    BY_WRITE,
    BY_SEND,
    BY_WRITEV,
    BY_SENDMSG,
    BY_HAND,
    BY_SENDFILE,
    BY_TERMINAL,
    BY_RECEIVE,
    WAYS
};

static unsigned char data[SIZE], received[SIZE];
static int ends[WAYS][2];
static struct iovec pieces[MANY_PIECES];
static int piece_count, file;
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
    case BY_SENDFILE:
        return sendfile(end, file, NULL, SIZE);
    case BY_WRITE:
    case BY_TERMINAL:
        return write(end, data, SIZE);
    case BY_SEND:
        return send(end, data, SIZE, 0);
    case BY_WRITEV:
        return writev(end, pieces, piece_count);
    case BY_SENDMSG:
        return sendmsg(end, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = piece_count}, 0);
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

static void open_ends(enum way way)
{
    struct termios raw = {0};
    cfmakeraw(&raw);
    if (way == BY_TERMINAL)
        EXPECT(openpty(&ends[way][0], &ends[way][1], NULL, &raw, NULL) == 0);
    else
        EXPECT(way % 2 ? !socketpair(AF_UNIX, SOCK_STREAM, 0, ends[way]) : !pipe(ends[way]));
}

/* These never block, but take long enough for a signal to come in the middle. */
static void *generate(void *unused)
{
    static char bytes[SIZE];
    int zeros = open("/dev/zero", O_RDONLY);
    for (; !stopping; usleep(2000))
        EXPECT(getrandom(bytes, SIZE, 0) == SIZE && read(zeros, bytes, SIZE) == SIZE);
    return unused;
}

int main(int count, char **words)
{
    pthread_t threads[WAYS], generator;
    sigset_t own, first;
    (void)words;
    for (long index = 0; index < SIZE; index++)
        data[index] = index % 251;
    piece_count = count > 1 ? MANY_PIECES : PIECES;
    for (long index = 0; index < piece_count; index++)
        pieces[index] = (struct iovec){data + index * (SIZE / piece_count), SIZE / piece_count};
    file = memfd_create("data", 0);
    EXPECT(pwrite(file, data, SIZE, 0) == SIZE);
    signal(SIGUSR1, on_signal);
    sigemptyset(&first);
    sigaddset(&first, SIGTERM);
    own = first;
    sigaddset(&own, SIGUSR1);
    for (long way = 0; way < WAYS; way++) {
        open_ends((enum way)way);
        pthread_sigmask(SIG_SETMASK, way == BY_WRITE ? &first : &own, NULL);
        pthread_create(&threads[way], NULL, move, (void *)way);
    }
    pthread_create(&generator, NULL, generate, NULL);
    pthread_sigmask(SIG_UNBLOCK, &first, NULL);
    EXPECT(write(ends[BY_RECEIVE][0], data, 1000) == 1000);
    announce();
    for (int round = 0; !stopping; round++) {
        tick();
        if (count > 1) {
            pthread_kill(threads[round % WAYS], SIGCHLD);
            pthread_kill(generator, SIGCHLD);
        }
    }
    for (int way = 0; way < BY_RECEIVE; way++)
        take_all(ends[way][0]);
    EXPECT(write(ends[BY_RECEIVE][0], data + 1000, SIZE - 1000) == SIZE - 1000);
    for (int way = 0; way < WAYS; way++)
        pthread_join(threads[way], NULL);
    puts("ok");
    return 0;
}
