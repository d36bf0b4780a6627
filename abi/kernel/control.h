/* How the runner drives a loaded module: through one file, /proc/ptap-NAME, which root can open
   once. Reading it gives the records, and never waits. Closing it ends the run, whoever does that.

   The order is CONFIGURE, any number of SET, ADD_HOOKS and ADD_TARGET, and START. After that the
   runner polls, reads, and answers requests until the stage is FINISHED. */
#ifndef PTAP_ABI_KERNEL_CONTROL_H
#define PTAP_ABI_KERNEL_CONTROL_H

#include "abi/control.h"
#include "abi/hook.h"
#include "abi/module.h"
#include "abi/records.h"

#include <linux/ioctl.h>

#define PTAP_CONTROL_PREFIX "ptap-"

struct ptap_configuration {
    uint64_t version; /* that of the module which the runner has read */
    int32_t tracer, target;
    uint32_t has_targets; /* otherwise every process is traced */
    uint32_t takes_descendants;
    uint32_t launches;  /* the target has yet to execute its command */
    uint32_t waits;     /* a handler that finds no room for its output waits, if it can */
    uint64_t ring_size; /* a power of two */
    int64_t seed, zone_offset;
    char zone[16], module_name[64];
    char procfs_folder[256]; /* in /proc, where the module is to make its files; or "" */
};

struct ptap_setting {
    uint32_t global;
    int64_t number;
    const char *string;
};

#define PTAP_ALWAYS 0xff

struct ptap_hook {
    uint64_t address, offset; /* as linked, and in the file */
    uint64_t semaphore;       /* the offset in the file of a marker's, or 0 */
    uint32_t site;            /* or PTAP_NONE */
    uint8_t kind, flags;
    uint16_t condition; /* of a jump: the machine's code for it, or PTAP_ALWAYS */
};

struct ptap_code_segment {
    uint64_t address, offset, size;
};

/* For one file, sorted by address and kind. */
struct ptap_hooks {
    int32_t descriptor;
    uint32_t object; /* the module's, or PTAP_NONE */
    uint64_t count;
    const struct ptap_hook *hooks;
    struct ptap_code_segment code; /* the file's first, by which its bias is found */
};

enum ptap_need_kind {
    PTAP_WANTS_TABLES,      /* of the file, or of the vDSO if there is none */
    PTAP_WANTS_RETURN_SITE, /* hooks that catch a return to `offset` in the file */
    PTAP_WANTS_GO_RETURN_SITE,
    PTAP_WANTS_TEXT, /* of the instruction in `code`, which lies at the address `offset` */
};

#define PTAP_TEXT_SIZE 128

/* The bytes past `length` are zero. */
struct ptap_code {
    uint8_t length, bytes[15];
};

struct ptap_request_for_runner {
    uint32_t kind;
    uint32_t file;      /* its number, from 0 */
    int32_t descriptor; /* a new one, or -1 */
    uint32_t object;    /* the module's that the file is known to be, or PTAP_NONE */
    uint64_t offset;
    struct ptap_code code;
};

struct ptap_bytes {
    const void *bytes;
    uint64_t size;
};

#define PTAP_MOST_SEGMENTS 8

/* To the request last taken. For a return site only `succeeded` matters, and for a text `path`,
   which holds it, too. */
struct ptap_answer {
    uint32_t succeeded;
    uint32_t segment_count;
    struct ptap_code_segment segments[PTAP_MOST_SEGMENTS];
    struct ptap_range whole, code; /* as linked */
    struct ptap_bytes path, identity, unwind, symbols, lines, language;
};

/* A record of this kind is for the runner itself, and comes before any stack that refers to it. */
#define PTAP_RECORD_IMAGE 0x100

struct ptap_image_record {
    uint64_t id;
    struct ptap_image_entry {
        uint64_t start, end, bias, file;
    } entries[];
};

enum ptap_stage {
    PTAP_STAGE_PREPARING,
    PTAP_STAGE_STARTED,  /* begin probes have run, and the probes are in place */
    PTAP_STAGE_FINISHED, /* end probes have run: no more records will come */
};

struct ptap_progress {
    uint32_t stage;
    uint32_t process_count; /* that are traced; PTAP_NONE if all are */
    struct ptap_status status;
    uint64_t lost_records, lost_bytes, lost_returns;
    uint64_t missed; /* hits of kprobes inside a handler, and others that found no memory */
};

#define PTAP_CONFIGURE _IOW('p', 1, struct ptap_configuration)
#define PTAP_SET _IOW('p', 2, struct ptap_setting)
#define PTAP_ADD_HOOKS _IOW('p', 3, struct ptap_hooks)
#define PTAP_START _IO('p', 4)
#define PTAP_STOP _IO('p', 5)
#define PTAP_GET_PROGRESS _IOR('p', 6, struct ptap_progress)
#define PTAP_TAKE_REQUEST _IOR('p', 7, struct ptap_request_for_runner) /* EAGAIN: there is none */
#define PTAP_ANSWER _IOW('p', 8, struct ptap_answer)
#define PTAP_SWITCH _IOW('p', 10, struct ptap_bytes) /* a bit for each site, set if it is off */
#define PTAP_CONTROL _IO('p', 11)                    /* a struct ptap_control, in and out */
/* The argument is a process id. The result is 1 if that process is new to the run. */
#define PTAP_ADD_TARGET _IO('p', 12)
/* A struct ptap_control for procfs goes in with the first, and comes out with the second. That
   fails with EAGAIN until the file has POLLPRI, and with EINVAL if the module has refused the
   request. */
#define PTAP_POST _IO('p', 20)
#define PTAP_COLLECT _IO('p', 21)
#define PTAP_SUMMARISE _IO('p', 22)       /* the argument is the number of a summary */
#define PTAP_GET_PROBE_STATES _IO('p', 9) /* into an array of struct ptap_probe_state */

#endif
