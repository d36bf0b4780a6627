/* Writing jumps into a paused address space, and taking them out. The order leaves the program
   sound at every step, should the supervisor be killed: the stubs are there first, then the old
   jumps go, and then come the shadows, the threads and the new jumps. */
#include "runner/ptrace/patching/patches.h"

#include "binary/elf/slack.h"
#include "runner/patch/mapping/drawing.h"
#include "runner/patch/mapping/explain.h"
#include "runner/patch/plan/jumps.h"
#include "runner/ptrace/patching/canvas.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/stubs.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <string.h>

struct stopped_thread {
    uint64_t pc; /* first, for sorting */
    struct thread *thread;
};

/* One set of changes on its way into a space. */
struct writer {
    struct supervisor *supervisor;
    struct space *space;
    struct canvas shadows, code;
    VECTOR(struct stopped_thread) threads; /* by where they were at first */
    const struct change *stuck;            /* one whose old jumps could not be taken out */
};

static void write_shadow(struct writer *writer, const struct mapping *mapping, uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    VECTOR_EACH (window, &plan->windows) {
        uint64_t landing = drawing_landing(mapping, number, window);
        uint64_t goal = stub_of(mapping, number)->address + window->stub_offset;
        uint8_t jump[JUMP_SIZE];
        if (plan->is_far || !landing || landing == goal)
            continue;
        jump_write(jump, landing, goal);
        canvas_write(&writer->shadows, landing, jump, sizeof jump);
    }
}

static void move_threads_in(const struct writer *writer, const struct mapping *mapping,
                            uint32_t number)
{
    const struct plan *plan = plan_of(mapping, number);
    for (size_t at = COUNT_BELOW(&writer->threads, pc, mapping->bias + plan->start),
                end = COUNT_BELOW(&writer->threads, pc, mapping->bias + plan->end);
         at < end; at++) {
        struct thread *thread = writer->threads.items[at].thread;
        const struct machine *machine = thread_machine(thread);
        uint64_t pc = machine_pc(machine) - mapping->bias;
        const struct window *window =
            pc >= plan->start && pc < plan->end ? plan_window_at(plan, pc) : NULL;
        const struct origin *label = window && window->start != pc ? plan_label(plan, pc) : NULL;
        if (label) {
            machine_move(thread_change(thread), stub_of(mapping, number)->address + label->offset,
                         machine_sp(machine));
            thread_settle(writer->supervisor, thread);
        }
    }
}

/* Jumps in pads and shadows are about to be rewritten, so no thread may be waiting to run one. */
static void move_threads_back(struct supervisor *supervisor, const struct space *space)
{
    VECTOR_EACH (thread, &space->threads) {
        uint64_t window;
        if (!is_stopped(*thread))
            continue;
        if (patches_detour(space, machine_pc(thread_machine(*thread)), &window))
            machine_move(thread_change(*thread), window, machine_sp(thread_machine(*thread)));
        thread_settle(supervisor, *thread);
    }
}

/* A thread in the trampoline has the stub's address on top of its stack, or in its context. */
size_t patches_find_clues(const struct supervisor *supervisor, struct thread *thread,
                          uint64_t clues[PATCHES_MOST_CLUES])
{
    if (!is_stopped(thread) || !thread->program.context)
        return 0;
    const struct machine *machine = thread_machine(thread);
    size_t count = 0;
    clues[count++] = machine_pc(machine);
    if (is_in_handler(supervisor, thread))
        clues[count++] = shared_thread(supervisor, thread)->resume;
    if (module_has_code_at(supervisor->module, machine_pc(machine)) &&
        space_read(thread->process->space, machine_sp(machine), clues + count,
                   STUB_RETURN_WORDS * sizeof *clues))
        count += STUB_RETURN_WORDS;
    return count;
}

/* A thread may still be in the stub of an earlier plan, which leads back into what is now a window.
 */
static void relink_stubs_in_use(const struct supervisor *supervisor, const struct space *space)
{
    uint64_t clues[PATCHES_MOST_CLUES];
    VECTOR_EACH (thread, &space->threads)
        for (size_t index = patches_find_clues(supervisor, *thread, clues); index-- > 0;)
            VECTOR_EACH (mapping, &space->mappings) {
                uint32_t number = patches_stub_at(mapping, clues[index]);
                if (number)
                    stubs_relink(supervisor, space, mapping, number);
            }
}

