/* The kernel's own memory, read and written with page faults turned into failures. */
#include <linux/mm.h>
#include <linux/uaccess.h>

/* After the kernel's headers. */
#include "runtime/kernel/library/memory.h"

bool ptap_kernel_read(struct ptap_context *context, void *to, uint64_t address, size_t size)
{
    if (address < TASK_SIZE_MAX)
        return ptap_host_read(context, to, address, size);
    return copy_from_kernel_nofault(to, (const void *)address, size) == 0;
}

/* Modules are not given copy_to_kernel_nofault(). A word is written at once, since other processors
   may be reading it. */
bool ptap_kernel_write(struct ptap_context *context, uint64_t address, const void *from,
                       size_t size)
{
    char *to = (char *)address;
    if (address < TASK_SIZE_MAX)
        return ptap_host_write(context, address, from, size);
    pagefault_disable();
    if (size == sizeof(u64))
        __put_kernel_nofault(to, from, u64, fault);
    else if (size == sizeof(u32))
        __put_kernel_nofault(to, from, u32, fault);
    else if (size == sizeof(u16))
        __put_kernel_nofault(to, from, u16, fault);
    else
        for (size_t done = 0; done < size; done++)
            __put_kernel_nofault(to + done, (const char *)from + done, u8, fault);
    pagefault_enable();
    return true;
fault:
    pagefault_enable();
    return false;
}

uint64_t ptap_kernel_own_copy(uint64_t address)
{
    return (uintptr_t)raw_cpu_ptr((void __percpu *)address);
}

int64_t ptap_read_string_with(ptap_reader *read, struct ptap_context *context, char *to,
                              uint64_t address, size_t size)
{
    size_t length = 0;
    for (size_t step = 64; length + 1 < size; step *= 2) {
        size_t piece =
            min3(size - 1 - length, step, (size_t)(PAGE_SIZE - offset_in_page(address + length)));
        if (!read(context, to + length, address + length, piece)) {
            to[length] = 0;
            return -1;
        }
        size_t found = strnlen(to + length, piece);
        length += found;
        if (found < piece)
            break;
    }
    if (size)
        to[length] = 0;
    return length;
}

int64_t ptap_kernel_read_string(struct ptap_context *context, char *to, uint64_t address,
                                size_t size)
{
    return ptap_read_string_with(ptap_kernel_read, context, to, address, size);
}

static void kernel_copy_fault(struct ptap_context *context, const char *type, uint64_t address)
{
    ptap_copy_fault(context, "kernel", type, address);
}

uint64_t ptap_kernel_peek(struct ptap_context *context, uint64_t address, unsigned size,
                          const char *type)
{
    uint64_t value = 0;
    if (ptap_kernel_read(context, &value, address, size))
        return value;
    kernel_copy_fault(context, type, address);
    return 0;
}

void ptap_kernel_poke(struct ptap_context *context, uint64_t address, uint64_t value, unsigned size,
                      const char *type)
{
    if (!ptap_kernel_write(context, address, &value, size))
        kernel_copy_fault(context, type, address);
}

void ptap_kernel_string(struct ptap_context *context, char *destination, uint64_t address,
                        int64_t most)
{
    size_t length = clamp_t(int64_t, most, 0, ptap_limits.string_size - 1);
    if (ptap_kernel_read_string(context, destination, address, length + 1) < 0)
        kernel_copy_fault(context, "string", address);
}

void ptap_kernel_poke_string(struct ptap_context *context, uint64_t address, const char *text,
                             int64_t most)
{
    size_t length = strnlen(text, max_t(int64_t, most, 0));
    if (!ptap_kernel_write(context, address, text, length) ||
        !ptap_kernel_write(context, address + length, "", 1))
        kernel_copy_fault(context, "string", address);
}
