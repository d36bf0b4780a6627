/* caller SCENE: makes system calls that the tools' tests know. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char buffer[1000];
static int ends[2];

static void must(int result)
{
    if (result < 0)
        abort();
}

static void put_at(int wanted, const char *path)
{
    int descriptor = creat(path, 0600);
    dup2(descriptor, wanted);
    close(descriptor);
}

static void *replace(void *unused)
{
    close(20);
    fcntl(creat("third", 0600), F_DUPFD, 20);
    return unused;
}

static void touch(int descriptor)
{
    fdatasync(descriptor);
}

/* One descriptor has a new name at each fdatasync. */
static void rename_often(void)
{
    pthread_t thread;
    put_at(20, "first");
    touch(20);
    put_at(20, "second");
    touch(20);
    pthread_create(&thread, NULL, replace, NULL);
    pthread_join(thread, NULL);
    touch(20);
    rename("third", "fourth");
    touch(20);
    if (!fork()) {
        put_at(20, "fifth");
        touch(20);
        _exit(0);
    }
    wait(NULL);
    touch(20);
    unlink("fourth");
    touch(20);
    syscall(SYS_close_range, 20, 20, 0);
    touch(20);
}

static void feed(int number)
{
    read(-number, buffer, 1);
    write(ends[1], "x", 1);
}

/* The handler's read comes within the other. */
static void nest(void)
{
    pipe(ends);
    dup2(ends[0], 20);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = feed, .sa_flags = SA_RESTART}, NULL);
    printf("%d\n", getpid());
    fflush(stdout);
    read(20, buffer, 7);
}

__attribute__((noipa)) static void nap(void)
{
    usleep(300 * 1000);
    buffer[0]++;
}

static struct sockaddr_in bind_to_loopback(int descriptor)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    must(bind(descriptor, (void *)&address, sizeof address));
    getsockname(descriptor, (void *)&address, &(socklen_t){sizeof address});
    return address;
}

static int port_of(int descriptor)
{
    struct sockaddr_in address = {0};
    getsockname(descriptor, (void *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin_port);
}

/* It prints the ports: TCP's server and client, and UDP's receiver and sender. */
static void move(void)
{
    int one = open("one", O_RDWR | O_CREAT | O_TRUNC, 0600), two = creat("two", 0600);
    write(one, buffer, 100);
    writev(one, (struct iovec[]){{buffer, 20}, {buffer, 3}}, 2);
    pread(one, buffer, sizeof buffer, 23);
    copy_file_range(one, &(off_t){0}, two, NULL, 10, 0);
    close(open("one", O_RDONLY));
    open("missing", O_RDONLY);

    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = bind_to_loopback(listener);
    listen(listener, 1);
    must(connect(client, (void *)&address, sizeof address));
    int server = accept(listener, NULL, NULL);
    sendfile(client, one, &(off_t){0}, 7);
    recv(server, buffer, 7, MSG_WAITALL);

    int receiver = socket(AF_INET, SOCK_DGRAM, 0), sender = socket(AF_INET, SOCK_DGRAM, 0);
    address = bind_to_loopback(receiver);
    sendto(sender, buffer, 5, 0, (void *)&address, sizeof address);
    recvfrom(receiver, buffer, sizeof buffer, 0, (void *)&address, &(socklen_t){sizeof address});

    struct sockaddr_un local = {AF_UNIX, "local"};
    unlink(local.sun_path);
    int inbox = socket(AF_UNIX, SOCK_DGRAM, 0), outbox = socket(AF_UNIX, SOCK_DGRAM, 0);
    struct mmsghdr batch[] = {{{.msg_iov = &(struct iovec){buffer, 4}, .msg_iovlen = 1}},
                              {{.msg_iov = &(struct iovec){buffer, 9}, .msg_iovlen = 1}}};
    must(bind(inbox, (void *)&local, sizeof local));
    must(connect(outbox, (void *)&local, sizeof local));
    sendmmsg(outbox, batch, 2, 0);
    recvmmsg(inbox, batch, 1, 0, NULL);
    printf("%d %d %d %d\n", port_of(listener), port_of(client), port_of(receiver), port_of(sender));
}

static long milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* It prints how many calls failed with ENOSPC, how many bytes were written, and the time. */
static void suffer(int rounds)
{
    int file = creat("victim", 0600), failures = 0;
    long start = milliseconds();
    for (int round = 0; round < rounds; round++)
        failures += pwrite(file, "x", 1, round - failures) < 0 && errno == ENOSPC;
    printf("%d %ld %ld\n", failures, (long)lseek(file, 0, SEEK_END), milliseconds() - start);
}

int main(int count, char **words)
{
    const char *scene = count > 1 ? words[1] : "";
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (!strcmp(scene, "rename"))
        rename_often();
    else if (!strcmp(scene, "nest"))
        nest();
    else if (!strcmp(scene, "nap"))
        nap();
    else if (!strcmp(scene, "move"))
        move();
    else
        suffer(strcmp(scene, "many") ? 3 : 10000);
    return 0;
}
