/* What a handler can ask about a task's memory and processor time. */
#ifndef PTAP_ABI_USAGE_H
#define PTAP_ABI_USAGE_H

enum ptap_usage {
    PTAP_USAGE_SIZE, /* a process's pages, as /proc/PID/statm counts them */
    PTAP_USAGE_RESIDENT,
    PTAP_USAGE_SHARED,
    PTAP_USAGE_TEXT,
    PTAP_USAGE_DATA,
    PTAP_USAGE_USER_TIME, /* a thread's nanoseconds */
    PTAP_USAGE_SYSTEM_TIME,
    PTAP_USAGES
};

/* The supervisor answers in pages, or in ticks of so many nanoseconds: /proc counts 100 a second
   on every machine. */
#define PTAP_USAGE_TICK 10000000

#endif
