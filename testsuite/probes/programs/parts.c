/* Functions that compilers cut into parts. Each counts its own calls. */
#include <stdio.h>

#define APART __attribute__((noinline))

volatile long sink;
long branched, switched, hidden;

__attribute__((cold)) APART void rare(int k)
{
    sink += k;
}

APART int part_branches(int k)
{
    branched++;
    if (k % 3 == 0) {
        rare(k), rare(sink), rare(sink + 1), rare(k * 2), rare(sink + 2);
        return 7;
    }
    for (int i = 0; i < k; i++)
        sink++;
    return k;
}

#define CASES(counter)                                                                             \
    counter++, sink += ftell(stdin);                                                               \
    switch (k) {                                                                                   \
    case 0:                                                                                        \
        return sink += 4;                                                                          \
    case 1:                                                                                        \
        return sink *= 3;                                                                          \
    case 2:                                                                                        \
        rare(k);                                                                                   \
        return 5;                                                                                  \
    case 3:                                                                                        \
        return sink ^= 77;                                                                         \
    case 4:                                                                                        \
        return sink |= k;                                                                          \
    case 5:                                                                                        \
        return sink <<= 1;                                                                         \
    }                                                                                              \
    return k

APART int part_cases(int k)
{
    CASES(switched);
}
static APART int hidden_cases(int k)
{
    CASES(hidden);
}

int main(int count, char **words)
{
    for (int i = 0; i < 9 + count; i++)
        sink += part_branches(i) + part_cases(i) + hidden_cases(i + !words);
    fprintf(stderr, "%ld %ld %ld\n", branched, switched, hidden);
    return 0;
}
