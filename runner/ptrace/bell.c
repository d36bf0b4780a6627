/* Targets hold no descriptor of ours, so they ring a futex, and a thread for each tenant turns that
   into something to poll. A thread can hold only one gate. The primary's must close before the
   targets are detached, so the thread that traces them holds it. */
#include "runner/ptrace/bell.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct bell {
    const struct tenant *tenant;
    pthread_t listener;
    sem_t is_ready;
    bool has_gate, is_over;
};

static void hold_gate(struct bell *bell)
{
    bell->has_gate = commons_hold(&bell->tenant->run.commons->host->gate);
}

static void *listen_for_rings(void *data)
{
    struct bell *bell = data;
    uint32_t *rings = &bell->tenant->run.commons->host->bell;
    if (bell->tenant->number)
        hold_gate(bell);
    sem_post(&bell->is_ready);
    for (uint32_t heard = 0; !SHARED_GET(bell->is_over);) {
        commons_wait(rings, heard, -1);
        heard = SHARED_GET(*rings);
        eventfd_write(bell->tenant->supervisor->doorbell, 1);
    }
    return NULL;
}

bool bell_start(struct tenant *tenant)
{
    struct bell *bell = memory_allocate(sizeof *bell);
    bell->tenant = tenant;
    sem_init(&bell->is_ready, 0, 0);
    if ((errno = pthread_create(&bell->listener, NULL, listen_for_rings, bell))) {
        free(bell);
        return false;
    }
    tenant->bell = bell;
    if (tenant->number)
        TEMP_FAILURE_RETRY(sem_wait(&bell->is_ready));
    else
        hold_gate(bell);
    return bell->has_gate;
}

/* A target may have set the bell back, so one ring is not sure to be heard. */
void bell_stop(struct tenant *secondary)
{
    struct bell *bell = secondary->bell;
    if (!bell)
        return;
    SHARED_SET(bell->is_over, true);
    do {
        commons_wake(&secondary->run.commons->host->bell);
        sched_yield();
    } while (pthread_tryjoin_np(bell->listener, NULL) == EBUSY);
    free(bell);
    secondary->bell = NULL;
}
