/* Runs the code of code.h. It comes from the translator, and is trusted as generated C is. */
#include "runtime/core/format.h"
#include "runtime/library/text.h"
#include "runtime/values/access.h"

struct run {
    struct ptap_context *context;
    const char *whole, *next;
    const uint64_t *arguments;
    char *destination;
    size_t length;
};

static uint64_t take_number(struct run *run)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *run->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return shift + 7 < 64 ? ptap_sign_extend(number, shift + 7) : number;
    }
}

static const char *take_text(struct run *run)
{
    const char *text = run->next;
    run->next += ptap_string_length(text) + 1;
    return text;
}

static void skip_unless(struct run *run, bool condition)
{
    uint64_t length = take_number(run);
    if (!condition)
        run->next += length;
}

/* After an error the position in the code is lost. */
static uint64_t take_value(struct run *run)
{
    uint64_t stack[PTAP_VALUE_DEPTH + 1] = {0}, *top = stack;
    while (!ptap_failed(run->context)) {
        enum ptap_operation operation = (uint8_t)*run->next++;
        uint64_t number = ptap_has_number(operation) ? take_number(run) : 0;
        if (operation == PTAP_OP_END)
            return *top;
        if (operation == PTAP_OP_ARGUMENT) {
            *++top = run->arguments[number];
        } else if (operation == PTAP_OP_OBJECT_BIAS) {
            *++top = ptap_value_object_bias(run->context, take_text(run));
        } else if (operation == PTAP_OP_FAIL) {
            ptap_error(run->context, "%s", take_text(run));
        } else if (operation == PTAP_OP_CHOICE || operation == PTAP_OP_SKIP) {
            skip_unless(run, operation == PTAP_OP_CHOICE && *top--);
        } else {
            uint64_t right = operation >= PTAP_OP_ENTRY_REGISTER ? *top-- : 0;
            uint64_t left = operation >= PTAP_OP_LOAD ? *top-- : 0;
            *++top = ptap_value_compute(run->context, operation, number, left, right);
        }
    }
    return 0;
}

uint64_t ptap_value_run(struct ptap_context *context, const char *code, uint32_t start,
                        const uint64_t *arguments)
{
    struct run run = {.context = context, .next = code + start, .arguments = arguments};
    return take_value(&run);
}

static size_t room(const struct run *run)
{
    return ptap_limits.string_size - run->length;
}

static void add_text(struct run *run, const char *text)
{
    run->length += ptap_string_copy_within(run->destination + run->length, room(run), text);
}

static void add_number(struct run *run, enum ptap_operation style, uint64_t number)
{
    run->length += ptap_format(run->destination + run->length, room(run),
                               style == PTAP_SHOW_SIGNED     ? "%lld"
                               : style == PTAP_SHOW_UNSIGNED ? "%llu"
                                                             : "0x%llx",
                               (unsigned long long)number);
}

static void add_character(struct run *run, uint8_t character)
{
    const char *format = character >= ' ' && character <= '~' ? "'%c'" : "'\\%03o'";
    if (character >= '\a' && character <= '\r') {
        format = "'\\%c'";
        character = "abtnvfr"[character - '\a'];
    } else if (character == '\'' || character == '\\') {
        format = "'\\%c'";
    }
    run->length += ptap_format(run->destination + run->length, room(run), format, character);
}

/* A string that cannot be read is shown by its address. One with a length may hold zeros. */
static void add_string(struct run *run, uint64_t address, uint64_t most, bool is_counted)
{
    static struct ptap_state_key key;
    size_t size = ptap_limits.string_size;
    char *bytes = ptap_state(run->context, &key, 2 * size), *quoted = bytes + size;
    if (!bytes)
        return;
    int64_t length = (int64_t)(most < size ? most : size - 1);
    if (!is_counted)
        length = ptap_host_read_string(run->context, bytes, address, length + 1);
    else if (length && !ptap_host_read(run->context, bytes, address, length))
        length = -1;
    if (length < 0) {
        add_number(run, PTAP_SHOW_HEX, address);
        return;
    }
    ptap_text_escape(quoted, bytes, length, 0, true);
    add_text(run, quoted);
}

static void show(struct run *run);

static void show_group(struct run *run)
{
    const char *otherwise = take_text(run);
    uint64_t length = take_number(run);
    const char *end = run->next + length;
    size_t start = run->length;
    show(run);
    run->next = end;
    if (run->context->unwinding == PTAP_UNWINDING_ERROR) {
        run->context->unwinding = PTAP_GOING_ON;
        run->length = start;
        add_text(run, otherwise);
    }
}

static void show_call(struct run *run, uint64_t argument)
{
    struct run inner = *run;
    inner.next = run->whole + take_number(run);
    inner.arguments = &argument;
    show(&inner);
    run->length = inner.length;
}

static void show_value(struct run *run, enum ptap_operation operation)
{
    uint64_t value = take_value(run);
    bool is_string = operation == PTAP_SHOW_STRING || operation == PTAP_SHOW_BYTES;
    uint64_t most = is_string ? take_value(run) : 0;
    if (ptap_failed(run->context))
        return;
    if (is_string)
        add_string(run, value, most, operation == PTAP_SHOW_BYTES);
    else if (operation == PTAP_SHOW_CHARACTER)
        add_character(run, value);
    else if (operation == PTAP_SHOW_WHEN)
        skip_unless(run, value);
    else if (operation == PTAP_SHOW_CALL)
        show_call(run, value);
    else
        add_number(run, operation, value);
}

static void show(struct run *run)
{
    while (!ptap_failed(run->context)) {
        enum ptap_operation operation = (uint8_t)*run->next++;
        if (operation == PTAP_OP_END)
            return;
        if (operation == PTAP_SHOW_TEXT)
            add_text(run, take_text(run));
        else if (operation == PTAP_SHOW_GROUP)
            show_group(run);
        else
            show_value(run, operation);
    }
}

void ptap_value_show(struct ptap_context *context, char *destination, const char *code,
                     uint32_t start, const uint64_t *arguments)
{
    struct run run = {context, code, code + start, arguments, destination, 0};
    destination[0] = '\0';
    show(&run);
}
