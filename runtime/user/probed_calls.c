/* The hooks before and after a system call that has probes. */
#include "runtime/core/context.h"
#include "runtime/user/internal.h"

enum {
    ATTENTION_POLL = 10 * 1000 * 1000,
};

/* It ends early for a signal that has an effect, or a detach. */
static __attribute__((noinline)) void delay(struct ptap_context *context)
{
    const struct ptap_thread *thread = ptap_thread(context);
    uint64_t length = ptap_host(context)->call_orders.delay;
    int64_t start = ptap_host_nanoseconds(context, PTAP_CLOCK_MONOTONIC);
    uint32_t never = 0;
    for (uint64_t passed = 0;
         passed < length && ptap_is_attended(thread) && !LOAD(&thread->attention);
         passed = ptap_host_nanoseconds(context, PTAP_CLOCK_MONOTONIC) - start)
        ptap_sleep_on(&never, 0,
                      length - passed < ATTENTION_POLL ? (long)(length - passed) : ATTENTION_POLL);
    ptap_host(context)->call_orders.delay = 0;
}

static inline __attribute__((always_inline)) void run_sites(struct ptap_context *context,
                                                            enum ptap_call_side side)
{
    const struct ptap_thread *thread = ptap_thread(context);
    const struct ptap_call_sites *table = thread->process->call_sites;
    if (__builtin_expect(!table, 0))
        return;
    for (const struct ptap_site *const *site =
             table->sites + table->lists[side][ptap_call_place(thread->syscall_number)];
         *site; site++)
        ptap_run_site(context, *site);
    if (side == PTAP_CALL_ENTRY && __builtin_expect(ptap_host(context)->call_orders.delay != 0, 0))
        delay(context);
}

void ptap_probe_call_as_secondary(struct ptap_context *context, const struct ptap_action *action)
{
    run_sites(context, action->kind == PTAP_HOOK_SYSCALL ? PTAP_CALL_ENTRY : PTAP_CALL_RETURN);
}

static __attribute__((noinline)) void visit_secondaries(struct ptap_context *context,
                                                        enum ptap_call_side side)
{
    struct ptap_action action = {.kind = side == PTAP_CALL_ENTRY ? PTAP_HOOK_SYSCALL
                                                                 : PTAP_HOOK_SYSCALL_RETURN};
    for (unsigned number = 1; number < PTAP_MOST_TENANTS; number++) {
        action.tenant = ptap_user_host.secondaries[number].tag;
        if (ptap_thread(context)->process->call_tenants >> number & 1 && action.tenant)
            ptap_visit_secondary(context, NULL, &action);
    }
}

static inline __attribute__((always_inline)) void report(struct ptap_context *context,
                                                         enum ptap_call_side side, int32_t number)
{
    struct ptap_thread *thread = ptap_thread(context);
    thread->syscall_number = number;
    if (thread->tenants & 1)
        run_sites(context, side);
    if (__builtin_expect(thread->tenants > 1, 0))
        visit_secondaries(context, side);
}

/* This call does not come back, so its return is reported beforehand, with what the signal's frame
   has in the register for a result. */
static __attribute__((noinline)) void report_sigreturn(struct ptap_context *context)
{
    uint64_t *registers = ptap_host(context)->registers;
    if (ptap_host_read(context, &registers[PTAP_CALL_RESULT],
                       registers[PTAP_SP] + PTAP_SIGNAL_FRAME_RESULT, sizeof *registers))
        report(context, PTAP_CALL_RETURN, PTAP_CALL_RT_SIGRETURN);
    registers[PTAP_CALL_NUMBER] = PTAP_CALL_RT_SIGRETURN;
}

static __attribute__((noinline)) void show_if_need_be(struct ptap_context *context, uint16_t flags,
                                                      int32_t number)
{
    const uint64_t *registers = ptap_host(context)->registers;
    const struct ptap_process *process = ptap_thread(context)->process;
    uint64_t start = registers[PTAP_CALL_FIRST_ARGUMENT];
    bool is_under_net = ptap_remap_of(number) == PTAP_REMAP_PROTECTING &&
                        start >= process->net.start &&
                        start + registers[PTAP_CALL_SECOND_ARGUMENT] <= process->net.end;
    if (flags & PTAP_SYSCALL_UNMAPS_STACK ||
        ptap_call_upsets_net(number, start, registers[PTAP_CALL_SECOND_ARGUMENT], process->net) ||
        (process->watches_new_code && !is_under_net &&
         ptap_call_makes_code(number, registers[PTAP_CALL_THIRD_ARGUMENT],
                              registers[PTAP_CALL_FOURTH_ARGUMENT])))
        ptap_ask(context, PTAP_REQUEST_CALL_END, 0);
}

