/* Reads a task's memory and processor time from /proc. */
#include "support/proc/usage.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The number after so many spaces. Those in a task's name, which is in brackets, do not count. */
static uint32_t field_after(const char *text, int spaces)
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

uint32_t usage_read(uint32_t task, enum ptap_usage usage)
{
    static const uint8_t fields[PTAP_USAGES] = {
        [PTAP_USAGE_SIZE] = 0,         [PTAP_USAGE_RESIDENT] = 1, [PTAP_USAGE_SHARED] = 2,
        [PTAP_USAGE_TEXT] = 3,         [PTAP_USAGE_DATA] = 5,     [PTAP_USAGE_USER_TIME] = 12,
        [PTAP_USAGE_SYSTEM_TIME] = 13,
    };
    char path[64], text[512] = "";
    if (usage >= PTAP_USAGE_USER_TIME)
        snprintf(path, sizeof path, "/proc/%u/task/%u/stat", task, task);
    else
        snprintf(path, sizeof path, "/proc/%u/statm", task);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = pread(file, text, sizeof text - 1, 0);
    close(file);
    return length < 0 ? 0 : field_after(text, fields[usage]);
}
