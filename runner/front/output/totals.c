#include "runner/front/output/totals.h"

#include "runner/session/report.h"

#include <errno.h>
#include <inttypes.h>

/* Into the script's output, as in SystemTap. */
static void report_timing(const struct session *session, struct view *view)
{
    struct text table = {0};
    const struct module *module = &session->module;
    text_add(&table, "----- probe hit report: \n");
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++) {
        struct ptap_probe_state state = session->commons.probe_states[probe];
        if (state.hits)
            text_add_format(&table,
                            "%s, (%s), hits: %" PRIu64 ", cycles: %" PRIu64 "min/%" PRIu64
                            "avg/%" PRIu64 "max\n",
                            module->probes[probe].name, module->probes[probe].location, state.hits,
                            state.least_cycles, state.cycles / state.hits, state.most_cycles);
    }
    view_text(view, table.bytes, table.length);
    sink_flush(view->sink);
    text_release(&table);
}

void report_losses(struct front *front)
{
    const struct session *session = front->session;
    const struct runner_options *options = session->options;
    const struct ptap_user_host *host = session->commons.host;
    struct ptap_status status = *session->commons.status;
    if (__atomic_exchange_n(&front->has_reported_losses, true, __ATOMIC_SEQ_CST))
        return;
    /* Losses are reported even under -w. */
    struct runner_options loud = *options;
    loud.no_warnings = false;
    if (host->ring.lost_records || front->lines.lost_records)
        report(&loud, SEVERITY_WARNING,
               "%" PRIu64 " output records (%" PRIu64 " bytes) were lost because they came faster "
               "than they were read; -s gives a larger buffer, and --overflow=wait holds the "
               "target back instead",
               host->ring.lost_records + front->lines.lost_records,
               host->ring.lost_bytes + front->lines.lost_bytes);
    /* A reader that closes its pipe, as head does, has asked for no more. */
    if (front->sink.unwritten && (front->sink.error != EPIPE || options->verbosity > 0))
        report(&loud, SEVERITY_WARNING, "%" PRIu64 " bytes of output were not delivered",
               front->sink.unwritten);
    if (front->damaged_bytes)
        report(&loud, SEVERITY_WARNING,
               "%" PRIu64 " bytes of output were overwritten by the target", front->damaged_bytes);
    if (host->lost_returns)
        report(&loud, SEVERITY_WARNING,
               "up to %" PRIu64 " returns through tail calls were missed: their callers could not "
               "be patched, or too many were pending",
               host->lost_returns);
    if (status.errors || status.suppressed_errors || status.skipped)
        report(status.skipped ? &loud : options, SEVERITY_WARNING,
               "Number of errors: %" PRIu64 ", skipped probes: %" PRIu64,
               status.errors + status.suppressed_errors, status.skipped);
}

void report_totals(struct front *front)
{
    const struct session *session = front->session;
    const struct runner_options *options = session->options;
    if (session->module.about.needs & PTAP_NEEDS_TIMING)
        report_timing(session, &front->view);
    if (options->verbosity >= 2)
        report(options, SEVERITY_NOTE, "%" PRIu64 " bytes passed through the output buffer",
               front->tail);
    report_losses(front);
}
