/* Lists the frame description entries of .eh_frame and .debug_frame. They also tell where runs of
   code start and end, even in a stripped file. */
#include "binary/dwarf/frames.h"

#include "binary/elf/debug_file.h"
#include "binary/elf/go_table.h"
#include "binary/elf/sections.h"
#include "support/order.h"

#include <dwarf.h>
#include <string.h>

uint64_t read_encoded(struct byte_reader *reader, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
        return read_unsigned(reader);
    case DW_EH_PE_sleb128:
        return read_signed(reader);
    case DW_EH_PE_udata2:
        return read_fixed(reader, 2);
    case DW_EH_PE_sdata2:
        return (int16_t)read_fixed(reader, 2);
    case DW_EH_PE_udata4:
        return read_fixed(reader, 4);
    case DW_EH_PE_sdata4:
        return (int32_t)read_fixed(reader, 4);
    default:
        return read_fixed(reader, 8);
    }
}

uint64_t read_frame_address(struct byte_reader *reader, const struct frame_common *common)
{
    uint8_t relation = common->address_encoding & 0xf0;
    uint64_t here = (uintptr_t)reader->at + common->section_shift;
    if (relation != DW_EH_PE_absptr && relation != DW_EH_PE_pcrel)
        reader->failed = true;
    return read_encoded(reader, common->address_encoding) + (relation ? here : 0);
}

struct frame_section {
    struct binary *binary;
    Elf_Data data;
    uint64_t address;
    bool is_eh_frame;
    struct table commons; /* by offset */
};

static int next_entry(struct frame_section *section, Dwarf_Off offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry)
{
    return dwarf_next_cfi(elf64_getehdr(section->binary->file.elf)->e_ident, &section->data,
                          section->is_eh_frame, offset, next, entry);
}

static bool read_augmentation(const Dwarf_CIE *entry, struct frame_common *common)
{
    const uint8_t *data = entry->augmentation_data;
    struct byte_reader reader = {data, data ? data + entry->augmentation_data_size : NULL, false};
    for (const char *letter = entry->augmentation; *letter; letter++) {
        if (*letter == 'z')
            common->has_augmentation = true;
        else if (*letter == 'S')
            common->is_signal_frame = true;
        else if (*letter == 'R')
            common->address_encoding = read_fixed(&reader, 1);
        else if (*letter == 'L')
            common->handlers_encoding = read_fixed(&reader, 1);
        else if (*letter == 'P')
            read_encoded(&reader, read_fixed(&reader, 1));
        else if (*letter != 'B' && *letter != 'G') /* the key that signs; a stack with tags */
            return false;
    }
    return !reader.failed;
}

static const struct frame_common *common_at(struct frame_section *section, Dwarf_Off offset)
{
    void **known = table_slot_bytes(&section->commons, &offset, sizeof offset);
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (*known || next_entry(section, offset, &next, &entry) != 0 || !dwarf_cfi_cie_p(&entry))
        return *known;
    struct frame_common *common = ARENA_NEW(&section->binary->arena, struct frame_common);
    common->handlers_encoding = DW_EH_PE_omit;
    common->code_factor = entry.cie.code_alignment_factor;
    common->data_factor = entry.cie.data_alignment_factor;
    common->return_register = entry.cie.return_address_register;
    common->program = entry.cie.initial_instructions;
    common->program_end = entry.cie.initial_instructions_end;
    common->section_shift = section->address - (uintptr_t)section->data.d_buf;
    if (read_augmentation(&entry.cie, common) &&
        (common->return_register == PTAP_UNWIND_PC ||
         (PTAP_HAS_LINK_REGISTER && common->return_register < PTAP_UNWIND_PC)))
        *known = common;
    return *known;
}

static uint64_t read_handlers(struct byte_reader *reader, const struct frame_common *common)
{
    uint64_t size = common->has_augmentation ? read_unsigned(reader) : 0;
    const uint8_t *data = read_block(reader, size);
    if (!data || common->handlers_encoding == DW_EH_PE_omit)
        return 0;
    struct byte_reader pointer = {data, data + size, false};
    struct frame_common encoding = {.address_encoding = common->handlers_encoding,
                                    .section_shift = common->section_shift};
    uint64_t address = read_frame_address(&pointer, &encoding);
    /* A null pointer is not relative to anything. */
    return pointer.failed || address == (uintptr_t)data + common->section_shift ? 0 : address;
}

