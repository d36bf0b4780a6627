/* From a node of the script to a value at one site: finds what its path starts from, takes the
   steps, and explains a failure. */
#include "binary/search/describe.h"
#include "binary/values/machine.h"
#include "translator/probes/kernel/parts.h"
#include "translator/values/headers.h"
#include "translator/values/markers.h"
#include "translator/values/system_calls.h"
#include "translator/values/tracepoints.h"

#include <dwarf.h>
#include <string.h>

struct code_point *point_of(const struct site *site)
{
    return site && (site->kind == PTAP_SITE_ENTRY || site->kind == PTAP_SITE_STATEMENT ||
                    site->kind == PTAP_SITE_KPROBE || site_is_return(site))
               ? site->payload
               : NULL;
}

bool site_is_return(const struct site *site)
{
    return site && (site->kind == PTAP_SITE_RETURN || site->kind == PTAP_SITE_KPROBE_RETURN);
}

bool node_is_variable_set(const struct node *node)
{
    static const char *const names[] = {"$$vars", "$$parms", "$$locals", "$$return"};
    for (size_t i = 0; node->kind == NODE_TARGET && i < COUNT_OF(names); i++)
        if (strcmp(node->name, names[i]) == 0)
            return true;
    return false;
}

static void add_argument(struct values *values, node_list *arguments, struct node *node)
{
    if (node && node->kind != NODE_NUMBER)
        VECTOR_PUSH_IN(&values->translation->arena, arguments, node);
}

node_list resolve_arguments(struct values *values, const struct node *node)
{
    node_list arguments = {0};
    add_argument(values, &arguments, node->operand);
    VECTOR_EACH (step, &node->items)
        add_argument(values, &arguments, (*step)->operand);
    return arguments;
}

static const struct term *argument_term(struct frame *frame, const struct node *node,
                                        unsigned *count)
{
    return node->kind == NODE_NUMBER ? term_constant(frame->terms, node->number)
                                     : term_leaf(frame->terms, PTAP_OP_ARGUMENT, (*count)++);
}

static const struct term *kernel_bias_at(struct frame *frame, uint64_t address)
{
    uint32_t part = kernel_part_at(frame->owner, catalog_binary(frame->catalog), address);
    if (part != PTAP_NONE)
        return term_leaf(frame->terms, PTAP_OP_KERNEL_BIAS, part);
    (void)frame_absent(frame, "no symbol shows where that is in the running kernel");
    return NULL;
}

/* The site's variables come into view only in its own binary. */
static bool enter_module(struct values *values, const struct site *site, struct catalog *catalog,
                         struct frame *frame)
{
    if (!catalog)
        return false;
    struct binary *binary = catalog_binary(catalog);
    struct code_point *point = point_of(site);
    frame->catalog = catalog;
    frame->point = NULL;
    frame->owner = values->translation;
    frame->bias_at = catalog_is_kernels(values, catalog) ? kernel_bias_at : NULL;
    if (point && point->binary == binary) {
        frame->bias = term_leaf(frame->terms, PTAP_OP_BIAS, 0);
        if (!point->plt && point_describe(point, &frame->failure))
            frame->point = point;
    } else {
        frame->bias = term_text(
            frame->terms, PTAP_OP_OBJECT_BIAS,
            arena_format(&values->scratch, "%s %s", binary_identity(binary), binary_path(binary)));
    }
    return true;
}

static void start(struct values *values, struct resolved *resolved)
{
    *resolved = (struct resolved){.frame = {.terms = &values->terms, .arena = &values->scratch}};
}

bool resolve_site(struct values *values, const struct site *site, struct resolved *resolved)
{
    struct frame *frame = &resolved->frame;
    const struct code_point *point = point_of(site);
    start(values, resolved);
    if (site && (site->kind == PTAP_SITE_DATA || site->kind == PTAP_SITE_KERNEL_DATA))
        return frame_fail(frame, "a watchpoint has only the plain numbers $address, $old and $new, "
                                 "to be read; @var gives a global, and @cast a type");
    if (!point)
        return frame_fail(frame, "this kind of probe has no variables");
    enter_module(values, site, catalog_of(values, point->binary), frame);
    if (point->plt)
        return frame_fail(frame, "a PLT entry has no debuginfo: use int_arg(N), pointer_arg(N) or "
                                 "returnval()");
    if (frame->point)
        resolved->locals = scope_locals(frame);
    return frame->point != NULL;
}

