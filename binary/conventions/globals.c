/* Where the dynamic loader has put variables. Its answers are read from the slots that it filled
   for the binary's own code, so nothing here depends on the loader's private structures, but for
   the thread's vector of blocks. */
#include "binary/conventions/globals.h"

#include "binary/elf/state.h"
#include "binary/elf/symbols.h"
#include "binary/unwind/thread_storage.h"
#include "binary/values/machine.h"
#include "machine/binary/files.h"

#include <gelf.h>
#include <string.h>

struct slot {
    uint64_t address;
    const char *symbol; /* or "" */
    unsigned type;      /* of the relocation */
    bool is_own;        /* it is about the binary's own block */
    uint64_t offset;    /* if so, within that */
};

struct slots {
    VECTOR(struct slot) all;
    bool is_glibc, are_read;
};

static bool is_wanted(unsigned type)
{
    return type == ELF_ADDRESS_RELOCATION || type == ELF_THREAD_OFFSET_RELOCATION ||
           type == ELF_THREAD_MODULE_RELOCATION || type == ELF_THREAD_DESCRIPTOR_RELOCATION;
}

static void read_relocations(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                             struct slots *slots, struct arena *arena)
{
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    GElf_Rela relocation;
    if (!gelf_getshdr(table, &table_header))
        return;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        GElf_Sym symbol;
        unsigned type = GELF_R_TYPE(relocation.r_info), index = GELF_R_SYM(relocation.r_info);
        if (!is_wanted(type) || !gelf_getsym(symbols, index, &symbol))
            continue;
        const char *name = elf_strptr(elf, table_header.sh_link, symbol.st_name);
        VECTOR_PUSH_IN(arena, &slots->all,
                       (struct slot){relocation.r_offset, name ? name : "", type,
                                     !index || symbol.st_shndx != SHN_UNDEF,
                                     symbol.st_value + relocation.r_addend});
    }
}

static const struct slots *slots_of(struct catalog *catalog)
{
    struct slots *slots = catalog_note(catalog, "slots", sizeof *slots);
    Elf *elf = binary_elf(catalog_binary(catalog));
    for (Elf_Scn *section = NULL; !slots->are_read && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            read_relocations(elf, section, &header, slots, catalog_arena(catalog));
        /* Any user of glibc's __tls_get_addr asks for its version; musl has none. */
        Elf_Data *data = header.sh_type == SHT_STRTAB && header.sh_flags & SHF_ALLOC
                             ? elf_getdata(section, NULL)
                             : NULL;
        slots->is_glibc |= data && data->d_buf && memmem(data->d_buf, data->d_size, "GLIBC_", 6);
    }
    slots->are_read = true;
    return slots;
}

static const struct term *read_slot(struct frame *frame, const struct slot *slot, unsigned word)
{
    return term_load(frame->terms, term_offset(frame->terms, frame->bias, slot->address + word * 8),
                     8);
}

static const struct term *from_thread_pointer(struct terms *terms, const struct term *offset)
{
    return term_binary(terms, PTAP_OP_ADD, term_leaf(terms, PTAP_OP_THREAD_POINTER, 0), offset);
}

/* glibc gives a thread the block of a library that was loaded later only at its first use. */
static const struct term *block_of_module(struct frame *frame, const struct term *module)
{
    struct terms *terms = frame->terms;
    bool is_glibc = slots_of(frame->catalog)->is_glibc;
    const struct term *vector = term_load(
        terms, from_thread_pointer(terms, term_constant(terms, machine_thread_vector(is_glibc))),
        8);
    const struct term *index = term_with_number(terms, PTAP_OP_MULTIPLY, module, is_glibc ? 16 : 8);
    const struct term *block = term_load(terms, term_binary(terms, PTAP_OP_ADD, vector, index), 8);
    if (!is_glibc)
        return block;
    const struct term *unused = term_text(
        terms, PTAP_OP_FAIL, "this thread has not used the library's thread-local storage");
    const struct term *length = term_load(terms, term_offset(terms, vector, -16), 8);
    const struct term *is_there = term_binary(terms, PTAP_OP_LESS, term_constant(terms, 0), block);
    return term_choice(terms, term_binary(terms, PTAP_OP_LESS_UNSIGNED, length, module), unused,
                       term_choice(terms, is_there, block, unused));
}