/* A library's code may run before the loader tells of it, as its resolvers do. So it gets its hooks
   once it is mapped whole, which is when the loader closes its file. */
static __attribute__((noinline)) void follow_loader(struct ptap_context *context, int32_t number)
{
    struct ptap_host_context *host = ptap_host(context);
    host->has_mapped_library |=
        ptap_call_maps_code(number, host->registers[PTAP_CALL_THIRD_ARGUMENT]);
    if (host->has_mapped_library && ptap_call_closes(number)) {
        host->has_mapped_library = false;
        ptap_ask(context, PTAP_REQUEST_LOADER, 0);
    }
}

void ptap_probe_call(struct ptap_context *context, const struct ptap_callout *callout)
{
    struct ptap_host_context *host = ptap_host(context);
    uint16_t flags = callout->actions->flags;
    int32_t number = (int32_t)host->registers[PTAP_CALL_NUMBER];
    if (__builtin_expect(flags & PTAP_SYSCALL_IN_LOADER, 0))
        follow_loader(context, number);
    if (flags & PTAP_SYSCALL_AWAITS_RETURN)
        ptap_call_open(&host->open_calls, callout->address, host->registers[PTAP_SP], number);
    uint64_t argument = host->registers[PTAP_CALL_FIRST_ARGUMENT];
    report(context, PTAP_CALL_ENTRY, number);
    if (flags & PTAP_SYSCALL_AWAITS_RETURN)
        ptap_call_keep_argument(&host->open_calls, host->call_orders.skips
                                                       ? argument
                                                       : host->registers[PTAP_CALL_FIRST_ARGUMENT]);
    if (__builtin_expect(host->call_orders.skips, 0)) {
        host->call_orders.skips = false;
        ptap_return_further(context, callout);
    } else if (__builtin_expect(number == PTAP_CALL_RT_SIGRETURN, 0)) {
        report_sigreturn(context);
    } else if (flags & (PTAP_SYSCALL_UNMAPS_STACK | PTAP_SYSCALL_CONCERNS_CODE)) {
        show_if_need_be(context, flags, number);
    }
}

void ptap_probe_call_return(struct ptap_context *context, const struct ptap_callout *callout)
{
    struct ptap_host_context *host = ptap_host(context);
    struct ptap_open_call *call =
        ptap_call_find(&host->open_calls, callout->address, host->registers[PTAP_SP]);
    if (call && sizeof call->argument)
        host->registers[PTAP_CALL_KEPT_ARGUMENT] = *call->argument;
    if (call)
        report(context, PTAP_CALL_RETURN, ptap_call_close(&host->open_calls, call));
}

int64_t ptap_host_syscall_number(struct ptap_context *context)
{
    uint16_t kind = ptap_host(context)->site->kind;
    return kind == PTAP_SITE_SYSCALL || kind == PTAP_SITE_SYSCALL_RETURN ||
                   ptap_kind_finds_call(kind)
               ? ptap_thread(context)->syscall_number
               : -1;
}

static bool takes_orders(struct ptap_context *context, const char *function)
{
    const struct ptap_host_context *host = ptap_host(context);
    if (host->site->kind != PTAP_SITE_SYSCALL)
        ptap_error(context, "%s() is only for a probe on the entry of a system call", function);
    return host->site->kind == PTAP_SITE_SYSCALL && !host->call_orders.come_late;
}

/* A call that never returns has nothing to go on with if it is skipped. */
bool ptap_host_skip_call(struct ptap_context *context, int64_t result)
{
    struct ptap_host_context *host = ptap_host(context);
    if (!takes_orders(context, "syscall_skip") || host->call_orders.cannot_skip ||
        !ptap_call_returns(ptap_thread(context)->syscall_number))
        return false;
    host->registers[PTAP_CALL_RESULT] = result;
    return host->call_orders.skips = true;
}

bool ptap_host_delay_call(struct ptap_context *context, uint64_t nanoseconds)
{
    if (!takes_orders(context, "syscall_delay"))
        return false;
    ptap_host(context)->call_orders.delay += nanoseconds;
    return true;
}
