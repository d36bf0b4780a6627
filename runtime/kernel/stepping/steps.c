/* itrace and btrace. A traced thread comes to ptap_step() before each instruction, and how it came
   there is told from the instruction before. Under a uprobe the event waits for that probe's
   handler, so that the probes at one address run in their order. */
#include "runtime/kernel/stepping/steps.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/processes/texts.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"
#include "runtime/kernel/stepping/steppers.h"

#include <asm/syscall.h>

/* The btrace sites come first, and NULL last. */
static const struct ptap_site **trace_sites;

#define EACH_TRACE_SITE(site) for (const struct ptap_site **(site) = trace_sites; *(site); (site)++)

bool ptap_steps_is_site_on(const struct ptap_site *site)
{
    return READ_ONCE(ptap_module.probe_states[site->probe].enabled) && !ptap_is_switched_off(site);
}

static bool is_on_for(const struct ptap_site *site, const struct ptap_process *process,
                      const struct ptap_stepper *stepper)
{
    return ptap_steps_is_site_on(site) && ptap_scope_has(site->scope, process) &&
           (!(site->flags & PTAP_SITE_CHOSEN) ||
            (stepper && READ_ONCE(stepper->chosen_in) == process->address_space));
}

static bool is_traced(const struct ptap_process *process, const struct ptap_stepper *stepper)
{
    if (!process || READ_ONCE(ptap_status.phase) > PTAP_PHASE_RUNNING)
        return false;
    EACH_TRACE_SITE(site)
    if (is_on_for(*site, process, stepper))
        return true;
    return false;
}

struct ptap_stepper *ptap_step_if_traced(struct task_struct *task)
{
    struct ptap_stepper *stepper = NULL;
    rcu_read_lock();
    if (!(task->flags & (PF_EXITING | PTAP_WORKER_FLAGS)) &&
        is_traced(ptap_process_of(task), ptap_stepper_of(task)) &&
        (stepper = ptap_stepper_for(task)))
        ptap_stepper_queue(stepper);
    rcu_read_unlock();
    return stepper;
}

/* What a breakpoint has replaced is still in the file. */
static void read_under_breakpoint(uint64_t address, uint8_t *bytes)
{
    struct file *file = NULL;
    loff_t offset = 0;
    if (mmap_read_lock_killable(current->mm))
        return;
    struct vm_area_struct *area = vma_lookup(current->mm, address);
    if (area && area->vm_file && !(area->vm_flags & (VM_WRITE | VM_SHARED)) &&
        S_ISREG(file_inode(area->vm_file)->i_mode) && area->vm_file->f_op->read_iter &&
        !area->vm_file->f_op->read) {
        file = get_file(area->vm_file);
        offset = address - area->vm_start + ((loff_t)area->vm_pgoff << PAGE_SHIFT);
    }
    mmap_read_unlock(current->mm);
    if (file) {
        kernel_read(file, bytes, sizeof(uprobe_opcode_t), &offset);
        fput(file);
    }
}

static size_t read_code(uint8_t *bytes, uint64_t address, size_t size)
{
    if (!copy_from_user(bytes, (const void __user *)address, size))
        return size;
    return max(access_process_vm(current, address, bytes, size, FOLL_FORCE), 0);
}

/* The next page is touched only if the instruction reaches into it. */
static void decode_step(struct ptap_stepper *stepper)
{
    const uprobe_opcode_t breakpoint = UPROBE_SWBP_INSN;
    uint8_t bytes[PTAP_LONGEST_INSTRUCTION];
    uint64_t address = stepper->step.address;
    size_t size =
        read_code(bytes, address, min_t(size_t, sizeof bytes, PAGE_SIZE - offset_in_page(address)));
    stepper->is_under_breakpoint =
        size >= sizeof breakpoint && memcmp(bytes, &breakpoint, sizeof breakpoint) == 0;
    if (stepper->is_under_breakpoint)
        read_under_breakpoint(address, bytes);
    stepper->decoded = ptap_decode(bytes, size);
    if (!stepper->decoded.length && size && size < sizeof bytes)
        stepper->decoded =
            ptap_decode(bytes, size + read_code(bytes + size, address + size, sizeof bytes - size));
    stepper->code = (struct ptap_code){min_t(size_t, stepper->decoded.length, sizeof bytes)};
    memcpy(stepper->code.bytes, bytes, stepper->code.length);
    stepper->text = NULL;
}

static void begin_step(struct ptap_stepper *stepper, const struct ptap_process *process,
                       struct pt_regs *registers, enum ptap_arrival arrival, uint64_t source)
{
    if (stepper->followed_in != process->address_space)
        stepper->interruption_count = 0;
    stepper->followed_in = process->address_space;
    stepper->step =
        (struct ptap_step){instruction_pointer(registers), user_stack_pointer(registers),
                           arrival ? source : 0, arrival};
    stepper->before = *registers;
    decode_step(stepper);
}

