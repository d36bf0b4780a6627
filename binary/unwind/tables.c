/* The tables that the runtime reads: compiles the symbol table, and caches those that are slow to
   make. */
#include "abi/tables.h"

#include "binary/dwarf/frames.h"
#include "binary/dwarf/lines.h"
#include "binary/elf/debug_file.h"
#include "binary/elf/sections.h"
#include "binary/elf/state.h"
#include "binary/unwind/language_table.h"
#include "binary/unwind/thread_storage.h"
#include "binary/unwind/unwind_table.h"
#include "machine/binary/frames.h"
#include "support/install/cache.h"

#include <dwarf.h>
#include <string.h>

struct symbol_compiler {
    VECTOR(struct ptap_symbol) pieces;
    VECTOR(struct ptap_symbol) open; /* those that reach past `done`, outermost first */
    uint32_t done;
    struct text names;
};

/* Gives all that lies below `limit` to the innermost open symbol that covers it. */
static void cover_up_to(struct symbol_compiler *compiler, uint32_t limit)
{
    while (compiler->open.count && compiler->done < limit) {
        struct ptap_symbol piece = VECTOR_LAST(&compiler->open);
        if (piece.end <= limit)
            compiler->open.count--;
        else
            piece.end = limit;
        piece.offset = compiler->done;
        if (piece.offset < piece.end) {
            VECTOR_PUSH(&compiler->pieces, piece);
            compiler->done = piece.end;
        }
    }
    compiler->done = limit;
}

/* glibc's own code needs no accessor, so a static program may have none. */
static struct ptap_errno_place find_errno(struct binary *binary)
{
    struct ptap_errno_place place;
    int64_t block;
    VECTOR_EACH (symbol, &binary_symbols(binary)->symbols) {
        if (symbol->code && strcmp(symbol->name, "__errno_location") == 0 &&
            machine_read_errno_accessor(binary, symbol->address, &place))
            return place;
        if (symbol->type == STT_TLS && strcmp(symbol->name, "__libc_errno") == 0 &&
            binary_is_executable(binary) && machine_executable_block(binary, &block))
            return (struct ptap_errno_place){.distance = block + symbol->address};
    }
    return (struct ptap_errno_place){0};
}

static void compile_symbol_table(struct binary *binary, struct text *table)
{
    const struct binary_segment *last = &VECTOR_LAST(&binary->segments);
    struct ptap_symbol_table header = {.base = binary->segments.items->address,
                                       .errno_place = find_errno(binary)};
    header.size = last->address + last->memory_size - header.base;
    struct symbol_compiler compiler = {0};
    struct symbol_list *list = binary_symbols(binary);
    VECTOR_EACH (symbol, &list->symbols) {
        uint64_t start = symbol->address - header.base;
        uint64_t end = symbol_end(binary, list, symbol) - header.base;
        bool is_alias = symbol > list->symbols.items && symbol[-1].address == symbol->address;
        if (is_alias || symbol->type == STT_TLS || start >= end || end > UINT32_MAX)
            continue;
        cover_up_to(&compiler, start);
        if (!symbol->size && compiler.open.count)
            continue;
        const char *name = symbol_shown_name(binary, symbol);
        VECTOR_PUSH(&compiler.open, {start, end, start, symbol->size, compiler.names.length});
        text_add_bytes(&compiler.names, name, strlen(name) + 1);
    }
    cover_up_to(&compiler, UINT32_MAX);
    header.count = compiler.pieces.count;
    if (header.count) {
        text_add_bytes(table, &header, sizeof header);
        text_add_bytes(table, compiler.pieces.items, header.count * sizeof *header.symbols);
        text_add_bytes(table, compiler.names.bytes, compiler.names.length);
    }
    VECTOR_RELEASE(&compiler.pieces);
    VECTOR_RELEASE(&compiler.open);
    text_release(&compiler.names);
}

static const struct {
    const char *name;
    void (*compile)(struct binary *binary, struct text *table);
} kinds[] = {
    [BINARY_UNWIND_TABLE] = {"unwind", compile_unwind_table},
    [BINARY_SYMBOL_TABLE] = {"symbols", compile_symbol_table},
    [BINARY_LINE_TABLE] = {"lines", compile_line_table},
};

