/* The probes that run at a function's entry on behalf of others: one for each return handler that
   uses @entry, and those that save a register for DWARF's entry values. See runtime/values/entry.h.

   An error at the entry is kept, and raised where the value is used, so that `try` works there. */
#include "binary/values/machine.h"
#include "translator/probes/kernel/parts.h"
#include "translator/values/encode.h"
#include "translator/values/system_calls.h"
#include "translator/values/values.h"

#include <string.h>

#define INCLUDES "%%{\n#include \"runtime/values/access.h\"\n#include \"runtime/values/entry.h\"\n"

/* Address space for a full store; only the part in use takes memory. */
#define STORE_RESERVE (256ULL << 20)

/* The entry half of a return handler. */
struct entry_half {
    unsigned number;
    struct node *body;
    struct node *cell_count;
};

struct site *entry_site_for(struct values *values, const struct site *site)
{
    struct site *entry = translation_copy_site(values->translation, site);
    struct code_point *point =
        point_of(site) ? arena_copy(&values->translation->arena, point_of(site), sizeof *point)
                       : NULL;
    if (point)
        point->kind = POINT_ENTRY;
    entry->kind = ptap_kind_is_in_kernel(site->kind) ? PTAP_SITE_KPROBE : PTAP_SITE_ENTRY;
    entry->payload = point;
    entry->data = NULL;
    return entry;
}

static struct site *system_call_entry_for(struct values *values, const struct site *site)
{
    struct site *entry = translation_copy_site(values->translation, site);
    const struct call_site *named = call_site_of(site);
    entry->kind = PTAP_SITE_SYSCALL;
    entry->payload = named ? call_site_new(&values->translation->arena, named->call, false) : NULL;
    entry->data = NULL;
    return entry;
}

static struct node *statements(struct values *values, struct source_span span,
                               struct node *argument, const char *text)
{
    return translation_parse_statements(values->translation, text, &argument, argument != NULL,
                                        span);
}

static void add_store(struct values *values, unsigned number, bool is_system_call,
                      struct source_span span)
{
    struct arena *arena = &values->translation->arena;
    translation_add_text(
        values->translation,
        arena_format(
            arena,
            INCLUDES
            "static struct ptap_entry_store entries_%1$u;\n%%}\n"
            "function __entry_begin_%1$u:long(cells:long) %%{\n"
            "    STAP_RETVALUE = ptap_entry_begin%2$s(CONTEXT, &entries_%1$u, STAP_ARG_cells);\n"
            "%%}\n"
            "function __entry_fail_%1$u(cell:long, message:string) %%{\n"
            "    /* unmodified-fnargs */\n"
            "    ptap_entry_put_failure(CONTEXT, STAP_ARG_cell, STAP_ARG_message);\n%%}\n"
            "function __entry_commit_%1$u() %%{\n    ptap_entry_commit(CONTEXT);\n%%}\n"
            "function __entry_take_%1$u:long() %%{\n"
            "    STAP_RETVALUE = ptap_entry_take%2$s(CONTEXT, &entries_%1$u);\n%%}\n",
            number, is_system_call ? "_system_call" : ""),
        span);
}

static bool find_number(struct node *node, void *found)
{
    if (node->kind == NODE_NUMBER)
        *(struct node **)found = node;
    return true;
}

static struct entry_half *entry_half_of(struct values *values, struct handler *handler,
                                        struct source_span span)
{
    if (handler->values)
        return handler->values;
    struct translation *translation = values->translation;
    struct arena *arena = &translation->arena;
    struct entry_half *half = handler->values = ARENA_NEW(arena, struct entry_half);
    half->number = ++values->serial;
    translation->program.heap_reserve += STORE_RESERVE;
    add_store(values, half->number, site_is_system_call(handler->sites.items[0]), span);
    half->body =
        statements(values, span, NULL,
                   arena_format(arena, "if (!__entry_begin_%1$u(0)) next; __entry_commit_%1$u()",
                                half->number));
    node_walk(half->body, find_number, &half->cell_count);
    site_list sites = {0};
    VECTOR_EACH (site, &handler->sites)
        VECTOR_PUSH_IN(arena, &sites,
                       site_is_system_call(*site) ? system_call_entry_for(values, *site)
                                                  : entry_site_for(values, *site));
    struct handler *entry =
        translation_add_handler(translation, handler, sites.items, sites.count, half->body);
    entry->probe->pattern = handler->probe->pattern;
    entry->serves = handler;
    translation_add_prologue(
        translation, handler,
        statements(values, span, NULL,
                   arena_format(arena, "if (!__entry_take_%u()) next", half->number)));
    return half;
}

