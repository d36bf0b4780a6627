/* Writes ELF files, and the DWARF and the marker of the sample. */
#include "testsuite/fuzz/image.h"

#include "support/vector.h"
#include "testsuite/fuzz/fuzz.h"

#include <dwarf.h>
#include <elf.h>
#include <string.h>

#define SECTIONS_MAX 12
#define ADD(text, ...)                                                                             \
    text_add_bytes(text, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

/* push %rbp; mov %rsp,%rbp; mov %edi,-4(%rbp); call +0; nop; pop %rbp; ret */
static const uint8_t code[CODE_SIZE] = {0x55, 0x48, 0x89, 0xe5, 0x89, 0x7d, 0xfc, 0xe8,
                                        0,    0,    0,    0,    0x90, 0x5d, 0xc3};

static void align(struct text *text, size_t alignment)
{
    while (text->length % alignment)
        text_add_character(text, 0);
}

static void add_number(struct text *text, uint64_t number, size_t size)
{
    text_add_bytes(text, &number, size);
}

static Elf64_Shdr add_section(struct text *file, struct text *names, struct image_section section)
{
    align(file, 8);
    bool is_note = strncmp(section.name, ".note", 5) == 0;
    Elf64_Shdr header = {names->length,           is_note ? SHT_NOTE : SHT_PROGBITS,
                         .sh_addr = file->length, .sh_offset = file->length,
                         .sh_size = section.size, .sh_addralign = 4};
    text_add_bytes(names, section.name, strlen(section.name) + 1);
    text_add_bytes(file, section.bytes ?: "", section.size);
    return header;
}

void image_write(const char *path, const struct image_section *sections, size_t count)
{
    struct text file = {0}, names = {0};
    Elf64_Shdr headers[SECTIONS_MAX] = {0};
    text_add_bytes(&file, (const char[CODE_START]){0}, CODE_START);
    text_add_character(&names, 0);
    headers[1] = add_section(&file, &names, (struct image_section){".text", code, sizeof code});
    headers[1].sh_flags = SHF_ALLOC | SHF_EXECINSTR;
    for (size_t i = 0; i < count; i++)
        headers[2 + i] = add_section(&file, &names, sections[i]);
    headers[2 + count] =
        (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = file.length, .sh_size = names.length};
    text_add_bytes(&file, names.bytes, names.length);
    align(&file, 8);
    Elf64_Phdr segment = {PT_LOAD, PF_R | PF_X, .p_filesz = file.length, .p_memsz = file.length};
    Elf64_Ehdr header = {ELFMAG "\2\1\1",
                         ET_EXEC,
                         EM_X86_64,
                         EV_CURRENT,
                         .e_phoff = sizeof header,
                         .e_shoff = file.length,
                         .e_ehsize = sizeof header,
                         .e_phentsize = sizeof segment,
                         .e_phnum = 1,
                         .e_shentsize = sizeof *headers,
                         .e_shnum = count + 3,
                         .e_shstrndx = count + 2};
    text_add_bytes(&file, headers, header.e_shnum * sizeof *headers);
    memcpy(file.bytes, &header, sizeof header);
    memcpy(file.bytes + sizeof header, &segment, sizeof segment);
    write_file(path, file.bytes, file.length);
    text_release(&file);
    text_release(&names);
}

/* clang-format off */
enum { UNIT = 1, BASE, POINTER, RECORD, MEMBER, FUNCTION, VARIABLE };

static const uint8_t abbreviations[] = {
    UNIT, DW_TAG_compile_unit, 1, DW_AT_name, DW_FORM_string, DW_AT_language, DW_FORM_data1,
        DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data1, 0, 0,
    BASE, DW_TAG_base_type, 0, DW_AT_byte_size, DW_FORM_data1, DW_AT_encoding, DW_FORM_data1, 0, 0,
    POINTER, DW_TAG_pointer_type, 0, DW_AT_type, DW_FORM_ref1, 0, 0,
    RECORD, DW_TAG_structure_type, 1, DW_AT_name, DW_FORM_string, DW_AT_byte_size, DW_FORM_data1,
        0, 0,
    MEMBER, DW_TAG_member, 0, DW_AT_name, DW_FORM_string, DW_AT_type, DW_FORM_ref1,
        DW_AT_data_member_location, DW_FORM_data1, 0, 0,
    FUNCTION, DW_TAG_subprogram, 1, DW_AT_name, DW_FORM_string, DW_AT_type, DW_FORM_ref1,
        DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data1, DW_AT_frame_base, DW_FORM_exprloc,
        0, 0,
    VARIABLE, DW_TAG_formal_parameter, 0, DW_AT_name, DW_FORM_string, DW_AT_type, DW_FORM_ref1,
        DW_AT_location, DW_FORM_exprloc, 0, 0,
    0};
/* clang-format on */

static uint8_t add_base_type(struct text *info, uint8_t size, uint8_t encoding)
{
    ADD(info, BASE, size, encoding);
    return info->length - 3;
}

static void add_variable(struct text *info, char name, uint8_t type, const struct sample *sample)
{
    size_t size = sample->location_size % (1 << 14);
    ADD(info, VARIABLE, name, 0, type);
    if (size < 0x80)
        ADD(info, size);
    else
        ADD(info, size | 0x80, size >> 7);
    text_add_bytes(info, sample->location, size);
}

static void add_unit(struct text *info, const struct sample *sample)
{
    ADD(info, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, UNIT, 'c', 0, DW_LANG_C99);
    add_number(info, CODE_START, 8);
    ADD(info, CODE_SIZE);
    uint8_t number = add_base_type(info, 4, DW_ATE_signed);
    uint8_t byte = add_base_type(info, 1, DW_ATE_unsigned_char);
    uint8_t real = add_base_type(info, 8, DW_ATE_float);
    add_base_type(info, 4, DW_ATE_float);
    add_base_type(info, 16, DW_ATE_unsigned);
    add_base_type(info, 16, DW_ATE_float);
    uint8_t record = info->length;
    ADD(info, RECORD, 'r', 0, 16, MEMBER, 'a', 0, number, 0, MEMBER, 'b', 0, byte, 5, MEMBER, 'c',
        0, real, 8, 0);
    uint8_t pointer = info->length;
    ADD(info, POINTER, record, FUNCTION, 'f', 0, number);
    add_number(info, CODE_START, 8);
    ADD(info, CODE_SIZE, 2, DW_OP_breg6, 16);
    add_variable(info, 'n', number, sample);
    add_variable(info, 's', record, sample);
    add_variable(info, 'p', pointer, sample);
    ADD(info, 0, 0);
    memcpy(info->bytes, &(uint32_t){info->length - 4}, 4);
}

static void add_marker(struct text *note, const char *operands)
{
    static const char owner[] = "stapsdt", names[] = "p\0m";
    add_number(note, sizeof owner, 4);
    add_number(note, 3 * sizeof(uint64_t) + sizeof names + strlen(operands) + 1, 4);
    add_number(note, 3, 4);
    text_add_bytes(note, owner, sizeof owner);
    text_add_bytes(note, (const uint64_t[]){MARKER_ADDRESS, 0, 0}, 3 * sizeof(uint64_t));
    text_add_bytes(note, names, sizeof names);
    text_add_bytes(note, operands, strlen(operands) + 1);
    align(note, 4);
}

void image_write_sample(struct sample sample)
{
    static const uint8_t in_frame[] = {DW_OP_fbreg, 0x6c};
    /* A common entry that takes the return address from the stack, and one for `f`. */
    static const uint8_t frames[] = {16,
                                     0,
                                     0,
                                     0,
                                     255,
                                     255,
                                     255,
                                     255,
                                     1,
                                     0,
                                     1,
                                     0x78,
                                     16,
                                     DW_CFA_def_cfa,
                                     7,
                                     8,
                                     DW_CFA_offset + 16,
                                     1,
                                     0,
                                     0,
                                     20,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     CODE_START >> 8,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     CODE_SIZE,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0,
                                     0};
    if (!sample.location)
        sample = (struct sample){in_frame, sizeof in_frame, sample.operands};
    struct text info = {0}, note = {0};
    add_unit(&info, &sample);
    add_marker(&note, sample.operands ?: "-4@%edi 8@16(%rsp)");
    const struct image_section sections[] = {
        {".debug_info", info.bytes, info.length},
        {".debug_abbrev", abbreviations, sizeof abbreviations},
        {".debug_addr", (const uint64_t[]){CODE_START, 8}, 16},
        {".debug_frame", frames, sizeof frames},
        {".note.stapsdt", note.bytes, note.length},
    };
    image_write(PROGRAM, sections, COUNT_OF(sections));
    text_release(&info);
    text_release(&note);
}
