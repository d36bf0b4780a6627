/* The kernel host: with services.h, all that runtime/core/ and generated code may ask of the place
   where they run. It includes little of the kernel, whose headers take longer to compile than a
   script does. A handler runs on its context's own stack, as it does under the user host. */
#ifndef PTAP_RUNTIME_KERNEL_HOST_H
#define PTAP_RUNTIME_KERNEL_HOST_H

#include "abi/sample.h"
#include "abi/watchpoints.h"
#include "machine/abi/page.h"
#include "machine/abi/registers.h"
#include "machine/runtime/access.h"
#include "machine/runtime/kernel.h"
#include "machine/runtime/processor.h"
#include "runtime/host/services.h"

#include <linux/limits.h>
#include <linux/stdarg.h>
#include <linux/stddef.h>

/* To the runtime's own files this is an attribute, and not the kernel's macro. */
#ifdef PTAP_PORTABLE_FILE
#undef noinline
#endif

#define INT16_MAX 0x7fff
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MAX 0x7fffffffffffffffLL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 0xff
#define UINT16_MAX 0xffff
#define UINT32_MAX 0xffffffffU
#define UINT64_MAX 0xffffffffffffffffULL

struct ptap_host_context {
    uint64_t registers[PTAP_REGISTERS];
    const struct ptap_site *site;
    uint64_t bias;
    uint64_t stack_limit;
    struct ptap_sample *sample; /* NULL in any other event */
    const uint64_t *arguments;  /* at a tracepoint */
    uint32_t id;
    uint32_t has_registers;
    uint8_t rounds;    /* of loops, since the handler last looked up from its work */
    uint8_t steps;     /* the same, of the runtime's own loops */
    bool is_in_kernel; /* the event came from the kernel's code, and any registers are its */
    bool is_ahead;     /* of the output's reader */
    bool sees_kernel;  /* see PTAP_SEES_KERNEL */
    struct ptap_access access; /* at a PTAP_SITE_DATA */
};

static inline struct ptap_host_context *ptap_host(struct ptap_context *context)
{
    return (struct ptap_host_context *)context;
}

static inline uint64_t ptap_host_event_argument(struct ptap_context *context, unsigned index)
{
    return ptap_host(context)->arguments[index];
}

#ifndef _LINUX_STRING_H_
void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);
#endif

/* Reads 1, 2, 4 or 8 bytes, zero-extended. */
bool ptap_host_load(struct ptap_context *context, uint64_t address, unsigned size, uint64_t *value);

static inline bool ptap_host_load_next(struct ptap_context *context, uint64_t *known,
                                       uint64_t address, uint64_t *value)
{
    return ptap_host_load(context, address, sizeof *value, value);
}

/* Here no read is cheap. */
static inline bool ptap_host_peek(struct ptap_context *context, uint64_t address, uint64_t words[2])
{
    return false;
}

bool ptap_host_look_up(struct ptap_context *context);

/* Asked in loops, so that a long one lets other tasks run, or ends if it cannot. */
static inline bool ptap_host_is_overdue(struct ptap_context *context)
{
    return __builtin_expect(!++ptap_host(context)->rounds, 0) && ptap_host_look_up(context);
}

/* False if the handler cannot sleep. */
bool ptap_host_make_way(struct ptap_context *context);

/* Called in the runtime's own long loops, which cannot end early. */
static inline void ptap_host_yield(struct ptap_context *context)
{
    if (__builtin_expect(!++ptap_host(context)->steps, 0))
        ptap_host_make_way(context);
}

/* The rest is this host's alone. */

static inline bool ptap_host_is_in_kernel(struct ptap_context *context)
{
    return ptap_host(context)->is_in_kernel;
}

static inline void ptap_host_stop_seeing_kernel(struct ptap_context *const *context)
{
    ptap_host(*context)->sees_kernel = false;
}

/* To the end of the block, the host reads and writes the kernel's memory as well as the process's.
   Elsewhere it does not, lest a process pass off an address of the kernel as its own. */
#define PTAP_SEES_KERNEL_IF(condition)                                                             \
    __attribute__((cleanup(ptap_host_stop_seeing_kernel))) struct ptap_context *seer_ = context;   \
    ptap_host(seer_)->sees_kernel = (condition)
#define PTAP_SEES_KERNEL PTAP_SEES_KERNEL_IF(true)
#define PTAP_SEES_OWN_STACK PTAP_SEES_KERNEL_IF(ptap_host_is_in_kernel(context))

/* Fills in the frames of an event that is in the kernel, and returns their number. */
unsigned ptap_host_kernel_frames(struct ptap_context *context, uint64_t *frames, unsigned capacity);

/* Makes an image outlast its process. NULL if too many have been kept. */
const struct ptap_image *ptap_host_keep_image(const struct ptap_image *wanted);

/* Where the running task left user space, as in struct ptap_stack_start. */
bool ptap_host_user_frame(uint64_t *pc, uint64_t *stack_pointer, uint64_t *frame_pointer,
                          uint64_t *link);

#endif
