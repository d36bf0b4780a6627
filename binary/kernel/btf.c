/* One compilation unit gets a DIE for each BTF type. A module's unit has those of the kernel's
   types that its own lead to. Parameters have an empty location, which leaves their place to the
   calling convention: BTF describes only functions that keep it. */
#include "binary/kernel/btf.h"

#include "support/digest.h"
#include "support/file.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <dwarf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CODE_START = 0x10000,
    FUNCTION_SIZE = 16,
    VERSION = 4, /* of DWARF */
    MOST_ATTRIBUTES = 5,
    WANTED = 1, /* in place of the offset of a DIE that is yet to be written */
};

/* A DIE with the attributes that it has got so far. */
struct entry {
    struct shape {
        uint8_t tag, has_children, attributes[MOST_ATTRIBUTES][2];
    } shape;
    unsigned attribute_count;
    size_t start;
};

struct reference {
    uint32_t place, type;
};

struct conversion {
    const struct btf *btf;
    struct text info;
    VECTOR(struct shape) shapes; /* the abbreviations */
    uint32_t *offsets;           /* by type */
    VECTOR(uint32_t) wanted;
    VECTOR(struct reference) references;
    VECTOR(const struct btf_type *) functions;
};

static void add_number(struct text *text, uint64_t number, size_t size)
{
    text_add_bytes(text, &number, size);
}

/* The abbreviation's number takes one byte, and is filled in at the end. */
static struct entry begin(struct conversion *conversion, uint8_t tag)
{
    text_add_character(&conversion->info, 0);
    return (struct entry){.shape.tag = tag, .start = conversion->info.length - 1};
}

static void end(struct conversion *conversion, struct entry *entry, bool has_children)
{
    size_t index = 0;
    entry->shape.has_children = has_children;
    while (index < conversion->shapes.count &&
           memcmp(&conversion->shapes.items[index], &entry->shape, sizeof entry->shape) != 0)
        index++;
    if (index == conversion->shapes.count)
        VECTOR_PUSH(&conversion->shapes, entry->shape);
    conversion->info.bytes[entry->start] = (char)(index + 1);
}

static void end_children(struct conversion *conversion)
{
    text_add_character(&conversion->info, 0);
}

static void put(struct conversion *conversion, struct entry *entry, uint8_t attribute, uint8_t form,
                const void *bytes, size_t size)
{
    memcpy(entry->shape.attributes[entry->attribute_count++], (uint8_t[]){attribute, form}, 2);
    text_add_bytes(&conversion->info, bytes, size);
}

static void put_number(struct conversion *conversion, struct entry *entry, uint8_t attribute,
                       uint32_t number)
{
    put(conversion, entry, attribute, DW_FORM_data4, &number, sizeof number);
}

static void put_string(struct conversion *conversion, struct entry *entry, uint8_t attribute,
                       const char *string)
{
    if (string && *string)
        put(conversion, entry, attribute, DW_FORM_string, string, strlen(string) + 1);
}

static void put_name(struct conversion *conversion, struct entry *entry, uint32_t name)
{
    put_string(conversion, entry, DW_AT_name, btf__name_by_offset(conversion->btf, name));
}

static void put_code(struct conversion *conversion, struct entry *entry, size_t first, size_t count)
{
    uint64_t address = CODE_START + first * FUNCTION_SIZE;
    put(conversion, entry, DW_AT_low_pc, DW_FORM_addr, &address, sizeof address);
    put_number(conversion, entry, DW_AT_high_pc, count * FUNCTION_SIZE);
}

static bool is_type(const struct btf_type *type)
{
    return type && !btf_is_void(type) && !btf_is_func(type) && !btf_is_var(type) &&
           !btf_is_datasec(type) && !btf_is_decl_tag(type) && !btf_is_type_tag(type);
}

static void want(struct conversion *conversion, uint32_t number)
{
    if (conversion->offsets[number])
        return;
    conversion->offsets[number] = WANTED;
    VECTOR_PUSH(&conversion->wanted, number);
}

