/* Strings are scanned a word at a time. An aligned word never crosses a page, so it is safe to read
   one that holds any byte of the string. This assumes a little-endian machine. */
#ifndef PTAP_RUNTIME_CORE_WORDS_H
#define PTAP_RUNTIME_CORE_WORDS_H

#include "host.h"

static inline uint64_t ptap_word_at(const void *bytes)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

/* Not 0 if the word has a zero byte; the lowest bit that is set lies in the first. */
static inline uint64_t ptap_zero_bytes(uint64_t word)
{
    return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL;
}

static inline size_t ptap_measure(const char *string)
{
    size_t skew = (uintptr_t)string & 7;
    const char *word = (const char *)((uintptr_t)string - skew);
    uint64_t zeros = ptap_zero_bytes(ptap_word_at(word) | ((1ULL << (8 * skew)) - 1));
    while (!zeros) {
        word += 8;
        zeros = ptap_zero_bytes(ptap_word_at(word));
    }
    return word + __builtin_ctzll(zeros) / 8 - string;
}

/* The next 8 bytes of a string. Those after its end may be anything. */
static inline uint64_t ptap_string_word(const char *string)
{
    if (__builtin_expect((uintptr_t)string % PTAP_PAGE_SIZE <= PTAP_PAGE_SIZE - 8, 1))
        return ptap_word_at(string);
    uint64_t word = 0;
    for (unsigned i = 0; i < 8 && string[i]; i++)
        word |= (uint64_t)(unsigned char)string[i] << 8 * i;
    return word;
}

/* How many bytes two strings start with that are the same, and not their end. */
static inline size_t ptap_common_length(const char *left, const char *right)
{
    for (size_t length = 0;; length += 8) {
        uint64_t word = ptap_string_word(left + length);
        uint64_t stops = ptap_zero_bytes(word) | (word ^ ptap_string_word(right + length));
        if (stops)
            return length + __builtin_ctzll(stops) / 8;
    }
}

/* Copies whole words, so that the string can be read back by words at once; a load that spans two
   recent stores is slow. Returns the length, or -1 if those words do not fit in `room`. */
static inline int64_t ptap_copy_words(char *to, const char *string, size_t room)
{
    for (size_t done = 0; done + 8 <= room; done += 8) {
        uint64_t word = ptap_string_word(string + done), zeros = ptap_zero_bytes(word);
        __builtin_memcpy(to + done, &word, 8);
        if (zeros)
            return (int64_t)done + __builtin_ctzll(zeros) / 8;
    }
    return -1;
}

/* As memcpy(), with no call for the short runs that are usual. */
static inline void ptap_copy(char *to, const char *from, size_t size)
{
    if (size > 64) {
        memcpy(to, from, size);
    } else if (size >= 8) {
        for (size_t i = 0; i < size - 8; i += 8)
            __builtin_memcpy(to + i, from + i, 8);
        __builtin_memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        __builtin_memcpy(to, from, 4);
        __builtin_memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

#endif
