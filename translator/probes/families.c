/* Every probe family. */
#include "translator/probes/marker.h"
#include "translator/probes/process.h"
#include "translator/semantics/family.h"

extern const struct probe_family session_family;
extern const struct probe_family never_family;
extern const struct probe_family timer_family;
extern const struct probe_family profile_family;
extern const struct probe_family procfs_family;
extern const struct probe_family input_family;
extern const struct probe_family data_family;
extern const struct probe_family kprobe_family;
extern const struct probe_family kernel_data_family;
extern const struct probe_family perf_family;
extern const struct probe_family tracepoint_family;
extern const struct probe_family kernel_code_family;
extern const struct probe_family netfilter_family;
extern const struct probe_family system_call_family;
extern const struct probe_family process_tracing_family;

const struct probe_family *const probe_families[] = {
    &session_family,      &never_family,
    &timer_family,        &profile_family,
    &process_code_family, &process_event_family,
    &mark_family,         &trace_family,
    &data_family,         &process_tracing_family,
    &kprobe_family,       &kernel_code_family,
    &system_call_family,  &procfs_family,
    &input_family,        &tracepoint_family,
    &kernel_data_family,  &perf_family,
    &netfilter_family,    NULL,
};