/* Finding the text may wait for the runner, so it comes before the handler has taken any lock. */
static bool find_text_of_step(struct ptap_stepper *stepper, struct ptap_event *event)
{
    if (!stepper->text)
        stepper->text = ptap_module.needs & PTAP_NEEDS_DISASSEMBLY
                            ? ptap_text_of(event, stepper->step.address, &stepper->code)
                            : "";
    return stepper->text;
}

static void run_trace_sites(struct ptap_stepper *stepper, struct ptap_event *event, uint32_t kinds)
{
    if (!stepper->step.arrival)
        kinds &= ~PTAP_KIND(BTRACE);
    EACH_TRACE_SITE(site)
    {
        if (!(kinds & 1U << (*site)->kind) || !ptap_is_running() ||
            !is_on_for(*site, event->process, stepper) ||
            (!event->context && !ptap_event_begin(event)))
            continue;
        if (find_text_of_step(stepper, event))
            ptap_event_run(event, *site);
        else if (ptap_is_running() && !fatal_signal_pending(current))
            atomic64_inc(&ptap_run.missed);
    }
}

static void fire_step(struct ptap_stepper *stepper, struct ptap_process *process,
                      struct pt_regs *registers, uint32_t kinds)
{
    struct ptap_event event = {.task = current, .process = process, .registers = registers};
    run_trace_sites(stepper, &event, kinds);
    if (event.context)
        ptap_event_end(&event);
}

static void report_step(struct ptap_stepper *stepper, struct ptap_process *process,
                        struct pt_regs *registers)
{
    if (!stepper->step.is_reported)
        fire_step(stepper, process, registers, PTAP_STEPPING_KINDS);
    stepper->step.is_reported = true;
}

/* An instruction that faults is an event again; one that a signal merely came before is not. */
void ptap_step_interrupt(struct ptap_stepper *stepper, struct pt_regs *registers, int signal)
{
    bool is_fault = signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
    bool is_waiting = stepper->followed_in && !stepper->has_run && !stepper->signalled_at;
    stepper->signalled_at = instruction_pointer(registers) ?: 1;
    if (!is_waiting || is_fault || !(stepper->step.is_reported || stepper->step.arrival))
        return;
    if (stepper->interruption_count == PTAP_MOST_INTERRUPTIONS)
        memmove(stepper->interruptions, stepper->interruptions + 1,
                --stepper->interruption_count * sizeof *stepper->interruptions);
    stepper->interruptions[stepper->interruption_count++] = stepper->step;
}

static void resume_interrupted(struct ptap_stepper *stepper, struct ptap_process *process,
                               struct pt_regs *registers)
{
    for (unsigned index = stepper->interruption_count; index--;) {
        const struct ptap_step *step = &stepper->interruptions[index];
        if (step->address == instruction_pointer(registers) &&
            step->stack == user_stack_pointer(registers)) {
            fire_step(stepper, process, registers, PTAP_KIND(BTRACE));
            stepper->step = *step;
            stepper->interruption_count = index;
            return;
        }
    }
}

static enum ptap_arrival arrival_at(const struct ptap_stepper *stepper, struct pt_regs *registers)
{
    const struct ptap_decoded *last = &stepper->decoded;
    if (last->effect == PTAP_EFFECT_SYSTEM_CALL &&
        ptap_machine_next_call(&stepper->before) == __NR_rt_sigreturn)
        return PTAP_ARRIVAL_SIGRETURN;
    if (last->arrival != PTAP_ARRIVAL_BRANCH)
        return last->arrival;
    bool is_taken = last->condition == PTAP_NO_CONDITION
                        ? instruction_pointer(registers) != stepper->step.address + last->length
                        : ptap_machine_jumps(registers, last->condition);
    return is_taken ? PTAP_ARRIVAL_BRANCH : PTAP_ARRIVAL_NONE;
}

/* A thread that is where it was, and has not branched there, is in the middle of an instruction
 * that repeats. */
static void catch_up(struct ptap_stepper *stepper, struct ptap_process *process,
                     struct pt_regs *registers)
{
    bool is_followed = stepper->followed_in == process->address_space;
    enum ptap_arrival arrival =
        is_followed && stepper->has_run ? arrival_at(stepper, registers) : PTAP_ARRIVAL_NONE;
    if (stepper->signalled_at) {
        begin_step(stepper, process, registers, PTAP_ARRIVAL_SIGNAL, stepper->signalled_at);
    } else if (!is_followed || arrival || instruction_pointer(registers) != stepper->step.address) {
        begin_step(stepper, process, registers, arrival, stepper->step.address);
        if (arrival == PTAP_ARRIVAL_SIGRETURN)
            resume_interrupted(stepper, process, registers);
    }
}

