/* Places probes on the kernel's own code, and keeps them there while modules come and go.

   Each spot is registered as a kprobe, so that the kernel judges whether it is safe. But the kernel
   arms kprobes one by one, and for each on a function's entry it goes through all of ftrace's
   records. So those kprobes stay disabled, and their spots are given to ftrace all at once. */
#include "runtime/kernel/probes/kprobes.h"

#include "runtime/kernel/probes/kprobe_hits.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/parts.h"

#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/sort.h>

#if defined(CONFIG_KPROBES_ON_FTRACE) && defined(CONFIG_KRETPROBE_ON_RETHOOK)
#define USES_FTRACE 1
#endif

enum {
    LEAST_AWAITED_RETURNS = 16384,
    MOST_AWAITED_RETURNS = 1 << 20,
    MOST_REFUSALS_SHOWN = 3,
};

/* All of these belong to whoever holds ptap_parts_lock. */
static const struct ptap_site **kprobe_sites; /* those of one spot are side by side */
static struct ptap_spot *spots;
static size_t spot_count;
static void **spot_batch; /* room for a word for each spot */

#define EACH_SPOT(spot)                                                                            \
    for (struct ptap_spot * (spot) = spots; (spot) < spots + spot_count; (spot)++)

static int on_kprobe(struct kprobe *probe, struct pt_regs *registers)
{
    ptap_kprobe_hit(container_of(probe, struct ptap_spot, probe), registers);
    return 0;
}

#ifdef USES_FTRACE

static struct hlist_head *traced_spots;
static unsigned traced_spot_bits;

static bool is_on_ftrace(struct ptap_spot *spot)
{
    return kprobe_ftrace(&spot->probe);
}

static struct hlist_head *traced_spots_at(unsigned long address)
{
    return &traced_spots[hash_long(address, traced_spot_bits)];
}

static void notrace on_traced_entry(unsigned long address, unsigned long caller,
                                    struct ftrace_ops *operations, struct ftrace_regs *registers)
{
    struct ptap_spot *spot;
    preempt_disable_notrace();
    hlist_for_each_entry_rcu_notrace(spot, traced_spots_at(address), link)
    {
        if ((unsigned long)spot->probe.addr == address)
            ptap_kprobe_hit(spot, ftrace_get_regs(registers));
    }
    preempt_enable_notrace();
}

static struct ftrace_ops entry_tracer = {.func = on_traced_entry, .flags = FTRACE_OPS_FL_SAVE_REGS};

static bool start_tracing(void)
{
    traced_spot_bits = order_base_2(spot_count) + 1;
    traced_spots = kvcalloc(1UL << traced_spot_bits, sizeof *traced_spots, PTAP_GFP);
    return traced_spots;
}

static void list_traced_spot(struct ptap_spot *spot)
{
    hlist_add_head_rcu(&spot->link, traced_spots_at((unsigned long)spot->probe.addr));
}

/* To ftrace an empty filter means every function. */
static void trace_enabled_spots(void)
{
    static bool is_tracing;
    unsigned count = 0;
    int error = 0;
    EACH_SPOT(spot)
    {
        if (spot->is_enabled && is_on_ftrace(spot))
            spot_batch[count++] = spot->probe.addr;
    }
    if (count)
        error = ftrace_set_filter_ips(&entry_tracer, (unsigned long *)spot_batch, count, 0, 1);
    if (count && !error && !is_tracing) {
        error = register_ftrace_function(&entry_tracer);
        is_tracing = !error;
    } else if ((!count || error) && is_tracing) {
        unregister_ftrace_function(&entry_tracer);
        is_tracing = false;
    }
    if (error)
        ptap_report(PTAP_RECORD_ERROR, "ftrace cannot switch the kernel's probes on (error %d)",
                    -error);
}

static void finish_tracing(void)
{
    ftrace_free_filter(&entry_tracer);
    kvfree(traced_spots);
}

#else

static bool is_on_ftrace(struct ptap_spot *spot)
{
    return false;
}

static bool start_tracing(void)
{
    return true;
}

static void list_traced_spot(struct ptap_spot *spot)
{
}

static void trace_enabled_spots(void)
{
}

static void finish_tracing(void)
{
}

#endif

static int compare_spots(const struct ptap_site *left, const struct ptap_site *right)
{
    if (left->parameter != right->parameter)
        return left->parameter < right->parameter ? -1 : 1;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return left->address ? 0 : strcmp(left->function, right->function);
}

static int compare_kprobe_sites(const void *left_item, const void *right_item)
{
    const struct ptap_site *left = *(const struct ptap_site *const *)left_item;
    const struct ptap_site *right = *(const struct ptap_site *const *)right_item;
    return compare_spots(left, right) ?: (left > right) - (left < right);
}

