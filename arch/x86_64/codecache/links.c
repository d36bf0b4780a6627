/* Links for x86-64. The only test that spares the flags is jrcxz, so all that is tested passes
   through rcx. The link itself is in r11, and rax serves where a third register is needed.

   exit:   lend rcx and r11                      entry:  compare the program's code, if need be
           find the link, or go to `unlinked`            give r11 and rcx back
           count                                 body:   ...
           jmp *entry(%r11)
   unlinked:
           name the exit, and call the module */
#include "arch/x86_64/codecache/links.h"

#include <string.h>

enum {
    WORD = 8,
    RAX = 0, /* as instructions number them */
    RCX = 1,
    R11 = 11,
    JRCXZ = 0xe3,
    MOST_TESTS = 3,
    WITHOUT_RAX = 2, /* how many registers are lent */
    WITH_RAX = 3,
};

const uint8_t block_lent_registers[] = {PTAP_RCX, PTAP_R11, PTAP_RAX};

#define LINK(field) offsetof(struct ptap_link, field)
_Static_assert(LINK(count) == 0 && offsetof(struct ptap_tally, open) == 0 &&
                   offsetof(struct ptap_link_table, chains) == 0 &&
                   PTAP_LINK_BUCKETS * 4 == 1 << 16,
               "the code below relies on these");

struct exit_writer {
    struct block_output *output;
    struct origin origin;
    size_t tests[MOST_TESTS], test_count; /* the ends of the jumps to `unlinked` */
};

static void add_span(struct block_output *output, struct origin origin, unsigned lent)
{
    origin.spans = true;
    origin.lent = lent;
    move_add_origin(output, origin);
}

static void give_back(struct text *bytes)
{
    move_add_load(bytes, R11, PTAP_THREAD_LENT + WORD);
    move_add_load(bytes, RCX, PTAP_THREAD_LENT);
}

void link_add_return_of_registers(struct block_output *output)
{
    add_span(output, (struct origin){.kind = ORIGIN_MIDWAY, .base = ORIGIN_FROM_NEXT}, WITHOUT_RAX);
    give_back(&output->bytes);
}

/* Returns the jump's end, for land(). */
static size_t add_test(struct text *bytes)
{
    ADD_BYTES(bytes, JRCXZ, 0);
    return bytes->length;
}

static void land(struct text *bytes, size_t jump_end)
{
    bytes->bytes[jump_end - 1] = (char)(bytes->length - jump_end);
}

static void give_up_if_zero(struct exit_writer *writer)
{
    writer->tests[writer->test_count++] = add_test(&writer->output->bytes);
}

static void repeat_unless_zero(struct text *bytes, size_t start)
{
    ADD_BYTES(bytes, JRCXZ, HOP_SIZE, HOP);
    ADD_BYTES(bytes, start - (bytes->length + 1));
}

static void add_look_at_gate(struct exit_writer *writer)
{
    struct text *bytes = &writer->output->bytes;
    move_add_constant(bytes, RCX, writer->output->gate + 3);
    ADD_BYTES(bytes, 0x0f, 0xb6, 0x09);              /* movzbl (%rcx), %ecx */
    ADD_BYTES(bytes, 0x8d, 0x49, -PTAP_GATE_CLOSED); /* lea -CLOSED(%rcx), %ecx */
    give_up_if_zero(writer);
}

/* These two start with the table in rcx, and end with the link in r11. */
static void add_direct_search(struct exit_writer *writer, uint32_t number)
{
    struct text *bytes = &writer->output->bytes;
    ADD_BYTES(bytes, 0x48, 0x8b, 0x89); /* mov OFFSET(%rcx), %rcx */
    add_32(bytes, offsetof(struct ptap_link_table, direct) + (size_t)number * WORD);
    give_up_if_zero(writer);
    ADD_BYTES(bytes, 0x49, 0x89, 0xcb); /* mov %rcx, %r11 */
}

static void add_chain_search(struct exit_writer *writer, uint32_t number)
{
    struct text *bytes = &writer->output->bytes;
    move_add_load(bytes, RAX, PTAP_THREAD_NEXT);
    ADD_BYTES(bytes, 0x44, 0x8d, 0x1c, 0x85); /* lea BUCKET*4(, %rax, 4), %r11d */
    add_32(bytes, ptap_link_bucket(number, 0) * 4);
    ADD_BYTES(bytes, 0x45, 0x0f, 0xb7, 0xdb);                    /* movzwl %r11w, %r11d */
    ADD_BYTES(bytes, 0x4e, 0x8d, 0x5c, 0x59, -(int)LINK(chain)); /* lea -chain(%rcx,%r11,2), %r11 */
    size_t again = bytes->length;
    ADD_BYTES(bytes, 0x49, 0x8b, 0x4b, LINK(chain)); /* mov chain(%r11), %rcx */
    give_up_if_zero(writer);
    ADD_BYTES(bytes, 0x49, 0x89, 0xcb);                       /* mov %rcx, %r11 */
    ADD_BYTES(bytes, 0x49, 0x8b, 0x4b, LINK(negated_target)); /* mov negated_target(%r11), %rcx */
    ADD_BYTES(bytes, 0x48, 0x8d, 0x0c, 0x01);                 /* lea (%rcx, %rax), %rcx */
    repeat_unless_zero(bytes, again);
    ADD_BYTES(bytes, 0x41, 0x8b, 0x4b, LINK(exit)); /* mov exit(%r11), %ecx */
    ADD_BYTES(bytes, 0x8d, 0x89);                   /* lea -NUMBER(%rcx), %ecx */
    add_32(bytes, 0 - number);
    repeat_unless_zero(bytes, again);
    move_add_load(bytes, RAX, PTAP_THREAD_LENT + 2 * WORD);
}