/* Work can run inside a system call, and before the kernel has decided whether to make it again. */
static bool is_inside_call(const struct ptap_stepper *stepper, struct pt_regs *registers)
{
    long result = syscall_get_return_value(current, registers);
    return syscall_get_nr(current, registers) != -1 &&
           ((result == -ENOSYS && !stepper->has_left_call) || result == -ERESTARTSYS ||
            result == -ERESTARTNOINTR || result == -ERESTARTNOHAND ||
            result == -ERESTART_RESTARTBLOCK);
}

static void forget_news(struct ptap_stepper *stepper)
{
    stepper->has_run = stepper->has_left_call = stepper->has_hit_breakpoint = false;
    stepper->signalled_at = 0;
}

bool ptap_step(struct ptap_stepper *stepper, struct pt_regs *registers)
{
    struct ptap_process *process = ptap_process_of(current);
    if (!is_traced(process, stepper) || !ptap_machine_is_native(registers)) {
        WRITE_ONCE(stepper->is_active, false);
        stepper->followed_in = 0;
        forget_news(stepper);
        return false;
    }
    /* The last step's event waited for a uprobe or a signal that never came: the breakpoint was
     * another's, or another thread took the signal. */
    if (stepper->has_run && stepper->followed_in == process->address_space)
        report_step(stepper, process, &stepper->before);
    if ((current->utask && current->utask->active_uprobe) || is_inside_call(stepper, registers))
        return false;
    bool has_raised_signal =
        (stepper->has_left_call || stepper->has_hit_breakpoint) && task_sigpending(current);
    catch_up(stepper, process, registers);
    forget_news(stepper);
    if (!stepper->is_under_breakpoint && !has_raised_signal)
        report_step(stepper, process, registers);
    stepper->before = *registers;
    return stepper->is_under_breakpoint || stepper->decoded.effect != PTAP_EFFECT_SYSTEM_CALL;
}

void ptap_steps_visit(struct ptap_event *event, bool is_call)
{
    struct ptap_stepper *stepper = trace_sites ? ptap_step_if_traced(current) : NULL;
    if (!stepper)
        return;
    if (stepper->followed_in != event->process->address_space ||
        stepper->step.address != instruction_pointer(event->registers)) {
        if (!ptap_sleep_begin(event))
            return;
        begin_step(stepper, event->process, event->registers,
                   is_call ? PTAP_ARRIVAL_CALL : PTAP_ARRIVAL_NONE, 0);
        ptap_sleep_end(event);
    }
    if (!stepper->step.is_reported)
        run_trace_sites(stepper, event, PTAP_STEPPING_KINDS);
    stepper->step.is_reported = stepper->has_run = true;
}

unsigned long ptap_steps_shared_sites_on(void)
{
    unsigned long sites = 0;
    EACH_TRACE_SITE(site)
    if (!((*site)->flags & PTAP_SITE_CHOSEN) && ptap_steps_is_site_on(*site))
        sites |= 1UL << (site - trace_sites) % BITS_PER_LONG;
    return sites;
}

bool ptap_steps_is_any_site(bool (*test)(const struct ptap_site *site))
{
    EACH_TRACE_SITE(site)
    if (test(*site))
        return true;
    return false;
}

bool ptap_steps_start(void)
{
    const struct ptap_site **sites = kvcalloc(ptap_module.site_count + 1, sizeof *sites, PTAP_GFP);
    if (!sites) {
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for itrace and btrace");
        return false;
    }
    size_t count = 0;
    PTAP_EACH_SITE(site)
    if (site->kind == PTAP_SITE_BTRACE)
        sites[count++] = site;
    PTAP_EACH_SITE(site)
    if (site->kind == PTAP_SITE_ITRACE)
        sites[count++] = site;
    smp_store_release(&trace_sites, sites);
    return true;
}

void ptap_steps_release(void)
{
    kvfree(trace_sites);
}

bool ptap_host_instruction(struct ptap_context *context,
                           struct ptap_traced_instruction *instruction)
{
    if (!(PTAP_STEPPING_KINDS & 1U << ptap_host(context)->site->kind))
        return false;
    const struct ptap_stepper *stepper = ptap_stepper_of(current);
    *instruction = (struct ptap_traced_instruction){stepper->text, stepper->decoded.length,
                                                    stepper->step.arrival, stepper->step.source};
    return true;
}

bool ptap_host_choose_thread(struct ptap_context *context, bool chosen)
{
    const struct ptap_event *event = ptap_event(context);
    if (!event->process || event->mode == PTAP_MODE_ATOMIC)
        return false;
    rcu_read_lock();
    struct ptap_stepper *stepper =
        chosen && trace_sites ? ptap_stepper_for(event->task) : ptap_stepper_of(event->task);
    if (stepper)
        WRITE_ONCE(stepper->chosen_in, chosen ? event->process->address_space : 0);
    rcu_read_unlock();
    return true;
}