static void add_entry(struct frame_section *section, const Dwarf_FDE *entry)
{
    const struct frame_common *common = common_at(section, entry->CIE_pointer);
    if (!common)
        return;
    struct byte_reader reader = {entry->start, entry->end, false};
    uint64_t start = read_frame_address(&reader, common);
    uint64_t end = start + read_encoded(&reader, common->address_encoding);
    uint64_t handlers = read_handlers(&reader, common);
    if (!reader.failed && start < end && binary_is_code(section->binary, start) &&
        binary_is_code(section->binary, end - 1))
        VECTOR_PUSH(&section->binary->frames,
                    {start, end, common, reader.at, reader.end, handlers});
}

static void add_section(struct frame_section *section)
{
    for (Dwarf_Off offset = 0, next = 0;; offset = next) {
        Dwarf_CFI_Entry entry;
        int status = next_entry(section, offset, &next, &entry);
        if (status > 0 || next <= offset || next == (Dwarf_Off)-1)
            break;
        if (status == 0 && !dwarf_cfi_cie_p(&entry))
            add_entry(section, &entry.fde);
    }
    table_release(&section->commons);
}

/* A file without sections has only the index, whose second field points to .eh_frame. */
static uint64_t eh_frame_by_index(const struct binary *binary)
{
    GElf_Phdr header;
    if (!binary_program_header(binary, PT_GNU_EH_FRAME, &header))
        return 0;
    const uint8_t *index = BINARY_OBJECT(binary, header.p_vaddr, header.p_filesz, uint8_t);
    if (!index || header.p_filesz < 8)
        return 0;
    struct byte_reader reader = {index + 4, index + header.p_filesz, false};
    struct frame_common common = {.address_encoding = index[1],
                                  .section_shift = header.p_vaddr - (uintptr_t)index};
    uint64_t address = read_frame_address(&reader, &common);
    return reader.failed ? 0 : address;
}

static void add_eh_frame(struct binary *binary)
{
    GElf_Shdr header;
    struct frame_section section = {.binary = binary, .is_eh_frame = true};
    bool has_section = elf_section_named(binary->file.elf, ".eh_frame", &header);
    section.address = has_section ? header.sh_addr : eh_frame_by_index(binary);
    section.data.d_buf = (void *)binary_bytes(binary, section.address, &section.data.d_size);
    if (has_section && header.sh_size < section.data.d_size)
        section.data.d_size = header.sh_size;
    if (section.address && section.data.d_buf)
        add_section(&section);
}

static void add_debug_frame(struct binary *binary)
{
    Elf_Data *data = elf_debug_section(binary->file.elf, "frame")
                         ?: elf_debug_section(binary_debug_file(binary, false), "frame");
    if (data)
        add_section(&(struct frame_section){.binary = binary, .data = *data});
}

void binary_read_frames(struct binary *binary)
{
    if (binary->read_frames)
        return;
    binary->read_frames = true;
    add_eh_frame(binary);
    if (!binary_has_go_table(binary)) /* That tells more: where a stack ends, or is switched. */
        add_debug_frame(binary);
    VECTOR_SORT_BY_ADDRESS(&binary->frames);
    size_t kept = 0;
    VECTOR_EACH (entry, &binary->frames)
        if (!kept || entry->start >= binary->frames.items[kept - 1].end)
            binary->frames.items[kept++] = *entry;
    binary->frames.count = kept;
}

const struct frame_entry *binary_frame_entry(struct binary *binary, uint64_t address)
{
    binary_read_frames(binary);
    size_t count = COUNT_UP_TO(&binary->frames, start, address);
    return count && address < binary->frames.items[count - 1].end ? &binary->frames.items[count - 1]
                                                                  : NULL;
}

bool binary_code_around(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
    const struct frame_entry *entry = binary_frame_entry(binary, address);
    /* A signal trampoline's entry starts a byte early, which may be inside an instruction. */
    if (entry && !entry->common->is_signal_frame) {
        *start = entry->start;
        *end = entry->end;
        return true;
    }
    struct symbol_list *list = binary_symbols(binary);
    const struct symbol *symbol = symbol_covering(binary, list, address);
    if (!symbol || !symbol->code)
        return false;
    *start = symbol->address;
    *end = symbol_end(binary, list, symbol);
    return true;
}

uint64_t binary_next_code(struct binary *binary, uint64_t address)
{
    binary_read_frames(binary);
    size_t below = address ? COUNT_UP_TO(&binary->frames, start, address - 1) : 0;
    uint64_t next = below < binary->frames.count ? binary->frames.items[below].start : UINT64_MAX;
    if (next == address)
        return next;
    struct symbol_list *list = binary_symbols(binary);
    for (size_t i = address ? COUNT_UP_TO(&list->symbols, address, address - 1) : 0;
         i < list->symbols.count && list->symbols.items[i].address < next; i++)
        if (list->symbols.items[i].code)
            return list->symbols.items[i].address;
    return next;
}
