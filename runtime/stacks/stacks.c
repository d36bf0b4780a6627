/* What scripts do with the stack of their event, and stacks as strings. */
#include "runtime/stacks/stacks.h"

#include "runtime/core/strings.h"
#include "runtime/stacks/room.h"
#include "runtime/stacks/symbols.h"

static struct ptap_stack walk(struct ptap_context *context, const struct ptap_stack_start *start)
{
    struct ptap_stack stack = ptap_stack_new(context, 0);
    if (stack.frames)
        ptap_unwind(context, start, &stack);
    return stack;
}

/* For what counts callers, or computes with their addresses. */
static struct ptap_stack walk_natively(struct ptap_context *context, uint64_t most)
{
    struct ptap_stack stack = ptap_stack_new(context, most);
    stack.is_native = true;
    if (stack.frames)
        ptap_unwind(context, NULL, &stack);
    return stack;
}

void ptap_print_stack(struct ptap_context *context, const struct ptap_stack_start *start,
                      enum ptap_stack_style style)
{
    ptap_stack_send(context, walk(context, start), style);
}

/* Eight hexadecimal digits at once, the first of them in the lowest byte. */
static inline uint64_t eight_digits(uint32_t number)
{
    uint64_t spread = number;
    spread = (spread | spread << 16) & 0x0000ffff0000ffffULL;
    spread = (spread | spread << 8) & 0x00ff00ff00ff00ffULL;
    spread = (spread | spread << 4) & 0x0f0f0f0f0f0f0f0fULL;
    uint64_t letters = (spread + 0x0606060606060606ULL) >> 4 & 0x0101010101010101ULL;
    return __builtin_bswap64(spread + 0x3030303030303030ULL + letters * ('a' - '0' - 10));
}

enum {
    LONGEST_ADDRESS = sizeof "0x0123456789abcdef " - 1,
};

/* Needs room for LONGEST_ADDRESS bytes. Returns the end of what it wrote. */
static inline char *write_address(char *at, uint64_t address)
{
    unsigned unused = __builtin_clzll(address | 1) / 4;
    address <<= 4 * unused;
    uint64_t digits[] = {eight_digits(address >> 32), eight_digits(address)};
    __builtin_memcpy(at, "0x", 2);
    __builtin_memcpy(at + 2, digits, sizeof digits);
    at += 2 + sizeof digits - unused;
    *at = ' ';
    return at + 1;
}

/* Returns the length. The stack is cut where the room ends, leaving enough for the mark. */
static size_t write_addresses(char *destination, struct ptap_stack *stack)
{
    char *at = destination;
    for (uint32_t index = 0; index < stack->count; index++) {
        if (at - destination + LONGEST_ADDRESS + sizeof PTAP_CUT_MARK > ptap_limits.string_size) {
            stack->end = PTAP_STACK_CUT;
            break;
        }
        at = write_address(at, ptap_frame_shown(stack->frames[index]));
    }
    *at = 0;
    return at - destination;
}

static void write_stack(char *destination, struct ptap_stack stack)
{
    write_addresses(destination, &stack);
    if (stack.end != PTAP_STACK_COMPLETE)
        ptap_string_append(destination,
                           stack.end == PTAP_STACK_CUT ? PTAP_CUT_MARK : PTAP_BROKEN_MARK);
}

void ptap_stack_addresses(struct ptap_context *context, char *destination)
{
    write_stack(destination, walk(context, NULL));
}

void ptap_sample_kernel_addresses(struct ptap_context *context, char *destination)
{
    const struct ptap_sample *sample = ptap_host(context)->sample;
    write_stack(destination, (struct ptap_stack){.frames = (uint64_t *)sample->kernel_frames,
                                                 .count = sample->kernel_count});
}

static struct ptap_stack frames_of(struct ptap_known_stack *known)
{
    return (struct ptap_stack){.frames = known->record.frames,
                               .count = known->count,
                               .capacity = known->count,
                               .end = known->record.end};
}

enum {
    GUESS_BITS = 10,
};

/* A call from one place at one depth mostly has the stack that it had last time. NULL for other
   kinds of event. */
