/* Shows values in SystemTap's forms. One dollar opens the outermost struct or array, and two open
   all; only an outermost pointer is followed. An array shows its first element, and a value at most
   32 fields. */
#include "translator/values/show.h"

#include "binary/values/machine.h"
#include "translator/values/markers.h"
#include "translator/values/system_calls.h"
#include "translator/values/tracepoints.h"

#include <dwarf.h>
#include <string.h>

#define FIELDS_MOST 32
#define NESTING_MOST 16
#define BASES_MOST 64

struct printer {
    struct showing *showing;
    struct frame *frame;
    struct demands *demands;
    struct text code;
    size_t text_end; /* of the code, if it ends with a text that can be added to */
    bool is_full;
    unsigned fields, depth;
};

/* The offset of a run of code, which is added unless it is there already. */
static uint32_t showing_add(struct showing *showing, const struct text *run)
{
    void **place = table_slot_bytes(&showing->runs, text_string(run), run->length);
    if (!*place) {
        *place = (void *)(showing->whole.length + 1);
        text_add_bytes(&showing->whole, text_string(run), run->length);
    }
    return (uintptr_t)*place - 1;
}

void showing_release(struct showing *showing)
{
    text_release(&showing->whole);
    table_release(&showing->runs);
    table_release(&showing->types);
}

static void add_text(struct printer *printer, const char *text)
{
    struct text *code = &printer->code;
    if (code->length && printer->text_end == code->length)
        text_truncate(code, code->length - 1);
    else
        text_add_character(code, PTAP_SHOW_TEXT);
    text_add_bytes(code, text, strlen(text) + 1);
    printer->text_end = code->length;
}

/* Code that will be put, after its length, into `printer`'s. */
static struct printer open_part(const struct printer *printer)
{
    struct printer part = *printer;
    part.code = (struct text){0};
    part.text_end = 0;
    return part;
}

static void close_group(struct printer *printer, struct printer *part, const char *otherwise)
{
    text_add_character(&part->code, PTAP_OP_END);
    text_add_character(&printer->code, PTAP_SHOW_GROUP);
    text_add_bytes(&printer->code, otherwise, strlen(otherwise) + 1);
    encode_part(&printer->code, &part->code);
    printer->fields = part->fields;
}

static bool is_usable(const struct term *term)
{
    return term && !term_is_too_large(term);
}

static void add_operation(struct printer *printer, enum ptap_operation operation,
                          const struct term *first, const struct term *second)
{
    text_add_character(&printer->code, (char)operation);
    for (int i = 0; i < 2 && first; i++, first = second) {
        encode_value(&printer->code, first);
        demands_add(printer->demands, first);
    }
}

/* Whether a value that comes from the entry or the caller is there is known only at run time. */
static bool may_be_absent(const struct term *term)
{
    return term_find(term, PTAP_OP_ENTRY_REGISTER) || term_find(term, PTAP_OP_FAIL);
}

static void add_field(struct printer *printer, enum ptap_operation style, const struct term *term,
                      const struct term *length)
{
    if (!is_usable(term)) {
        add_text(printer, "?");
    } else if (may_be_absent(term)) {
        struct printer part = open_part(printer);
        add_operation(&part, style, term, length);
        close_group(printer, &part, "?");
    } else {
        add_operation(printer, style, term, length);
    }
    printer->fields += term != NULL;
}

static enum ptap_operation style_of(struct datatype type)
{
    if (datatype_is_character(type))
        return PTAP_SHOW_CHARACTER;
    return datatype_is_signed(type) ? PTAP_SHOW_SIGNED : PTAP_SHOW_UNSIGNED;
}

static void show(struct printer *printer, struct value value, bool is_top);

static const char *anonymous_name(struct datatype type)
{
    int tag = type.die.addr ? dwarf_tag(&type.die) : 0;
    return tag == DW_TAG_union_type       ? "<union>"
           : tag == DW_TAG_structure_type ? "<class>"
                                          : "<struct>";
}

static void show_member(struct printer *printer, struct value value, const struct member *member)
{
    add_text(printer, member->name ? "." : anonymous_name(member->type));
    add_text(printer, member->name ? member->name : "");
    add_text(printer, "=");
    if (!value_enter(printer->frame, &value, member))
        add_text(printer, "?");
    else if (member->bit_size)
        add_field(printer, datatype_is_signed(value.type) ? PTAP_SHOW_SIGNED : PTAP_SHOW_UNSIGNED,
                  value_read(printer->frame, &value), NULL);
    else
        show(printer, value, false);
}

