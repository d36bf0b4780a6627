/* What a handler can ask about a task: its memory, its processor time, and who it is. */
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
    PTAP_USAGE_START_TIME, /* since the boot */
    PTAP_USAGE_PRIORITY,   /* this and the next two as /proc/PID/stat has them */
    PTAP_USAGE_NICE,
    PTAP_USAGE_CPU,
    PTAP_USAGE_STATE, /* 0 if it runs, or the bit of the letter in PTAP_TASK_STATES */
    PTAP_USAGE_PROCESS,
    PTAP_USAGE_PPID,
    PTAP_USAGE_UID,
    PTAP_USAGE_EUID,
    PTAP_USAGE_GID,
    PTAP_USAGE_EGID,
    PTAP_USAGE_OPEN_FILES,
    PTAP_USAGE_FILE_ROOM, /* in its table of descriptors */
    PTAP_USAGE_LIMIT,     /* plus a resource's number: the soft limit */
    PTAP_USAGES = PTAP_USAGE_LIMIT + 16
};

#define PTAP_TASK_STATES "SDTtXZPI"

#endif