/* A tag, such as that of `__user`, is passed over. Void is the absence of a type. */
static void put_type(struct conversion *conversion, struct entry *entry, uint32_t number)
{
    const struct btf_type *type = btf__type_by_id(conversion->btf, number);
    for (uint32_t left = btf__type_cnt(conversion->btf); left && type && btf_is_type_tag(type);
         left--)
        type = btf__type_by_id(conversion->btf, number = type->type);
    if (!is_type(type))
        return;
    want(conversion, number);
    VECTOR_PUSH(&conversion->references, {conversion->info.length, number});
    put(conversion, entry, DW_AT_type, DW_FORM_ref4, &number, sizeof number);
}

static uint32_t encoding_of(const struct btf_type *type)
{
    if (btf_is_float(type))
        return DW_ATE_float;
    bool is_signed = btf_int_encoding(type) & BTF_INT_SIGNED;
    if (btf_int_encoding(type) & BTF_INT_BOOL)
        return DW_ATE_boolean;
    if (type->size == 1)
        return is_signed ? DW_ATE_signed_char : DW_ATE_unsigned_char;
    return is_signed ? DW_ATE_signed : DW_ATE_unsigned;
}

static void add_members(struct conversion *conversion, const struct btf_type *record)
{
    for (unsigned index = 0; index < btf_vlen(record); index++) {
        const struct btf_member *member = &btf_members(record)[index];
        uint32_t offset = btf_member_bit_offset(record, index);
        uint32_t bits = btf_member_bitfield_size(record, index);
        struct entry entry = begin(conversion, DW_TAG_member);
        put_name(conversion, &entry, member->name_off);
        put_type(conversion, &entry, member->type);
        if (bits) {
            put_number(conversion, &entry, DW_AT_bit_size, bits);
            put_number(conversion, &entry, DW_AT_data_bit_offset, offset);
        } else {
            put_number(conversion, &entry, DW_AT_data_member_location, offset / 8);
        }
        end(conversion, &entry, false);
    }
}

static void add_enumerators(struct conversion *conversion, const struct btf_type *type)
{
    for (unsigned index = 0; index < btf_vlen(type); index++) {
        bool is_wide = btf_is_enum64(type);
        uint64_t value = is_wide           ? btf_enum64_value(&btf_enum64(type)[index])
                         : btf_kflag(type) ? (uint64_t)btf_enum(type)[index].val
                                           : (uint32_t)btf_enum(type)[index].val;
        struct entry entry = begin(conversion, DW_TAG_enumerator);
        put_name(conversion, &entry,
                 is_wide ? btf_enum64(type)[index].name_off : btf_enum(type)[index].name_off);
        put(conversion, &entry, DW_AT_const_value, DW_FORM_data8, &value, sizeof value);
        end(conversion, &entry, false);
    }
}

static void add_parameters(struct conversion *conversion, const struct btf_type *prototype,
                           bool have_names)
{
    for (unsigned index = 0; index < btf_vlen(prototype); index++) {
        const struct btf_param *parameter = &btf_params(prototype)[index];
        struct entry entry = begin(conversion, parameter->type ? DW_TAG_formal_parameter
                                                               : DW_TAG_unspecified_parameters);
        put_type(conversion, &entry, parameter->type);
        if (have_names && parameter->type) {
            put_name(conversion, &entry, parameter->name_off);
            put(conversion, &entry, DW_AT_location, DW_FORM_exprloc, "", 1);
        }
        end(conversion, &entry, false);
    }
}

static void add_length(struct conversion *conversion, const struct btf_type *array)
{
    struct entry entry = begin(conversion, DW_TAG_subrange_type);
    if (btf_array(array)->nelems)
        put_number(conversion, &entry, DW_AT_count, btf_array(array)->nelems);
    end(conversion, &entry, false);
}

static uint8_t tag_of(const struct btf_type *type)
{
    static const uint8_t tags[] = {
        [BTF_KIND_INT] = DW_TAG_base_type,
        [BTF_KIND_FLOAT] = DW_TAG_base_type,
        [BTF_KIND_PTR] = DW_TAG_pointer_type,
        [BTF_KIND_ARRAY] = DW_TAG_array_type,
        [BTF_KIND_STRUCT] = DW_TAG_structure_type,
        [BTF_KIND_UNION] = DW_TAG_union_type,
        [BTF_KIND_ENUM] = DW_TAG_enumeration_type,
        [BTF_KIND_ENUM64] = DW_TAG_enumeration_type,
        [BTF_KIND_TYPEDEF] = DW_TAG_typedef,
        [BTF_KIND_VOLATILE] = DW_TAG_volatile_type,
        [BTF_KIND_CONST] = DW_TAG_const_type,
        [BTF_KIND_RESTRICT] = DW_TAG_restrict_type,
        [BTF_KIND_FUNC_PROTO] = DW_TAG_subroutine_type,
    };
    if (btf_is_fwd(type))
        return btf_kflag(type) ? DW_TAG_union_type : DW_TAG_structure_type;
    return btf_kind(type) < COUNT_OF(tags) && tags[btf_kind(type)] ? tags[btf_kind(type)]
                                                                   : DW_TAG_unspecified_type;
}

