#include "translator/probes/kernel/safety.h"

#include "binary/dwarf/functions.h"
#include "binary/elf/sections.h"
#include "translator/probes/kernel_files.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <string.h>

#define SERVES_PROBES "is part of what serves a probe"

struct danger {
    uint64_t start, end;
    const char *reason;
};

struct dangers {
    VECTOR(struct danger) ranges;
    struct table blacklist; /* by the address of a function */
    struct ptap_range text;
    bool is_read;
};

const char *kernel_danger_of_name(const char *name, bool returns)
{
    /* These run while a probe is being placed, or before a hit is guarded against another. */
    static const char *const machinery[] = {
        "*kprobe*",        "*kretprobe*",     "*rethook*",         "*ftrace*",
        "*text_poke*",     "*objpool*",       "*optprobe*",        "optimized_callback",
        "rcu_is_watching", "preempt_count_*", "preempt_schedule*", "*_preempt_schedule*",
        "*_thunk*",        "__SCT__*",        "__fentry__",        "*mcount",
    };
    for (size_t i = 0; i < COUNT_OF(machinery); i++)
        if (fnmatch(machinery[i], name, 0) == 0)
            return SERVES_PROBES;
    if (strncmp(name, "__pfx_", strlen("__pfx_")) == 0 ||
        strncmp(name, "__cfi_", strlen("__cfi_")) == 0)
        return "is only the padding before a function";
    if (returns && strstr(name, ".cold"))
        return "is the cold part of a function, which no call enters";
    if (returns && (fnmatch("*_switch_to*", name, 0) == 0 || strstr(name, "ret_from_fork")))
        return "returns in another task than the one that called it";
    return NULL;
}

static void release_dangers(void *state)
{
    struct dangers *dangers = state;
    VECTOR_RELEASE(&dangers->ranges);
    table_release(&dangers->blacklist);
}

static struct ptap_range range_between(struct binary *kernel, const char *first, const char *last)
{
    struct binary_symbol start, end;
    return binary_own_symbol(kernel, first, &start) && binary_own_symbol(kernel, last, &end)
               ? (struct ptap_range){start.address, end.address}
               : (struct ptap_range){0};
}

static void read_dangers(struct dangers *dangers, struct binary *kernel)
{
    static const char *const sections[][3] = {
        {"__cpuidle_text_start", "__cpuidle_text_end", "runs while the processor idles"},
        {"__noinstr_text_start", "__noinstr_text_end", "is marked noinstr"},
        {"__entry_text_start", "__entry_text_end", "is code that enters the kernel"},
        {"__irqentry_text_start", "__irqentry_text_end", "is code that enters the kernel"},
        {"__kprobes_text_start", "__kprobes_text_end", SERVES_PROBES},
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct ptap_range range = range_between(kernel, sections[i][0], sections[i][1]);
        VECTOR_PUSH(&dangers->ranges, {range.start, range.end, sections[i][2]});
    }
    struct ptap_range list =
        range_between(kernel, "__start_kprobe_blacklist", "__stop_kprobe_blacklist");
    const uint64_t *entries = BINARY_OBJECT(kernel, list.start, list.end - list.start, uint64_t);
    for (size_t i = 0; entries && i < (list.end - list.start) / sizeof *entries; i++)
        *table_slot_bytes(&dangers->blacklist, &entries[i], sizeof *entries) = dangers;
    dangers->text = range_between(kernel, "_stext", "_etext");
    dangers->is_read = true;
}

static const char *danger_in_kernel(struct translation *translation,
                                    const struct found_point *found)
{
    struct dangers *dangers =
        translation_state(translation, "kernel dangers", sizeof *dangers, release_dangers);
    if (!dangers->is_read)
        read_dangers(dangers, found->point.binary);
    if (found->site < dangers->text.start || found->site >= dangers->text.end)
        return "is marked __init or __exit, so its code is gone once the kernel has started";
    VECTOR_EACH (range, &dangers->ranges)
        if (found->site >= range->start && found->site < range->end)
            return range->reason;
    return table_get_bytes(&dangers->blacklist, &found->point.entry, sizeof found->point.entry)
               ? "is on the kernel's blacklist for kprobes"
               : NULL;
}

/* A module's own blacklist and noinstr code are left to the running kernel. */
const char *kernel_danger_at(struct translation *translation, const struct found_point *found,
                             bool returns)
{
    struct binary *binary = found->point.binary;
    const struct symbol *symbol = symbol_starting_at(binary_symbols(binary), found->point.entry);
    Dwarf_Die unit = found->point.unit;
    const char *module;
    const char *reason = kernel_danger_of_name(symbol ? symbol->name : found->point.name, returns);
    kernel_file_owner(translation, binary, &module);
    if (reason || !kernel_file_has_code(binary))
        return reason;
    if (!module && (reason = danger_in_kernel(translation, found)))
        return reason;
    return found->copy && dwarf_srclang(&unit) != DW_LANG_Mips_Assembler
               ? NULL
               : "is written in assembly, and need not be entered or left as a function is";
}
