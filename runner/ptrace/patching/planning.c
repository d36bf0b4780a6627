/* Which plan each unit of a space is to have. If no jump can reach one of a function's exits, its
   returns are caught at its callers, as those through a tail call are. If that cannot be done
   either, the site is left out as a whole: it never reports some of its events and not others. */
#include "runner/ptrace/patching/planning.h"

#include "runner/patch/mapping/drawing.h"
#include "runner/patch/mapping/explain.h"
#include "runner/patch/object/units.h"
#include "runner/patch/plan/window.h"
#include "runner/ptrace/patching/call_hooks.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/session/unplaced.h"

#include <inttypes.h>
#include <string.h>

#define ADVICE "--allow-traps would reach it by a trap, which is slow, and fatal if ptap is killed"

struct planner {
    struct supervisor *supervisor;
    const struct space *space;
    struct changes *changes;
    bool is_stale; /* some unit that has been planned may have to be planned again */
    const struct module *modules[PTAP_MOST_TENANTS]; /* by tenant */
};

/* A mapping's `left_out` has the keys of sites, and these with an address or such a key added. */
#define OWN_HOOK (1ULL << 63)
#define EXITS_ONLY (1ULL << 62)
#define CALL_HOOKS (OWN_HOOK | 1ULL << 61) /* with the start of a unit */
#define TENANT_SHIFT 32

static size_t position_of(const struct mapping *mapping, uint64_t key)
{
    return COUNT_WHILE(at, mapping->left_out.count, mapping->left_out.items[at] < key);
}

static bool has_key(const struct mapping *mapping, uint64_t key)
{
    size_t at = position_of(mapping, key);
    return at < mapping->left_out.count && mapping->left_out.items[at] == key;
}

/* This unsettles the whole mapping, since the site's other hooks may be in any unit. */
static void add_key(struct planner *planner, struct mapping *mapping, uint64_t key)
{
    size_t at = position_of(mapping, key);
    VECTOR_PUSH(&mapping->left_out, 0);
    uint64_t *entry = mapping->left_out.items + at;
    memmove(entry + 1, entry, (mapping->left_out.count - 1 - at) * sizeof *entry);
    *entry = key;
    mapping->is_unsettled = planner->is_stale = true;
}

static uint64_t site_key(const struct hook *hook)
{
    return hook->site | (uint64_t)hook_tenant(hook) << TENANT_SHIFT;
}

static uint64_t key_of(const struct hook *hook)
{
    return hook->site == PTAP_NONE ? hook->address | OWN_HOOK : site_key(hook);
}

static bool is_left_out(const struct mapping *mapping, const struct hook *hook)
{
    return has_key(mapping, key_of(hook));
}

static bool is_caught_at_callers(const struct mapping *mapping, const struct hook *hook)
{
    return has_key(mapping, site_key(hook) | EXITS_ONLY);
}

static void add_hook(const struct mapping *mapping, struct hook hook, struct hooks *hooks)
{
    if (!is_caught_at_callers(mapping, &hook)) {
        VECTOR_PUSH(hooks, hook);
    } else if (hook.kind == PTAP_HOOK_ENTERED) {
        hook.flags |= PTAP_HOOK_HAS_TAILS;
        VECTOR_PUSH(hooks, hook);
        hook.kind = PTAP_HOOK_TAIL;
        VECTOR_PUSH(hooks, hook);
    }
}

void planning_forget(struct mapping *mapping, unsigned tenant)
{
    size_t kept = 0;
    VECTOR_EACH (key, &mapping->left_out)
        if (*key & OWN_HOOK || (*key & ~EXITS_ONLY) >> TENANT_SHIFT != tenant)
            mapping->left_out.items[kept++] = *key;
    mapping->left_out.count = kept;
}

static struct tenant *tenant_of(const struct supervisor *supervisor, const struct hook *hook)
{
    return supervisor->tenants[hook_tenant(hook)];
}

/* Whether the hook's tenant is to have any in the space. */
static bool is_for_active(const struct supervisor *supervisor, const struct space *space,
                          const struct hook *hook)
{
    return space->tenancies[hook_tenant(hook)].state >= TENANCY_STARTING &&
           !tenant_of(supervisor, hook)->run.failed;
}

