/* packets WHAT SERVER CLIENT: makes known traffic between two of this machine's addresses, in one
   thread. Each kind has ports of its own, the client's being 1 above the server's. */
#include <err.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *server_host, *client_host;
static char bytes[4000];

static long must(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return result;
}
#define MUST(call) must(call, #call)

static struct addrinfo *address_of(const char *host, const char *port)
{
    struct addrinfo *found;
    if (getaddrinfo(host, port,
                    &(struct addrinfo){.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM},
                    &found))
        errx(1, "bad address %s", host);
    return found;
}

static int bound(int type, const char *host, const char *port)
{
    const struct addrinfo *address = address_of(host, port);
    int descriptor = MUST(socket(address->ai_family, type, 0));
    MUST(bind(descriptor, address->ai_addr, address->ai_addrlen));
    return descriptor;
}

static int call(int descriptor, const char *port)
{
    const struct addrinfo *address = address_of(server_host, port);
    return connect(descriptor, address->ai_addr, address->ai_addrlen);
}

static void disconnect(int descriptor)
{
    MUST(connect(descriptor, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)));
}

/* The kernel may deliver the reset later, and a server that closed before then would send a FIN. */
static void reset(int client, int server)
{
    disconnect(client);
    MUST(poll(&(struct pollfd){.fd = server}, 1, -1));
}

/* 100 bytes go one way and 200 the other, and then the client resets the connection. */
static void talk_tcp(void)
{
    int listener = bound(SOCK_STREAM, server_host, "7000");
    int client = bound(SOCK_STREAM, client_host, "7001");
    MUST(listen(listener, 1));
    if (strchr(client_host, ':'))
        MUST(setsockopt(client, IPPROTO_IPV6, IPV6_UNICAST_HOPS, &(int){9}, sizeof(int)));
    MUST(setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    MUST(call(client, "7000"));
    int server = MUST(accept(listener, NULL, NULL));
    MUST(send(client, bytes, 100, 0));
    MUST(recv(server, bytes, 1000, 0));
    MUST(write(server, bytes, 200));
    MUST(read(client, bytes, 2000));
    reset(client, server);
    close(server);
    close(client);
    close(listener);
}

/* A `second` message, if it has a size, is the one that must arrive. */
static void talk_udp(size_t size, size_t second)
{
    int server = bound(SOCK_DGRAM, server_host, "7002");
    int client = bound(SOCK_DGRAM, client_host, "7003");
    MUST(call(client, "7002"));
    MUST(send(client, bytes, size, 0));
    if (second)
        MUST(send(client, bytes, second, 0));
    if (recv(server, bytes, sizeof bytes, 0) != (ssize_t)(second ?: size))
        errx(1, "the wrong message has come");
    disconnect(client);
    close(server);
    close(client);
}

static void be_refused(void)
{
    if (call(bound(SOCK_STREAM, client_host, "7005"), "7004") == 0)
        errx(1, "a closed port has answered");
}

/* The listener has room for one connection, so the second client sends its SYN until it gives up.
 */
static void overflow(void)
{
    int listener = bound(SOCK_STREAM, server_host, "7006");
    MUST(listen(listener, 0));
    int early = bound(SOCK_STREAM, client_host, "7007");
    MUST(call(early, "7006"));
    MUST(poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1));
    int late = bound(SOCK_STREAM, client_host, "7008");
    MUST(setsockopt(late, IPPROTO_TCP, TCP_SYNCNT, &(int){1}, sizeof(int)));
    if (call(late, "7006") == 0)
        errx(1, "a full listener has answered");
    reset(early, MUST(accept(listener, NULL, NULL)));
}

/* The server leaves its acknowledgement to the timer. */
static void be_slow(void)
{
    int listener = bound(SOCK_STREAM, server_host, "7010");
    int client = bound(SOCK_STREAM, client_host, "7011");
    MUST(listen(listener, 1));
    MUST(call(client, "7010"));
    int server = MUST(accept(listener, NULL, NULL));
    MUST(setsockopt(server, IPPROTO_TCP, TCP_QUICKACK, &(int){0}, sizeof(int)));
    MUST(send(client, bytes, 1, 0));
    for (int unacknowledged = 1; unacknowledged; usleep(1000))
        MUST(ioctl(client, TIOCOUTQ, &unacknowledged));
    reset(client, server);
}

/* A packet of a protocol that is kept for experiments. */
static void send_raw(unsigned fragment)
{
    const struct addrinfo *server = address_of(server_host, "0");
    struct iphdr packet[2] = {{.version = 4,
                               .ihl = 5,
                               .id = 1,
                               .frag_off = htons(fragment),
                               .ttl = 1,
                               .protocol = 253,
                               .daddr = ((struct sockaddr_in *)server->ai_addr)->sin_addr.s_addr}};
    MUST(sendto(MUST(socket(AF_INET, SOCK_RAW, IPPROTO_RAW)), packet, sizeof *packet + 8, 0,
                server->ai_addr, server->ai_addrlen));
}

int main(int count, char **words)
{
    if (count != 4)
        errx(2, "usage: packets WHAT SERVER CLIENT");
    server_host = words[2];
    client_host = words[3];
    strcpy(bytes, "hello\n");
    if (strcmp(words[1], "tcp") == 0)
        talk_tcp();
    else if (strcmp(words[1], "udp") == 0)
        talk_udp(6, 0);
    else if (strcmp(words[1], "lost") == 0)
        talk_udp(6, 7);
    else if (strcmp(words[1], "large") == 0)
        talk_udp(3000, 0);
    else if (strcmp(words[1], "refused") == 0)
        be_refused();
    else if (strcmp(words[1], "slow") == 0)
        be_slow();
    else if (strcmp(words[1], "unknown") == 0)
        send_raw(0);
    else if (strcmp(words[1], "fragment") == 0)
        send_raw(IP_MF);
    else
        overflow();
}
