/* The session of a script that probes the lives of threads, perhaps code, and under a condition
   system calls. No module is built: only its description is needed. */
#include "runner/ptrace/space/scopes.h"
#include "testsuite/simulation/model.h"

#include <sys/mman.h>

enum {
    LIFE_PROBE,
    CALL_PROBE,
    PROBES,
    SLOTS = 64,
    SLOT_SIZE = 1 << 15,
    MODULE_BASE = 0x600000,
};

static struct ptap_probe_state probe_states[PROBES];
static bool probes_code;

/* The supervisor loads the commons for these kinds even where it has nothing to patch. */
uint32_t space_matters(const struct supervisor *supervisor, const struct space *space)
{
    (void)space;
    return supervisor->module->site_kinds | (probes_code ? MODULE_TRACE_KINDS : 0);
}

/* The model has no code to patch, so its calls are seen by stops. */
bool space_hooks_calls(const struct supervisor *supervisor, const struct space *space)
{
    (void)supervisor, (void)space;
    return false;
}

uint32_t space_inner_kinds(const struct supervisor *supervisor, const struct space *space)
{
    (void)supervisor, (void)space;
    return MODULE_CODE_KINDS | MODULE_TRACE_KINDS;
}

static void add_site(struct module *module, enum ptap_site_kind kind, uint32_t probe)
{
    module->sites[module->about.site_count++] =
        (struct ptap_site){.kind = kind, .probe = probe, .object = PTAP_NONE};
    module->site_kinds |= MODULE_KIND(kind);
}

static void describe_module(struct module *module)
{
    static struct ptap_site sites[6];
    static struct ptap_scope scopes[] = {{0, PTAP_NONE}};
    static struct ptap_probe probes[PROBES] = {[CALL_PROBE] = {.conditional = true}};
    const char *code = (const char *)MODULE_BASE;
    *module = (struct module){
        .base = MODULE_BASE,
        .code_size = 0x100,
        .about = {.probe_count = PROBES, .scope_count = COUNT_OF(scopes)},
        .marks = {code + 0x10, code + 0x20, code + 0x30, code + 0x40, code + 0x50, code + 0x60,
                  code + 0x70, code + 0x80, NULL, NULL, NULL},
        .scopes = scopes,
        .sites = sites,
        .probes = probes,
    };
    add_site(module, PTAP_SITE_THREAD_END, LIFE_PROBE);
    if (model_choose(4)) {
        add_site(module, PTAP_SITE_THREAD_BEGIN, LIFE_PROBE);
        add_site(module, PTAP_SITE_PROCESS_BEGIN, LIFE_PROBE);
        add_site(module, PTAP_SITE_PROCESS_END, LIFE_PROBE);
    }
    if (model_choose(2)) {
        add_site(module, PTAP_SITE_SYSCALL, CALL_PROBE);
        add_site(module, PTAP_SITE_SYSCALL_RETURN, CALL_PROBE);
    }
}

static void lay_out_commons(struct commons *commons)
{
    static struct ptap_user_host host;
    static struct ptap_status status = {.phase = PTAP_PHASE_STARTING};
    static struct ptap_process processes[SLOTS];
    static uint8_t tables[64], steps[SLOTS * COMMONS_STEP_SIZE];
    size_t size = (size_t)SLOTS * SLOT_SIZE;
    uint8_t *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *commons = (struct commons){.base = (uint64_t)slots,
                                .size = size,
                                .steps = steps,
                                .host = &host,
                                .status = &status,
                                .probe_states = probe_states,
                                .processes = processes,
                                .slots = slots,
                                .slot_size = SLOT_SIZE,
                                .stack_size = PTAP_THREAD_SIZE,
                                .slot_count = SLOTS,
                                .provided_slots = SLOTS,
                                .tables = tables,
                                .tables_size = sizeof tables};
}

void script_create(void)
{
    static pid_t target = FIRST_TID;
    static struct runner_options options = {
        .targets = {&target, 1, 1}, .target = FIRST_TID, .has_user = true};
    options.verbosity = model.is_verbose ? 3 : 0;
    model.session.options = &options;
    model.session.precedence = -1;
    probes_code = model_choose(4);
    probe_states[CALL_PROBE].enabled = model_choose(2);
    describe_module(&model.session.module);
    lay_out_commons(&model.session.commons);
}

/* A handler changes the condition. */
void script_arm(void)
{
    struct ptap_probe_state *state = &probe_states[CALL_PROBE];
    state->enabled = !model_choose(8);
    state->wanted |= state->enabled;
    model.session.commons.host->arm_wanted |= state->enabled && state->disarmed;
}

bool script_passes_by(const struct model_task *task)
{
    return machine_context(&task->registers) ==
           (uint64_t)commons_context(&model.session.commons, SLOT_PASS_THROUGH);
}
