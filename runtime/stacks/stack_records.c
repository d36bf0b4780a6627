/* Reads stacks from strings, and sends them to the runner. Nothing here walks, so a module that
   only sends snapshots links no unwinder. */
#include "runtime/core/output.h"
#include "runtime/stacks/language_frames.h"
#include "runtime/stacks/stacks.h"
#include "runtime/stacks/unwind_walk.h"

#define MOST_FRAMES ((PTAP_RECORD_MAX - sizeof(struct ptap_stack_record)) / sizeof(uint64_t))

static uint32_t frame_limit(void)
{
    uint32_t limit = ptap_limits.backtrace;
    return limit > MOST_FRAMES ? MOST_FRAMES : limit ? limit : 1;
}

static int digit_value(char character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    character |= 'a' - 'A';
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

/* Text has lost PTAP_FRAME_RETURNS, which every frame has but those that were interrupted. */
static void mark_returns(const struct ptap_image *image, struct ptap_stack *stack)
{
    bool interrupted = true;
    for (uint32_t index = 0; index < stack->count; index++) {
        uint64_t inside = stack->frames[index] - 1;
        const struct ptap_unwind_rule *rule = ptap_rule_in(ptap_mapping_at(image, inside), inside);
        bool is_signal = rule && rule->quick.kind == PTAP_RULE_SIGNAL;
        if (!interrupted && !is_signal &&
            ptap_frame_kind(stack->frames[index]) != PTAP_FRAME_LANGUAGE)
            stack->frames[index] |= PTAP_FRAME_RETURNS;
        interrupted = is_signal;
    }
}

static void parse_stack(struct ptap_context *context, const char *text, struct ptap_stack *stack)
{
    stack->count = 0;
    stack->end = PTAP_STACK_COMPLETE;
    while (*text && stack->end == PTAP_STACK_COMPLETE) {
        if (digit_value(*text) < 0) {
            if (*text == *PTAP_CUT_MARK || *text == *PTAP_BROKEN_MARK)
                stack->end = *text == *PTAP_CUT_MARK ? PTAP_STACK_CUT : PTAP_STACK_BROKEN;
            text++;
            continue;
        }
        uint64_t address = 0;
        for (text += text[0] == '0' && text[1] == 'x' ? 2 : 0; digit_value(*text) >= 0; text++)
            address = address << 4 | digit_value(*text);
        if (stack->count == stack->capacity)
            stack->end = PTAP_STACK_CUT;
        else
            stack->frames[stack->count++] = ptap_frame_address(address);
    }
    mark_returns(ptap_host_image(context), stack);
}

struct ptap_stack ptap_stack_new(struct ptap_context *context, uint64_t most)
{
    static struct ptap_state_key key;
    struct ptap_stack stack = {.capacity = most && most < frame_limit() ? most : frame_limit()};
    stack.frames = ptap_state(context, &key, frame_limit() * sizeof *stack.frames);
    return stack;
}

struct ptap_stack ptap_stack_read(struct ptap_context *context, const char *text)
{
    struct ptap_stack stack = ptap_stack_new(context, 0);
    if (stack.frames)
        parse_stack(context, text, &stack);
    return stack;
}

/* A stack goes out in full the first time, and from then on as its number. */
static void print_known(struct ptap_context *context, struct ptap_known_stack *known,
                        enum ptap_stack_style style)
{
    if (!ptap_stack_introduce(context, known)) {
        ptap_output_gap(context, ptap_outline_ending(PTAP_HAS_STACK));
        return;
    }
    struct ptap_stack_record *record = ptap_output_reserve(context, sizeof *record);
    *record = (struct ptap_stack_record){.style = style, .serial = known->record.serial};
    ptap_output_commit(context, PTAP_RECORD_STACK, sizeof *record);
}

void ptap_stack_send(struct ptap_context *context, struct ptap_stack stack,
                     enum ptap_stack_style style)
{
    if (!stack.count)
        return;
    struct ptap_known_stack *known = ptap_stack_intern(context, &stack);
    if (known) {
        print_known(context, known, style);
        return;
    }
    if (!ptap_language_frames_introduce(context, stack.frames, stack.count)) {
        ptap_output_gap(context, ptap_outline_ending(PTAP_HAS_STACK));
        return;
    }
    const struct ptap_image *image = ptap_host_image(context);
    size_t size = stack.count * sizeof *stack.frames;
    struct ptap_stack_record *record = ptap_output_reserve(context, sizeof *record + size);
    *record = (struct ptap_stack_record){image ? image->id : 0, style, stack.end, 0,
                                         ptap_host_fact(context, PTAP_FACT_PID)};
    memcpy(record->frames, stack.frames, size);
    ptap_output_commit(context, PTAP_RECORD_STACK, sizeof *record + size);
}

void ptap_print_stack_text(struct ptap_context *context, const char *text)
{
    struct ptap_known_stack *known = ptap_stack_of_key(text);
    if (known)
        print_known(context, known, PTAP_STACK_FULL);
    else
        ptap_stack_send(context, ptap_stack_read(context, text), PTAP_STACK_FULL);
}

struct ptap_known_stack *ptap_stack_of_text(struct ptap_context *context, const char *text)
{
    struct ptap_known_stack *known = ptap_stack_of_key(text);
    if (known)
        return known;
    struct ptap_stack stack = ptap_stack_read(context, text);
    return stack.frames ? ptap_stack_intern(context, &stack) : NULL;
}