/* A descriptor holds an offset from the thread pointer, or points to a module and an offset. */
static const struct term *address_by_descriptor(struct frame *frame, const struct slot *slot)
{
    struct terms *terms = frame->terms;
    const struct term *argument = read_slot(frame, slot, 1);
    const struct term *dynamic =
        term_binary(terms, PTAP_OP_ADD, block_of_module(frame, term_load(terms, argument, 8)),
                    term_load(terms, term_offset(terms, argument, 8), 8));
    return term_choice(terms,
                       machine_descriptor_is_static(terms, read_slot(frame, slot, 0), argument),
                       from_thread_pointer(terms, argument), dynamic);
}

static const struct term *address_by_slot(struct frame *frame, const struct slot *slot)
{
    switch (slot->type) {
    case ELF_ADDRESS_RELOCATION:
        return read_slot(frame, slot, 0);
    case ELF_THREAD_OFFSET_RELOCATION:
        return from_thread_pointer(frame->terms, read_slot(frame, slot, 0));
    case ELF_THREAD_DESCRIPTOR_RELOCATION:
        return address_by_descriptor(frame, slot);
    default:
        return term_binary(frame->terms, PTAP_OP_ADD,
                           block_of_module(frame, read_slot(frame, slot, 0)),
                           read_slot(frame, slot, 1));
    }
}

static const struct term *executable_block(struct frame *frame)
{
    int64_t distance;
    if (!machine_executable_block(catalog_binary(frame->catalog), &distance))
        return NULL;
    return from_thread_pointer(frame->terms, term_constant(frame->terms, distance));
}

/* A slot without a symbol is preferred, since another object can take a symbol over. */
static const struct term *library_block(struct frame *frame)
{
    const struct slot *best = NULL;
    VECTOR_EACH (slot, &slots_of(frame->catalog)->all)
        if (slot->is_own && slot->type != ELF_ADDRESS_RELOCATION && (!best || *best->symbol))
            best = slot;
    if (!best)
        return NULL;
    if (best->type == ELF_THREAD_MODULE_RELOCATION)
        return block_of_module(frame, read_slot(frame, best, 0));
    return term_offset(frame->terms, address_by_slot(frame, best), -(int64_t)best->offset);
}

const struct term *machine_thread_local(struct frame *frame, const struct term *offset)
{
    const struct term *block = binary_is_executable(catalog_binary(frame->catalog))
                                   ? executable_block(frame)
                                   : library_block(frame);
    if (block)
        return term_binary(frame->terms, PTAP_OP_ADD, block, offset);
    (void)frame_absent(frame,
                       "it is thread-local, and its file has no code that uses such storage");
    return NULL;
}

const struct term *machine_bound_address(struct frame *frame, const char *symbol)
{
    VECTOR_EACH (slot, &slots_of(frame->catalog)->all)
        if (strcmp(slot->symbol, symbol) == 0)
            return address_by_slot(frame, slot);
    return NULL;
}

const struct term *machine_symbol_address(struct frame *frame, const char *symbol)
{
    struct binary *binary = catalog_binary(frame->catalog);
    const struct symbol *found = symbol_named(binary, binary_own_symbols(binary), symbol);
    if (!found)
        found = symbol_named(binary, binary_symbols(binary), symbol);
    if (found && found->type == STT_TLS)
        return machine_thread_local(frame, term_constant(frame->terms, found->address));
    return found ? frame_relocate(frame, found->address) : NULL;
}

const struct term *machine_unplaced_address(struct frame *frame, const char *symbol, uint64_t size)
{
    if (DWARF_PLACES_THREAD_LOCALS)
        return NULL;
    struct binary *binary = catalog_binary(frame->catalog);
    const struct symbol *found = NULL;
    VECTOR_EACH (each, &binary_symbols(binary)->symbols) {
        if (each->type != STT_TLS || (strcmp(each->name, symbol) != 0 &&
                                      strcmp(symbol_shown_name(binary, each), symbol) != 0))
            continue;
        if (found && found->address != each->address)
            return NULL;
        found = each;
    }
    return found && found->size == size
               ? machine_thread_local(frame, term_constant(frame->terms, found->address))
               : NULL;
}
