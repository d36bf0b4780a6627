/* A radix sort. A large program has some 200,000 symbols, and sorting them with qsort() would be
   most of the time that ptap takes to attach to it. */
#include "support/order.h"

#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 8,
    DIGIT_VALUES = 1 << DIGIT_BITS,
};

struct key {
    uint64_t address;
    const char *item;
};

static size_t digit_of(const struct key *key, unsigned shift)
{
    return key->address >> shift & (DIGIT_VALUES - 1);
}

static void sort_by_digit(const struct key *keys, size_t count, unsigned shift, struct key *sorted)
{
    size_t places[DIGIT_VALUES + 1] = {0};
    for (const struct key *key = keys; key < keys + count; key++)
        places[digit_of(key, shift) + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        places[digit] += places[digit - 1];
    for (const struct key *key = keys; key < keys + count; key++)
        sorted[places[digit_of(key, shift)]++] = *key;
}

void sort_by_first_address(void *items, size_t count, size_t size)
{
    if (count < 2)
        return;
    struct key *room = memory_resize(NULL, 2 * count, sizeof *room);
    struct key *keys = room, *spare = room + count;
    uint64_t varying = 0;
    for (size_t index = 0; index < count; index++) {
        keys[index].item = (const char *)items + index * size;
        memcpy(&keys[index].address, keys[index].item, sizeof(uint64_t));
        varying |= keys[index].address ^ keys[0].address;
    }
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if (!(varying >> shift & (DIGIT_VALUES - 1)))
            continue;
        struct key *sorted = spare;
        sort_by_digit(keys, count, shift, sorted);
        spare = keys;
        keys = sorted;
    }
    /* Each cycle of the permutation is turned in place, which spares a second copy of the items. */
    char *held = memory_allocate(size);
    for (size_t first = 0; first < count; first++) {
        char *start = (char *)items + first * size;
        if (!keys[first].item || keys[first].item == start)
            continue;
        memcpy(held, start, size);
        for (size_t index = first; keys[index].item;) {
            const char *source = keys[index].item;
            memcpy((char *)items + index * size, source == start ? held : source, size);
            keys[index].item = NULL;
            index = (size_t)(source - (const char *)items) / size;
        }
    }
    free(held);
    free(room);
}