static const struct local *local_named(const local_list *locals, const char *name)
{
    VECTOR_EACH (local, locals)
        if (local->name && strcmp(local->name, name) == 0)
            return local;
    return NULL;
}

static bool find_member_of_this(struct resolved *resolved, const char *name)
{
    struct frame *frame = &resolved->frame;
    const struct local *object = local_named(&resolved->locals, "this");
    Dwarf_Die die = object ? object->die : (Dwarf_Die){0};
    if (!object || !die_flag(&die, DW_AT_artificial))
        return false;
    struct value trial = value_of_term(frame, datatype_of(&die), term_constant(frame->terms, 0));
    if (!value_member(frame, &trial, name))
        return false;
    resolved->local = object;
    return true;
}

static bool find_global(struct resolved *resolved, const struct node *node,
                        struct catalog_query query)
{
    struct frame *frame = &resolved->frame;
    frame->near.count = 0;
    if (scope_global(frame, query, &resolved->value))
        return true;
    struct binary *binary = catalog_binary(frame->catalog);
    if (frame->failure.message[0]) {
        binary_dwarf(binary, &frame->failure); /* With no debuginfo, that is the cause. */
        return false;
    }
    const struct term *address = NULL;
    if (node->kind == NODE_AT_VAR && !query.file &&
        !(address = machine_bound_address(frame, query.name)))
        address = machine_symbol_address(frame, query.name);
    if (address && node->address_of && !node->items.count) {
        resolved->value = value_in_memory(frame, (struct datatype){0}, address);
        return true;
    }
    if (address)
        return frame_fail(frame,
                          "%s has no debuginfo for it, so only its address can be had, with &",
                          binary_path(binary));
    if (!binary_dwarf(binary, &frame->failure))
        return false;
    if (!kernel_file_has_code(binary) && node->kind == NODE_AT_VAR)
        return frame_fail(frame, "only BTF was found, and it has no variables: install the "
                                 "kernel's debug package");
    resolved->is_unknown = true;
    frame->near.wanted = query.name;
    return frame->point && !node->module
               ? frame_fail(frame, "there is no such variable")
               : frame_fail(frame, "%s has no such variable", binary_path(binary));
}

static bool find_variable(const struct site *site, const struct node *node, const char *name,
                          struct resolved *resolved)
{
    struct frame *frame = &resolved->frame;
    struct value *value = &resolved->value;
    const struct local *local = resolved->local = local_named(&resolved->locals, name);
    if (local && local->kind == LOCAL_RESULT && site_is_return(site)) {
        resolved->is_of_return = true;
        return scope_result(frame, &resolved->locals, local, value);
    }
    if (local) {
        frame->takes_unset = true;
        bool is_found = scope_value(frame, &resolved->locals, local, value);
        frame->takes_unset = false;
        return is_found;
    }
    if (find_member_of_this(resolved, name))
        return scope_value(frame, &resolved->locals, resolved->local, value) &&
               value_member(frame, value, name);
    return find_global(
        resolved, node,
        (struct catalog_query){.name = name, .any_static = node->kind == NODE_AT_VAR});
}