/* The child of a vfork runs the secondaries' probes even if the primary's are not for it. */
static struct hook with_choice(const struct supervisor *supervisor, const struct space *space,
                               struct hook hook)
{
    if (!hook.tenant && hook.site != PTAP_NONE &&
        primary_of(supervisor)->run.options->no_descendants && space_active(space) != PRIMARY)
        hook.flags |= PTAP_HOOK_CHOOSY;
    return hook;
}

void planning_find_hooks(const struct supervisor *supervisor, const struct space *space,
                         const struct mapping *mapping, uint32_t number, struct hooks *hooks)
{
    const struct object *object = mapping->object;
    const struct hooked_unit *unit = &object->units.items[number];
    size_t first = hooks->count;
    for (size_t index = unit->first_hook; index < unit->first_hook + unit->hook_count; index++) {
        const struct hook *hook = &object->hooks.items[index];
        if (hook_is_on_open(hook) && !(supervisor->module->about.needs & PTAP_NEEDS_EXECNAME))
            continue;
        if ((hook->site == PTAP_NONE ||
             (is_for_active(supervisor, space, hook) &&
              site_is_wanted(tenant_of(supervisor, hook), space, hook->site))) &&
            !is_left_out(mapping, hook))
            add_hook(mapping, with_choice(supervisor, space, *hook), hooks);
    }
    for (size_t index = COUNT_BELOW(&object->return_sites, address, unit->part.start),
                end = COUNT_BELOW(&object->return_sites, address, unit->part.end);
         index < end; index++)
        if (is_for_active(supervisor, space, &object->return_sites.items[index]) &&
            !is_left_out(mapping, &object->return_sites.items[index]))
            VECTOR_PUSH(hooks, object->return_sites.items[index]);
    if (!has_key(mapping, unit->part.start | CALL_HOOKS))
        call_hooks_add(space, mapping, (struct ptap_range){unit->part.start, unit->part.end},
                       hooks);
    /* Any handler may switch tracing on. */
    const struct tenant *tracing = supervisor->tracing_tenant;
    if (tracing && space_active(space) & tracing->bit)
        for (size_t index = hooks->count; index-- > first;)
            VECTOR_PUSH(hooks, {hooks->items[index].address, PTAP_NONE, .kind = PTAP_HOOK_TRACE,
                                .tenant = tracing->tag});
    hooks_sort(hooks);
}

bool planning_has_return_site(const struct space *space, uint64_t address)
{
    const struct mapping *mapping = mapping_at(space, address);
    return patches_label(space, address) &&
           !is_left_out(mapping,
                        &(struct hook){.address = address - mapping->bias, .site = PTAP_NONE});
}

const struct mapping *planning_find_unhooked_calls(const struct space *space, uint64_t *address)
{
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->left_out.count && VECTOR_LAST(&mapping->left_out) >= CALL_HOOKS) {
            *address = VECTOR_LAST(&mapping->left_out) - CALL_HOOKS;
            return mapping;
        }
    return NULL;
}

/* Those whom it concerns: ptap's own hooks serve all the space's tenants. */
static tenant_set concerned_by(const struct space *space, const struct hook *hook)
{
    return hook->site == PTAP_NONE ? space_tenants(space) : 1U << hook_tenant(hook);
}

bool planning_allows_traps(const struct supervisor *supervisor, tenant_set tenants)
{
    TENANT_EACH (tenant, supervisor, tenants)
        if (!tenant->run.options->allow_traps)
            return false;
    return true;
}

static bool allows_trap(const struct planner *planner, const struct hook *hook)
{
    return planning_allows_traps(planner->supervisor, concerned_by(planner->space, hook));
}

static void tell(struct tenant *tenant, const struct space *space, const struct mapping *mapping,
                 const struct hook *hook, const char *reason, bool trap_would_do)
{
    struct run *run = &tenant->run;
    const char *path = binary_path(mapping->object->binary);
    unsigned long long address = hook->address;
    const struct ptap_site *site = hook->site == PTAP_NONE ? NULL : &run->module->sites[hook->site];
    bool was_placed = mapping->arming && space->tenancies[tenant->number].state == TENANCY_ACTIVE;
    if (run->failed)
        return;
    if (site && (site->flags & PTAP_SITE_UNNAMED || run->options->allow_traps))
        say_warning(run, "%s is left out%s: at %#llx in %s, %s", site->point,
                    was_placed ? " from now on" : "", address, path, reason);
    else if (site)
        say_error(run, "cannot probe %s: at %#llx in %s, %s%s", site->point, address, path, reason,
                  trap_would_do ? "; " ADVICE : "");
    /* A return that cannot be followed is counted when it happens. */
    else if (trap_would_do && hook_is_vital(hook))
        say_error(run, "cannot trace process %d: ptap has to watch %#llx in %s, where %s; %s",
                  space->owner, address, path, reason, ADVICE);
}

