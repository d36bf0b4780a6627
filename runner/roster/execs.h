/* Holding a thread that is about to execute a certain file, until ptap has taken hold of it. This
   takes CAP_SYS_ADMIN. If the descriptor is closed, as when ptap dies, every thread goes on. */
#ifndef PTAP_RUNNER_ROSTER_EXECS_H
#define PTAP_RUNNER_ROSTER_EXECS_H

#include "support/vector.h"

#include <stdbool.h>
#include <sys/types.h>

struct held_exec {
    pid_t tid; /* 0 if ptap cannot see the thread */
    int file;
};

typedef VECTOR(struct held_exec) held_exec_list;

/* A descriptor that is readable while threads are held; or -1. */
int execs_open(void);
bool execs_hold_at(int descriptor, const char *path);
/* Adds the threads that have come to be held. Each must be let go. */
void execs_take(int descriptor, held_exec_list *held);
void execs_let_go(int descriptor, struct held_exec held);

#endif
