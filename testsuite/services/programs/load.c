/* load PROTOCOL SOCKET: a light, steady load over one connection, until SIGTERM.

   Each request asks for the sum of the squares up to some number, and a wrong answer ends the
   program. The file "answered" has the count of right ones. While there is a file "hold", no
   request is under way and that count is followed by "held". */
#include "testsuite/process/programs/target.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    LARGEST_QUESTION = 200, /* services.sh gives nginx a file for each */
    MICROSECONDS_APART = 2000,
};

static FILE *requests, *replies;

static const char *read_line(void)
{
    static char line[1024];
    if (!fgets(line, sizeof line, replies))
        errx(1, "the service has closed the connection");
    return line;
}

static void read_bytes(void *bytes, size_t size)
{
    if (fread(bytes, 1, size, replies) != size)
        errx(1, "the service has closed the connection");
}

static long ask_http(long question)
{
    fprintf(requests, "GET /%ld HTTP/1.1\r\nHost: test\r\n\r\n", question);
    fflush(requests);
    const char *status = read_line();
    if (strcmp(status, "HTTP/1.1 200 OK\r\n") != 0)
        errx(1, "the service says %s", status);
    while (strcmp(read_line(), "\r\n") != 0)
        continue;
    return atol(read_line());
}

static long ask_redis(long question)
{
    fprintf(requests,
            "EVAL \"local sum = 0; for i = 1, ARGV[1] do sum = sum + i * i end; "
            "redis.call('rpush', 'sums', sum); return redis.call('lpop', 'sums') + 0\" 0 %ld\r\n",
            question);
    fflush(requests);
    const char *reply = read_line();
    if (reply[0] != ':')
        errx(1, "the service says %s", reply);
    return atol(reply + 1);
}

/* Sends one of PostgreSQL's messages, without its type, and returns the number in the answer. */
static long exchange_messages(const char *message, size_t size)
{
    uint32_t length = htonl(size + sizeof length);
    fwrite(&length, sizeof length, 1, requests);
    fwrite(message, 1, size, requests);
    fflush(requests);
    long number = 0;
    for (char type = 0; type != 'Z';) {
        char body[1024] = "";
        read_bytes(&type, 1);
        read_bytes(&length, sizeof length);
        size = ntohl(length) - sizeof length;
        EXPECT(size < sizeof body);
        read_bytes(body, size);
        if (type == 'E') {
            fwrite(body, 1, size, stderr);
            errx(1, "the service has sent an error");
        }
        if (type == 'D') /* after the count of columns, and the length of the first */
            number = atol(body + sizeof(uint16_t) + sizeof(uint32_t));
    }
    return number;
}

static long ask_postgresql(long question)
{
    static bool has_greeted;
    if (!has_greeted) {
        static const char greeting[] = "\0\3\0\0user\0test\0database\0postgres\0";
        exchange_messages(greeting, sizeof greeting);
        has_greeted = true;
    }
    char query[200]; /* The long string makes the backend call malloc. */
    snprintf(query, sizeof query,
             "insert into sums select sum(i * i) from generate_series(1, %ld) i "
             "where repeat('x', 100000) <> '' returning sum",
             question);
    fputc('Q', requests);
    return exchange_messages(query, strlen(query) + 1);
}

static void connect_to(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(connection, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "%s", path);
    requests = fdopen(connection, "w");
    replies = fdopen(connection, "r");
}

static void report(long answered, const char *state)
{
    static int file;
    if (!file)
        file = open("answered", O_WRONLY | O_CREAT, 0644);
    char line[32];
    int length = snprintf(line, sizeof line, "%-12ld %-4s\n", answered, state);
    EXPECT(pwrite(file, line, length, 0) == length);
}

int main(int count, char **arguments)
{
    EXPECT(count == 3);
    long (*ask)(long) = strcmp(arguments[1], "http") == 0    ? ask_http
                        : strcmp(arguments[1], "redis") == 0 ? ask_redis
                                                             : ask_postgresql;
    signal(SIGPIPE, SIG_IGN);
    connect_to(arguments[2]);
    announce();
    for (long answered = 0; !stopping; usleep(MICROSECONDS_APART)) {
        if (access("hold", F_OK) == 0) {
            report(answered, "held");
            continue;
        }
        long question = answered % LARGEST_QUESTION + 1, answer = ask(question);
        if (answer != question * (question + 1) * (2 * question + 1) / 6)
            errx(1, "the squares up to %ld do not add up to %ld", question, answer);
        report(++answered, "");
    }
    puts("ok");
    return 0;
}