static bool start_at_target(struct values *values, const struct site *site, const struct node *node,
                            struct resolved *resolved)
{
    struct frame *frame = &resolved->frame;
    if (tracepoint_of(site))
        return enter_module(values, site, module_of_site(values, site, NULL), frame) &&
               tracepoint_start(site, node, resolved);
    bool is_described = resolve_site(values, site, resolved);
    bool is_result = strcmp(node->name, "$return") == 0 || strcmp(node->name, "$$return") == 0;
    resolved->is_of_return = is_result;
    if (is_result && !site_is_return(site))
        return frame_fail(frame, "only a .return probe has it, outside @entry");
    if (node_is_variable_set(node)) {
        if (node->items.count || node->address_of)
            return frame_fail(frame, "it is a string, with no members or address");
        /* A function without debuginfo has no variables; a whole file without is worth a word. */
        const struct code_point *point = point_of(site);
        resolved->lacks_debuginfo = point && !is_described && !point->plt &&
                                    binary_path(point->binary)[0] != '[' &&
                                    !binary_dwarf(point->binary, &frame->failure);
        return point != NULL;
    }
    if (!is_described)
        return false;
    if (is_result)
        return scope_result(frame, &resolved->locals, NULL, &resolved->value);
    return find_variable(site, node, node->name + 1, resolved);
}

/* The kernel's own debuginfo nearly always has the types of its headers, which saves compiling
 * them.
 */
static const char *modules_of(struct values *values, const struct node *node)
{
    const char *list = node->module;
    for (const char *name = list; name; name = strchr(name, ':') ? strchr(name, ':') + 1 : NULL)
        if (headers_are_kernels(name))
            return arena_format(&values->scratch, "%.*skernel:%s", (int)(name - list), list, name);
    return list;
}

/* A module argument is a list with colons between. */
static bool next_module(struct values *values, const struct site *site, const char **list,
                        struct frame *frame)
{
    if (!*list || !**list) {
        *list = NULL;
        return enter_module(values, site, module_of_site(values, site, &frame->failure), frame);
    }
    size_t length = strcspn(*list, ":");
    const char *name = arena_copy(&values->scratch, *list, length);
    *list = (*list)[length] ? *list + length + 1 : NULL;
    return enter_module(values, site, module_named(values, name, &frame->failure), frame);
}

static bool start_at_var(struct values *values, const struct site *site, const struct node *node,
                         struct resolved *resolved)
{
    const char *at = strchr(node->name, '@'), *modules = modules_of(values, node);
    struct catalog_query query = {.name = node->name, .any_static = true};
    if (at) {
        query.name = arena_copy(&values->scratch, node->name, at - node->name);
        query.file = at + 1;
    } else if (!modules && resolve_site(values, site, resolved)) {
        return find_variable(site, node, node->name, resolved);
    }
    resolved->is_of_return = true;
    do {
        resolved->is_unknown = false;
        if (next_module(values, site, &modules, &resolved->frame) &&
            find_global(resolved, node, query))
            return true;
    } while (modules);
    return false;
}

/* gcc and clang spell these differently. */
static bool find_type(struct frame *frame, const char *name, struct datatype *type)
{
    static const char *const spellings[][2] = {
        {"unsigned", "unsigned int"},
        {"short", "short int"},
        {"long", "long int"},
        {"long long", "long long int"},
        {"unsigned short", "short unsigned int"},
        {"unsigned long", "long unsigned int"},
        {"unsigned long long", "long long unsigned int"},
        {"bool", "_Bool"},
    };
    if (scope_type(frame, name, type))
        return true;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (size_t side = 0; side < 2; side++)
            if (strcmp(name, spellings[i][side]) == 0)
                return scope_type(frame, spellings[i][!side], type);
    return false;
}

/* A type that one module only declares may be defined in the next. */
static bool find_cast_type(struct values *values, const struct site *site, const struct node *node,
                           struct resolved *resolved, struct datatype *type)
{
    struct frame *frame = &resolved->frame;
    const char *modules = modules_of(values, node);
    do {
        frame->failure = (struct failure){0};
        if (!next_module(values, site, &modules, frame))
            continue;
        if (find_type(frame, node->name, type)) {
            if (!modules || !datatype_is_incomplete(catalog_complete(frame->catalog, *type)))
                return true;
        } else if (!frame->failure.message[0] &&
                   binary_dwarf(catalog_binary(frame->catalog), &frame->failure)) {
            (void)frame_fail(frame, "%s has no type '%s'",
                             binary_path(catalog_binary(frame->catalog)), node->name);
            const char *space = strchr(node->name, ' ');
            frame->near.wanted = space ? space + 1 : node->name;
            resolved->is_type_unknown = !modules;
        }
    } while (modules);
    return false;
}

