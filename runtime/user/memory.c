/* The target's memory, a page at a time: directly, once the kernel has said that the page can be
   read, or from the helper through a descriptor. */
#include "runtime/stacks/unwind_walk.h"
#include "runtime/user/internal.h"

enum {
    WORD = sizeof(uint64_t),
    BAD_HOW = -1,
    INVALID_ARGUMENT = -22,
};

/* For the runner, should a page that is now readable fault later. */
static void survey_signals(struct ptap_thread *thread)
{
    static const int signals[] = PTAP_FORCED_SIGNALS;
    thread->survey_due = 0;
    ptap_call_kernel(PTAP_CALL_RT_SIGPROCMASK, 0, 0, (long)&thread->blocked, WORD);
    for (unsigned index = 0; index < PTAP_FORCED_SIGNAL_COUNT; index++) {
        uint64_t action[4] = {0};
        ptap_call_kernel(PTAP_CALL_RT_SIGACTION, signals[index], 0, (long)action, WORD);
        thread->process->handlers[index] = action[0];
    }
}

static uint64_t *readable_entry(struct ptap_context *context, uint64_t address)
{
    return &ptap_host(context)->readable[address / PTAP_PAGE_SIZE % PTAP_READABLE_PAGES];
}

/* rt_sigprocmask reads its set before it looks at `how`, and so tests an address to no effect. */
static bool page_is_readable(struct ptap_context *context, uint64_t address)
{
    uint64_t *entry = readable_entry(context, address), last = address | (PTAP_PAGE_SIZE - 1);
    if (*entry == last)
        return true;
    if (address < PTAP_PAGE_SIZE ||
        ptap_call_kernel(PTAP_CALL_RT_SIGPROCMASK, BAD_HOW, (long)(last + 1 - WORD), 0, WORD) !=
            INVALID_ARGUMENT)
        return false;
    *entry = last;
    if (ptap_thread(context)->survey_due)
        survey_signals(ptap_thread(context));
    return true;
}

static bool copy_directly(char *to, uint64_t address, size_t size)
{
    uint64_t value;
    size_t done = 0;
    for (; done + WORD <= size; done += WORD) {
        if (!ptap_machine_load(address + done, WORD, &value))
            return false;
        __builtin_memcpy(to + done, &value, WORD);
    }
    for (; done < size; done++) {
        if (!ptap_machine_load(address + done, 1, &value))
            return false;
        to[done] = (char)value;
    }
    return true;
}

static bool read_remotely(const struct ptap_thread *thread, char *to, uint64_t address, size_t size)
{
    return ptap_call_kernel(PTAP_CALL_PREAD, thread->memory, (long)to, (long)size, (long)address) ==
           (long)size;
}

/* In an epilogue the unwind rule still points at what has been popped, which no copy of a stack
   has. The frame pointer is back in its register. */
static bool read_popped(struct ptap_context *context, char *to, uint64_t address, size_t size)
{
    const uint64_t *registers = ptap_host(context)->registers;
    const struct ptap_unwind_rule *rule = ptap_rule_in(
        ptap_mapping_at(ptap_host_image(context), registers[PTAP_PC]), registers[PTAP_PC]);
    if (!rule || rule->quick.kind != PTAP_RULE_FROM_STACK || size != WORD ||
        address != registers[PTAP_SP] + rule->quick.frame_size + rule->quick.saved_frame_pointer)
        return false;
    memcpy(to, &registers[PTAP_FP], WORD);
    return true;
}

static bool read_for_sample(struct ptap_context *context, char *to, uint64_t address, size_t size)
{
    struct ptap_sample *sample = ptap_host(context)->sample;
    uint64_t offset = address - sample->stack_address;
    bool is_copied = offset < sample->stack_size && size <= sample->stack_size - offset;
    if (-offset - 1 < PTAP_RED_ZONE)
        return sample->time ? read_popped(context, to, address, size)
                            : read_remotely(ptap_thread(context), to, address, size);
    if (!is_copied && ptap_mapping_at(ptap_host_image(context), address))
        return read_remotely(ptap_thread(context), to, address, size);
    if (offset + size > sample->reach)
        sample->reach = offset + size;
    if (is_copied)
        memcpy(to, sample->stack + offset, size);
    return is_copied || (!sample->time && read_remotely(ptap_thread(context), to, address, size));
}

static bool read_in_page(struct ptap_context *context, char *to, uint64_t address, size_t size)
{
    const struct ptap_thread *thread = ptap_thread(context);
    /* With no target at hand, only the ptap command's own arguments and environment can be read:
       a target's address might happen to mean something here. */
    if (thread->mode == PTAP_MODE_HELPER) {
        bool is_own =
            address >= thread->process->arguments && address < thread->process->environment_end;
        if (is_own)
            memcpy(to, (const void *)address, size);
        return is_own;
    }
    if (thread->mode == PTAP_MODE_REMOTE)
        return ptap_host(context)->sample ? read_for_sample(context, to, address, size)
                                          : read_remotely(thread, to, address, size);
    if (page_is_readable(context, address) && copy_directly(to, address, size))
        return true;
    *readable_entry(context, address) = 0;
    return false;
}

static size_t within_page(uint64_t address, size_t size)
{
    size_t room = PTAP_PAGE_SIZE - address % PTAP_PAGE_SIZE;
    return size < room ? size : room;
}

bool ptap_host_read(struct ptap_context *context, void *to, uint64_t address, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = within_page(address + done, size - done);
        if (!read_in_page(context, (char *)to + done, address + done, piece))
            return false;
    }
    return true;
}

int64_t ptap_host_read_string(struct ptap_context *context, char *to, uint64_t address, size_t size)
{
    size_t length = 0;
    for (size_t step = 32; length + 1 < size; step *= 2) {
        size_t left = size - 1 - length;
        size_t piece = within_page(address + length, left < step ? left : step);
        if (!read_in_page(context, to + length, address + length, piece)) {
            to[length] = 0;
            return -1;
        }
        for (size_t end = length + piece; length < end; length++)
            if (!to[length])
                return (int64_t)length;
    }
    if (size)
        to[length] = 0;
    return (int64_t)length;
}

bool ptap_host_write(struct ptap_context *context, uint64_t address, const void *from, size_t size)
{
    const struct ptap_thread *thread = ptap_thread(context);
    if (ptap_host(context)->sample)
        ptap_host(context)->sample->stack_size = 0;
    if (thread->mode != PTAP_MODE_TARGET)
        return ptap_call_kernel(PTAP_CALL_PWRITE, thread->memory, (long)from, (long)size,
                                (long)address) == (long)size;
    for (size_t done = 0; done < size; done++)
        if (!page_is_readable(context, address + done) ||
            !ptap_machine_store(address + done, ((const uint8_t *)from)[done]))
            return false;
    return true;
}
