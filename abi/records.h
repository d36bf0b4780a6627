/* The records that a module sends to the runner. */
#ifndef PTAP_ABI_RECORDS_H
#define PTAP_ABI_RECORDS_H

#include "abi/types.h"
#include "machine/abi/registers.h"

enum ptap_record_kind {
    PTAP_RECORD_TEXT,        /* bytes for the output */
    PTAP_RECORD_WARNING,     /* printed as "WARNING: ...\n"; a repeat is dropped */
    PTAP_RECORD_ERROR,       /* printed as "ERROR: ...\n" */
    PTAP_RECORD_STACK,       /* a struct ptap_stack_record, which the runner prints with names */
    PTAP_RECORD_SYSTEM,      /* a shell command */
    PTAP_RECORD_SWITCH_FILE, /* empty: go on to the next output file */
    PTAP_RECORD_COVERAGE,    /* bytes for the coverage file */
    PTAP_RECORD_TRACE,       /* a struct ptap_trace_record */
    PTAP_RECORD_STACK_DEFINITION, /* a struct ptap_stack_record, to be kept by its `serial` */
    PTAP_RECORD_EVENT,            /* a struct ptap_event_record */
    PTAP_RECORD_SNAPSHOT,         /* see struct ptap_snapshot */
    PTAP_RECORD_GAP,              /* see abi/gaps.h */
    PTAP_RECORD_PIECE,            /* likewise */
    PTAP_RECORD_LANGUAGE_FRAME,   /* a struct ptap_language_record, to be kept by its `frame` */
    PTAP_RECORD_ROWS,             /* see abi/rows.h */
    PTAP_RECORD_SUMMARY_END,      /* likewise */
};

/* `size` bytes follow, with no final zero, and then padding to a multiple of 8. */
struct ptap_record {
    uint32_t kind, size;
};

#define PTAP_OUTPUT_MAX (256 * 1024) /* the most bytes in one ptap_host_output() */

enum ptap_stack_style {
    PTAP_STACK_FULL,     /* " 0x55d0c2a1 : foo+0x0/0x2a [/path/prog]" */
    PTAP_STACK_BRIEF,    /* "foo+0x0" */
    PTAP_STACK_FILELINE, /* as FULL, with " at file:line" */
};

enum ptap_stack_end {
    PTAP_STACK_COMPLETE,
    PTAP_STACK_CUT,        /* at MAXBACKTRACE */
    PTAP_STACK_BROKEN,     /* no rule for the last frame, or its stack could not be read */
    PTAP_STACK_NOT_COPIED, /* the rest is not in the snapshot */
};

/* Set in a frame that is a return address: its name is that of the byte before it. */
#define PTAP_FRAME_RETURNS (1ULL << 63)
/* With a number in its low bits, this is a language frame. No address looks like one. */
#define PTAP_FRAME_OF_LANGUAGE (1ULL << 62)

/* It looks like the kernel's, and stands on top of a stack whose time was spent blocked. */
#define PTAP_FRAME_BLOCKED (~0ULL)

enum ptap_frame_kind {
    PTAP_FRAME_NATIVE,
    PTAP_FRAME_KERNEL,
    PTAP_FRAME_LANGUAGE, /* a line of Python, say: see struct ptap_language_record */
};

static inline enum ptap_frame_kind ptap_frame_kind(uint64_t frame)
{
    uint64_t top = (frame & ~PTAP_FRAME_RETURNS) >> 56;
    return top == PTAP_FRAME_OF_LANGUAGE >> 56 ? PTAP_FRAME_LANGUAGE
           : top == 0x7f                       ? PTAP_FRAME_KERNEL
                                               : PTAP_FRAME_NATIVE;
}

/* The address as people see it. That of a kernel frame has its top bit set, return or not. */
static inline uint64_t ptap_frame_shown(uint64_t frame)
{
    return ptap_frame_kind(frame) == PTAP_FRAME_KERNEL ? frame | PTAP_FRAME_RETURNS
                                                       : frame & ~PTAP_FRAME_RETURNS;
}

/* A native frame may name a file, by its number, and an address as that file has it. The frame is
   then the same in every process. */
#define PTAP_FRAME_IN_NO_FILE (1ULL << 61)
#define PTAP_FILE_ADDRESS_BITS 36

static inline uint64_t ptap_frame_in_file(uint32_t file, uint64_t address)
{
    uint64_t place = (file + 1ULL) << PTAP_FILE_ADDRESS_BITS | address;
    return PTAP_FRAME_IN_NO_FILE | (address >> PTAP_FILE_ADDRESS_BITS || place >> 56 ? 0 : place);
}

static inline int ptap_frame_is_in_file(uint64_t frame)
{
    return frame >> 56 == PTAP_FRAME_IN_NO_FILE >> 56;
}

/* It is sent before any stack that has the frame. */
struct ptap_language_record {
    uint64_t frame;
    uint64_t inlined_in; /* the language frame of the call that this code stands in for, or 0 */
    uint32_t line;
    uint16_t language; /* see abi/languages.h */
    uint16_t file;     /* where the file's name starts in `strings`, after the function's */
    char strings[];
};

struct ptap_stack_record {
    uint32_t image;
    uint16_t style, end;
    uint32_t
        serial; /* if not 0, a PTAP_RECORD_STACK has only this and `style`: see the definition */
    uint32_t pid;
    uint64_t frames[];
};

#define PTAP_MOST_SNAPSHOT_BYTES 65000

/* It follows a struct ptap_stack_record that has no frames. The stack that it leads to is printed,
   unless the bytes of a PTAP_RECORD_EVENT follow: then it is that event's. */
struct ptap_snapshot {
    uint64_t registers[PTAP_REGISTERS]; /* in DWARF's numbering */
    uint64_t address;                   /* of `stack` */
    uint32_t size;                      /* likewise; a multiple of 8 */
    uint16_t most_frames;
    uint16_t kind; /* the site's; PTAP_SITE_KINDS if only pc, stack and frame pointer are known */
    uint8_t code[16]; /* from the byte before the pc, if that is in no file */
    uint8_t stack[];
};

#define PTAP_KNOWN_STACKS_SIZE (256ULL << 20) /* of the heap, for interned stacks */

enum ptap_event_kind {
    PTAP_EVENT_STACK, /* adds `value` to a stack; the name is a metric, and the detail its unit */
    PTAP_EVENT_SPAN,  /* from `time`, for `value` nanoseconds */
    PTAP_EVENT_BEGIN,
    PTAP_EVENT_END,
    PTAP_EVENT_INSTANT,
    PTAP_EVENT_COUNTER,
    PTAP_EVENT_KINDS
};

#define PTAP_EVENT_STRINGS 3

/* Three strings follow, each with its zero: a name, a detail, and a stack of names. After
   them, unaligned, come any frames that are to stand on top of the event's stack. */
struct ptap_event_record {
    uint8_t kind;
    uint8_t is_gauge; /* the stack's value is a level, and not a count that grows */
    uint16_t summary; /* the number of the summary that it is a part of, or 0: see abi/rows.h */
    uint32_t stack;   /* a defined stack's serial number, or 0 */
    uint32_t pid, tid;
    int64_t time, value;
};

#define PTAP_TRACE_ARGUMENTS 12

/* A PTAP_RECORD_TRACE. After the site's arguments comes a string, with its zero, for each %s. */
struct ptap_trace_record {
    uint64_t site;
    uint64_t arguments[];
};

#endif