/* The address of an object is indexed as a pointer to it would be. */
static bool index_from_address(struct frame *frame, struct value *value, const struct term *index)
{
    uint64_t size;
    if (!datatype_size(catalog_complete(frame->catalog, value->type), &size))
        return frame_fail(frame, "the size of '%s' is not known",
                          datatype_name(frame->arena, value->type));
    const struct term *distance = term_with_number(frame->terms, PTAP_OP_MULTIPLY, index, size);
    *value = value_in_memory(
        frame, value->type,
        term_binary(frame->terms, PTAP_OP_ADD, value_address(frame, value), distance));
    return true;
}

static bool take_path(const struct node *node, struct resolved *resolved, unsigned arguments,
                      bool is_address)
{
    struct frame *frame = &resolved->frame;
    struct value *value = &resolved->value;
    enum datatype_kind kind = datatype_kind(value->type);
    is_address = is_address && kind != DATATYPE_POINTER && kind != DATATYPE_ARRAY;
    VECTOR_EACH (item, &node->items) {
        const struct node *step = *item;
        if (step->kind == NODE_MEMBER) {
            if (!value_member(frame, value, step->name))
                return false;
        } else {
            const struct term *index = argument_term(frame, step->operand, &arguments);
            if (!(is_address ? index_from_address : value_element)(frame, value, index))
                return false;
        }
        is_address = false;
    }
    return arguments < PTAP_VALUE_ARGUMENTS || frame_fail(frame, "it has too many indexes");
}

static bool start_at_pointer(struct values *values, const struct site *site,
                             const struct node *node, struct resolved *resolved,
                             struct type_detail *detail)
{
    resolved->is_of_return = true;
    if (node->kind == NODE_CAST) {
        detail->is_address = true;
        return find_cast_type(values, site, node, resolved, &detail->type);
    }
    if (!node->operand->detail)
        return frame_fail(&resolved->frame,
                          "the type that it points to is not known, or is not always the same: "
                          "give it with @cast");
    *detail = *node->operand->detail;
    if (!detail->catalog)
        return frame_fail(
            &resolved->frame,
            "its type is from a file that is read only at run time, and is known only "
            "in the handler that got the pointer: give it with @cast");
    return enter_module(values, NULL, detail->catalog, &resolved->frame);
}

static bool find_start(struct values *values, const struct site *site, const struct node *node,
                       struct resolved *resolved, struct type_detail *detail)
{
    if (node->kind == NODE_TARGET || node->kind == NODE_AT_VAR)
        return (node->kind == NODE_TARGET ? start_at_target : start_at_var)(values, site, node,
                                                                            resolved);
    return start_at_pointer(values, site, node, resolved, detail);
}

/* The kernel's types are in view in every probe, and its variables in all but those on a process's
   code. They come last, and a failure is still explained by the probe's own file. */
static bool find_start_in_kernel(struct values *values, const struct site *site,
                                 const struct node *node, struct resolved *resolved,
                                 struct type_detail *detail)
{
    bool is_in_module = point_of(site) && ptap_kind_is_in_kernel(site->kind);
    bool may_be_kernels = node->kind == NODE_CAST ||
                          (node->kind == NODE_AT_VAR && (is_in_module || !point_of(site))) ||
                          (node->kind == NODE_TARGET && is_in_module && !resolved->is_of_return);
    if (!values->translation->options->kernel_runtime || !may_be_kernels || node->module ||
        resolved->local)
        return false;
    struct resolved first = *resolved;
    struct node qualified = *node;
    qualified.module = "kernel";
    if (node->kind == NODE_TARGET) {
        qualified.kind = NODE_AT_VAR;
        qualified.name++;
    }
    start(values, resolved);
    if (find_start(values, site, &qualified, resolved, detail))
        return true;
    if (first.frame.catalog || !resolved->frame.catalog)
        *resolved = first;
    return false;
}

