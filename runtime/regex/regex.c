/* Runs regular expressions, in time linear in the subject. Groups are found only once they are
   asked for, by following all paths through the steps at once: the match is the leftmost and then
   the longest, and among those the one that makes the greediest choices. */
#include "runtime/regex/regex.h"

#include "runtime/core/strings.h"

#define UNSET 0xffffffffU
#define RESTORE 0x80000000U

/* Each thread is the number of a step and then its bounds. */
struct threads {
    uint32_t *words;
    uint32_t count;
};

struct machine {
    const struct ptap_regex *regex;
    const char *subject;
    uint32_t bound_count;
    uint32_t *best, *fresh; /* bounds */
    uint32_t *marks;        /* for each step, 1 more than the position at which it was last met */
    uint32_t *stack;        /* pairs: a step and nothing, or RESTORE with a bound and its value */
    struct threads now, next;
};

struct last_match {
    const struct ptap_regex *regex; /* NULL before the first */
    bool succeeded;
    const uint32_t *bounds; /* in the workspace; NULL until they are found */
    char subject[];
};

static uint32_t *thread_at(const struct machine *machine, const struct threads *threads,
                           uint32_t index)
{
    return threads->words + (size_t)index * (1 + machine->bound_count);
}

/* Follows one path up to a step that takes a byte or matches, and stacks the other ways. */
static uint32_t *follow(struct machine *machine, uint32_t *top, uint32_t index, uint32_t position,
                        uint32_t *bounds)
{
    while (machine->marks[index] != position + 1) {
        machine->marks[index] = position + 1;
        const struct ptap_regex_step *step = &machine->regex->steps[index++];
        if (step->operation == PTAP_REGEX_SPLIT) {
            *top = step->second;
            top += 2;
            index = step->first;
        } else if (step->operation == PTAP_REGEX_JUMP) {
            index = step->first;
        } else if (step->operation == PTAP_REGEX_SAVE) {
            *top++ = RESTORE | step->first;
            *top++ = bounds[step->first];
            bounds[step->first] = position;
        } else if (step->operation == PTAP_REGEX_BEGIN) {
            if (position)
                break;
        } else if (step->operation == PTAP_REGEX_END) {
            if (machine->subject[position])
                break;
        } else {
            uint32_t *thread = thread_at(machine, &machine->next, machine->next.count++);
            thread[0] = index - 1;
            memcpy(thread + 1, bounds, machine->bound_count * sizeof *bounds);
            break;
        }
    }
    return top;
}

static void add_threads(struct machine *machine, uint32_t index, uint32_t position,
                        uint32_t *bounds)
{
    uint32_t *top = follow(machine, machine->stack, index, position, bounds);
    while (top != machine->stack) {
        top -= 2;
        if (top[0] & RESTORE)
            bounds[top[0] & ~RESTORE] = top[1];
        else
            top = follow(machine, top, top[0], position, bounds);
    }
}

static void advance(struct machine *machine, uint32_t position)
{
    for (uint32_t i = 0; i < machine->now.count; i++) {
        uint32_t *thread = thread_at(machine, &machine->now, i);
        uint32_t *bounds = thread + 1;
        if (bounds[0] > machine->best[0])
            return;
        const struct ptap_regex_step *step = &machine->regex->steps[thread[0]];
        if (step->operation == PTAP_REGEX_MATCH)
            memcpy(machine->best, bounds, machine->bound_count * sizeof *bounds);
        else if (ptap_regex_set_has(&machine->regex->sets[step->first], machine->subject[position]))
            add_threads(machine, thread[0] + 1, position + 1, bounds);
    }
}

static struct machine lay_out(const struct ptap_regex *regex, const char *subject,
                              uint32_t *workspace)
{
    struct machine machine = {regex, subject, 2 * regex->group_count, .best = workspace};
    machine.fresh = machine.best + machine.bound_count;
    machine.marks = machine.fresh + machine.bound_count;
    machine.stack = machine.marks + regex->step_count;
    machine.now.words = machine.stack + 2 * (size_t)regex->step_count;
    machine.next.words = thread_at(&machine, &machine.now, regex->step_count);
    memset(machine.best, 0xff, 2 * sizeof(uint32_t) * machine.bound_count);
    memset(machine.marks, 0, sizeof(uint32_t) * regex->step_count);
    return machine;
}

/* Returns the bounds of the groups; or NULL if there is no match, or after raising an error. */
static const uint32_t *find(struct ptap_context *context, const struct ptap_regex *regex,
                            const char *subject)
{
    static struct ptap_state_key key;
    uint32_t *workspace = ptap_state(context, &key, ptap_limits.regex_size);
    if (!workspace)
        return NULL;
    struct machine machine = lay_out(regex, subject, workspace);
    for (uint32_t position = 0;; position++) {
        if (machine.best[0] == UNSET)
            add_threads(&machine, 0, position, machine.fresh);
        else if (!machine.next.count)
            break;
        struct threads spent = {machine.now.words, 0};
        machine.now = machine.next;
        machine.next = spent;
        advance(&machine, position);
        if (!subject[position])
            break;
    }
    return machine.best[0] == UNSET ? NULL : machine.best;
}

bool ptap_regex_test(struct ptap_context *context, const struct ptap_regex *regex,
                     const char *subject)
{
    if (!regex->transitions)
        return find(context, regex, subject);
    uint32_t state = PTAP_REGEX_START;
    while (state >= PTAP_REGEX_START)
        state = regex->transitions[state * regex->class_count +
                                   regex->classes[(unsigned char)*subject++]];
    return state == PTAP_REGEX_ACCEPTED;
}

static struct last_match *last_match(struct ptap_context *context)
{
    static struct ptap_state_key key;
    return ptap_state(context, &key, sizeof(struct last_match) + ptap_limits.string_size);
}

bool ptap_regex_match(struct ptap_context *context, const struct ptap_regex *regex,
                      const char *subject)
{
    struct last_match *last = last_match(context);
    if (!last)
        return false;
    last->regex = regex;
    last->bounds = NULL;
    last->succeeded = ptap_regex_test(context, regex, subject);
    if (last->succeeded)
        ptap_string_copy(last->subject, subject);
    return last->succeeded;
}

int64_t ptap_regex_group_count(struct ptap_context *context)
{
    const struct last_match *last = last_match(context);
    if (last && last->succeeded)
        return last->regex->group_count;
    ptap_error(context, "Attempted to get subexpression count from failed match");
    return 0;
}

void ptap_regex_group(struct ptap_context *context, int64_t number, char *destination)
{
    struct last_match *last = last_match(context);
    destination[0] = '\0';
    if (!last || !last->regex || (uint64_t)number >= last->regex->group_count) {
        ptap_error(context, "Attempted to get nonexistent subexpression %lld", (long long)number);
        return;
    }
    if (last->succeeded && !last->bounds)
        last->bounds = find(context, last->regex, last->subject);
    if (!last->bounds) {
        ptap_error(context, "Attempted to get subexpression %lld from failed match",
                   (long long)number);
        return;
    }
    uint32_t start = last->bounds[2 * number], end = last->bounds[2 * number + 1];
    if (start != UNSET && end != UNSET)
        ptap_string_from_bytes(destination, last->subject + start, end - start);
}
