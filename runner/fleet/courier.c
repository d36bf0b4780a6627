/* The courier never waits for one thing alone, so it ends the run when the hub has gone, whatever
   the run is doing. */
#include "runner/fleet/courier.h"

#include "runner/front/interruptions.h"
#include "runner/link/packets.h"
#include "support/clock.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_UNSENT = 1024 * 1024, /* beyond which the run has to wait */
    PIPE_READ_SIZE = 1024 * 1024,
    SECONDS_FOR_REQUEST = 600,
};

struct courier {
    pid_t run;    /* which leads a process group; 0 once it has ended */
    int link;     /* to the run */
    int pipes[2]; /* its standard output and error; -1 once closed */
    int signals;
    uint32_t *question; /* shared with the run */
    struct packet_stream from_hub, from_run;
    struct text unsent;
    uint64_t longest_silence, last_heard, last_pulse;
    bool is_alone;      /* the hub has gone */
    bool awaits_module; /* the run does */
};

static void send_to_hub(struct courier *courier, enum packet_kind kind, const void *bytes,
                        size_t size)
{
    if (!courier->is_alone)
        packet_add(&courier->unsent, kind, bytes, size);
}

static void answer_run(struct courier *courier, enum packet_kind kind, const void *bytes,
                       size_t size)
{
    struct text packet = {0};
    packet_add(&packet, kind, bytes, size);
    file_write_descriptor(courier->link, packet.bytes, packet.length);
    text_release(&packet);
    courier->awaits_module = false;
}

/* What a terminal sends reaches the command of -c too. Anything else is for ptap alone. */
static void stop_run(const struct courier *courier, int signal)
{
    bool is_for_all = signal == SIGINT || signal == SIGHUP;
    if (courier->run)
        kill(is_for_all ? -courier->run : courier->run, is_for_all ? signal : SIGTERM);
}

static void ask_run(const struct courier *courier, uint32_t question)
{
    __atomic_store_n(courier->question, question, __ATOMIC_SEQ_CST);
    if (courier->run)
        kill(courier->run, ROUSING_SIGNAL);
}

static void lose_hub(struct courier *courier)
{
    if (courier->is_alone)
        return;
    courier->is_alone = true;
    text_truncate(&courier->unsent, 0);
    stop_run(courier, SIGHUP);
    if (courier->awaits_module)
        answer_run(courier, PACKET_MODULE, NULL, 0);
}

static void take_from_hub(struct courier *courier)
{
    courier->last_heard = clock_nanoseconds();
    for (struct packet packet; packet_stream_take(&courier->from_hub, &packet);) {
        struct byte_reader reader = packet_reader(packet.bytes, packet.size);
        if (packet.kind == PACKET_STOP)
            stop_run(courier, (int)packet_read_number(&reader));
        else if (packet.kind == PACKET_QUESTION)
            ask_run(courier, packet_read_number(&reader));
        else if (packet.kind == PACKET_MODULE && courier->awaits_module)
            answer_run(courier, PACKET_MODULE, packet.bytes, packet.size);
    }
}

/* One read takes all that a pipe holds. */
static void pass_pipes(struct courier *courier)
{
    static char bytes[PIPE_READ_SIZE];
    for (size_t index = 0; index < COUNT_OF(courier->pipes); index++) {
        int *pipe = &courier->pipes[index];
        ssize_t size = *pipe < 0 ? -1 : read(*pipe, bytes, sizeof bytes);
        if (size > 0)
            send_to_hub(courier, index ? PACKET_ERRORS : PACKET_OUTPUT, bytes, size);
        if (size == 0) {
            close(*pipe);
            *pipe = -1;
        }
    }
}

/* The run waits for the answer, so whatever is in its pipes now was written before the packet. */
static void hear_run(struct courier *courier)
{
    if (!packet_stream_fill(&courier->from_run, courier->link)) {
        close(courier->link);
        courier->link = -1;
    }
    for (struct packet packet; packet_stream_take(&courier->from_run, &packet);) {
        pass_pipes(courier);
        send_to_hub(courier, packet.kind, packet.bytes, packet.size);
        courier->awaits_module = packet.kind == PACKET_SOURCE && !courier->is_alone;
        if (!courier->awaits_module)
            answer_run(courier, PACKET_TAKEN, NULL, 0);
    }
}

static void hear_signal(struct courier *courier)
{
    struct signalfd_siginfo signal;
    int status;
    if (read(courier->signals, &signal, sizeof signal) == sizeof signal &&
        signal.ssi_signo != SIGCHLD)
        stop_run(courier, (int)signal.ssi_signo);
    if (!courier->run || waitpid(courier->run, &status, WNOHANG) != courier->run)
        return;
    courier->run = 0;
    pass_pipes(courier);
    send_to_hub(courier, PACKET_END, &status, sizeof status);
}

static void write_to_hub(struct courier *courier)
{
    struct text *unsent = &courier->unsent;
    ssize_t size = write(STDOUT_FILENO, unsent->bytes, unsent->length);
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        lose_hub(courier);
    if (size <= 0)
        return;
    memmove(unsent->bytes, unsent->bytes + size, unsent->length - size);
    text_truncate(unsent, unsent->length - size);
}

