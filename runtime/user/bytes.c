/* The four functions that a C compiler expects of any environment. */
#include "runtime/user/host.h"

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

/* Keeps the compiler from turning a loop into a call of the very function that holds it. */
#define OPAQUE(value) __asm__("" : "+r"(value))

static void copy_forward(char *to, const char *from, size_t size)
{
    size_t done = 0;
    for (; done + sizeof(word) <= size; done += sizeof(word)) {
        *(word *)(to + done) = *(const word *)(from + done);
        OPAQUE(done);
    }
    for (; done < size; done++) {
        to[done] = from[done];
        OPAQUE(done);
    }
}

void *memcpy(void *to, const void *from, size_t size)
{
    copy_forward(to, from, size);
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size) {
        copy_forward(to, from, size);
        return to;
    }
    while (size--) {
        ((char *)to)[size] = ((const char *)from)[size];
        OPAQUE(size);
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    size_t done = 0;
    for (; done + sizeof(word) <= size; done += sizeof(word)) {
        *(word *)((char *)to + done) = (uint8_t)byte * 0x0101010101010101ULL;
        OPAQUE(done);
    }
    for (; done < size; done++) {
        ((char *)to)[done] = (char)byte;
        OPAQUE(done);
    }
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const uint8_t *first = left, *second = right;
    size_t done = 0;
    while (done + sizeof(word) <= size &&
           *(const word *)(first + done) == *(const word *)(second + done))
        done += sizeof(word);
    for (; done < size; done++)
        if (first[done] != second[done])
            return first[done] - second[done];
    return 0;
}
