/* Restartable sequences (rseq). The kernel aborts one when its thread goes on there after a stop.
   If the thread goes on elsewhere the sequence is forgotten, so then the supervisor aborts it. */
#include "runner/ptrace/space/sequences.h"

#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/new_linux.h"

#include <errno.h>
#include <linux/rseq.h>
#include <sched.h>
#include <sys/ptrace.h>

enum {
    MOST_PAGES_OF_STORAGE = 64,
};

/* struct rseq, whose last member here has had more than one type in the kernel's headers. */
struct area {
    uint32_t first_processor, processor;
    uint64_t sequence;
} __attribute__((aligned(32)));

static bool abort_if_in(struct thread *thread, const struct area *area)
{
    const struct machine *machine = thread_machine(thread);
    struct rseq_cs sequence;
    if (!area->sequence || area->sequence % sizeof sequence ||
        !space_read(thread->process->space, area->sequence, &sequence, sizeof sequence) ||
        sequence.version || sequence.post_commit_offset > UINT32_MAX ||
        machine_pc(machine) - sequence.start_ip >= sequence.post_commit_offset)
        return false;
    machine_move(thread_change(thread), sequence.abort_ip, machine_sp(machine));
    return true;
}

/* Before Linux 5.13 the kernel does not say where the area is. Those who use one keep it in the
   thread's own storage, which lies just above and below the thread pointer. Nothing else there
   names one processor twice and then a sequence around this very instruction. */
static void search_storage(struct thread *thread)
{
    struct area areas[PTAP_PAGE_SIZE / sizeof(struct area)];
    uint64_t top = machine_thread_pointer(thread_machine(thread)) / PTAP_PAGE_SIZE + 1;
    for (uint64_t index = 0; index < MOST_PAGES_OF_STORAGE; index++) {
        bool is_there =
            space_read(thread->process->space, (top - index) * PTAP_PAGE_SIZE, areas, sizeof areas);
        if (!is_there && index)
            return;
        for (const struct area *area = areas; is_there && area < areas + COUNT_OF(areas); area++)
            if (area->processor == area->first_processor && area->processor < CPU_SETSIZE &&
                abort_if_in(thread, area))
                return;
    }
}

void sequence_abort(struct thread *thread)
{
    struct rseq_configuration configuration = {0};
    struct area area;
    /* A sequence makes no system call. */
    if (machine_call_number(thread_machine(thread)) >= 0)
        return;
    if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->tid, sizeof configuration, &configuration) <
            0 &&
        errno == EIO)
        search_storage(thread);
    else if (configuration.rseq_abi_pointer &&
             space_read(thread->process->space, configuration.rseq_abi_pointer, &area, sizeof area))
        abort_if_in(thread, &area);
}