static bool make_spots(size_t count)
{
    kprobe_sites = kvcalloc(count, sizeof *kprobe_sites, PTAP_GFP);
    spot_batch = kvcalloc(count, sizeof *spot_batch, PTAP_GFP);
    spots = kvcalloc(count, sizeof *spots, PTAP_GFP);
    if (!kprobe_sites || !spot_batch || !spots)
        return false;
    count = 0;
    PTAP_EACH_SITE(site)
    {
        if (1U << site->kind & PTAP_KPROBE_KINDS)
            kprobe_sites[count++] = site;
    }
    sort(kprobe_sites, count, sizeof *kprobe_sites, compare_kprobe_sites, NULL);
    for (size_t index = 0; index < count; index++) {
        if (!index || compare_spots(kprobe_sites[index - 1], kprobe_sites[index]))
            spots[spot_count++].sites = &kprobe_sites[index];
        spots[spot_count - 1].site_count++;
    }
    return start_tracing();
}

static const char *module_of_spot(const struct ptap_spot *spot)
{
    return ptap_module.kernel_parts[spot->sites[0]->parameter].module;
}

/* A wildcard for names also finds the labels of assembly, where no return address is at hand to be
   hooked. What ftrace knows is a function for sure. */
static bool has_doubtful_return(struct ptap_spot *spot)
{
    bool is_doubtful = false;
    if (!IS_ENABLED(USES_FTRACE) || spot->sites[0]->address || is_on_ftrace(spot))
        return false;
    for (uint32_t index = 0; index < spot->site_count; index++) {
        if (spot->sites[index]->kind != PTAP_SITE_KPROBE_RETURN)
            continue;
        if (!(spot->sites[index]->flags & PTAP_SITE_UNNAMED))
            return false;
        is_doubtful = true;
    }
    return is_doubtful;
}

static int register_spot(struct ptap_spot *spot, const char *module, unsigned long bias)
{
    const struct ptap_site *site = spot->sites[0];
    char *name = site->address
                     ? NULL
                     : kasprintf(PTAP_GFP, "%s%s%s", module, *module ? ":" : "", site->function);
    if (!site->address && !name)
        return -ENOMEM;
    spot->probe = (struct kprobe){.addr = site->address ? (void *)(site->address + bias) : NULL,
                                  .symbol_name = name,
                                  .pre_handler = on_kprobe,
                                  .flags = KPROBE_FLAG_DISABLED};
    int error = register_kprobe(&spot->probe);
    spot->probe.symbol_name = NULL;
    kfree(name);
    spot->bias = site->address ? bias : (unsigned long)spot->probe.addr;
    spot->is_registered = !error;
    if (!error && is_on_ftrace(spot))
        list_traced_spot(spot);
    spot->refuses_returns = !error && has_doubtful_return(spot);
    return error;
}

static const char *kprobe_refusal(const struct ptap_site *site, int error)
{
    switch (error) {
    case -ENOENT:
        return "the running kernel has no such function (see /proc/kallsyms)";
    case -EOPNOTSUPP:
        return "the kernel was built without CONFIG_KPROBES and CONFIG_KRETPROBES";
    case -ENOMEM:
        return "the kernel has no memory for it";
    case -EILSEQ:
        return "no instruction of the running kernel starts there";
    default:
        return site->address ? "the kernel does not let that instruction be probed"
                             : "the kernel does not let that function be probed";
    }
}

/* False if a site that the script has named cannot be had. */
static bool report_refusal(const struct ptap_spot *spot, int error, unsigned *count)
{
    const struct ptap_site *site = spot->sites[0];
    for (uint32_t index = 1; index < spot->site_count && site->flags & PTAP_SITE_UNNAMED; index++)
        site = spot->sites[index];
    bool is_named = !(site->flags & PTAP_SITE_UNNAMED);
    if (is_named || ++*count <= MOST_REFUSALS_SHOWN)
        ptap_report(is_named ? PTAP_RECORD_ERROR : PTAP_RECORD_WARNING, "cannot probe %s: %s",
                    site->point, kprobe_refusal(site, error));
    return !is_named;
}

/* Those that are in memory, or only those in a module that has just come. A function that is named
   without its module may be in any. */
static bool register_spots(const struct module *newcomer, bool is_quiet)
{
    unsigned refusals = 0, lost_returns = 0;
    EACH_SPOT(spot)
    {
        const char *module = module_of_spot(spot);
        bool is_guess = newcomer && !*module && !spot->sites[0]->address;
        unsigned long bias;
        if (READ_ONCE(ptap_status.phase) > PTAP_PHASE_RUNNING)
            return false;
        if (spot->is_registered || (newcomer && !is_guess && strcmp(module, newcomer->name) != 0) ||
            !ptap_part_bias(spot->sites[0]->parameter, &bias))
            continue;
        int error = register_spot(spot, is_guess ? newcomer->name : module, bias);
        if (error && !is_guess && !is_quiet && !report_refusal(spot, error, &refusals))
            return false;
        lost_returns += spot->refuses_returns;
        cond_resched();
    }
    if (lost_returns)
        ptap_report(PTAP_RECORD_WARNING,
                    "the returns of %u symbols are left out, since those may not be functions",
                    lost_returns);
    if (refusals > MOST_REFUSALS_SHOWN)
        ptap_report(PTAP_RECORD_WARNING, "the kernel does not let %u more places be probed",
                    refusals - MOST_REFUSALS_SHOWN);
    return true;
}