static void explain_left_out(const struct planner *planner, const struct mapping *mapping,
                             const struct hook *hook, const char *reason, const char *sequel)
{
    struct run *run = logging_run(planner->supervisor);
    const struct module *module = tenant_of(planner->supervisor, hook)->run.module;
    if (wants_details(run))
        say_detail(run, "process %d: %s at %#" PRIx64 " in %s is left out (%s)%s",
                   planner->space->owner,
                   hook->site == PTAP_NONE ? "ptap's own hook" : module->sites[hook->site].point,
                   hook->address, binary_path(mapping->object->binary), reason, sequel);
}

static void leave_out(struct planner *planner, struct mapping *mapping, const struct hook *hook,
                      const char *reason, bool trap_would_do)
{
    if (hook->kind == PTAP_HOOK_TRACE || is_left_out(mapping, hook))
        return;
    add_key(planner, mapping, key_of(hook));
    explain_left_out(planner, mapping, hook, reason, "");
    TENANT_EACH (tenant, planner->supervisor, concerned_by(planner->space, hook)) {
        tell(tenant, planner->space, mapping, hook, reason, trap_would_do);
        /* Its other hooks go too. */
        VECTOR_EACH (other, &planner->space->mappings)
            other->is_unsettled |= tenant->run.failed;
    }
}

static void leave_out_at(struct planner *planner, struct mapping *mapping,
                         const struct hooks *hooks, uint64_t address, const char *reason,
                         bool is_trapped)
{
    for (size_t at = COUNT_BELOW(hooks, address, address);
         at < hooks->count && hooks->items[at].address == address; at++) {
        const struct hook *hook = &hooks->items[at];
        if (is_trapped && allows_trap(planner, hook))
            continue;
        /* An exit's hook is not left out. The TAIL hook that then stands in for it at the entry
           shares the fate of the ENTERED hook there. */
        if (hook->kind < PTAP_HOOK_TAIL) {
            leave_out(planner, mapping, hook, reason, is_trapped);
        } else if (!is_caught_at_callers(mapping, hook)) {
            add_key(planner, mapping, site_key(hook) | EXITS_ONLY);
            explain_left_out(planner, mapping, hook, reason, ": returns are caught at the callers");
        }
    }
}

/* ptap's own hooks go only if they are all that is left. */
static void leave_out_all(struct planner *planner, struct mapping *mapping,
                          const struct hooks *hooks)
{
    bool has_sites = false;
    VECTOR_EACH (hook, hooks)
        has_sites |= hook->site != PTAP_NONE;
    VECTOR_EACH (hook, hooks)
        if (!has_sites || hook->site != PTAP_NONE)
            leave_out(planner, mapping, hook, "there is no room for code within a jump's reach",
                      !allows_trap(planner, hook));
}

/* System calls can be seen by stops, so their hooks are the first to give way. False if there are
   none. */
static bool leave_out_call_hooks(struct planner *planner, struct mapping *mapping,
                                 const struct hooks *hooks)
{
    const struct object *object = mapping->object;
    bool has_any = false;
    VECTOR_EACH (hook, hooks) {
        if (!hook_probes_calls(hook))
            continue;
        uint64_t start =
            object->units.items[object_known_unit_at(object, hook->address)].part.start;
        if (!has_key(mapping, start | CALL_HOOKS))
            add_key(planner, mapping, start | CALL_HOOKS);
        has_any = true;
    }
    return has_any;
}

/* The loader would write over such a window's jump, and the stub would lack what it writes. No hook
   tells when it has done so. False if the plan has no such window. */
