/* Numbers and strings in the traced process. A `destination` is as in runtime/core/strings.h. */
#ifndef PTAP_RUNTIME_LIBRARY_USER_MEMORY_H
#define PTAP_RUNTIME_LIBRARY_USER_MEMORY_H

#include "runtime/core/strings.h"
#include "runtime/core/words.h"

#define PTAP_FAULT_NOTE " [man error::fault]"

/* Each of these three reads 1, 2, 4 or 8 bytes, and gives 0 at a bad address. */

static inline __attribute__((always_inline)) uint64_t
ptap_user_peek(struct ptap_context *context, uint64_t address, unsigned size)
{
    uint64_t value;
    return ptap_host_load(context, address, size, &value) ? value : 0;
}

static inline __attribute__((always_inline)) uint64_t
ptap_user_peek_or_fail(struct ptap_context *context, uint64_t address, unsigned size)
{
    uint64_t value;
    if (ptap_host_load(context, address, size, &value))
        return value;
    ptap_read_fault(context, address);
    return 0;
}

static inline __attribute__((always_inline)) uint64_t
ptap_user_peek_or_warn(struct ptap_context *context, uint64_t address, unsigned size,
                       const char *warning)
{
    uint64_t value;
    if (ptap_host_load(context, address, size, &value))
        return value;
    ptap_warning(context, "user %s 0x%llx" PTAP_FAULT_NOTE, warning, (unsigned long long)address);
    return 0;
}

enum ptap_on_fault {
    PTAP_FAULT_IGNORED,
    PTAP_FAULT_WARNS,
    PTAP_FAULT_FAILS,
};

/* Reads a string of at most `most` bytes. At a bad address the result is `otherwise`. */
void ptap_user_string_whole(struct ptap_context *context, char *destination, uint64_t address,
                            int64_t most, enum ptap_on_fault on_fault, const char *otherwise);

#define PTAP_PEEK_SIZE 16

/* Copies the next bytes of a string, if that is cheap, and says whether its end is among them. */
PTAP_INLINED bool ptap_user_string_peek(struct ptap_context *context, char *destination,
                                        uint64_t address, bool *has_ended)
{
    uint64_t words[2];
    if (!ptap_host_peek(context, address, words))
        return false;
    __builtin_memcpy(destination, &words[0], 8);
    __builtin_memcpy(destination + 8, &words[1], 8);
    *has_ended = ptap_zero_bytes(words[0]) | ptap_zero_bytes(words[1]);
    return true;
}

/* As ptap_user_string_whole(), with no call for a short one. */
PTAP_INLINED void ptap_user_string(struct ptap_context *context, char *destination,
                                   uint64_t address, int64_t most, enum ptap_on_fault on_fault,
                                   const char *otherwise)
{
    bool has_ended = false;
    if (PTAP_UNLIKELY(most < PTAP_PEEK_SIZE || ptap_limits.string_size < PTAP_PEEK_SIZE + 2 ||
                      !ptap_user_string_peek(context, destination, address, &has_ended) ||
                      !has_ended))
        ptap_user_string_whole(context, destination, address, most, on_fault, otherwise);
}

/* ptap_host_read(), or its like for another `space` than "user". */
typedef bool ptap_reader(struct ptap_context *context, void *to, uint64_t address, size_t size);

/* Raises the error for a value of that `type` that could not be read or written. */
void ptap_copy_fault(struct ptap_context *context, const char *space, const char *type,
                     unsigned long long address);
/* Reads UTF-16 or UTF-32, by `unit_size`, as UTF-8. Raises an error if it cannot. */
void ptap_wide_string(struct ptap_context *context, ptap_reader *read, const char *space,
                      char *destination, uint64_t address, unsigned unit_size);
/* Reads `size` bytes and quotes them in `most` characters. Returns false at a bad address. */
bool ptap_quoted_buffer(struct ptap_context *context, ptap_reader *read, char *destination,
                        uint64_t address, int64_t size, int64_t most);

/* Writes the low `size` bytes of `value`, or raises an error that names the `type`. */
void ptap_user_poke(struct ptap_context *context, uint64_t address, uint64_t value, unsigned size,
                    const char *type);
/* Writes at most `most` bytes of `text`, and then a zero. */
void ptap_user_poke_string(struct ptap_context *context, uint64_t address, const char *text,
                           int64_t most, enum ptap_on_fault on_fault);

/* Needs PTAP_NEEDS_SYMBOLS. Raises an error if it cannot. */
void ptap_user_set_errno(struct ptap_context *context, int64_t number);

/* The process's arguments from `first` to `last`, or to the end if that is negative. */
void ptap_user_arguments(struct ptap_context *context, char *destination, int64_t first,
                         int64_t last, const char *delimiter);
void ptap_user_environment(struct ptap_context *context, char *destination, const char *name);

#endif
