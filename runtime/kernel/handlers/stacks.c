/* The kernel names an address here and now, since its module may be gone before the runner looks.
 */
#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/run/workers.h"

/* After the kernel's headers. */
#include "runtime/kernel/handlers/stacks.h"
#include "runtime/stacks/frame_text.h"
#include "runtime/stacks/stacks.h"

#include <linux/ctype.h>
#include <linux/kallsyms.h>

enum {
    LONGEST_KERNEL_LINE = KSYM_SYMBOL_LEN + 64,
};

static struct ptap_stack walk_kernel_stack(struct ptap_context *context, uint64_t most)
{
    struct ptap_stack stack = ptap_stack_new(context, most);
    if (stack.frames)
        stack.count = ptap_event_kernel_stack(context, stack.frames, stack.capacity);
    return stack;
}

/* Only the first frame of a kprobe is sure to be no return address, whose call lies before it. */
static unsigned mark_first_frame(struct ptap_context *context, uint64_t *frames, unsigned count)
{
    if (count && ptap_host(context)->site->kind == PTAP_SITE_KPROBE)
        frames[0] &= ~PTAP_FRAME_RETURNS;
    return count;
}

unsigned ptap_host_kernel_frames(struct ptap_context *context, uint64_t *frames, unsigned capacity)
{
    return mark_first_frame(context, frames, ptap_event_kernel_stack(context, frames, capacity));
}

void ptap_kernel_stack_addresses(struct ptap_context *context, char *result, uint64_t most)
{
    struct ptap_frame_text text = {result, ptap_limits.string_size, 0};
    struct ptap_stack stack = walk_kernel_stack(context, most);
    *result = 0;
    for (unsigned index = 0;
         index < stack.count && text.length + sizeof "0x0123456789abcdef " <= text.size; index++) {
        ptap_frame_add_number(&text, "0x", stack.frames[index], 16);
        ptap_frame_add(&text, " ");
    }
}

uint64_t ptap_kernel_stack_frame(struct ptap_context *context, uint64_t level)
{
    struct ptap_stack stack = walk_kernel_stack(context, level + 1);
    return level < stack.count ? stack.frames[level] : 0;
}

void ptap_kernel_stack_send(struct ptap_context *context)
{
    struct ptap_stack stack = walk_kernel_stack(context, 0);
    mark_first_frame(context, stack.frames, stack.count);
    ptap_stack_send(context, stack, PTAP_STACK_FILELINE);
}

bool ptap_is_kernel_stack(const char *addresses)
{
    return (long)simple_strtoull(addresses, NULL, 16) < 0;
}

/* The kernel writes "name+0x4/0x2a", and " [module]" unless it is its own; or else the address. The
   strings last until the context's next call. */
static struct ptap_frame_facts describe_kernel_address(struct ptap_context *context,
                                                       uint64_t address)
{
    char *rest = ptap_worker(context)->path + LONGEST_KERNEL_LINE;
    BUILD_BUG_ON(2 * LONGEST_KERNEL_LINE > PATH_MAX);
    sprint_symbol(rest, address);
    struct ptap_frame_facts facts = {.address = address, .symbol = strsep(&rest, "+")};
    if (!rest)
        return (struct ptap_frame_facts){.address = address};
    facts.offset = simple_strtoull(rest, &rest, 16);
    facts.size = simple_strtoull(rest + strlen("/"), &rest, 16);
    rest += *rest ? strlen(" [") : 0;
    facts.object = *rest ? strsep(&rest, "]") : "kernel";
    return facts;
}

static void add_kernel_symbol(struct ptap_frame_text *text, const struct ptap_frame_facts *facts,
                              bool with_size)
{
    if (facts->symbol)
        ptap_frame_add_symbol(text, facts, with_size);
    else
        ptap_frame_add_number(text, "0x", facts->address, 16);
    ptap_frame_add_object(text, facts);
}

void ptap_kernel_stack_lines(struct ptap_context *context, char *result, const char *addresses)
{
    struct ptap_stack stack =
        addresses ? ptap_stack_read(context, addresses) : walk_kernel_stack(context, 0);
    if (result)
        *result = 0;
    for (unsigned index = 0; index < stack.count; index++) {
        struct ptap_frame_text line = {ptap_worker(context)->path, LONGEST_KERNEL_LINE, 0};
        struct ptap_frame_facts facts =
            describe_kernel_address(context, ptap_frame_shown(stack.frames[index]));
        if (result && !addresses) {
            add_kernel_symbol(&line, &facts, false);
            ptap_frame_add(&line, "\n");
        } else {
            ptap_frame_add_line(&line, &facts, PTAP_STACK_FULL);
        }
        if (!result)
            ptap_output_string(context, line.bytes);
        else if (ptap_string_length(result) + line.length < ptap_limits.string_size)
            ptap_string_append(result, line.bytes);
        else
            break;
    }
}

void ptap_kernel_describe(struct ptap_context *context, char *result, uint64_t address,
                          bool is_whole)
{
    struct ptap_frame_text text = {result, ptap_limits.string_size, 0};
    struct ptap_frame_facts facts = describe_kernel_address(context, address);
    if (is_whole || !facts.symbol)
        add_kernel_symbol(&text, &facts, true);
    else
        ptap_frame_add(&text, facts.symbol);
}

const char *ptap_kernel_module_at(struct ptap_context *context, uint64_t address)
{
    return describe_kernel_address(context, address).object;
}
