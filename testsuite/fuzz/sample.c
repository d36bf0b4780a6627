/* The seed of the target `program`: a small program with something of each kind. */
#include "include/ptap/trace.h"

#include <sys/sdt.h>

enum colour {
    RED,
    GREEN
};

struct record {
    int numbers[2];
    unsigned bits : 3;
    enum colour colour;
    union {
        const char *text;
        double real;
    };
    struct record *next;
};

struct record shared;
_Thread_local int own;
int outside(struct record *record);

static inline int inlined(int number)
{
    return number * own + outside(&shared);
}

__attribute__((noinline)) static struct record changed(struct record record, float step)
{
    record.real += step;
    STAP_PROBE2(sample, changed, record.colour, shared.next);
    PTAP_TRACE("%s %f", record.text, record.real);
    return record;
}

int main(int count, char **words)
{
    struct record local = {.text = *words};
again:
    local = changed(local, (float)count);
    if (inlined(count--))
        goto again;
    return outside(&local);
}