static void add_type(struct conversion *conversion, const struct btf_type *type)
{
    bool is_base = btf_is_int(type) || btf_is_float(type);
    void (*add_children)(struct conversion *, const struct btf_type *) =
        btf_is_composite(type)  ? add_members
        : btf_is_any_enum(type) ? add_enumerators
        : btf_is_array(type)    ? add_length
                                : NULL;
    struct entry entry = begin(conversion, tag_of(type));
    put_name(conversion, &entry, type->name_off);
    if (btf_is_fwd(type))
        put(conversion, &entry, DW_AT_declaration, DW_FORM_flag_present, NULL, 0);
    else if (is_base || btf_is_composite(type) || btf_is_any_enum(type))
        put_number(conversion, &entry, DW_AT_byte_size, type->size);
    else
        put_type(conversion, &entry, btf_is_array(type) ? btf_array(type)->type : type->type);
    if (btf_is_ptr(type))
        put_number(conversion, &entry, DW_AT_byte_size, sizeof(uint64_t));
    if (is_base)
        put_number(conversion, &entry, DW_AT_encoding, encoding_of(type));
    if (btf_is_any_enum(type))
        put_number(conversion, &entry, DW_AT_encoding,
                   btf_kflag(type) ? DW_ATE_signed : DW_ATE_unsigned);
    if (btf_is_func_proto(type))
        put(conversion, &entry, DW_AT_prototyped, DW_FORM_flag_present, NULL, 0);
    end(conversion, &entry, add_children || btf_is_func_proto(type));
    if (add_children)
        add_children(conversion, type);
    if (btf_is_func_proto(type))
        add_parameters(conversion, type, false);
    if (entry.shape.has_children)
        end_children(conversion);
}

static void add_function(struct conversion *conversion, size_t index)
{
    const struct btf_type *function = conversion->functions.items[index];
    const struct btf_type *prototype = btf__type_by_id(conversion->btf, function->type);
    struct entry entry = begin(conversion, DW_TAG_subprogram);
    put_name(conversion, &entry, function->name_off);
    put_type(conversion, &entry, prototype->type);
    put(conversion, &entry, DW_AT_prototyped, DW_FORM_flag_present, NULL, 0);
    put_code(conversion, &entry, index, 1);
    end(conversion, &entry, true);
    add_parameters(conversion, prototype, true);
    end_children(conversion);
}

/* Nearly every prototype is only a function's, and needs no DIE of its own. */
static void choose_entries(struct conversion *conversion)
{
    const struct btf *btf = conversion->btf, *base = btf__base_btf(btf);
    for (uint32_t number = base ? btf__type_cnt(base) : 1; number < btf__type_cnt(btf); number++) {
        const struct btf_type *type = btf__type_by_id(btf, number);
        const struct btf_type *prototype =
            btf_is_func(type) ? btf__type_by_id(btf, type->type) : NULL;
        if (prototype && btf_is_func_proto(prototype) && btf__name_by_offset(btf, type->name_off))
            VECTOR_PUSH(&conversion->functions, type);
        else if (is_type(type) && !btf_is_func_proto(type))
            want(conversion, number);
    }
}

