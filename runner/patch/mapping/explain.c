/* The -vvv log of patching. Addresses in the program's code are the file's own, as objdump shows
   them; those of stubs, shadows and relays are the process's. */
#include "runner/patch/mapping/explain.h"

#include "runner/patch/mapping/drawing.h"
#include "runner/patch/mapping/shadows.h"

#include <inttypes.h>
#include <stdarg.h>

char *explain_unit(const struct object *object, uint32_t unit)
{
    struct binary_symbol symbol = {.name = "the code"};
    uint64_t start = object->units.items[unit].part.start;
    binary_symbol_at(object->binary, start, &symbol);
    return memory_format("%s at %#" PRIx64 " in %s", symbol.name, start,
                         binary_path(object->binary));
}

void explain(struct run *run, pid_t process, const struct object *object, uint32_t unit,
             const char *format, ...)
{
    if (!wants_details(run))
        return;
    struct text text = {0};
    char *name = explain_unit(object, unit);
    va_list arguments;
    va_start(arguments, format);
    text_add_format_list(&text, format, arguments);
    va_end(arguments);
    say_detail(run, "process %d: %s %s", process, name, text_string(&text));
    text_release(&text);
    free(name);
}

static void describe_way(const struct mapping *mapping, uint32_t number,
                         const struct window *window, struct text *text)
{
    uint64_t landing = drawing_landing(mapping, number, window);
    uint64_t goal = shadows_need_of(mapping, stub_of(mapping, number), window).goal;
    if (window->kind == WINDOW_TRAP) {
        text_add(text, "trap (neither a jump nor a hop fits)");
    } else if (!landing) {
        text_add(text, "trap (the stub is out of reach)");
    } else {
        text_add(text, window->kind == WINDOW_HOP ? "hop (no jump fits)" : "jump");
        window_describe_route(window, text);
        if (plan_of(mapping, number)->is_far)
            text_add_format(text, ", relay at %#" PRIx64 " (the stub is out of reach)", landing);
        else if (landing != goal)
            text_add_format(text, ", shadow at %#" PRIx64 " (it has guards)", landing);
        else if (window->guards)
            text_add(text, ", unguarded (no room for a shadow)");
    }
    text_add_format(text, ", stub at %#" PRIx64, goal);
}

void explain_patched(struct run *run, pid_t process, const struct mapping *mapping, uint32_t unit,
                     bool is_again)
{
    if (!wants_details(run))
        return;
    uint32_t number = active_plan(mapping, unit);
    explain(run, process, mapping->object, unit, "is patched%s", is_again ? " by a new plan" : "");
    VECTOR_EACH (window, &plan_of(mapping, number)->windows) {
        struct text way = {0};
        describe_way(mapping, number, window, &way);
        say_detail(run, "process %d:   window %#" PRIx64 "-%#" PRIx64 ": %s", process,
                   window->start, window->start + window->size, text_string(&way));
        text_release(&way);
    }
}

void explain_sites(struct run *run, unsigned tenant, pid_t process, const struct mapping *mapping,
                   uint32_t unit, const struct hooks *hooks)
{
    uint32_t number = active_plan(mapping, unit);
    VECTOR_EACH (hook, hooks) {
        const struct window *window = plan_window_at(plan_of(mapping, number), hook->address);
        if (hook->site == PTAP_NONE || hook_tenant(hook) != tenant || !window)
            continue;
        struct text way = {0};
        describe_way(mapping, number, window, &way);
        say_detail(run, "process %d:   %s at %#" PRIx64 ": %s", process,
                   run->module->sites[hook->site].point, hook->address, text_string(&way));
        text_release(&way);
    }
}
