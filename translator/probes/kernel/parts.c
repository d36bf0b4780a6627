/* The kernel is loaded in one piece, and a module section by section. In both, the variables of
   which each processor has a copy lie apart. */
#include "translator/probes/kernel/parts.h"

#include "binary/elf/sections.h"
#include "binary/elf/state.h"

#include <string.h>

#define PER_CPU_SECTION ".data..percpu"

static void release_table(void *table)
{
    table_release(table);
}

/* The place of one more than the part's index. */
static void **part_slot(struct translation *translation, const char *module, uint64_t section)
{
    char *key = memory_format("%s %llu", module ?: "", (unsigned long long)section);
    void **slot = table_slot(
        translation_state(translation, "kernel parts", sizeof(struct table), release_table), key);
    free(key);
    return slot;
}

static uint32_t add_part(struct translation *translation, void **slot, struct ptap_kernel_part part)
{
    VECTOR_PUSH_IN(&translation->arena, &translation->program.kernel_parts, part);
    *slot = (void *)translation->program.kernel_parts.count;
    return (uintptr_t)*slot - 1;
}

uint32_t kernel_part_named(struct translation *translation, const char *module,
                           const char *build_id)
{
    void **slot = part_slot(translation, module, 0);
    if (!*slot)
        add_part(translation, slot, (struct ptap_kernel_part){.module = module ?: ""});
    if (build_id)
        translation->program.kernel_parts.items[(uintptr_t)*slot - 1].build_id = build_id;
    return (uintptr_t)*slot - 1;
}

uint32_t kernel_part_of_file(struct translation *translation, struct binary *binary)
{
    const char *module;
    kernel_file_owner(translation, binary, &module);
    return kernel_part_named(translation, module, kernel_file_build_id(translation, binary));
}

static bool has_namesake(const struct symbol_list *list, const struct symbol *symbol)
{
    VECTOR_EACH (other, &list->symbols)
        if (other != symbol && strcmp(other->name, symbol->name) == 0)
            return true;
    return false;
}

/* A global symbol is preferred, since no way of stripping a module removes it. */
static const struct symbol *find_anchor(struct binary *binary, const GElf_Shdr *section)
{
    const struct symbol_list *list = binary_own_symbols(binary);
    for (int is_exported = 1; is_exported >= 0; is_exported--)
        VECTOR_EACH (symbol, &list->symbols)
            if (symbol->address - section->sh_addr < section->sh_size && symbol->size &&
                symbol->exported == is_exported && !has_namesake(list, symbol))
                return symbol;
    return NULL;
}

static size_t section_at(struct binary *binary, uint64_t address, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(binary), section));)
        if (gelf_getshdr(section, header) && header->sh_flags & SHF_ALLOC &&
            address - header->sh_addr < header->sh_size)
            return elf_ndxscn(section);
    return 0;
}

static bool anchor_part(struct binary *binary, const GElf_Shdr *section,
                        struct ptap_kernel_part *part)
{
    if (*part->module && part->is_per_cpu) {
        part->address = section->sh_addr;
        return true;
    }
    const struct symbol *anchor =
        *part->module ? find_anchor(binary, section)
                      : symbol_named(binary, binary_own_symbols(binary),
                                     part->is_per_cpu ? PTAP_PER_CPU_ANCHOR : PTAP_KERNEL_ANCHOR);
    if (anchor) {
        part->anchor = anchor->name;
        part->address = anchor->address;
    }
    return anchor;
}

uint32_t kernel_part_at(struct translation *translation, struct binary *binary, uint64_t address)
{
    const char *module;
    GElf_Shdr section, per_cpu;
    kernel_file_owner(translation, binary, &module);
    bool is_per_cpu = elf_section_named(binary_elf(binary), PER_CPU_SECTION, &per_cpu) &&
                      address - per_cpu.sh_addr < per_cpu.sh_size;
    size_t number = module ? section_at(binary, address, &section) : 1U + is_per_cpu;
    if (!number || !kernel_file_has_code(binary))
        return PTAP_NONE;
    void **slot = part_slot(translation, module, number);
    if (*slot)
        return (uintptr_t)*slot - 1;
    struct ptap_kernel_part part = {module ?: "", kernel_file_build_id(translation, binary),
                                    .is_per_cpu = is_per_cpu};
    return anchor_part(binary, &section, &part) ? add_part(translation, slot, part) : PTAP_NONE;
}
