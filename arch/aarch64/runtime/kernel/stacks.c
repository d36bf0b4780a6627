/* The kernel's own stack, by its frame pointers. The kernel's unwinder is not exported on arm64. */
#include "runtime/kernel/run/machine.h"

#include "machine/abi/unwind.h"

#include <linux/kprobes.h>
#include <linux/uaccess.h>

enum {
    LONGEST_LOOK = 48, /* instructions */
};

noinline void ptap_machine_note_frame(struct pt_regs *saved)
{
    unsigned long *frame = __builtin_frame_address(0);
    saved->regs[PTAP_FP] = frame[0];
    saved->regs[PTAP_LR] = 0;
    saved->pc = ptap_machine_plain_address(frame[1]);
    saved->sp = (unsigned long)(frame + 2);
    saved->pstate = PSR_MODE_EL1h;
}

/* Whether the code at `pc` has no frame record, so that only x30 tells of its caller: it is seen to
   make one or to return, before it calls or takes one down. */
static bool lacks_record(unsigned long pc)
{
    uint32_t word;
    for (unsigned count = 0; count < LONGEST_LOOK; count++) {
        if (get_kernel_nofault(word, (const uint32_t *)pc) || word >> 26 == 0x25 || /* bl */
            (word & 0xfefff000) == 0xd63f0000 ||                                    /* blr */
            (word & 0xfe407c1f) == 0xa840781d) /* ldp x29, x30 */
            return false;
        if ((word & 0xffc003ff) == 0x910003fd ||
            (word & 0xfffff000) == 0xd65f0000) /* add x29, sp; ret */
            return true;
        pc += word >> 26 == 0x05 ? sign_extend32(word, 25) * 4L : 4; /* b */
    }
    return false;
}

/* A kretprobe puts its trampoline in a return address's place, and notes the true one with the
   frame pointer that its function was called with. */
static unsigned long past_kretprobe(unsigned long address, unsigned long frame_pointer)
{
#if defined CONFIG_KRETPROBES && !defined CONFIG_KRETPROBE_ON_RETHOOK
    struct kretprobe_instance *instance;
    llist_for_each_entry(instance, current->kretprobe_instances.first,
                         llist) if ((unsigned long)instance->fp == frame_pointer) address =
        (unsigned long)instance->ret_addr;
#endif
    return address;
}

static unsigned add_callers(struct task_struct *task, unsigned long frame_pointer, uint64_t *frames,
                            unsigned count, unsigned capacity)
{
    for (unsigned long record[2]; count < capacity; frame_pointer = record[0]) {
        if (frame_pointer % sizeof *record || (long)frame_pointer >= 0 ||
            copy_from_kernel_nofault(record, (const void *)frame_pointer, sizeof record) ||
            (long)ptap_machine_plain_address(record[1]) >= 0)
            break;
        frames[count] = ptap_machine_plain_address(record[1]);
        if (task == current)
            frames[count] = past_kretprobe(frames[count], record[0]);
        count++;
    }
    return count;
}

unsigned ptap_machine_kernel_stack(struct pt_regs *saved, uint64_t *frames, unsigned capacity)
{
    unsigned count = 0;
    frames[count++] = saved->pc;
    if (count < capacity && saved->regs[PTAP_LR] && saved->regs[PTAP_LR] != saved->pc &&
        lacks_record(saved->pc))
        frames[count++] = ptap_machine_plain_address(saved->regs[PTAP_LR]);
    return add_callers(current, saved->regs[PTAP_FP], frames, count, capacity);
}

unsigned ptap_machine_sleeping_stack(struct task_struct *task, uint64_t *frames, unsigned capacity)
{
    if (capacity)
        *frames = ptap_machine_plain_address(thread_saved_pc(task));
    return capacity ? add_callers(task, thread_saved_fp(task), frames, 1, capacity) : 0;
}
