/* A library for LD_PRELOAD in ptap, which puts job control between any two of the supervisor's
   ptrace calls. The Nth child of process $PARENT is sent SIGSTOP before the Nth call that concerns
   it, and SIGCONT $GAP calls later. Calls count once the file "counting" exists, and each signal
   adds a line to that. */
#include "brood.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    pid_t pid;
    long calls;
} children[BROOD_SIZE];

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? atol(text) : 0;
}

/* The pause lets a child that is running take the signal first. */
static void send_signal(pid_t child, int signal, int log)
{
    kill(child, signal);
    dprintf(log, "%d\n", signal);
    usleep(200);
}

static void before_call_on(pid_t child)
{
    long index = 0;
    while (index < BROOD_SIZE && children[index].pid && children[index].pid != child)
        index++;
    int log = index < BROOD_SIZE ? open("counting", O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (log < 0)
        return;
    children[index].pid = child;
    long call = children[index].calls++;
    if (call == index)
        send_signal(child, SIGSTOP, log);
    if (call == index + setting("GAP"))
        send_signal(child, SIGCONT, log);
    close(log);
}

long ptrace(int request, pid_t task, void *address, void *data);
long ptrace(int request, pid_t task, void *address, void *data)
{
    if (task > 0 && task != setting("PARENT"))
        before_call_on(task);
    __typeof__(ptrace) *next = (__typeof__(ptrace) *)dlsym(RTLD_NEXT, "ptrace");
    return next(request, task, address, data);
}
