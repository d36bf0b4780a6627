/* What a traced program's file holds. Most targets put the input in one section of a small file. */
#include "testsuite/fuzz/fuzz.h"

#include "abi/records.h"
#include "abi/tables.h"
#include "binary/elf/dynamic.h"
#include "binary/elf/go_table.h"
#include "binary/elf/markers.h"
#include "binary/search/describe.h"
#include "binary/search/search.h"
#include "binary/values/machine.h"
#include "binary/values/scope.h"
#include "support/digest.h"
#include "testsuite/fuzz/image.h"
#include "translator/values/encode.h"

#include <dwarf.h>

#define STACK_START 0x10000

static void look_around(struct binary *binary, uint64_t address)
{
    struct binary_symbol symbol;
    struct binary_inlined calls[4];
    const char *file;
    unsigned line;
    uint64_t start, end;
    binary_symbol_at(binary, address, &symbol);
    binary_line_at(binary, address, &file, &line);
    binary_inlined_at(binary, address, calls, COUNT_OF(calls));
    binary_frame_at(binary, address);
    go_table_argument_size(binary, address, &end);
    if (binary_code_around(binary, address, &start, &end))
        DEMAND(start <= address && address < end);
}

static void read_tables(void)
{
    struct binary *binary = binary_open(PROGRAM, NULL);
    if (!binary)
        return;
    size_t size;
    binary_is_executable(binary);
    for (enum binary_table table = BINARY_UNWIND_TABLE; table <= BINARY_LINE_TABLE; table++)
        free(binary_compile_table(binary, table, &size));
    uint64_t address = 0;
    for (int i = 0; i < 16 && (address = binary_next_code(binary, address + 1)) != UINT64_MAX; i++)
        look_around(binary, address);
    binary_close(binary);
}

/* A whole file. */
void fuzz_program(struct input *input)
{
    write_file(PROGRAM, input->bytes, input->size);
    read_tables();
    translate("probe process.function(\"*\")?, process.statement(\"*@*:*\")?,"
              "  process.function(\"*\").label(\"*\")?, process.function(\"main\").callees?"
              "  { println($$vars$$, @defined($shared) ? $shared$$ : \"\") }"
              "probe process.function(\"*\").return? { println($$return$, $$parms) }"
              "probe process.mark(\"*\")?, process.trace(\"*\")? { println($$parms) }"
              "probe process.plt(\"*\")?, begin { println(1) }");
}

/* Asks `reads` at the sample's marker. A translation costs as much as twenty of these, so the
   script is tried only for some of the inputs that can be read. */
static void try_sample(const struct input *input, struct sample sample,
                       bool (*reads)(struct frame *, struct code_point *), const char *script)
{
    image_write_sample(sample);
    struct binary *binary = binary_open(PROGRAM, NULL);
    struct terms terms = {0};
    struct frame frame = {&terms, input->arena, catalog_new(binary),
                          .bias = term_leaf(&terms, PTAP_OP_BIAS, 0)};
    struct search search = {.binary = binary, .arena = input->arena};
    search_instruction_at(&search, MARKER_ADDRESS);
    DEMAND(search.points.count == 1);
    bool is_read = reads(&frame, &search.points.items[0]->point);
    catalog_release(frame.catalog);
    terms_release(&terms);
    binary_close(binary);
    struct digest digest = {0};
    digest_add_bytes(&digest, input->bytes, input->size);
    if (digest.low % (is_read ? 8 : 64) == 0 || getenv("FUZZ_THOROUGH"))
        translate(script);
}

static bool encodes(const struct term *term)
{
    struct text text = {0};
    if (!term || term_is_too_large(term))
        return false;
    write_term(&text, term);
    encode_value(&text, term);
    text_release(&text);
    return true;
}

static bool reads_operands(struct frame *frame, struct code_point *point)
{
    marker_list markers = binary_markers(point->binary, frame->arena);
    DEMAND(markers.count == 1);
    bool is_read = false;
    for (unsigned i = 0; i < markers.items->operand_count; i++)
        is_read |= encodes(machine_marker_operand(frame, point, markers.items->operands[i]));
    return is_read;
}

void fuzz_operands(struct input *input)
{
    const char *operands = arena_copy(input->arena, input->bytes, input->size);
    try_sample(input, (struct sample){.operands = operands}, reads_operands,
               "probe process.mark(\"m\") { println($$parms, $arg1) }");
}

