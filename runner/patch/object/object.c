/* Making an object: its bounds, its hooks, and the units that have them. */
#include "runner/patch/object/object.h"

#include "binary/elf/dynamic.h"
#include "binary/elf/slack.h"
#include "binary/unwind/resumptions.h"
#include "runner/binding/fits.h"
#include "runner/patch/object/calls.h"
#include "runner/patch/object/units.h"
#include "support/new_linux.h"

static void measure(struct object *object)
{
    size_t count;
    const struct binary_segment *segments = binary_segments(object->binary, &count);
    object->start = object->code_start = UINT64_MAX;
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        if (segment->address < object->start)
            object->start = segment->address;
        object->end = segment->address + segment->memory_size;
        if (segment->executable && segment->address < object->code_start)
            object->code_start = segment->address;
        if (segment->executable)
            object->code_end = object->end += binary_slack_at(object->binary, object->end);
    }
}

bool object_add_return_site(struct object *object, uint8_t tag, uint64_t address, uint16_t flags)
{
    struct hooks *sites = &object->return_sites;
    size_t first = sites->count;
    for (size_t at = COUNT_BELOW(sites, address, address);
         at < sites->count && sites->items[at].address == address; at++)
        if (sites->items[at].kind == PTAP_HOOK_RETURNED && sites->items[at].tenant == tag)
            return true;
    if (object->is_vdso || !hooks_add_return_site(sites, object->binary, address, flags))
        return false;
    hooks_assign(sites, first, tag);
    hooks_sort(sites);
    VECTOR_PUSH(&object->changed_units, object_unit_at(object, address));
    return true;
}

void object_add_site(struct object *object, uint8_t tag, const struct module *module, uint32_t site)
{
    size_t first = object->hooks.count;
    if (module->sites[site].kind == PTAP_SITE_DATA)
        VECTOR_PUSH(&object->matches[tag % PTAP_MOST_TENANTS].data_sites, site);
    else
        hooks_add_site(&object->hooks, &object->crossings, module, site);
    hooks_assign(&object->hooks, first, tag);
    object->is_probed = true;
}

void object_index_hooks(struct object *object)
{
    hooks_sort(&object->hooks);
    VECTOR_EACH (unit, &object->units)
        unit->hook_count = 0;
    for (size_t index = 0; index < object->hooks.count; index++) {
        uint32_t number = object_unit_at(object, object->hooks.items[index].address);
        struct hooked_unit *unit = &object->units.items[number];
        if (!unit->hook_count)
            unit->first_hook = index;
        unit->hook_count = index + 1 - unit->first_hook;
    }
}

/* A stripped program has no name for the list of goroutines, but the function that adds to the list
   has one. */
static void find_goroutine_lists(struct object *object)
{
    struct unit unit = {0};
    uint64_t adder = binary_goroutine_adder(object->binary);
    if (adder)
        unit_decode(object->binary, adder, &unit);
    VECTOR_EACH (instruction, &unit.instructions) {
        bool is_new = instruction->flow == FLOW_NEXT && instruction->flags & INSTRUCTION_RELATIVE;
        VECTOR_EACH (known, &object->goroutine_lists)
            is_new &= *known != instruction->target;
        if (is_new)
            VECTOR_PUSH(&object->goroutine_lists, instruction->target);
    }
    unit_release(&unit);
}

static void note_relocation(struct object *object, uint64_t address)
{
    if (address >= object->code_start && address < object->code_end)
        VECTOR_PUSH(&object->text_relocations, address);
}