static bool put_in(struct writer *writer, const struct mapping *mapping, uint32_t number)
{
    struct drawing drawing;
    uint8_t *code = drawing_make(mapping, number, &drawing)
                        ? canvas_view(&writer->code, drawing.address, drawing.size)
                        : NULL;
    bool is_done = code && drawing_put_in(&drawing, code);
    if (is_done) {
        write_shadow(writer, mapping, number);
        move_threads_in(writer, mapping, number);
        canvas_touch(&writer->code, drawing.address, drawing.size);
    }
    free(drawing.patched);
    return is_done;
}

static bool take_out(struct writer *writer, const struct mapping *mapping, uint32_t number)
{
    struct drawing drawing;
    uint8_t *code = drawing_make(mapping, number, &drawing)
                        ? canvas_view(&writer->code, drawing.address, drawing.size)
                        : NULL;
    bool is_done = code && drawing_take_out(&drawing, code);
    if (is_done)
        canvas_touch(&writer->code, drawing.address, drawing.size);
    free(drawing.patched);
    return is_done;
}

static uint32_t *active_of(const struct change *change)
{
    return &change->mapping->active.items[change->unit];
}

static void remove_old(struct writer *writer, const struct change *change)
{
    uint32_t *active = active_of(change);
    if (!*active || *active == change->plan)
        return;
    if (!take_out(writer, change->mapping, *active)) {
        writer->stuck = change;
        explain(logging_run(writer->supervisor), writer->space->owner, change->mapping->object,
                change->unit, "cannot be restored: its code has been changed, or cannot be read");
        return;
    }
    *active = 0;
    if (!change->plan)
        explain(logging_run(writer->supervisor), writer->space->owner, change->mapping->object,
                change->unit, "is restored");
}

static void explain_change(const struct writer *writer, const struct change *change, bool is_again)
{
    struct run *run = logging_run(writer->supervisor);
    struct hooks hooks = {0};
    if (!wants_details(run))
        return;
    planning_find_joined_hooks(writer->supervisor, writer->space, change->mapping, change->unit,
                               &hooks);
    explain_patched(run, writer->space->owner, change->mapping, change->unit, is_again);
    TENANT_EACH (tenant, writer->supervisor, space_active(writer->space))
        if (wants_details(&tenant->run))
            explain_sites(&tenant->run, tenant->number, writer->space->owner, change->mapping,
                          change->unit, &hooks);
    VECTOR_RELEASE(&hooks);
}

/* If the new plan cannot be put in, the former one goes on serving. */
static void add_new(struct writer *writer, const struct change *change, uint32_t former)
{
    uint32_t *active = active_of(change);
    if (!change->plan || *active == change->plan)
        return;
    if (!*active && put_in(writer, change->mapping, change->plan)) {
        *active = change->plan;
        explain_change(writer, change, former != 0);
        return;
    }
    if (!*active && former && put_in(writer, change->mapping, former))
        *active = former;
    if (task_goes_on(writer->space->owner)) {
        char *unit = explain_unit(change->mapping->object, change->unit);
        say_in(writer->supervisor, writer->space, say_warning,
               "cannot probe %s: its code is not what its file has", unit);
        free(unit);
    }
}

/* All the old jumps go first: a new one's second jump may overlap an old one's, and a unit that has
   been joined to another gives way to it. If writing fails, the former plans count as active. */
static bool write_all(struct writer *writer, const struct changes *changes)
{
    uint32_t *former = memory_allocate((changes->count + 1) * sizeof *former);
    writer->shadows = (struct canvas){.space = writer->space};
    writer->code = (struct canvas){.space = writer->space, .first = &writer->shadows};
    for (size_t index = 0; index < changes->count; index++)
        former[index] = *active_of(&changes->items[index]);
    VECTOR_EACH (change, changes)
        remove_old(writer, change);
    bool are_removed = canvas_finish(&writer->code);
    for (size_t index = 0; index < changes->count; index++)
        if (are_removed)
            add_new(writer, &changes->items[index], former[index]);
        else
            *active_of(&changes->items[index]) = former[index];
    free(former);
    bool has_shadows = canvas_finish(&writer->shadows);
    return canvas_finish(&writer->code) && has_shadows;
}