/* A Rust enum shows the variant that it holds. */
static void show_variants(struct printer *printer, struct value value, Dwarf_Die *variants)
{
    unsigned most = printer->fields;
    DIE_EACH_CHILD (variant, variants) {
        struct value assumed = value;
        struct member member;
        Dwarf_Die child;
        if (dwarf_tag(&variant) != DW_TAG_variant || dwarf_child(&variant, &child) != 0 ||
            !member_describe(&child, &member))
            continue;
        if (!value_assume_variant(printer->frame, &assumed, variants, &variant)) {
            add_text(printer, "?");
            return;
        }
        struct printer part = open_part(printer);
        part.is_full |= printer->depth == 1;
        show_member(&part, value, &member);
        add_operation(printer, PTAP_SHOW_WHEN,
                      assumed.guard ? assumed.guard : term_constant(printer->frame->terms, 1),
                      NULL);
        encode_part(&printer->code, &part.code);
        most = part.fields > most ? part.fields : most;
    }
    printer->fields = most;
}

static bool is_shown(const struct member *member, struct table *seen)
{
    if (member->is_static || (member->name && strncmp(member->name, "_vptr", 5) == 0))
        return false;
    if (!member->name)
        return true;
    void **place = table_slot(seen, member->name);
    bool is_new = !*place;
    *place = seen;
    return is_new;
}

/* Base classes come after the members that can hide theirs. */
static void show_members(struct printer *printer, struct value value)
{
    VECTOR(struct value) records = {0};
    struct table seen = {0};
    unsigned count = 0;
    VECTOR_PUSH_IN(printer->frame->arena, &records, value);
    for (size_t i = 0; i < records.count && i < BASES_MOST; i++) {
        value = records.items[i];
        struct datatype type =
            datatype_strip(catalog_complete(printer->frame->catalog, value.type));
        DIE_EACH_CHILD (child, &type.die) {
            struct member member;
            struct value base = value;
            if (dwarf_tag(&child) == DW_TAG_variant_part)
                show_variants(printer, value, &child);
            if (!member_describe(&child, &member) || !is_shown(&member, &seen))
                continue;
            if (member.is_base) {
                if (value_enter(printer->frame, &base, &member))
                    VECTOR_PUSH_IN(printer->frame->arena, &records, base);
                continue;
            }
            add_text(printer, count++ ? ", " : "");
            if (printer->fields >= FIELDS_MOST) {
                add_text(printer, "...");
                break;
            }
            show_member(printer, value, &member);
        }
    }
    table_release(&seen);
}

/* Go's string and Rust's &str. */
static bool show_counted_string(struct printer *printer, struct value value)
{
    struct datatype type = datatype_strip(value.type);
    const char *name = dwarf_diename(&type.die);
    bool is_rust = name && strcmp(name, "&str") == 0;
    struct value bytes = value, length = value;
    if (!name || (!is_rust && strcmp(name, "string") != 0) ||
        !dwarf_hasattr(&type.die, is_rust ? DW_AT_name : DW_AT_GO_KIND) ||
        !value_member(printer->frame, &bytes, is_rust ? "data_ptr" : "str") ||
        !value_member(printer->frame, &length, is_rust ? "length" : "len"))
        return false;
    const struct term *count = value_read(printer->frame, &length);
    add_field(printer, PTAP_SHOW_BYTES,
              is_usable(count) ? value_read(printer->frame, &bytes) : NULL, count);
    return true;
}

static void show_record(struct printer *printer, struct value value, bool is_top)
{
    if (show_counted_string(printer, value))
        return;
    if ((!is_top && !printer->is_full) || printer->depth == NESTING_MOST ||
        datatype_is_incomplete(catalog_complete(printer->frame->catalog, value.type))) {
        add_text(printer, "{...}");
        return;
    }
    printer->depth++;
    add_text(printer, "{");
    show_members(printer, value);
    add_text(printer, "}");
    printer->depth--;
}

/* An array of one character or none is taken to go on past the end of its struct. */
static void show_array(struct printer *printer, struct value value, bool is_top)
{
    struct frame *frame = printer->frame;
    struct datatype element = value.type;
    uint64_t size = 0;
    if (!is_top && !printer->is_full) {
        add_text(printer, "[...]");
        return;
    }
    bool is_known = true;
    unsigned rank = 0;
    for (; rank < NESTING_MOST && datatype_kind(element) == DATATYPE_ARRAY; rank++)
        element = datatype_target(element);
    if (datatype_is_character(element)) {
        if (!datatype_size(value.type, &size) || size < 2)
            size = UINT64_MAX;
        add_field(printer, PTAP_SHOW_STRING, value_address(frame, &value),
                  term_constant(frame->terms, size));
        return;
    }
    while (is_known && rank--)
        is_known = value_element(frame, &value, term_constant(frame->terms, 0));
    add_text(printer, "[");
    if (is_known)
        show(printer, value, false);
    add_text(printer, is_known ? ", ...]" : "?, ...]");
}