/* An even entry is an address, and an odd one has a bit for each of the 63 words that come next. */
static void note_packed_relocations(struct object *object)
{
    uint64_t start = dynamic_value(object->binary, DT_RELR), next = 0;
    uint64_t size = dynamic_value(object->binary, DT_RELRSZ);
    const uint64_t *entries = BINARY_OBJECT(object->binary, start, size, uint64_t);
    for (size_t index = 0; entries && index < size / sizeof *entries; index++) {
        bool is_bitmap = entries[index] & 1;
        uint64_t first = is_bitmap ? next : entries[index];
        for (uint64_t bits = is_bitmap ? entries[index] >> 1 : 1; bits; bits &= bits - 1)
            note_relocation(object, first + __builtin_ctzll(bits) * sizeof first);
        next = first + (is_bitmap ? 63 : 1) * sizeof first;
    }
}

static void find_text_relocations(struct object *object)
{
    size_t count = 0;
    const Elf64_Dyn *entries = dynamic_entries(object->binary, &count);
    bool has_any = dynamic_value(object->binary, DT_FLAGS) & DF_TEXTREL;
    for (size_t index = 0; entries && index < count; index++)
        has_any |= entries[index].d_tag == DT_TEXTREL;
    if (!has_any)
        return;
    uint64_t start = dynamic_value(object->binary, DT_RELA);
    uint64_t size = dynamic_value(object->binary, DT_RELASZ);
    const Elf64_Rela *relocations = BINARY_OBJECT(object->binary, start, size, Elf64_Rela);
    for (size_t index = 0; relocations && index < size / sizeof *relocations; index++)
        note_relocation(object, relocations[index].r_offset);
    note_packed_relocations(object);
    VECTOR_SORT(&object->text_relocations, addresses_compare);
}

int addresses_compare(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

bool object_is_relocated(const struct object *object, uint64_t start, uint64_t end)
{
    const addresses *words = &object->text_relocations;
    size_t count = COUNT_WHILE(at, words->count, words->items[at] < end);
    return count && words->items[count - 1] + sizeof *words->items > start;
}

struct object *object_make(struct binary *binary, bool is_vdso)
{
    struct object *object = memory_allocate(sizeof *object);
    *object = (struct object){
        .binary = binary, .padding.binary = binary, .crossings.binary = binary, .is_vdso = is_vdso};
    measure(object);
    object->is_only_loader = binary_is_only_loader(binary);
    find_text_relocations(object);
    if (!is_vdso) {
        hooks_add_loader(&object->hooks, binary);
        object->unseen_calls = calls_add_hooks(&object->hooks, binary);
    }
    find_goroutine_lists(object);
    return object;
}

void object_introduce(struct object *object, uint8_t tag, const struct module *module,
                      uint32_t in_module)
{
    uint32_t former = fits_find_former_build(module, object->binary);
    object->matches[tag % PTAP_MOST_TENANTS] = (struct match){
        .is_made = true,
        .in_module = in_module,
        .stands_for = former != PTAP_NONE && !module->objects[former].is_fixed ? former : in_module,
        .bound = memory_allocate(module->about.pattern_count)};
    object->is_probed |= in_module != PTAP_NONE;
    for (uint32_t index = 0; in_module != PTAP_NONE && index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (site->object == in_module && MODULE_KIND(site->kind) & MODULE_FILE_KINDS)
            object_add_site(object, tag, module, index);
    }
    object_index_hooks(object);
}

/* The loader's hook, and those on system calls, serve every run. */
static void drop_hooks(struct hooks *hooks, unsigned tenant)
{
    size_t kept = 0;
    VECTOR_EACH (hook, hooks)
        if (hook_tenant(hook) != tenant || hook->kind == PTAP_HOOK_LOADER ||
            hook->kind == PTAP_HOOK_CALL)
            hooks->items[kept++] = *hook;
    hooks->count = kept;
}

void object_forget(struct object *object, unsigned tenant)
{
    struct match *match = &object->matches[tenant];
    if (!match->is_made)
        return;
    drop_hooks(&object->hooks, tenant);
    drop_hooks(&object->return_sites, tenant);
    object_index_hooks(object);
    binding_job_release(&match->job);
    free(match->bound);
    VECTOR_RELEASE(&match->data_sites);
    *match = (struct match){0};
}
