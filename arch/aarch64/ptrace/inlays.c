/* Taking a stopped thread out of an inlay, on arm64: see arch/aarch64/patch/inlay.c. */
#include "runner/ptrace/signals/inlays.h"

#include "machine/patch/fast_path.h"
#include "machine/patch/jumps.h"

#include <unistd.h>

#define CONDITION_FLAGS 0xf0000000ULL
#define ADDRESS_MASK ((1ULL << 48) - 1) /* above it, a return address may be signed */

/* Copies the program's values of the kept registers. False if they cannot be read. */
static bool read_kept(const struct machine *machine, const struct inlay_stop *stop,
                      uint64_t *registers)
{
    uint32_t kept = stop->at.place->saved;
    uint64_t words[PTAP_SP];
    ssize_t size = inlay_kept_offset(kept, PTAP_SP);
    if (pread(stop->memory, words, size, (off_t)machine_sp(machine)) != size)
        return false;
    for (unsigned number = 0; number < PTAP_SP; number++)
        if (kept >> number & 1)
            registers[number] = words[inlay_kept_offset(kept, number) / sizeof *words];
    return true;
}

static void put_back(struct machine *machine, const struct inlay_stop *stop)
{
    const struct inlay_place *place = stop->at.place;
    uint64_t registers[PTAP_SP];
    if (place->words >= INLAY_KEEPS_REGISTERS && !read_kept(machine, stop, registers))
        return;
    if (place->words == INLAY_KEEPS_FLAGS)
        machine->registers.pstate = (machine->registers.pstate & ~CONDITION_FLAGS) |
                                    machine_get_register(machine, INLAY_FLAGS);
    for (unsigned number = 0; place->words >= INLAY_KEEPS_REGISTERS && number < PTAP_SP; number++)
        if (place->saved >> number & 1)
            machine_set_register(machine, number, registers[number]);
    machine_move(machine,
                 stop->at.stub +
                     (place->stage == INLAY_BEFORE ? stop->at.inlay->twin : stop->at.inlay->end),
                 machine_sp(machine) + place->stack);
}

/* An exit has put x29 and x30 in the context already. */
static bool complete_context(const struct machine *machine, const struct inlay_stop *stop)
{
    struct ptap_host_context *host = ptap_host(stop->context);
    unsigned live = stop->at.place->stage == INLAY_WITHIN ? PTAP_SP : PTAP_FP;
    for (unsigned number = 0; number < live; number++)
        host->registers[number] = machine_get_register(machine, number);
    if (!read_kept(machine, stop, host->registers))
        return false;
    host->registers[PTAP_SP] = machine_sp(machine) + stop->at.place->stack;
    host->registers[PTAP_PC] = stop->at.inlay->is_return ? host->registers[PTAP_LR] & ADDRESS_MASK
                                                         : stop->at.bias + stop->at.inlay->address;
    host->site = stop->at.inlay->site;
    host->bias = stop->at.bias;
    ptap_thread(stop->context)->flags = machine_get_register(machine, INLAY_FLAGS);
    return true;
}

static void enter_handler(struct machine *machine, const struct inlay_stop *stop,
                          struct inlay_exit exit)
{
    struct ptap_thread *thread = ptap_thread(stop->context);
    uint64_t *frame = (uint64_t *)((char *)thread - exit.depth);
    uint64_t end = (uint64_t)stop->module->marks.midway;
    thread->resume = stop->at.stub + stop->at.inlay->resume;
    for (unsigned number = 0; number < INLAY_LOCALS; number++)
        if (exit.contexts >> number & 1)
            machine_set_register(machine, number, (uint64_t)stop->context);
    if (exit.contexts & PATH_HAS_RECORD)
        frame[1] = end;
    machine_set_register(machine, PTAP_FP, (uint64_t)frame);
    machine_set_register(machine, PTAP_LR, end);
    machine_move(machine, exit.goal, (uint64_t)frame);
}

void machine_leave_inlay(struct machine *machine, const struct inlay_stop *stop)
{
    const struct inlay_place *place = stop->at.place;
    struct inlay_exit exit = {stop->module->base + place->handler_pc, place->handler_depth,
                              place->contexts};
    if (place->stage == INLAY_BEFORE || place->stage == INLAY_AFTER) {
        put_back(machine, stop);
        return;
    }
    uint64_t record =
        machine_get_register(machine, place->stage == INLAY_EXITING ? PTAP_LR : INLAY_LOCALS);
    /* The record lies in the target's memory, where the program could have changed it. */
    if (place->stage != INLAY_WITHIN &&
        (pread(stop->memory, &exit, sizeof exit, (off_t)record) != sizeof exit ||
         exit.depth > PTAP_PAGE_SIZE))
        return;
    if (place->stage == INLAY_COMPLETED || complete_context(machine, stop))
        enter_handler(machine, stop, exit);
}

/* An inlay goes straight into its handler, so there is no code between those landmarks. */
void machine_finish_midway(struct machine *machine, struct ptap_context *context,
                           const struct ptap_landmarks *marks)
{
    (void)machine, (void)context, (void)marks;
}