static bool reads_variables(struct frame *frame, struct code_point *point)
{
    DEMAND(point_describe(point, NULL));
    frame->point = point;
    local_list locals = scope_locals(frame);
    DEMAND(locals.count == 3);
    bool is_read = false;
    VECTOR_EACH (local, &locals) {
        struct value value;
        if (!scope_value(frame, &locals, local, &value) ||
            (*local->name != 'n' && !value_member(frame, &value, *local->name == 's' ? "c" : "b")))
            continue;
        is_read |= encodes(value_read(frame, &value));
        encodes(value_address(frame, &value));
        value_write(frame, &value, frame->bias);
    }
    return is_read;
}

/* Each use has a probe of its own, since an error in one would hide the rest. */
void fuzz_location(struct input *input)
{
    try_sample(input, (struct sample){input->bytes, input->size, NULL}, reads_variables,
               "probe process.statement(0x10c), process.function(\"f\") { println($$vars$$) }"
               "probe process.statement(0x10c) { if (@defined($n)) println($n, $s->c, $p->b) }"
               "probe process.statement(0x10c) { if (@defined(&$s->b)) $s->b = $p->a = 1 }");
}

/* Walks from several places in the code, with the input as the stack. */
static void unwind(const struct input *input)
{
    struct ptap_snapshot snapshot = {
        .address = STACK_START, .most_frames = 8, .kind = PTAP_SITE_STATEMENT};
    snapshot.size = input->size % 1024 & ~7U;
    struct ptap_stack_record stack = {.image = 1};
    struct ptap_record record = {PTAP_RECORD_SNAPSHOT,
                                 sizeof stack + sizeof snapshot + snapshot.size};
    struct text ring = {0};
    for (uint64_t pc = CODE_START; pc <= CODE_START + 16; pc += 4) {
        for (size_t number = 0; number < COUNT_OF(snapshot.registers); number++)
            snapshot.registers[number] = number == PTAP_UNWIND_PC ? pc : STACK_START + 8 * number;
        text_add_bytes(&ring, &record, sizeof record);
        text_add_bytes(&ring, &stack, sizeof stack);
        text_add_bytes(&ring, &snapshot, sizeof snapshot);
        text_add_bytes(&ring, input->bytes, snapshot.size);
    }
    print_records("text", ring.bytes, ring.length);
    text_release(&ring);
}

/* The input is .eh_frame, and .debug_frame too. */
void fuzz_frames(struct input *input)
{
    const struct image_section sections[] = {{".eh_frame", input->bytes, input->size},
                                             {".debug_frame", input->bytes, input->size}};
    image_write(PROGRAM, sections, COUNT_OF(sections));
    struct binary *binary = binary_open(PROGRAM, NULL);
    size_t size;
    struct ptap_unwind_table *table = binary_compile_table(binary, BINARY_UNWIND_TABLE, &size);
    for (uint32_t i = 0; table && i < table->row_count; i++)
        DEMAND(table->rows[i].rule < table->rule_count &&
               (!i || table->rows[i - 1].offset < table->rows[i].offset));
    free(table);
    binary_close(binary);
    unwind(input);
}

/* The input is the runtime's module data, and the table that it points to. */
void fuzz_go_table(struct input *input)
{
    const struct image_section sections[] = {{".go.buildinfo", "", 1},
                                             {".go.module", input->bytes, input->size}};
    image_write(PROGRAM, sections, COUNT_OF(sections));
    read_tables();
}

/* The input is the index of a package, in which a skeleton looks for the unit with the id 1. */
void fuzz_package(struct input *input)
{
    /* clang-format off */
    static const uint8_t skeleton[] = {21, 0, 0, 0, 5, 0, DW_UT_skeleton, 8, 0, 0, 0, 0,
                                       1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0};
    static const uint8_t split[] = {17, 0, 0, 0, 5, 0, DW_UT_split_compile, 8, 0, 0, 0, 0,
                                    1, 0, 0, 0, 0, 0, 0, 0, 1};
    /* clang-format on */
    static const uint8_t names_file[] = {
        1, DW_TAG_skeleton_unit, 0, DW_AT_dwo_name, DW_FORM_strp, 0, 0, 0};
    static const uint8_t plain[] = {1, DW_TAG_compile_unit, 0, 0, 0, 0};
    const struct image_section program[] = {{".debug_info", skeleton, sizeof skeleton},
                                            {".debug_abbrev", names_file, sizeof names_file},
                                            {".debug_str", "a.dwo", sizeof "a.dwo"}};
    const struct image_section package[] = {{".debug_info.dwo", split, sizeof split},
                                            {".debug_abbrev.dwo", plain, sizeof plain},
                                            {".debug_cu_index", input->bytes, input->size}};
    image_write(PROGRAM, program, COUNT_OF(program));
    image_write(PROGRAM ".dwp", package, COUNT_OF(package));
    struct binary *binary = binary_open(PROGRAM, NULL);
    size_t count;
    binary_units(binary, &count);
    DEMAND(count == 1);
    binary_close(binary);
}