enum {
    /* Up to this size a table is compiled about as fast as it is stored. */
    LEAST_CACHED_SIZE = 128 * 1024,
    MOST_ENTRY_TABLES = 1000,
};

/* One build id may come stripped or not, and with or without its debug file. */
struct digest binary_cache_key(struct binary *binary)
{
    struct digest key = {0};
    digest_add_number(&key, PTAP_TABLES_VERSION);
    digest_add(&key, binary_identity(binary));
    digest_add_number(&key, binary->image_size);
    if (binary_debug_file(binary, false))
        digest_add_file_stamp(&key, binary->debug_file.path);
    digest_add_bytes(&key, &binary->whole_digest, sizeof binary->whole_digest);
    return key;
}

static void get_table(struct binary *binary, enum binary_table table, struct text *bytes)
{
    struct digest key = binary_cache_key(binary);
    struct cache_entry entry;
    if (cache_get(kinds[table].name, key, &entry)) {
        text_add_bytes(bytes, entry.bytes, entry.size);
        cache_release(&entry);
        return;
    }
    kinds[table].compile(binary, bytes);
    if (bytes->length >= LEAST_CACHED_SIZE)
        cache_put(kinds[table].name, key, bytes->bytes, bytes->length);
}

void *binary_compile_table(struct binary *binary, enum binary_table table, size_t *size)
{
    struct text bytes = {0};
    if (table == BINARY_LANGUAGE_TABLE) /* It is small, and most files have none. */
        compile_language_table(binary, &bytes);
    else
        get_table(binary, table, &bytes);
    *size = bytes.length;
    return bytes.bytes;
}

/* A frame that is found by another register has been realigned, or left behind as longjmp's is. */
static bool is_found_by_stack_pointer(const struct ptap_unwind_table *table,
                                      const struct ptap_unwind_rule *rule)
{
    const struct ptap_unwind_step *steps =
        (const void *)(ptap_unwind_rules(table) + table->rule_count);
    const struct ptap_unwind_step *step = &steps[rule->first_step];
    const uint8_t *expressions = (const uint8_t *)(steps + table->step_count);
    return step->kind == PTAP_STEP_REGISTER
               ? step->source == PTAP_UNWIND_STACK_POINTER
               : step->kind != PTAP_STEP_EXPRESSION ||
                     expressions[step->operand] == DW_OP_breg0 + PTAP_UNWIND_STACK_POINTER;
}

/* Most runs ask about a few functions, and the whole table of a large file takes long to make. */
static const struct ptap_unwind_table *table_for(struct binary *binary, uint64_t address)
{
    const struct frame_entry *entry = binary_frame_entry(binary, address);
    if (!binary->compiled_unwind_table && (!entry || entry != binary->unwind_entry)) {
        text_release(&binary->unwind_table);
        binary->unwind_entry = entry;
        binary->compiled_unwind_table = !entry || ++binary->unwind_entry_count > MOST_ENTRY_TABLES;
        if (binary->compiled_unwind_table)
            get_table(binary, BINARY_UNWIND_TABLE, &binary->unwind_table);
        else
            compile_unwind_entry(binary, entry, &binary->unwind_table);
    }
    return (const void *)binary->unwind_table.bytes;
}

enum binary_frame binary_frame_at(struct binary *binary, uint64_t address)
{
    const struct ptap_unwind_table *table = table_for(binary, address);
    const struct ptap_unwind_rule *rule = ptap_unwind_rule_at(table, address);
    if (!rule || rule->quick.kind == PTAP_RULE_NONE || rule->quick.kind == PTAP_RULE_LOST)
        return BINARY_FRAME_UNKNOWN;
    if (rule->quick.kind == (PTAP_HAS_LINK_REGISTER ? PTAP_RULE_IN_LINK : PTAP_RULE_FROM_STACK) &&
        rule->quick.frame_size == CALL_PUSHED_BYTES)
        return BINARY_FRAME_EMPTY;
    return rule->quick.kind == PTAP_RULE_GENERAL && is_found_by_stack_pointer(table, rule)
               ? BINARY_FRAME_UNKNOWN
               : BINARY_FRAME_IN_USE;
}

bool binary_frame_is_inferred(struct binary *binary, uint64_t address)
{
    return !binary_frame_entry(binary, address);
}