static uint32_t finish(struct printer *printer)
{
    text_add_character(&printer->code, PTAP_OP_END);
    uint32_t offset = showing_add(printer->showing, &printer->code);
    text_release(&printer->code);
    return offset;
}

static void show_guarded(struct printer *printer, struct value value)
{
    struct printer part = open_part(printer);
    part.fields = 0;
    show(&part, value, true);
    close_group(printer, &part, "ERROR");
}

static uint32_t run_for_type(struct printer *printer, struct datatype type)
{
    uintptr_t key[] = {(uintptr_t)datatype_strip(type).die.addr, type.dimension};
    uintptr_t known = (uintptr_t)table_get_bytes(&printer->showing->types, key, sizeof key);
    if (known)
        return known - 1;
    struct printer run = open_part(printer);
    const struct term *address = term_leaf(printer->frame->terms, PTAP_OP_ARGUMENT, 0);
    show_guarded(&run, value_in_memory(printer->frame, type, address));
    uint32_t offset = finish(&run);
    *table_slot_bytes(&printer->showing->types, key, sizeof key) = (void *)(offset + (uintptr_t)1);
    return offset;
}

static void show_pointee(struct printer *printer, struct value value, const struct term *address)
{
    if (is_usable(address)) {
        struct printer part = open_part(printer);
        uint32_t run = run_for_type(printer, datatype_target(value.type));
        add_operation(&part, PTAP_SHOW_CALL, address, NULL);
        encode_number(&part.code, run);
        close_group(printer, &part, may_be_absent(address) ? "?" : "ERROR");
    } else if (value_follow(printer->frame, &value)) {
        show(printer, value, true);
    } else {
        add_text(printer, "?");
    }
}

static void show_pointer(struct printer *printer, struct value value, bool is_top)
{
    struct datatype target = datatype_target(value.type);
    enum datatype_kind kind = is_top ? datatype_kind(target) : DATATYPE_VOID;
    const struct term *address = value_read(printer->frame, &value);
    if (datatype_is_character(target)) {
        add_field(printer, PTAP_SHOW_STRING, address,
                  term_constant(printer->frame->terms, UINT64_MAX));
    } else if (kind == DATATYPE_RECORD || kind == DATATYPE_ARRAY) {
        show_pointee(printer, value, address);
    } else if (kind == DATATYPE_FLOAT) {
        add_text(printer, "?");
    } else {
        add_text(printer, kind == DATATYPE_FUNCTION ? "<function>:" : "");
        add_field(printer, kind == DATATYPE_INTEGER ? style_of(target) : PTAP_SHOW_HEX, address,
                  NULL);
    }
}

static void show(struct printer *printer, struct value value, bool is_top)
{
    switch (datatype_kind(value.type)) {
    case DATATYPE_INTEGER:
        add_field(printer, style_of(value.type), value_read(printer->frame, &value), NULL);
        break;
    case DATATYPE_POINTER:
    case DATATYPE_REFERENCE:
        show_pointer(printer, value, is_top);
        break;
    case DATATYPE_ARRAY:
        show_array(printer, value, is_top);
        break;
    case DATATYPE_RECORD:
        show_record(printer, value, is_top);
        break;
    default:
        add_text(printer, "?");
    }
}

static void show_number(struct printer *printer, const struct term *term, enum ptap_operation style)
{
    if (!is_usable(term) || !term_find(term, PTAP_OP_LOAD)) {
        add_field(printer, style, term, NULL);
        return;
    }
    struct printer part = open_part(printer);
    add_operation(&part, style, term, NULL);
    close_group(printer, &part, "?");
}

static void add_name(struct printer *printer, const char *name)
{
    add_text(printer, printer->code.length ? " " : "");
    add_text(printer, name);
    add_text(printer, "=");
}

/* `value` is NULL if it cannot be had. */
static void show_variable(struct printer *printer, const char *name, const struct value *value,
                          unsigned pretty)
{
    enum datatype_kind kind = value ? datatype_kind(value->type) : DATATYPE_VOID;
    add_name(printer, name);
    if (!value)
        add_text(printer, "?");
    else if (pretty)
        show_guarded(printer, *value);
    else if (kind == DATATYPE_RECORD || kind == DATATYPE_ARRAY)
        add_text(printer, kind == DATATYPE_RECORD ? "{...}" : "[...]");
    else
        show_number(printer, value_read(printer->frame, value), PTAP_SHOW_HEX);
}