static bool leave_out_relocated(struct planner *planner, struct mapping *mapping,
                                const struct hooks *hooks, const struct plan *plan)
{
    VECTOR_EACH (window, &plan->windows) {
        uint64_t end = window->start + window_span(window);
        if (!object_is_relocated(mapping->object, window->start, end))
            continue;
        if (leave_out_call_hooks(planner, mapping, hooks))
            return true;
        size_t first = COUNT_BELOW(hooks, address, window->start),
               last = COUNT_BELOW(hooks, address, end);
        /* A window with no hooks makes room for the others. */
        for (size_t at = first < last ? first : 0; at < (first < last ? last : hooks->count); at++)
            leave_out_at(planner, mapping, hooks, hooks->items[at].address,
                         "the loader changes the code (a text relocation)", false);
        return true;
    }
    return false;
}

static bool is_hopeless(const struct mapping *mapping, uint32_t number)
{
    return number <= mapping->stubs.count && stub_of(mapping, number)->is_hopeless;
}

/* The answer is void if the planner has become stale. */
static uint32_t choose_plan(struct planner *planner, struct mapping *mapping, uint32_t leader,
                            const struct hooks *hooks)
{
    const struct supervisor *supervisor = planner->supervisor;
    struct object *object = mapping->object;
    uint32_t number = 0;
    bool is_wider = false;
    if (!hooks->count)
        return 0;
    for (int variant = 0; variant < PLAN_VARIANTS && (!number || is_hopeless(mapping, number));
         variant++)
        if (variant != PLAN_CROWDED || stub_of(mapping, number)->address)
            number = object_plan(planner->modules, object, leader, hooks, variant);
    const struct plan *plan = plan_of(mapping, number);
    VECTOR_EACH (address, &plan->trapped)
        is_wider |= object_widen(object, leader, *address);
    planner->is_stale |= is_wider;
    if (is_wider) {
        struct ptap_range span = object->units.items[leader].span;
        explain(logging_run(supervisor), planner->space->owner, object, leader,
                "has no room for a jump, and is joined with its neighbours in %#" PRIx64
                "-%#" PRIx64,
                span.start, span.end);
        return 0;
    }
    if (plan->trapped.count && object_forget_entrances(object, leader, supervisor->pauses)) {
        planner->is_stale = true;
        return 0;
    }
    if (leave_out_relocated(planner, mapping, hooks, plan))
        return 0;
    if ((plan->misses_calls || plan->uncovered.count || plan->trapped.count ||
         is_hopeless(mapping, number)) &&
        leave_out_call_hooks(planner, mapping, hooks))
        return 0;
    VECTOR_EACH (address, &plan->uncovered)
        leave_out_at(planner, mapping, hooks, *address, "no instruction that can be moved starts",
                     false);
    VECTOR_EACH (address, &plan->trapped)
        leave_out_at(planner, mapping, hooks, *address, "no jump fits", true);
    if (is_hopeless(mapping, number))
        leave_out_all(planner, mapping, hooks);
    return plan->windows.count ? number : 0;
}

void planning_find_joined_hooks(const struct supervisor *supervisor, const struct space *space,
                                const struct mapping *mapping, uint32_t leader, struct hooks *hooks)
{
    numbers members = {0};
    object_members(mapping->object, leader, &members);
    VECTOR_EACH (member, &members)
        planning_find_hooks(supervisor, space, mapping, *member, hooks);
    VECTOR_RELEASE(&members);
}

static void plan_unit(struct planner *planner, struct mapping *mapping, uint32_t number)
{
    struct object *object = mapping->object;
    struct ptap_range span = object->units.items[number].span;
    struct hooks hooks = {0};
    if (object_leader(object, number) == number && span.start >= mapping->code.start &&
        span.end <= mapping->code.end)
        planning_find_joined_hooks(planner->supervisor, planner->space, mapping, number, &hooks);
    uint32_t plan = choose_plan(planner, mapping, number, &hooks);
    if (plan != active_plan(mapping, number))
        VECTOR_PUSH(planner->changes, {mapping, number, plan});
    VECTOR_RELEASE(&hooks);
}