static bool is_leaving(const struct ptap_spot *spot, struct module *module, enum module_state state)
{
    unsigned long address = (unsigned long)spot->probe.addr;
    return spot->is_registered &&
           (!module || within_module_init(address, module) ||
            (state == MODULE_STATE_GOING && within_module_core(address, module)));
}

/* With no module, all of them. They share one wait for the handlers that are running. */
static void unregister_spots(struct module *module, enum module_state state)
{
    bool was_traced = false;
    int count = 0;
    EACH_SPOT(spot)
    {
        if (is_leaving(spot, module, state)) {
            was_traced |= spot->is_enabled && is_on_ftrace(spot);
            spot->is_enabled = false;
        }
    }
    if (was_traced)
        trace_enabled_spots();
    EACH_SPOT(spot)
    {
        if (is_leaving(spot, module, state)) {
            spot_batch[count++] = &spot->probe;
            hlist_del_init_rcu(&spot->link);
            spot->is_registered = false;
        }
    }
    unregister_kprobes((struct kprobe **)spot_batch, count);
    while (count--)
        atomic64_add(((struct kprobe *)spot_batch[count])->nmissed, &ptap_run.missed);
}

static bool has_armed_site(const struct ptap_spot *spot, enum ptap_site_kind kind)
{
    for (uint32_t index = 0; index < spot->site_count; index++)
        if (spot->sites[index]->kind == kind && ptap_is_armed(spot->sites[index]))
            return true;
    return false;
}

static void arm_spots(void)
{
    bool tracing_differs = false;
    EACH_SPOT(spot)
    {
        WRITE_ONCE(spot->fires_at_entry, has_armed_site(spot, PTAP_SITE_KPROBE));
        WRITE_ONCE(spot->fires_at_return,
                   !spot->refuses_returns && has_armed_site(spot, PTAP_SITE_KPROBE_RETURN));
        bool wanted = spot->is_registered && (spot->fires_at_entry || spot->fires_at_return);
        if (wanted == spot->is_enabled)
            continue;
        spot->is_enabled = wanted;
        if (is_on_ftrace(spot))
            tracing_differs = true;
        else if (!wanted)
            disable_kprobe(&spot->probe);
        else if (enable_kprobe(&spot->probe))
            ptap_report(PTAP_RECORD_WARNING, "cannot switch %s on", spot->sites[0]->point);
        cond_resched();
    }
    if (tracing_differs)
        trace_enabled_spots();
}

/* A module that was just coming when the run began is first heard of when it is live. */
static void follow_module_code(struct module *module, enum module_state state)
{
    if (state != MODULE_STATE_COMING)
        unregister_spots(module, state);
    if (state != MODULE_STATE_GOING) {
        register_spots(module, state == MODULE_STATE_LIVE);
        arm_spots();
    }
}

bool ptap_kprobes_start(void)
{
    size_t count = 0;
    int64_t awaited = 0;
    PTAP_EACH_SITE(site)
    {
        count += !!(1U << site->kind & PTAP_KPROBE_KINDS);
        if (site->kind == PTAP_SITE_KPROBE_RETURN)
            awaited = clamp_t(int64_t, max(awaited, site->spread), LEAST_AWAITED_RETURNS,
                              MOST_AWAITED_RETURNS);
    }
    if (!count)
        return true;
    int error = !make_spots(count) ? -ENOMEM : awaited ? ptap_kprobe_returns_start(awaited) : 0;
    if (error) {
        ptap_report(PTAP_RECORD_ERROR, "cannot probe the kernel: %s",
                    kprobe_refusal(ptap_module.sites, error));
        return false;
    }
    mutex_lock(&ptap_parts_lock);
    bool is_placed = register_spots(NULL, false);
    ptap_parts_observe(follow_module_code);
    mutex_unlock(&ptap_parts_lock);
    return is_placed;
}

void ptap_kprobes_update(void)
{
    mutex_lock(&ptap_parts_lock);
    arm_spots();
    mutex_unlock(&ptap_parts_lock);
}

void ptap_kprobes_remove(void)
{
    mutex_lock(&ptap_parts_lock);
    ptap_parts_observe(NULL);
    unregister_spots(NULL, MODULE_STATE_GOING);
    mutex_unlock(&ptap_parts_lock);
    ptap_kprobe_returns_finish();
    if (spot_count)
        finish_tracing();
    kvfree(spots);
    kvfree(spot_batch);
    kvfree(kprobe_sites);
}