static void add_unit(struct conversion *conversion)
{
    struct text *info = &conversion->info;
    add_number(info, 0, sizeof(uint32_t)); /* the length */
    add_number(info, VERSION, sizeof(uint16_t));
    add_number(info, 0, sizeof(uint32_t)); /* where the abbreviations are */
    add_number(info, sizeof(uint64_t), 1);
    struct entry unit = begin(conversion, DW_TAG_compile_unit);
    /* The readers of values ask the producer whether it optimised. */
    put_string(conversion, &unit, DW_AT_producer, "GNU C11 -O2");
    put_string(conversion, &unit, DW_AT_name, "BTF");
    put_number(conversion, &unit, DW_AT_language, DW_LANG_C11);
    put_code(conversion, &unit, 0, conversion->functions.count);
    end(conversion, &unit, true);
    for (size_t index = 0; index < conversion->functions.count; index++)
        add_function(conversion, index);
    for (size_t index = 0; index < conversion->wanted.count; index++) {
        uint32_t number = conversion->wanted.items[index];
        conversion->offsets[number] = info->length;
        add_type(conversion, btf__type_by_id(conversion->btf, number));
    }
    end_children(conversion);
    VECTOR_EACH (reference, &conversion->references)
        memcpy(info->bytes + reference->place, &conversion->offsets[reference->type],
               sizeof(uint32_t));
    memcpy(info->bytes, &(uint32_t){info->length - sizeof(uint32_t)}, sizeof(uint32_t));
}

static void write_abbreviations(const struct conversion *conversion, struct elf_writer *writer)
{
    struct text table = {0};
    VECTOR_EACH (shape, &conversion->shapes) {
        add_number(&table, shape - conversion->shapes.items + 1, 1);
        add_number(&table, shape->tag, 1);
        add_number(&table, shape->has_children, 1);
        for (size_t index = 0; index < MOST_ATTRIBUTES && *shape->attributes[index]; index++)
            text_add_bytes(&table, shape->attributes[index], 2);
        add_number(&table, 0, 2);
    }
    add_number(&table, 0, 1);
    writer_add_text(writer, ".debug_abbrev", &table);
    text_release(&table);
}

/* A file without a build id is known by its loaded bytes, so those get a digest of the rest. */
static void write_code(const struct conversion *conversion, struct elf_writer *writer)
{
    struct digest digest = digest_of(conversion->info.bytes, conversion->info.length);
    writer_add_section(writer, ".rodata",
                       (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                    .sh_flags = SHF_ALLOC,
                                    .sh_addr = CODE_START - sizeof digest,
                                    .sh_size = sizeof digest},
                       &digest);
    writer_add_section(writer, ".text",
                       (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                    .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                    .sh_addr = CODE_START,
                                    .sh_size = conversion->functions.count * FUNCTION_SIZE},
                       NULL);
    for (size_t index = 0; index < conversion->functions.count; index++)
        writer_add_symbol(
            writer,
            btf__name_by_offset(conversion->btf, conversion->functions.items[index]->name_off),
            (Elf64_Sym){.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                        .st_value = CODE_START + index * FUNCTION_SIZE,
                        .st_size = FUNCTION_SIZE});
}

/* Before version 1.4, libbpf reads a module's BTF only from a file. */
static struct btf *parse(const struct text *description, struct btf *base, struct failure *failure)
{
    char path[sizeof "/proc/self/fd/" + sizeof(int) * 3];
    int copy = memfd_create("ptap-btf", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    libbpf_set_print(NULL);
    struct btf *btf =
        copy >= 0 && file_write_descriptor(copy, description->bytes, description->length)
            ? btf__parse_raw_split(path, base)
            : NULL;
    if (!btf)
        failure_set(failure, "libbpf cannot read its BTF: %m");
    if (copy >= 0)
        close(copy);
    return btf;
}

bool btf_convert(const struct text *description, const struct text *base, struct elf_writer *writer,
                 struct failure *failure)
{
    struct btf *kernel = base ? parse(base, NULL, failure) : NULL;
    struct btf *btf = kernel || !base ? parse(description, kernel, failure) : NULL;
    if (btf) {
        struct conversion conversion = {
            .btf = btf, .offsets = memory_allocate(btf__type_cnt(btf) * sizeof(uint32_t))};
        choose_entries(&conversion);
        add_unit(&conversion);
        write_code(&conversion, writer);
        write_abbreviations(&conversion, writer);
        writer_add_text(writer, ".debug_info", &conversion.info);
        text_release(&conversion.info);
        free(conversion.offsets);
        VECTOR_RELEASE(&conversion.shapes);
        VECTOR_RELEASE(&conversion.wanted);
        VECTOR_RELEASE(&conversion.references);
        VECTOR_RELEASE(&conversion.functions);
    }
    bool is_converted = btf;
    btf__free(btf);
    btf__free(kernel);
    return is_converted;
}