static void plan_mapping(struct planner *planner, struct mapping *mapping)
{
    const struct object *object = mapping->object;
    if (mapping->arming != planner->supervisor->arming || mapping->is_unsettled) {
        call_hooks_make_units(planner->space, mapping);
        for (uint32_t unit = 0; unit < object->units.count; unit++)
            plan_unit(planner, mapping, unit);
        return;
    }
    for (size_t index = mapping->changes_seen; index < object->changed_units.count; index++) {
        uint32_t unit = object->changed_units.items[index];
        plan_unit(planner, mapping, unit);
        if (object_leader(object, unit) != unit)
            plan_unit(planner, mapping, object_leader(object, unit));
    }
}

void planning_find_changes(struct supervisor *supervisor, struct space *space,
                           struct changes *changes)
{
    struct planner planner = {supervisor, space, changes, .is_stale = false};
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        planner.modules[tenant->number] = tenant->run.module;
    changes->count = 0;
    call_hooks_select(supervisor, space);
    if (!space->loaded &&
        !(space_matters(supervisor, space) & space_inner_kinds(supervisor, space)))
        return;
    do {
        changes->count = 0;
        planner.is_stale = false;
        VECTOR_EACH (mapping, &space->mappings)
            plan_mapping(&planner, mapping);
    } while (planner.is_stale);
}

static void report(struct tenant *tenant, const struct space *space, const struct mapping *mapping)
{
    enum {
        ENTRIES,
        EXITS,
        GROUPS,
        LEFT_OUT = WINDOW_TRAP + 1
    };
    static const char *const names[GROUPS] = {"entries and statements", "exits"};
    const struct object *object = mapping->object;
    size_t counts[GROUPS][LEFT_OUT + 1] = {{0}};
    uint64_t last[GROUPS] = {0};
    VECTOR_EACH (hook, &object->hooks) {
        if (hook->tenant != tenant->tag)
            continue;
        uint32_t unit = object_known_unit_at(object, hook->address);
        uint32_t number = unit == PTAP_NONE ? 0 : active_plan(mapping, object_leader(object, unit));
        const struct window *window =
            number ? plan_window_at(plan_of(mapping, number), hook->address) : NULL;
        int group = hook->kind >= PTAP_HOOK_TAIL ? EXITS : ENTRIES;
        bool is_missing = is_left_out(mapping, hook);
        if (!is_missing && is_caught_at_callers(mapping, hook) && hook->kind == PTAP_HOOK_ENTERED)
            say_note(&tenant->run, "process %d: %s is caught at the function's callers",
                     space->owner, tenant->run.module->sites[hook->site].point);
        if (hook->site == PTAP_NONE || hook->address == last[group] || (!window && !is_missing))
            continue;
        last[group] = hook->address;
        counts[group][is_missing                                 ? LEFT_OUT
                      : drawing_landing(mapping, number, window) ? window->kind
                                                                 : WINDOW_TRAP]++;
    }
    for (int group = 0; group < GROUPS; group++) {
        char *left_out = memory_format(", %zu left out", counts[group][LEFT_OUT]);
        if (last[group])
            say_note(&tenant->run, "process %d: %s in %s: %zu by jump, %zu by hop, %zu by trap%s",
                     space->owner, names[group], binary_path(object->binary),
                     counts[group][WINDOW_JUMP], counts[group][WINDOW_HOP],
                     counts[group][WINDOW_TRAP], counts[group][LEFT_OUT] ? left_out : "");
        free(left_out);
    }
}

/* A site counts even if its condition is false. One that is left out has had its own warning. */
static void note_placed(struct tenant *tenant, const struct space *space,
                        const struct mapping *mapping)
{
    VECTOR_EACH (hook, &mapping->object->hooks)
        if (hook->site != PTAP_NONE && hook->tenant == tenant->tag &&
            scope_has(tenant, tenant->run.module->sites[hook->site].scope, space, space->owner))
            unplaced_strike(&tenant->run, hook->site);
}

void planning_note_done(struct supervisor *supervisor, const struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings) {
        TENANT_EACH (tenant, supervisor,
                     mapping->arming ? space_tenants_in(space, TENANCY_STARTING)
                                     : space_active(space)) {
            note_placed(tenant, space, mapping);
            if (tenant->run.options->verbosity > 0)
                report(tenant, space, mapping);
        }
        mapping->arming = supervisor->arming;
        mapping->changes_seen = mapping->object->changed_units.count;
        mapping->is_unsettled = false;
    }
}