static inline struct ptap_known_stack **guess_for(struct ptap_context *context)
{
    static struct ptap_known_stack *guesses[1 << GUESS_BITS];
    const struct ptap_host_context *host = ptap_host(context);
    if (!host->has_registers ||
        (host->site->kind != PTAP_SITE_ENTRY && host->site->kind != PTAP_SITE_RETURN))
        return NULL;
    uint64_t place = host->registers[PTAP_PC] << 20 ^ host->registers[PTAP_SP];
    return &guesses[place * 0x9e3779b97f4a7c15ULL >> (64 - GUESS_BITS)];
}

/* The slots are known beforehand, so no load waits for the one before it. Only as much is read as
   an unwinding would. */
PTAP_INLINED bool is_right(struct ptap_context *context, const struct ptap_known_stack *guess)
{
    const struct ptap_return_slot *slot = __atomic_load_n(&guess->slots, __ATOMIC_ACQUIRE);
    if (!slot || guess->record.frames[0] != ptap_top_frame(context))
        return false;
    const struct ptap_image *image = ptap_host_image(context);
    if (!image || image->has_languages ||
        __atomic_load_n(&guess->checked_image, __ATOMIC_RELAXED) != image->id)
        return false;
    uint64_t top = ptap_top_stack_pointer(context), page = 0, found;
    const struct ptap_return_slot *end = slot + guess->count - 1;
    if (PTAP_HAS_LINK_REGISTER && slot->offset == PTAP_SLOT_IN_LINK &&
        ptap_machine_plain_address(ptap_host(context)->registers[PTAP_UNWIND_LINK]) !=
            slot++->address)
        return false;
    for (; slot < end; slot++)
        if (!ptap_host_load_next(context, &page, top + slot->offset, &found) ||
            ptap_machine_plain_address(found) != slot->address)
            return false;
    return true;
}

static PTAP_COLD void give_slots(struct ptap_context *context, struct ptap_known_stack *known)
{
    const struct ptap_image *image = ptap_host_image(context);
    if (__atomic_exchange_n(&known->was_repeated, true, __ATOMIC_RELAXED) || !image ||
        !ptap_find_return_slots(image, known->record.frames, known->count, NULL))
        return;
    struct ptap_return_slot *slots = ptap_stack_allocate((known->count - 1) * sizeof *slots);
    if (slots && ptap_find_return_slots(image, known->record.frames, known->count, slots))
        __atomic_store_n(&known->slots, slots, __ATOMIC_RELEASE);
}

/* `guess` may be NULL. */
static __attribute__((noinline)) struct ptap_known_stack *
unwind_to_known(struct ptap_context *context, struct ptap_known_stack **guess, char *destination)
{
    /* Not by walk(), whose result is copied in wider loads than it was stored in, which is slow. */
    struct ptap_stack stack = ptap_stack_new(context, 0);
    if (stack.frames)
        ptap_unwind(context, NULL, &stack);
    bool is_worth_it = stack.count && ptap_limits.string_size >= PTAP_STACK_KEY_SIZE;
    struct ptap_known_stack *known = is_worth_it ? ptap_stack_intern(context, &stack) : NULL;
    if (!known && destination)
        write_stack(destination, stack);
    if (!known || !guess || stack.end != PTAP_STACK_COMPLETE)
        return known;
    if (__atomic_load_n(guess, __ATOMIC_RELAXED) != known)
        __atomic_store_n(guess, known, __ATOMIC_RELEASE);
    else if (!__atomic_load_n(&known->was_repeated, __ATOMIC_RELAXED))
        give_slots(context, known);
    return known;
}

/* A stack that cannot be interned is written to `destination`, unless that is NULL. */
PTAP_INLINED struct ptap_known_stack *find_known(struct ptap_context *context, char *destination)
{
    struct ptap_known_stack **guess = guess_for(context);
    struct ptap_known_stack *known = guess ? __atomic_load_n(guess, __ATOMIC_ACQUIRE) : NULL;
    return known && is_right(context, known) ? known : unwind_to_known(context, guess, destination);
}

