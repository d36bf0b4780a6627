/* Threads or processes that call event() at once, and what sharing.stp should then print.
   Usage: sharing SEED threads|processes WORKERS EVENTS EXPECTED

   Now and then a worker starts a thread, which makes the script look at its globals while the
   others go on. The totals are worked out afterwards, in one thread, from the same seeds. */
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "random.h"

#define KEYS 3000
#define NAMES 200
#define WORKERS_MAX 200
#define LOOKS 48

struct total {
    int64_t count, sum, min, max, in_bucket;
};

static unsigned long seed, workers, events;
static char names[NAMES][64];
static pthread_barrier_t barrier;
static struct total all, by_key[KEYS], by_name[NAMES];

__attribute__((noipa)) void event(long key, const char *name, long value, long own_sum)
{
    __asm__ volatile("" : : "r"(key), "r"(name), "r"(value), "r"(own_sum) : "memory");
}

static void add(struct total *total, int64_t value)
{
    total->min = !total->count || value < total->min ? value : total->min;
    total->max = !total->count || value > total->max ? value : total->max;
    total->sum += value;
    total->in_bucket += value >= 256 && value < 512;
    total->count++;
}

static void *nothing(void *argument)
{
    return argument;
}

static void play(unsigned long worker, bool is_model)
{
    int64_t own_sum = 0;
    random_state = seed * WORKERS_MAX + worker;
    for (unsigned long i = 0; i < events / workers; i++) {
        unsigned key = choose(choose(2) ? 4 : KEYS), name = choose(choose(2) ? 2 : NAMES);
        int64_t value = choose(50) ? (int)choose(2000) - 500 : any_number() >> 24;
        pthread_t thread;
        bool looks = choose(events) < LOOKS;
        if (is_model) {
            add(&all, value);
            add(&by_key[key], value);
            add(&by_name[name], value);
            continue;
        }
        event(key, names[name], value, own_sum += value);
        if (looks && (pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL)))
            exit(1);
    }
}

static void *work(void *worker)
{
    pthread_barrier_wait(&barrier);
    play((unsigned long)worker, false);
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[WORKERS_MAX];
    unsigned long count = workers;
    pthread_barrier_init(&barrier, NULL, count);
    for (unsigned long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)i))
            exit(1);
    for (unsigned long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_processes(void)
{
    for (unsigned long i = 0; i < workers; i++) {
        if (fork() == 0) {
            play(i, false);
            _exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        if (status)
            exit(1);
}

static void show(FILE *file, const char *label, const struct total *total)
{
    if (total->count)
        fprintf(file, "%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", label,
                total->count, total->sum, total->min, total->max, total->in_bucket);
}

int main(int count, char **arguments)
{
    if (count != 6)
        return 1;
    seed = strtoul(arguments[1], NULL, 10);
    workers = strtoul(arguments[3], NULL, 10);
    events = strtoul(arguments[4], NULL, 10);
    for (unsigned i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "%03u%.*s", i, (int)(i % 37),
                 "-and-some-more-letters-to-make-it-long");
    if (strcmp(arguments[2], "threads") == 0)
        run_threads();
    else
        run_processes();

    FILE *file = fopen(arguments[5], "w");
    if (!file)
        return 1;
    for (unsigned long i = 0; i < workers; i++)
        play(i, true);
    show(file, "all", &all);
    for (unsigned key = 0; key < KEYS; key++)
        if (by_key[key].count)
            fprintf(file, "%u %" PRId64 " %" PRId64 "\n", key, by_key[key].count, by_key[key].sum);
    for (unsigned name = 0; name < NAMES; name++)
        show(file, names[name], &by_name[name]);
    return fclose(file) != 0;
}