bool patches_apply(struct supervisor *supervisor, struct space *space,
                   const struct changes *changes)
{
    move_threads_back(supervisor, space);
    struct writer writer = {.supervisor = supervisor, .space = space};
    VECTOR_EACH (thread, &space->threads)
        if (is_stopped(*thread))
            VECTOR_PUSH(&writer.threads, {machine_pc(thread_machine(*thread)), *thread});
    VECTOR_SORT(&writer.threads, addresses_compare);
    bool is_written = write_all(&writer, changes);
    VECTOR_RELEASE(&writer.threads);
    relink_stubs_in_use(supervisor, space);
    VECTOR_EACH (change, changes)
        if (change->plan && stub_of(change->mapping, change->plan)->is_relinked)
            stubs_relink(supervisor, space, change->mapping, change->plan);
    return is_written;
}

bool patches_remove(struct supervisor *supervisor, struct space *space, struct failure *failure)
{
    struct writer writer = {.supervisor = supervisor, .space = space};
    struct changes changes = {0};
    VECTOR_EACH (mapping, &space->mappings)
        for (uint32_t unit = 0; unit < mapping->active.count; unit++)
            if (mapping->active.items[unit])
                VECTOR_PUSH(&changes, {mapping, unit, 0});
    bool is_written = write_all(&writer, &changes);
    char *unit =
        writer.stuck ? explain_unit(writer.stuck->mapping->object, writer.stuck->unit) : NULL;
    bool is_done = !is_written ? fail(failure, "its memory cannot be written")
                   : unit      ? fail(failure, "something else has changed %s", unit)
                               : true;
    free(unit);
    VECTOR_RELEASE(&changes);
    return is_done;
}

static void restore(struct canvas *canvas, const struct mapping *mapping, struct ptap_range range)
{
    uint64_t start = mapping->bias + range.start;
    size_t size = range.end - range.start, available = 0;
    const uint8_t *original =
        binary_bytes_with_slack(mapping->object->binary, range.start, &available);
    const uint8_t *code = size && available >= size ? canvas_view(canvas, start, size) : NULL;
    if (original && code && memcmp(code, original, size) != 0)
        canvas_write(canvas, start, original, size);
}

static void wipe(const struct space *space, struct mapping *mapping)
{
    struct canvas canvas = {.space = space};
    mapping->active.count = 0;
    VECTOR_EACH (plan, &mapping->object->plans)
        if (*plan && (*plan)->start >= mapping->code.start && (*plan)->end <= mapping->code.end)
            restore(&canvas, mapping, (struct ptap_range){(*plan)->start, (*plan)->end});
    canvas_finish(&canvas);
}

void patches_wipe(struct space *space)
{
    VECTOR_EACH (mapping, &space->mappings)
        wipe(space, mapping);
}

/* The jumps are written last, so a child that has them all has the rest. Any other may lack some of
   the stubs' memory, or the library itself. */
void patches_mend_child(struct supervisor *supervisor, struct space *space, uint64_t lone_writings)
{
    bool is_torn = false;
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->lone_writing > lone_writings && !layout_is_all_patched(space, mapping)) {
            stubs_abandon(space, mapping);
            is_torn = true;
        }
    if (!is_torn)
        return;
    say_detail(logging_run(supervisor), "process %d was forked while a library was being patched",
               space->owner);
    mappings_refresh(supervisor, space);
    VECTOR_EACH (mapping, &space->mappings)
        if (mapping->lone_writing > lone_writings && !mapping->active.count)
            wipe(space, mapping);
    for (size_t index = space->stub_memory.unused.count; index-- > 0;) {
        struct region *unused = &space->stub_memory.unused.items[index];
        const struct loaded_region *region = space_region_at(space, unused->start);
        if (!region || !region->executable || region->inode)
            VECTOR_DROP(&space->stub_memory.unused, unused);
    }
    space->update_due = true;
    space_ask_pause(space);
}