/* The conditional never chooses its second branch, but gives the two functions one type. */
struct node *entry_capture(struct values *values, struct handler *handler, struct node *expression)
{
    struct source_span span = expression->span;
    struct arena *arena = &values->translation->arena;
    struct entry_half *half = entry_half_of(values, handler, span);
    unsigned cell = half->cell_count->number++, serial = ++values->serial;
    translation_add_text(
        values->translation,
        arena_format(arena,
                     INCLUDES "%%}\n"
                              "function __entry_put_%1$u(value) %%{\n"
                              "    /* unmodified-fnargs */\n"
                              "    PTAP_ENTRY_PUT(%2$u, STAP_ARG_value);\n%%}\n"
                              "function __entry_get_%1$u() %%{\n"
                              "    /* pure */\n    PTAP_ENTRY_GET(%2$u, STAP_RETVALUE);\n%%}\n",
                     serial, cell),
        span);
    struct node *save = statements(
        values, span, expression,
        arena_format(arena,
                     "try { __entry_put_%1$u(%%{ /* pure */ 1 %%} ? @1 : __entry_get_%1$u()) }"
                     " catch (__message) { __entry_fail_%2$u(%3$u, __message) }",
                     serial, half->number, cell));
    struct node *commit = VECTOR_LAST(&half->body->items);
    VECTOR_LAST(&half->body->items) = save;
    VECTOR_PUSH_IN(arena, &half->body->items, commit);
    return node_call(arena, arena_format(arena, "__entry_get_%u", serial), NULL, 0, span);
}

static struct site *function_entry_for(struct values *values, const struct site *site)
{
    struct site *entry = entry_site_for(values, site);
    struct code_point *point = point_of(entry);
    VECTOR(struct ptap_range) ranges = {0};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t offset = 0;
         (offset = dwarf_ranges(&point->subprogram, offset, &base, &start, &end)) > 0;)
        VECTOR_PUSH(&ranges, (struct ptap_range){start, end});
    point->function = point->subprogram;
    entry->address = point->address = point->entry;
    if (entry->kind == PTAP_SITE_KPROBE)
        entry->parameter = kernel_part_at(values->translation, point->binary, point->entry);
    entry->first_range =
        program_add_ranges(&values->translation->program, ranges.items, ranges.count);
    entry->range_count = ranges.count;
    VECTOR_RELEASE(&ranges);
    return entry;
}

static void add_saver(struct values *values, struct handler *handler, unsigned number,
                      const site_list *sites, struct source_span span)
{
    const struct term *value = machine_register(&values->terms, number, 0);
    unsigned serial = ++values->serial;
    struct text text = {0};
    text_add_format(&text, INCLUDES "%%}\nfunction __entry_save_%u() %%{\n%s", serial,
                    value->operation == PTAP_OP_VECTOR ? "    /* pragma:needs:vectors */\n" : "");
    text_add_format(&text, "    ptap_entry_save_register(CONTEXT, %u, ", number);
    write_term(&text, value);
    text_add(&text, ");\n%}\n");
    translation_add_text(values->translation, text_string(&text), span);
    text_release(&text);
    const char *call = arena_format(&values->translation->arena, "__entry_save_%u()", serial);
    translation_add_handler(values->translation, handler, sites->items, sites->count,
                            statements(values, span, NULL, call));
}

void entry_save_registers(struct values *values, struct handler *handler, const uint64_t *masks,
                          size_t count, struct source_span span)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < count; i++)
        wanted |= masks[i];
    if (wanted && !values->saved.entries.count)
        values->translation->program.heap_reserve += STORE_RESERVE;
    for (; wanted; wanted &= wanted - 1) {
        unsigned bit = __builtin_ctzll(wanted), number = machine_register_of_bit(bit);
        site_list sites = {0};
        for (size_t i = 0; i < count; i++) {
            const struct site *site = handler->sites.items[i];
            if (!(masks[i] >> bit & 1))
                continue;
            uint64_t key[] = {site->scope, (uintptr_t)point_of(site)->binary, point_of(site)->entry,
                              number};
            void **place = table_slot_bytes(&values->saved, key, sizeof key);
            if (!*place)
                VECTOR_PUSH_IN(&values->translation->arena, &sites,
                               function_entry_for(values, site));
            *place = values;
        }
        if (sites.count)
            add_saver(values, handler, number, &sites, span);
    }
}
