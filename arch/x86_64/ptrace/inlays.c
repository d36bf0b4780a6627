/* Taking a stopped thread out of an inlay, on x86-64: see arch/x86_64/patch/inlay.c. */
#include "runner/ptrace/signals/inlays.h"
#include "machine/patch/jumps.h"

#include <unistd.h>

/* At the stack pointer. They are filled from the last. */
struct kept_words {
    uint64_t flags, rax;
};

_Static_assert(sizeof(struct kept_words) == INLAY_WORDS * sizeof(uint64_t), "an inlay's words");

static uint64_t *saved_registers(const struct inlay_stop *stop)
{
    return ptap_host(stop->context)->registers;
}

static void put_back(struct machine *machine, const struct inlay_stop *stop, struct kept_words kept)
{
    const struct inlay_place *place = stop->at.place;
    for (unsigned number = 0; number < PTAP_PC; number++)
        if (place->saved >> number & 1)
            machine_set_register(machine, number, saved_registers(stop)[number]);
    if (place->words > 0)
        machine_set_register(machine, PTAP_RAX, kept.rax);
    if (place->words > 1)
        machine->registers.eflags = (machine->registers.eflags & ~(uint64_t)PTAP_ARITHMETIC_FLAGS) |
                                    (ptap_machine_flags(kept.flags) & PTAP_ARITHMETIC_FLAGS);
    machine_move(machine,
                 stop->at.stub +
                     (place->stage == INLAY_BEFORE ? stop->at.inlay->twin : stop->at.inlay->end),
                 machine_sp(machine) + place->stack);
}

static void complete_context(const struct machine *machine, const struct inlay_stop *stop,
                             struct kept_words kept)
{
    uint64_t *registers = saved_registers(stop), sp = machine_sp(machine) + stop->at.place->stack;
    uint64_t pc = stop->at.bias + stop->at.inlay->address;
    for (unsigned number = 0; number < PTAP_PC; number++)
        if (!(stop->at.place->saved >> number & 1))
            registers[number] = machine_get_register(machine, number);
    if (stop->at.inlay->is_return && pread(stop->memory, &pc, sizeof pc, (off_t)sp) != sizeof pc)
        pc = 0;
    registers[PTAP_RAX] = kept.rax;
    registers[PTAP_SP] = sp;
    registers[PTAP_PC] = pc;
    ptap_host(stop->context)->site = stop->at.inlay->site;
    ptap_host(stop->context)->bias = stop->at.bias;
    ptap_thread(stop->context)->flags = kept.flags;
    ptap_thread(stop->context)->resume = stop->at.stub + stop->at.inlay->resume;
}

static uint64_t *return_slot(struct ptap_context *context)
{
    return (uint64_t *)ptap_thread(context) - 1;
}

void machine_finish_midway(struct machine *machine, struct ptap_context *context,
                           const struct ptap_landmarks *marks)
{
    *return_slot(context) = (uint64_t)marks->midway_end;
    machine_move(machine, ptap_thread(context)->step_next, ptap_thread(context)->step_spill);
}

void machine_leave_inlay(struct machine *machine, const struct inlay_stop *stop)
{
    const struct inlay_place *place = stop->at.place;
    struct ptap_thread *thread = ptap_thread(stop->context);
    struct kept_words kept = {0};
    size_t empty = sizeof kept - place->words * sizeof kept.rax;
    if (place->stage != INLAY_COMPLETED &&
        pread(stop->memory, (char *)&kept + empty, sizeof kept - empty,
              (off_t)(machine_sp(machine) + empty)) < 0)
        return;
    if (place->stage == INLAY_BEFORE || place->stage == INLAY_AFTER) {
        put_back(machine, stop, kept);
        return;
    }
    if (place->stage != INLAY_COMPLETED)
        complete_context(machine, stop, kept);
    if (place->stage == INLAY_WITHIN) {
        for (unsigned number = 0; number < PTAP_PC; number++)
            if (place->contexts >> number & 1)
                machine_set_register(machine, number, (uint64_t)stop->context);
        thread->step_next = stop->module->base + place->handler_pc;
        thread->step_spill = (uint64_t)return_slot(stop->context) - place->handler_depth;
    }
    machine_finish_midway(machine, stop->context, &stop->module->marks);
}
