/* A task's memory and processor time, from /proc. This opens a file, which no handler may do: the
   supervisor calls it for them. */
#ifndef PTAP_RUNTIME_USER_USAGE_H
#define PTAP_RUNTIME_USER_USAGE_H

#include "runtime/services.h"
#include "runtime/user/kernel_x86_64.h"

#define PTAP_USAGE_TICK 10000000 /* nanoseconds: /proc counts 100 a second on every machine */

/* Writes `text`, with `number` for each '#'. */
static inline void ptap_usage_path(char *path, const char *text, uint32_t number)
{
    uint32_t highest = 1;
    while (number / highest >= 10)
        highest *= 10;
    for (; *text; text++) {
        if (*text != '#')
            *path++ = *text;
        else
            for (uint32_t power = highest; power; power /= 10)
                *path++ = (char)('0' + number / power % 10);
    }
    *path = '\0';
}

/* The number after so many spaces. Those in a task's name, which is in brackets, do not count. */
static inline uint32_t ptap_usage_field(const char *text, int spaces)
{
    uint32_t number = 0;
    for (const char *at = text; *at; at++)
        if (*at == ')')
            text = at;
    while (spaces && *text)
        spaces -= *text++ == ' ';
    for (; *text >= '0' && *text <= '9'; text++)
        number = 10 * number + (*text - '0');
    return number;
}

/* Reads at most `size` bytes of the file that `pattern` names for `task`. Returns how many. */
static inline long ptap_usage_read_file(const char *pattern, uint32_t task, char *text, long size)
{
    char path[64];
    ptap_usage_path(path, pattern, task);
    long file = ptap_call_kernel(PTAP_CALL_OPEN, (long)path, PTAP_OPEN_TO_READ, 0, 0);
    if (file < 0)
        return 0;
    long length = ptap_call_kernel(PTAP_CALL_PREAD, file, (long)text, size, 0);
    ptap_call_kernel(PTAP_CALL_CLOSE, file, 0, 0, 0);
    return length < 0 ? 0 : length;
}

/* Pages or ticks; 0 if there is no such task. */
static inline uint32_t ptap_usage_read(uint32_t task, enum ptap_usage usage)
{
    static const uint8_t fields[PTAP_USAGES] = {
        [PTAP_USAGE_SIZE] = 0,         [PTAP_USAGE_RESIDENT] = 1, [PTAP_USAGE_SHARED] = 2,
        [PTAP_USAGE_TEXT] = 3,         [PTAP_USAGE_DATA] = 5,     [PTAP_USAGE_USER_TIME] = 12,
        [PTAP_USAGE_SYSTEM_TIME] = 13,
    };
    char text[512] = "";
    bool is_time = usage >= PTAP_USAGE_USER_TIME;
    ptap_usage_read_file(is_time ? "/proc/#/task/#/stat" : "/proc/#/statm", task, text,
                         sizeof text - 1);
    return ptap_usage_field(text, fields[usage]);
}

#endif