static bool find_value(struct values *values, const struct site *site, const struct node *node,
                       struct resolved *resolved)
{
    struct frame *frame = &resolved->frame;
    struct type_detail detail = {0};
    unsigned arguments = 0;
    if (!find_start(values, site, node, resolved, &detail) &&
        !find_start_in_kernel(values, site, node, resolved, &detail))
        return false;
    if (node->kind != NODE_TARGET && node->kind != NODE_AT_VAR) {
        const struct term *pointer = argument_term(frame, node->operand, &arguments);
        resolved->value = detail.is_address ? value_in_memory(frame, detail.type, pointer)
                                            : value_of_term(frame, detail.type, pointer);
    }
    return take_path(node, resolved, arguments, detail.is_address);
}

bool resolve(struct values *values, const struct site *site, const struct node *node,
             struct resolved *resolved)
{
    struct frame *frame = &resolved->frame;
    start(values, resolved);
    if (node->kind == NODE_TARGET && site_is_system_call(site))
        return system_call_resolve(site, node, resolved);
    if (tracepoint_string(site, node))
        return true;
    if (marker_has(site, node))
        return marker_resolve(values, site, node, resolved);
    if (!find_value(values, site, node, resolved))
        return false;
    if (node->pretty || node_is_variable_set(node))
        return !node->address_of || frame_fail(frame, "what is shown as a string has no address");
    frame->is_absent = false;
    resolved->term = (node->address_of ? value_address : value_read)(frame, &resolved->value);
    if (resolved->term && term_is_too_large(resolved->term))
        return frame_fail(frame,
                          "it takes too many steps: keep a pointer part of the way in a variable");
    return resolved->term != NULL;
}

bool resolved_is_junk(const struct resolved *resolved)
{
    return resolved->frame.is_unset && (!resolved->term || term_find(resolved->term, PTAP_OP_LOAD));
}

static void note_locals(struct resolved *resolved, struct diagnostic *problem)
{
    struct text names = {0};
    VECTOR_EACH (local, &resolved->locals) {
        if (!local->name || local->is_hidden)
            continue;
        near_offer(&resolved->frame.near, local->name);
        if (names.length < 300)
            text_add_format(&names, " $%s", local->name);
    }
    if (resolved->locals.count)
        diagnostic_note(problem, NOWHERE, "the function has%s%s", text_string(&names),
                        names.length < 300 ? "" : " ...");
    text_release(&names);
}

static void note_lines(struct resolved *resolved, struct diagnostic *problem)
{
    struct text lines = {0};
    scope_add_lines(&resolved->frame, resolved->local, &lines);
    if (lines.length)
        diagnostic_note(problem, NOWHERE, "a .statement probe can read $%s at %s",
                        resolved->local->name, text_string(&lines));
    text_release(&lines);
}

struct diagnostic *resolve_problem(struct values *values, const struct site *site,
                                   const struct node *node, struct resolved *resolved,
                                   const char *verb)
{
    struct frame *frame = &resolved->frame;
    struct text text = {0};
    print_node(&text, node);
    struct diagnostic *problem =
        diagnostic_new(&values->translation->diagnostics, node->span, "cannot %s %s: %s", verb,
                       text_string(&text), frame->failure.message);
    text_release(&text);
    if (site && site->point)
        diagnostic_note(problem, NOWHERE, "at %s", site->point);
    if (resolved->is_unknown)
        note_locals(resolved, problem);
    if (resolved->is_unknown || resolved->is_type_unknown)
        catalog_offer(frame->catalog, resolved->is_unknown ? CATALOG_VALUES : CATALOG_TYPES,
                      &frame->near);
    if (frame->near.count)
        diagnostic_suggest(problem, frame->near.wanted, frame->near.names, frame->near.count);
    else if (frame->is_absent && resolved->local && resolved->local->kind != LOCAL_RESULT)
        note_lines(resolved, problem);
    return problem;
}
