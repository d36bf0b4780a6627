/* Follows the arm64 code of the Go runtime's functions that switch stacks. */
#include "binary/unwind/go_frames.h"

#include "arch/aarch64/binary/instruction.h"
#include "arch/aarch64/binary/operation.h"

#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    OLD_STACK_POINTER = 2, /* asmcgocall's register for it */
    CALLERS_LINK = 3,      /* morestack's register for that of the function which needs the room */
    INJECTED_FRAME = 16,   /* where a signal handler that makes up a call keeps the link register */
};

static bool is_injected(const struct go_function *function)
{
    return strcmp(function->name, "runtime.asyncPreempt") == 0 ||
           strcmp(function->name, "runtime.sigpanic") == 0;
}

bool go_needs_own_rules(const struct go_function *function)
{
    return function->flags & GO_SWITCHES_STACK || is_injected(function);
}

/* systemstack compares the running goroutine with m.gsignal, m.g0 and then m.curg. */
uint32_t go_find_current_goroutine(const struct binary *binary, const struct go_function *function)
{
    uint32_t offset = 0;
    struct a64_operation previous = {0};
    if (go_manner_of(function->name) != GO_SYSTEMSTACK)
        return 0;
    INSTRUCTION_EACH (each, binary, function->start, function->end) {
        struct a64_operation operation = a64_operation_of(each.encoding.word);
        if (operation.sets_flags && operation.reads & a64_bit(PTAP_GOROUTINE) &&
            previous.kind == A64_LOAD)
            offset = previous.constant;
        previous = operation;
    }
    return offset;
}

struct journey {
    enum go_manner manner;
    uint32_t current_goroutine, saved_link;
    bool is_away, has_called;
    bool lacks_frame_pointer; /* an epilogue has just given it back */
};

static void follow(struct journey *journey, const struct a64_operation *operation)
{
    bool is_for_good = journey->manner == GO_MORESTACK || journey->manner == GO_NEVER_RETURNS;
    journey->lacks_frame_pointer = operation->writes & a64_bit(A64_FP);
    if (operation->kind == A64_STORE && operation->source == PTAP_GOROUTINE &&
        operation->value == CALLERS_LINK)
        journey->saved_link = operation->constant;
    if (is_for_good) {
        journey->is_away |= operation->value == PTAP_GOROUTINE && operation->kind == A64_LOAD;
    } else if (operation->value == A64_SP && operation->source != A64_SP) {
        journey->is_away =
            !(journey->is_away && (journey->manner == GO_SYSTEMSTACK || journey->has_called));
        journey->has_called = false;
    }
}

static struct inferred_row row_away(const struct journey *journey, uint32_t depth)
{
    struct inferred_row row = {.shape = shape_of_go_frame(depth)};
    switch (journey->manner) {
    case GO_NEVER_RETURNS:
        return (struct inferred_row){.shape.is_outermost = true};
    case GO_ASMCGOCALL:
        row.detour = journey->has_called ? GO_BY_SLOTS : GO_BY_REGISTER;
        row.offset = journey->has_called ? WORD : OLD_STACK_POINTER;
        return row;
    case GO_MORESTACK:
        row = (struct inferred_row){.shape = shape_at_entry, .second_offset = journey->saved_link};
        /* fall through */
    case GO_SYSTEMSTACK:
        row.detour =
            journey->manner == GO_MORESTACK ? GO_TO_GOROUTINE_CALLER : GO_TO_GOROUTINE_FRAME;
        row.offset = journey->current_goroutine;
        return row.offset ? row : (struct inferred_row){0};
    case GO_KEEPS_FRAME_POINTER:
        if (depth && !journey->lacks_frame_pointer)
            row.shape.from_frame = row.shape.from_stack + WORD;
    }
    return row;
}

static struct inferred_row row_injected(uint32_t depth)
{
    struct frame_shape shape = shape_of_go_frame(depth);
    shape.from_stack += INJECTED_FRAME;
    shape.saved[A64_FP] -= depth ? INJECTED_FRAME : 0;
    shape.saved[A64_LINK] -= depth ? INJECTED_FRAME : 0;
    return (struct inferred_row){
        .shape = shape, .detour = GO_TO_INTERRUPTED, .offset = INJECTED_FRAME};
}

void go_add_switching_frames(const struct binary *binary, struct go_function *function,
                             uint32_t current_goroutine, inferred_rows *rows)
{
    struct journey journey = {.manner = go_manner_of(function->name),
                              .current_goroutine = current_goroutine};
    struct go_stretch depth = go_stretch_before(function);
    while (go_stretch_next(function, &function->stack_program, &depth))
        INSTRUCTION_EACH (each, binary, depth.start, depth.end) {
            struct a64_operation operation = a64_operation_of(each.encoding.word);
            journey.has_called |= journey.is_away && journey.manner == GO_ASMCGOCALL &&
                                  each.flow == FLOW_INDIRECT_CALL;
            struct inferred_row row = {0};
            if (depth.value >= 0)
                row = is_injected(function) ? row_injected(depth.value)
                      : journey.is_away
                          ? row_away(&journey, depth.value)
                          : (struct inferred_row){.shape = shape_of_go_frame(depth.value)};
            row.start = each.address;
            row.end = instruction_end(&each);
            VECTOR_PUSH(rows, row);
            follow(&journey, &operation);
        }
}
