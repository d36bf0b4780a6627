/* percentiles SEED THREADS EVENTS: gives samples to percentiles.stp, and then asks it for their
   percentiles, telling it what a sort of the same samples has at each place. */
#include "random.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KEYS = 240,
    ALL = KEYS
};

struct sample {
    int64_t key, value;
};

static struct sample *samples;
static size_t each;

__attribute__((noipa)) void event(int64_t key, int64_t value)
{
}

__attribute__((noipa)) void ask(int64_t key, int64_t part, int64_t whole, int64_t exact)
{
}

static int64_t draw(unsigned key)
{
    static const int64_t extremes[] = {INT64_MIN, INT64_MIN + 1, -1, 0, 1, INT64_MAX};
    switch (key % 6) {
    case 0:
        return any_number();
    case 1:
        return (int64_t)choose(256) - 128;
    case 2: /* latencies with a long tail */
        return (int64_t)(1000 + choose(1000)) << (choose(50) ? 0 : choose(20));
    case 3: /* the start of a doubling, where a bucket is widest for its values */
        return (int64_t)(64 * 1024 + choose(2048)) << key / 6;
    case 4:
        return -((int64_t)(1 + choose(1 << 20)) << key / 6);
    default:
        return ONE_OF(extremes);
    }
}

static void *work(void *first)
{
    for (struct sample *sample = first; sample < (struct sample *)first + each; sample++)
        event(sample->key, sample->value);
    return NULL;
}

static int compare(const void *left, const void *right)
{
    int64_t first = *(const int64_t *)left, second = *(const int64_t *)right;
    return (first > second) - (first < second);
}

static void ask_for(int64_t key, int64_t part, int64_t whole, const int64_t *sorted, size_t count)
{
    size_t place = 0;
    while ((int64_t)(place + 1) * whole < (int64_t)count * part)
        place++;
    ask(key, part, whole, sorted[place]);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    random_state = atoi(argv[1]);
    size_t threads = atoi(argv[2]), asked = 0;
    each = atoi(argv[3]) / threads;
    samples = calloc(threads * each, sizeof *samples);
    /* The last keys have a sample or two, and the first have thousands. */
    for (size_t i = 0; i < threads * each; i++) {
        samples[i].key = choose(1 + choose(1 + choose(KEYS)));
        samples[i].value = draw(samples[i].key);
    }
    pthread_t workers[threads];
    for (size_t i = 0; i < threads; i++)
        pthread_create(&workers[i], NULL, work, samples + i * each);
    for (size_t i = 0; i < threads; i++)
        pthread_join(workers[i], NULL);
    int64_t *sorted = calloc(threads * each, sizeof *sorted);
    for (int64_t key = 0; key <= ALL; key++) {
        size_t count = 0;
        for (size_t i = 0; i < threads * each; i++)
            if (key == ALL || samples[i].key == key)
                sorted[count++] = samples[i].value;
        qsort(sorted, count, sizeof *sorted, compare);
        for (int64_t part = 0; count && part <= 100; part++, asked += 2) {
            ask_for(key, part, 100, sorted, count);
            int64_t whole = 1 + choose(part % 2 ? 1000000000 : 1000);
            ask_for(key, choose(whole + 1), whole, sorted, count);
        }
    }
    FILE *expected = fopen("expected", "w");
    fprintf(expected, "%zu samples, %zu right\n", threads * each, asked);
    free(sorted);
    return fclose(expected);
}
