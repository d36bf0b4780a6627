/* The kernel's own stack, as text. */
#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/run/deferred.h"
#include "runtime/kernel/run/workers.h"

/* After the kernel's headers. */
#include "runtime/kernel/handlers/stacks.h"
#include "runtime/stacks/frame_text.h"

#include <linux/ctype.h>
#include <linux/kallsyms.h>

enum {
    LONGEST_KERNEL_LINE = KSYM_SYMBOL_LEN + 32,
};

void ptap_kernel_stack_addresses(struct ptap_context *context, char *result)
{
    uint64_t frames[PTAP_MOST_KERNEL_FRAMES];
    struct ptap_frame_text text = {result, ptap_limits.string_size, 0};
    unsigned count = ptap_event_kernel_stack(
        context, frames, min_t(unsigned, ptap_limits.backtrace, PTAP_MOST_KERNEL_FRAMES));
    if (ptap_host(context)->has_registers && !ptap_host(context)->sample)
        frames[0] = ptap_host(context)->registers[PTAP_PC];
    *result = 0;
    for (unsigned index = 0;
         index < count && text.length + sizeof "0x0123456789abcdef " <= text.size; index++) {
        ptap_frame_add_number(&text, "0x", frames[index], 16);
        ptap_frame_add(&text, " ");
    }
}

bool ptap_is_kernel_stack(const char *addresses)
{
    return (long)simple_strtoull(addresses, NULL, 16) < 0;
}

void ptap_kernel_stack_lines(struct ptap_context *context, char *result, const char *addresses)
{
    char *line = ptap_worker(context)->path, *end;
    BUILD_BUG_ON(LONGEST_KERNEL_LINE > PATH_MAX);
    if (result)
        *result = 0;
    for (; isxdigit(*addresses); addresses = skip_spaces(end)) {
        unsigned long address = simple_strtoull(addresses, &end, 16);
        size_t length = ptap_format(line, PATH_MAX, " 0x%lx : ", address);
        length += sprint_symbol(line + length, address);
        /* The kernel names a module in brackets, and itself not at all. */
        ptap_format(line + length, PATH_MAX - length,
                    line[length - 1] == ']' ? "\n" : " [kernel]\n");
        if (!result)
            ptap_output_string(context, line);
        else if (ptap_string_length(result) + ptap_string_length(line) < ptap_limits.string_size)
            ptap_string_append(result, line);
        else
            break;
    }
}
