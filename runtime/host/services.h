/* What every host supplies, under the same names: see runtime/user/host.h and
   runtime/kernel/host.h. Each adds struct ptap_host_context, ptap_host(), ptap_host_load(),
   ptap_host_load_next(), ptap_host_peek(), ptap_host_is_overdue() and ptap_host_yield(). */
#ifndef PTAP_RUNTIME_HOST_SERVICES_H
#define PTAP_RUNTIME_HOST_SERVICES_H

#include "abi/descriptor.h"
#include "abi/image.h"
#include "abi/module.h"
#include "abi/records.h"
#include "abi/usage.h"

/* The target's memory. Each returns false, or -1, at a bad address. */

bool ptap_host_read(struct ptap_context *context, void *to, uint64_t address, size_t size);
bool ptap_host_write(struct ptap_context *context, uint64_t address, const void *from, size_t size);
/* Copies at most `size` - 1 bytes, ends them with a zero, and returns their number. */
int64_t ptap_host_read_string(struct ptap_context *context, char *to, uint64_t address,
                              size_t size);

/* The target's other registers. Each returns false if the handler has none. */

bool ptap_host_flags(struct ptap_context *context, uint64_t *value);
bool ptap_host_thread_pointer(struct ptap_context *context, uint64_t *value);
/* A vector or floating-point register, by DWARF's number. Needs PTAP_NEEDS_VECTORS. */
bool ptap_host_vector(struct ptap_context *context, unsigned number, uint8_t value[16]);
/* In a syscall or syscall.return handler, the call's number; otherwise -1. */
int64_t ptap_host_syscall_number(struct ptap_context *context);

/* For a probe on a call's entry, and an error anywhere else. False if it is too late for that. */
bool ptap_host_skip_call(struct ptap_context *context, int64_t result);
bool ptap_host_delay_call(struct ptap_context *context, uint64_t nanoseconds);

/* What the process has loaded. With no process at hand, the target's last image, or NULL. */
const struct ptap_image *ptap_host_image(struct ptap_context *context);

enum ptap_fact {
    PTAP_FACT_PID,
    PTAP_FACT_TID,
    PTAP_FACT_INNER_TID, /* in its own pid namespace; only where ptap_kind_finds_call() */
    PTAP_FACT_PPID,
    PTAP_FACT_PGRP,
    PTAP_FACT_SID,
    PTAP_FACT_UID,
    PTAP_FACT_EUID,
    PTAP_FACT_GID,
    PTAP_FACT_EGID,
    PTAP_FACT_CPU,
    PTAP_FACT_CPU_COUNT,
    PTAP_FACT_PAGE_SIZE,
    PTAP_FACT_TARGET, /* -x or -c, else 0 */
    PTAP_FACT_TRACER, /* the ptap command's pid */
    PTAP_FACT_TRACER_UID,
    PTAP_FACT_SEED,        /* random, once a run */
    PTAP_FACT_ZONE_OFFSET, /* seconds east of UTC */
    PTAP_FACT_ARGUMENTS,   /* the address and end of the process's argument strings */
    PTAP_FACT_ARGUMENTS_END,
    PTAP_FACT_ENVIRONMENT, /* likewise its environment at exec */
    PTAP_FACT_ENVIRONMENT_END,
    PTAP_FACT_BREAK,         /* the end of its data segment, or 0 if the kernel may not be asked */
    PTAP_FACT_SLEEPS,        /* how often the thread has gone to sleep; -1 if that is unknown */
    PTAP_FACT_ADDRESS_SPACE, /* never 0; new at each fork and exec */
};

enum ptap_name {
    PTAP_NAME_EXECNAME, /* the thread's; needs PTAP_NEEDS_EXECNAME */
    PTAP_NAME_PARENT_EXECNAME,
    PTAP_NAME_EXECUTABLE, /* the path */
    PTAP_NAME_ZONE,
    PTAP_NAME_MODULE,
};

int64_t ptap_host_fact(struct ptap_context *context, enum ptap_fact fact);
/* Valid until the handler ends. */
const char *ptap_host_name(struct ptap_context *context, enum ptap_name name);
/* The name of a traced process or thread, or "". */
const char *ptap_host_name_of(struct ptap_context *context, int64_t pid);
/* Whether `pid` is the target or was seen to descend from it. */
bool ptap_host_in_target_set(struct ptap_context *context, int64_t pid);
/* The member of that set with the least pid above `after`, with its parent; or 0. */
int64_t ptap_host_next_in_target_set(struct ptap_context *context, int64_t after, int64_t *parent);
/* Sends a signal to the traced thread, which takes it after the handler. False if it cannot. */
bool ptap_host_raise(struct ptap_context *context, int64_t signal);

/* False if the process has no such descriptor. `found` lies in the context's state. */
bool ptap_host_descriptor(struct ptap_context *context, int descriptor,
                          struct ptap_descriptor *found);

/* 0 if there is no such task. */
int64_t ptap_host_usage(struct ptap_context *context, int64_t task, enum ptap_usage usage);

enum ptap_clock {
    PTAP_CLOCK_REAL = 0,
    PTAP_CLOCK_MONOTONIC = 1,
    PTAP_CLOCK_PROCESS = 2, /* CPU time; these two cost a system call */
    PTAP_CLOCK_THREAD = 3,  /* needs PTAP_NEEDS_CPU_TIME */
};

int64_t ptap_host_nanoseconds(struct ptap_context *context, enum ptap_clock clock);

/* Zeroed memory, aligned to 64, which is never given back. NULL past the module's heap_size. */
void *ptap_host_allocate(size_t size);
/* Whether that has taken all that the machine can spare. Showing it all could take the rest. */
bool ptap_host_has_drained_machine(void);

/* Sends whole records, padded, which stay together and in order. If there is no room they wait or
   are counted as lost, as the user chose; warnings and errors have room of their own. False if any
   may have been lost. */
bool ptap_host_output(struct ptap_context *context, const void *records, size_t size);

/* Where writers wait for the reader, they do so after the handler if they can: they then hold no
   lock, and can stop waiting for a signal's sake at no loss. So ptap_host_output() sets the
   context's `is_ahead` while a quarter of the buffer is left, and this is called after the handler.
 */
void ptap_host_await_reader(struct ptap_context *context);

/* One round of waiting for a lock, with `round` counting from 0. False means give up. */
bool ptap_host_pause(struct ptap_context *context, uint32_t round);

/* Returns once the sites of every enabled probe are in place. */
void ptap_host_arm(struct ptap_context *context);

/* These two do nothing unless the host keeps tallies (abi/user/tally.h). The first runs the
   handlers for all that has been counted, and is called with no lock held. The second makes each
   thread look again at which probes are on. */
void ptap_host_settle_tallies(struct ptap_context *context);
void ptap_host_close_tallies(void);

/* Moves the phase on to PTAP_PHASE_STOPPING, if it is not there yet, and tells the runner. */
void ptap_host_stop(struct ptap_context *context);

#endif
