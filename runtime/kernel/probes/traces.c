/* One callback serves every tracepoint, since each argument is one word. A module's tracepoints are
   used while it is loaded. */
#include "runtime/kernel/probes/traces.h"

#include "abi/kernel/tracepoints.h"
#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/output.h"

#include <linux/module.h>

struct trace {
    struct ptap_callback callback;
    const struct ptap_site *site;
    struct module *module; /* that has the tracepoint now, or NULL */
    bool was_found;
};

static struct trace *traces;
static size_t trace_count;
static DEFINE_MUTEX(traces_lock);
static bool follows_modules;

#define EACH_TRACE(trace)                                                                          \
    for (struct trace * (trace) = traces; (trace) < traces + trace_count; (trace)++)

/* A word beyond the last argument may be beyond the top of the stack. */
static void on_trace(struct trace *trace, ...)
{
    uint64_t arguments[PTAP_MOST_EVENT_ARGUMENTS] PTAP_UNSET;
    struct pt_regs here PTAP_UNSET;
    va_list list;
    va_start(list, trace);
    for (int64_t index = 0; index < trace->site->spread; index++)
        arguments[index] = va_arg(list, uint64_t);
    va_end(list);
    ptap_machine_note_frame(&here);
    ptap_event_fire_atomic(&(struct ptap_event){.arguments = arguments, .callback_frame = &here},
                           trace->site);
}

/* The caller holds the lock. */
static void follow_arming(struct trace *trace)
{
    if (trace->callback.tracepoint &&
        !ptap_callback_set(&trace->callback, ptap_is_armed(trace->site) ||
                                                 ptap_callbacks_must_stay(PTAP_KIND(TRACEPOINT))))
        ptap_report(trace->site->parameter ? PTAP_RECORD_WARNING : PTAP_RECORD_ERROR,
                    "cannot probe %s: the kernel refuses", trace->site->point);
}

static void match_trace(struct tracepoint *tracepoint, void *owner)
{
    struct module *module = owner;
    EACH_TRACE(trace)
    {
        const char *wanted = trace->site->format;
        if (!wanted != !module || strcmp(trace->site->name, tracepoint->name) != 0 ||
            (module && strcmp(wanted, module->name) != 0))
            continue;
        trace->callback.tracepoint = tracepoint;
        trace->module = module;
        trace->was_found = true;
        if (module)
            follow_arming(trace);
    }
}

/* This is also told of those that are there when it is registered, or removed. */
static int on_trace_module(struct notifier_block *block, unsigned long state, void *data)
{
    struct module *module = ((struct tp_module *)data)->mod;
    mutex_lock(&traces_lock);
    for (unsigned index = 0; state == MODULE_STATE_COMING && index < module->num_tracepoints;
         index++)
        match_trace(tracepoint_ptr_deref(&module->tracepoints_ptrs[index]), module);
    EACH_TRACE(trace)
    if (state == MODULE_STATE_GOING && trace->module == module) {
        ptap_callback_set(&trace->callback, false);
        trace->callback.tracepoint = NULL;
        trace->module = NULL;
    }
    mutex_unlock(&traces_lock);
    return NOTIFY_OK;
}

static struct notifier_block trace_modules = {.notifier_call = on_trace_module};

static bool list_traces(void)
{
    size_t count = 0;
    PTAP_EACH_SITE(site)
    count += site->kind == PTAP_SITE_TRACEPOINT;
    traces = kvcalloc(count, sizeof *traces, PTAP_GFP);
    PTAP_EACH_SITE(site)
    if (traces && site->kind == PTAP_SITE_TRACEPOINT)
        traces[trace_count++] = (struct trace){{site->name, on_trace}, site};
    return traces;
}

bool ptap_traces_start(void)
{
    if (!(ptap_run.kinds & PTAP_KIND(TRACEPOINT)))
        return true;
    if (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI) || !list_traces()) {
        ptap_report(PTAP_RECORD_ERROR, "cannot probe tracepoints: the kernel %s",
                    IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI)
                        ? "checks the types of their callbacks (CONFIG_CFI_CLANG)"
                        : "has no memory for them");
        return false;
    }
    for_each_kernel_tracepoint(match_trace, NULL);
    EACH_TRACE(trace)
    if (!trace->was_found && !trace->site->format && !trace->site->parameter) {
        ptap_report(PTAP_RECORD_ERROR, "cannot probe %s: the running kernel lacks it",
                    trace->site->point);
        return false;
    }
    follows_modules = !register_tracepoint_module_notifier(&trace_modules);
    return true;
}

void ptap_traces_update(void)
{
    mutex_lock(&traces_lock);
    EACH_TRACE(trace)
    follow_arming(trace);
    mutex_unlock(&traces_lock);
}

static void warn_of_absent_modules(void)
{
    const char *last = "";
    EACH_TRACE(trace)
    if (!trace->was_found && !trace->site->parameter && trace->site->format &&
        strcmp(last, trace->site->format) != 0)
        ptap_report(PTAP_RECORD_WARNING, "%s could not fire: the module %s was never loaded",
                    trace->site->point, last = trace->site->format);
}

void ptap_traces_remove(void)
{
    if (!traces)
        return;
    if (follows_modules) {
        unregister_tracepoint_module_notifier(&trace_modules);
        warn_of_absent_modules();
    }
    EACH_TRACE(trace)
    ptap_callback_set(&trace->callback, false);
    tracepoint_synchronize_unregister();
    kvfree(traces);
}