static void show_results(struct printer *printer, const local_list *locals, unsigned pretty)
{
    struct frame *frame = printer->frame;
    struct value value;
    unsigned count = 0;
    VECTOR_EACH (local, locals) {
        if (local->kind != LOCAL_RESULT || local->is_hidden)
            continue;
        const char *name = count++ ? local->name : "return";
        show_variable(printer, name ? name : "_",
                      scope_result(frame, locals, local, &value) ? &value : NULL, pretty);
    }
    enum datatype_kind kind = datatype_kind(scope_result_type(frame, locals));
    if (!count && kind != DATATYPE_VOID && (pretty || kind != DATATYPE_RECORD))
        show_variable(printer, "return", scope_result(frame, locals, NULL, &value) ? &value : NULL,
                      pretty);
}

static void show_locals(struct printer *printer, const struct node *node, const local_list *locals)
{
    VECTOR_EACH (local, locals) {
        const char *other = local->kind == LOCAL_PARAMETER ? "$$locals" : "$$parms";
        struct value value;
        if (local->name && !local->is_hidden && local->kind != LOCAL_RESULT &&
            strcmp(node->name, other) != 0)
            show_variable(printer, local->name,
                          scope_value(printer->frame, locals, local, &value) ? &value : NULL,
                          node->pretty);
    }
}

static void show_syscall(struct printer *printer, const struct site *site, const struct node *node)
{
    struct terms *terms = printer->frame->terms;
    enum ptap_operation style = node->pretty ? PTAP_SHOW_SIGNED : PTAP_SHOW_HEX;
    bool is_all = strcmp(node->name, "$$vars") == 0;
    if (is_all) {
        add_name(printer, "syscall");
        add_field(printer, style, term_leaf(terms, PTAP_OP_SYSCALL, 0), NULL);
    }
    const char *name;
    for (unsigned i = 0; (is_all || strcmp(node->name, "$$parms") == 0) &&
                         (name = system_call_argument(printer->frame->arena, site, i));
         i++) {
        add_name(printer, name);
        add_field(printer, style,
                  machine_syscall_argument(terms, i + 1, site->kind == PTAP_SITE_SYSCALL_RETURN),
                  NULL);
    }
    if (site->kind == PTAP_SITE_SYSCALL_RETURN && (is_all || strcmp(node->name, "$$return") == 0)) {
        add_name(printer, "return");
        add_field(printer, style, machine_syscall_result(terms), NULL);
    }
}

static void show_marker(struct printer *printer, const struct site *site, const struct node *node)
{
    for (unsigned i = 0; i < marker_of(site)->operand_count; i++) {
        add_name(printer, arena_format(printer->frame->arena, "$arg%u", i + 1));
        show_number(printer, marker_argument(site, i, printer->frame),
                    node->pretty ? PTAP_SHOW_SIGNED : PTAP_SHOW_HEX);
    }
}

static void show_tracepoint(struct printer *printer, const struct site *site,
                            const struct node *node)
{
    const struct tracepoint *tracepoint = tracepoint_of(site);
    bool has_any = strcmp(node->name, "$$parms") == 0 || strcmp(node->name, "$$vars") == 0;
    for (size_t i = 0; has_any && i < tracepoint->arguments.count; i++) {
        struct value value = tracepoint_argument(site, i, printer->frame);
        show_variable(printer, dwarf_diename(&tracepoint->arguments.items[i]) ?: "", &value,
                      node->pretty);
    }
}

uint32_t show_resolved(struct showing *showing, const struct site *site, const struct node *node,
                       struct resolved *resolved, struct demands *demands)
{
    struct printer printer = {.showing = showing,
                              .frame = &resolved->frame,
                              .demands = demands,
                              .is_full = node->pretty > 1};
    if (resolved->term)
        add_field(&printer, PTAP_SHOW_SIGNED, resolved->term, NULL);
    else if (!node_is_variable_set(node))
        show_guarded(&printer, resolved->value);
    else if (marker_has(site, node))
        show_marker(&printer, site, node);
    else if (tracepoint_of(site))
        show_tracepoint(&printer, site, node);
    else if (!point_of(site))
        show_syscall(&printer, site, node);
    else if (strcmp(node->name, "$$return") != 0)
        show_locals(&printer, node, &resolved->locals);
    else if (resolved->frame.point)
        show_results(&printer, &resolved->locals, node->pretty);
    return finish(&printer);
}
