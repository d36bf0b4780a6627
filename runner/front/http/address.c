#include "runner/front/http/address.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"

static const char *port_of(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon ? colon + 1 : address;
}

/* False if the address is malformed. */
static bool read_host(const char *address, char host[NI_MAXHOST])
{
    const char *port = port_of(address);
    int length = (int)(port - address) - 1;
    bool has_brackets = length > 2 && address[0] == '[' && address[length - 1] == ']';
    if (port == address)
        snprintf(host, NI_MAXHOST, LOOPBACK);
    else
        snprintf(host, NI_MAXHOST, "%.*s", length - 2 * has_brackets, address + has_brackets);
    return *host && (has_brackets || !strpbrk(host, ":/[]")) && *port &&
           !port[strspn(port, "0123456789")] && strtoul(port, NULL, 10) <= UINT16_MAX;
}

bool address_check(const char *address, struct failure *failure)
{
    char host[NI_MAXHOST];
    return read_host(address, host) ||
           fail(failure,
                "--metrics takes a port up to 65535, which is then on loopback, or an address and "
                "a port, such as 0.0.0.0:9100 or [::1]:9100; not '%s'",
                address);
}

int address_listen(const char *address, struct failure *failure)
{
    char host[NI_MAXHOST];
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    read_host(address, host);
    int error = getaddrinfo(host, port_of(address), &hints, &found);
    if (error) {
        failure_set(failure, "--metrics: cannot find %s: %s", host, gai_strerror(error));
        return -1;
    }
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, SOMAXCONN)) {
        failure_set(failure, "--metrics: cannot listen on port %s of %s: %m", port_of(address),
                    host);
        if (listener >= 0)
            close(listener);
        listener = -1;
    }
    freeaddrinfo(found);
    return listener;
}

void address_describe(int listener, struct text *text)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    text_add_format(text, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

bool address_leaves_port_open(const char *address)
{
    return strtoul(port_of(address), NULL, 10) == 0;
}