void ptap_stack_key(struct ptap_context *context, char *destination)
{
    struct ptap_known_stack *known = find_known(context, destination);
    if (known)
        ptap_stack_write_key(known, destination);
}

struct ptap_known_stack *ptap_stack_known(struct ptap_context *context)
{
    return find_known(context, NULL);
}

void ptap_stack_key_text(struct ptap_context *context, char *destination, const char *key)
{
    struct ptap_known_stack *known = ptap_stack_of_key(key);
    (void)context;
    if (known)
        write_stack(destination, frames_of(known));
    else
        ptap_string_copy(destination, key);
}

void ptap_stack_first_addresses(struct ptap_context *context, char *destination, uint64_t count)
{
    struct ptap_stack stack = walk_natively(context, count);
    size_t length = write_addresses(destination, &stack);
    destination[length ? length - 1 : 0] = 0;
}

static void add_simple_line(struct ptap_frame_text *text, struct ptap_frame_facts *facts)
{
    for (const char *at = facts->object; at && *at; at++)
        if (*at == '/')
            facts->object = at + 1;
    if (facts->symbol)
        ptap_frame_add_symbol(text, facts, false);
    else
        ptap_frame_add_number(text, "0x", facts->address, 16);
    ptap_frame_add_object(text, facts);
    ptap_frame_add(text, "\n");
}

static void add_lines(struct ptap_frame_text *text, const struct ptap_image *image, uint64_t frame,
                      bool simple)
{
    struct ptap_frame_facts facts;
    do {
        ptap_describe_in(image, frame, &facts);
        if (simple && !facts.language)
            add_simple_line(text, &facts);
        else
            ptap_frame_add_line(text, &facts, simple ? PTAP_STACK_BRIEF : PTAP_STACK_FULL);
    } while ((frame = facts.inlined_in));
}

void ptap_stack_lines(struct ptap_context *context, char *destination, const char *text,
                      bool simple)
{
    static const char too_long[] = " (stack cut: longer than MAXSTRINGLEN)\n";
    struct ptap_known_stack *known = text ? ptap_stack_of_key(text) : NULL;
    struct ptap_stack stack = known  ? frames_of(known)
                              : text ? ptap_stack_read(context, text)
                                     : walk(context, NULL);
    const struct ptap_image *image =
        known && known->image ? known->image : ptap_host_image(context);
    struct ptap_frame_text lines = {destination, ptap_limits.string_size, 0};
    size_t marked_length = 0; /* of the whole lines after which the note would fit */
    for (uint32_t index = 0; index < stack.count && lines.length + 1 < lines.size; index++) {
        add_lines(&lines, image, stack.frames[index], simple);
        if (lines.length + sizeof too_long <= lines.size)
            marked_length = lines.length;
    }
    ptap_frame_add(&lines, ptap_stack_end_line(stack.end));
    if (lines.length + 1 == lines.size) {
        lines.length = marked_length;
        ptap_frame_add(&lines, too_long);
    }
}

uint64_t ptap_stack_frame(struct ptap_context *context, uint64_t level)
{
    struct ptap_stack stack = walk_natively(context, level + 1);
    return level < stack.count ? stack.frames[level] : 0;
}

bool ptap_called_from_site(struct ptap_context *context)
{
    extern const struct ptap_module ptap_module;
    const struct ptap_site *site = ptap_host(context)->site;
    uint32_t range_count = (uint32_t)site->spread, depth = site->spread >> 32;
    if (!range_count || site->flags & PTAP_SITE_TRACE)
        return true;
    /* At an inlined callee or a return, the top frame may be the caller's already. */
    struct ptap_stack stack = walk_natively(context, depth + (site->kind != PTAP_SITE_RETURN));
    const struct ptap_range *ranges = ptap_module.ranges + site->parameter;
    for (uint32_t level = site->kind == PTAP_SITE_ENTRY; level < stack.count; level++) {
        uint64_t address = ptap_frame_inside(stack.frames[level]) - ptap_host(context)->bias;
        for (uint32_t index = 0; index < range_count; index++)
            if (ranges[index].start <= address && address < ranges[index].end)
                return true;
    }
    return false;
}
