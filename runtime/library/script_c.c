#include "runtime/library/script_c.h"

enum {
    LISTINGS = 1024,
    TRIED_STRING_SIZE = 4096,
    BAD_ADDRESS = 14, /* EFAULT */
};

struct ptap_c_listing {
    struct ptap_context *context; /* NULL while the listing is free */
    const void *frame;            /* NULL until it is complete */
};

static struct ptap_c_listing listings[LISTINGS];

struct ptap_c_listing *ptap_c_list(struct ptap_context *context, const void *frame)
{
    for (struct ptap_c_listing *listing = listings; listing < listings + LISTINGS; listing++) {
        struct ptap_context *none = NULL;
        if (__atomic_compare_exchange_n(&listing->context, &none, context, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            __atomic_store_n(&listing->frame, frame, __ATOMIC_RELEASE);
            return listing;
        }
    }
    ptap_error(context, "more than %d handlers are in embedded C at once", LISTINGS);
    return NULL;
}

void ptap_c_unlist(struct ptap_c_listing *listing)
{
    __atomic_store_n(&listing->frame, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&listing->context, NULL, __ATOMIC_RELEASE);
}

/* The caller's own call has the nearest frame above this one. A listing that another handler is
   changing may pair a frame with the wrong context, but never with a frame that near. */
struct ptap_context *ptap_c_find(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), nearest = ~(uintptr_t)0;
    struct ptap_context *found = NULL;
    for (struct ptap_c_listing *listing = listings; listing < listings + LISTINGS; listing++) {
        uintptr_t frame = (uintptr_t)__atomic_load_n(&listing->frame, __ATOMIC_ACQUIRE);
        if (frame >= here && frame < nearest) {
            nearest = frame;
            found = __atomic_load_n(&listing->context, __ATOMIC_RELAXED);
        }
    }
    return found && ptap_host(found)->stack_limit <= here ? found : NULL;
}

bool ptap_c_read_buffer(ptap_reader *read, struct ptap_context *context, void *to, uint64_t address,
                        size_t size)
{
    if (to)
        return read(context, to, address, size);
    char piece[64];
    for (size_t done = 0; done < size; done += sizeof piece)
        if (!read(context, piece, address + done,
                  size - done < sizeof piece ? size - done : sizeof piece))
            return false;
    return true;
}

bool ptap_c_read_string(__typeof__(ptap_host_read_string) *read, struct ptap_context *context,
                        char *to, uint64_t address, size_t size)
{
    char ignored[TRIED_STRING_SIZE];
    return read(context, to ?: ignored, address,
                to || size < sizeof ignored ? size : sizeof ignored) >= 0;
}

void ptap_c_note_fault(struct ptap_context *context, const char *access, uint64_t address)
{
    if (!context)
        return;
    ptap_format(context->error_buffer, sizeof context->error_buffer, PTAP_FAULT_FORMAT, access,
                (unsigned long long)address);
    context->last_error = context->error_buffer;
}

unsigned long ptap_c_copy_from_user(struct ptap_context *context, void *to, uint64_t address,
                                    size_t size)
{
    if (context && ptap_host_read(context, to, address, size))
        return 0;
    memset(to, 0, size);
    return size;
}

long ptap_c_string_from_user(struct ptap_context *context, char *to, uint64_t address, size_t size)
{
    int64_t length = context ? ptap_host_read_string(context, to, address, size) : -1;
    return length < 0 ? -BAD_ADDRESS : length;
}