static void take_turn(struct courier *courier)
{
    bool has_room = courier->run && courier->unsent.length < MOST_UNSENT;
    struct pollfd watched[] = {
        {courier->is_alone ? -1 : STDIN_FILENO, POLLIN, 0},
        {courier->unsent.length ? STDOUT_FILENO : -1, POLLOUT, 0},
        {has_room ? courier->link : -1, POLLIN, 0},
        {courier->signals, POLLIN, 0},
        {has_room ? courier->pipes[0] : -1, POLLIN, 0},
        {has_room ? courier->pipes[1] : -1, POLLIN, 0},
    };
    if (poll(watched, COUNT_OF(watched), PULSE_MILLISECONDS) < 0)
        return;
    uint64_t now = clock_nanoseconds();
    if (watched[0].revents && packet_stream_fill(&courier->from_hub, STDIN_FILENO))
        take_from_hub(courier);
    else if (watched[0].revents || now - courier->last_heard > courier->longest_silence)
        lose_hub(courier);
    if (watched[1].revents && !courier->is_alone)
        write_to_hub(courier);
    if (watched[2].revents)
        hear_run(courier);
    else if (watched[4].revents || watched[5].revents)
        pass_pipes(courier);
    if (watched[3].revents)
        hear_signal(courier);
    if (courier->run && !courier->unsent.length &&
        now - courier->last_pulse >= MILLISECONDS(PULSE_MILLISECONDS)) {
        send_to_hub(courier, PACKET_PULSE, NULL, 0);
        courier->last_pulse = now;
    }
}

/* A command that outlives the run goes on, and SIGPIPE would kill it at its next line. */
static void discard_later_output(struct courier *courier)
{
    courier->is_alone = true;
    pass_pipes(courier);
    if ((courier->pipes[0] < 0 && courier->pipes[1] < 0) || fork() != 0)
        return;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        close(stream);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    while (courier->pipes[0] >= 0 || courier->pipes[1] >= 0) {
        poll((struct pollfd[]){{courier->pipes[0], POLLIN, 0}, {courier->pipes[1], POLLIN, 0}}, 2,
             -1);
        pass_pipes(courier);
    }
}

static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, "ptap: error: cannot %s: %m\n", what);
    _exit(EXIT_FAILURE);
}

/* The hub's patience comes first. With no request, the caller only wanted to know that ptap runs.
 */
static void await_request(struct courier *courier, struct text *request)
{
    struct packet packet;
    file_write_descriptor(STDOUT_FILENO, COURIER_GREETING "\n", strlen(COURIER_GREETING "\n"));
    while (!packet_stream_take(&courier->from_hub, &packet))
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, SECONDS_FOR_REQUEST * 1000) == 0 ||
            !packet_stream_fill(&courier->from_hub, STDIN_FILENO) || courier->from_hub.is_garbled)
            _exit(courier->from_hub.bytes.length ? EXIT_FAILURE : EXIT_SUCCESS);
    struct byte_reader reader = packet_reader(packet.bytes, packet.size);
    courier->longest_silence = PATIENCES_OF_SILENCE * packet_read_number(&reader);
    text_add_bytes(request, reader.at, reader.end - reader.at);
}

/* The run is to start as it would at a terminal, whatever this process has inherited. */
static void become_run(struct courier *courier, pid_t parent, const int output[2],
                       const int errors[2])
{
    static const int requests[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(output[1], STDOUT_FILENO) < 0 ||
        dup2(errors[1], STDERR_FILENO) < 0)
        give_up("start the run");
    const int others[] = {nothing, output[0], output[1], errors[0], errors[1], courier->link};
    for (size_t index = 0; index < COUNT_OF(others); index++)
        close(others[index]);
    text_release(&courier->from_hub.bytes);
    setpgid(0, 0);
    for (size_t index = 0; index < COUNT_OF(requests); index++)
        signal(requests[index], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
}

void courier_start(struct runner_options *options, struct text *request)
{
    struct courier courier = {0};
    await_request(&courier, request);
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    sigaddset(&heard, SIGTERM);
    sigaddset(&heard, SIGHUP);
    sigprocmask(SIG_BLOCK, &heard, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    int link[2], output[2], errors[2];
    pid_t self = getpid();
    courier.question = mmap(NULL, sizeof *courier.question, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (courier.question == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0 ||
        pipe2(output, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0 ||
        (courier.run = fork()) < 0)
        give_up("start the run");
    courier.link = link[0];
    if (!courier.run) {
        become_run(&courier, self, output, errors);
        options->courier = link[1];
        options->question = courier.question;
        madvise(courier.question, sizeof *courier.question, MADV_DONTFORK);
        return;
    }
    setpgid(courier.run, courier.run);
    close(link[1]);
    close(output[1]);
    close(errors[1]);
    fcntl(courier.pipes[0] = output[0], F_SETFL, O_NONBLOCK);
    fcntl(courier.pipes[1] = errors[0], F_SETFL, O_NONBLOCK);
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    if ((courier.signals = signalfd(-1, &heard, SFD_CLOEXEC)) < 0)
        give_up("watch the run");
    take_from_hub(&courier);
    while (courier.run || courier.unsent.length)
        take_turn(&courier);
    discard_later_output(&courier);
    _exit(EXIT_SUCCESS);
}