static void add_count_and_jump(struct exit_writer *writer)
{
    struct text *bytes = &writer->output->bytes;
    struct origin counted = writer->origin;
    ADD_BYTES(bytes, 0x49, 0x8b, 0x0b);       /* mov (%r11), %rcx */
    ADD_BYTES(bytes, 0x48, 0x8d, 0x49, 0x01); /* lea 1(%rcx), %rcx */
    ADD_BYTES(bytes, 0x49, 0x89, 0x0b);       /* mov %rcx, (%r11) */
    counted.kind = ORIGIN_BEFORE;
    counted.uncounted = 0;
    add_span(writer->output, counted, WITHOUT_RAX);
    if (counted.base == ORIGIN_FIXED)
        VECTOR_PUSH(&writer->output->jumps, {counted.original, bytes->length});
    ADD_BYTES(bytes, 0x41, 0xff, 0x63, LINK(entry), TRAP); /* jmp *entry(%r11), as long as a JUMP */
}

void block_straighten(struct block_output *output, const struct block_jump *jump, uint64_t entry)
{
    char *code = output->bytes.bytes + jump->place;
    uint32_t distance = entry - (output->address + jump->place + 1 + sizeof distance);
    *code = (char)JUMP;
    memcpy(code + 1, &distance, sizeof distance);
}

static void add_call_of_module(struct block_output *output, const struct link_source *source,
                               struct origin origin, unsigned lent)
{
    struct text *bytes = &output->bytes;
    add_span(output, origin, lent);
    if (lent == WITH_RAX)
        move_add_load(bytes, RAX, PTAP_THREAD_LENT + 2 * WORD);
    if (origin.base == ORIGIN_FIXED) {
        move_add_constant(bytes, RCX, output->way_to(output->data, origin.original));
        move_add_store(bytes, RCX, PTAP_THREAD_NEXT);
    }
    move_add_store_32(bytes, source->offset, PTAP_THREAD_EXIT);
    ADD_BYTES(bytes, JUMP);
    add_32(bytes, output->way_to_module - output->base - (move_offset(output) + 4));
}

void link_add_exit(struct block_output *output, const struct link_source *source)
{
    const struct ptap_exit *exit = &source->exit;
    struct exit_writer writer = {output, .origin = link_origin(exit)};
    struct text *bytes = &output->bytes;
    unsigned lent = exit->target ? WITHOUT_RAX : WITH_RAX;
    add_span(output, writer.origin, 0);
    move_add_store(bytes, RCX, PTAP_THREAD_LENT);
    move_add_store(bytes, R11, PTAP_THREAD_LENT + WORD);
    if (lent == WITH_RAX)
        move_add_store(bytes, RAX, PTAP_THREAD_LENT + 2 * WORD);
    if (exit->kind == PTAP_EXIT_ONWARD) {
        add_span(output, writer.origin, lent);
        if (source->looks_at_gate)
            add_look_at_gate(&writer);
        move_add_load(bytes, RCX, PTAP_THREAD_TALLY);
        ADD_BYTES(bytes, 0x48, 0x8b, 0x09); /* mov open(%rcx), %rcx */
        give_up_if_zero(&writer);
        (exit->target ? add_direct_search : add_chain_search)(&writer, exit->number);
        add_count_and_jump(&writer);
    }
    for (size_t index = 0; index < writer.test_count; index++)
        land(bytes, writer.tests[index]);
    add_call_of_module(output, source, writer.origin, lent);
}

/* Leaves in rcx the sum of the differences, none of which is negative. */
static void add_comparison(struct text *code, uint64_t address, const uint8_t *bytes, size_t size)
{
    size_t width = size < sizeof(uint32_t) ? 1 : sizeof(uint32_t);
    move_add_constant(code, R11, address);
    ADD_BYTES(code, 0xb9, 0, 0, 0, 0); /* mov $0, %ecx */
    for (size_t at = 0; at < size; at += width) {
        size_t from = at + width <= size ? at : size - width;
        uint32_t expected = 0;
        memcpy(&expected, bytes + from, width);
        if (width == 1)
            ADD_BYTES(code, 0x41, 0x0f, 0xb6, 0x43, from); /* movzbl FROM(%r11), %eax */
        else
            ADD_BYTES(code, 0x41, 0x8b, 0x43, from); /* mov FROM(%r11), %eax */
        ADD_BYTES(code, 0x8d, 0x80);                 /* lea -EXPECTED(%rax), %eax */
        add_32(code, 0 - expected);
        ADD_BYTES(code, 0x48, 0x8d, 0x0c, 0x01); /* lea (%rcx, %rax), %rcx */
    }
}

void link_add_entry(struct block_output *output, const struct link_source *changed,
                    const uint8_t *bytes, size_t size)
{
    struct text *code = &output->bytes;
    struct origin origin = {.original = changed->exit.target, .kind = ORIGIN_BEFORE};
    add_span(output, origin, WITHOUT_RAX);
    if (size) {
        struct origin comparing = origin;
        comparing.compares = true;
        move_add_store(code, RAX, PTAP_THREAD_LENT + 2 * WORD);
        move_add_store(code, R11, PTAP_THREAD_LINK);
        add_span(output, comparing, WITH_RAX);
        add_comparison(code, origin.original, bytes, size);
        size_t if_same = add_test(code);
        add_call_of_module(output, changed, origin, WITH_RAX);
        land(code, if_same);
        move_add_load(code, RAX, PTAP_THREAD_LENT + 2 * WORD);
    }
    give_back(code);
}
