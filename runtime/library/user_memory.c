/* Strings and buffers in the traced process, and the messages for those that cannot be reached. */
#include "runtime/library/user_memory.h"

#include "abi/tables.h"
#include "runtime/library/text.h"

#define STRING_FAULT "user string copy fault -14 at 0x%llx" PTAP_FAULT_NOTE /* -14 is -EFAULT */

static size_t within(int64_t wanted, size_t most)
{
    return wanted < 0 ? 0 : (uint64_t)wanted < most ? (size_t)wanted : most;
}

void ptap_copy_fault(struct ptap_context *context, const char *space, const char *type,
                     unsigned long long address)
{
    ptap_error(context, "%s %s copy fault at 0x%llx" PTAP_FAULT_NOTE, space, type, address);
}

void ptap_user_string_whole(struct ptap_context *context, char *destination, uint64_t address,
                            int64_t most, enum ptap_on_fault on_fault, const char *otherwise)
{
    /* SystemTap stops one byte short of a full string, and scripts print what it cuts. */
    size_t length = within(most, ptap_limits.string_size - 2);
    size_t done = 0;
    bool has_ended = !length;
    while (!has_ended && done + PTAP_PEEK_SIZE <= length &&
           ptap_user_string_peek(context, destination + done, address + done, &has_ended))
        done += PTAP_PEEK_SIZE;
    if (has_ended ||
        ptap_host_read_string(context, destination + done, address + done, length - done + 1) >= 0)
        return;
    ptap_string_copy(destination, otherwise);
    if (on_fault == PTAP_FAULT_WARNS)
        ptap_warning(context, STRING_FAULT, (unsigned long long)address);
    else if (on_fault == PTAP_FAULT_FAILS)
        ptap_error(context, STRING_FAULT, (unsigned long long)address);
}

struct wide_string {
    struct ptap_context *context;
    ptap_reader *read;
    const char *space;
};

static uint32_t read_unit(const struct wide_string *string, uint64_t address, unsigned size)
{
    uint32_t unit = 0;
    if (string->read(string->context, &unit, address, size))
        return unit;
    ptap_copy_fault(string->context, string->space, "string", address);
    return 0;
}

/* Reads the character at `*address` and moves past it. Returns 0 at the end, or after an error. */
static uint32_t read_character(const struct wide_string *string, uint64_t *address, unsigned size)
{
    uint32_t code = read_unit(string, *address, size);
    if (size == 2 && code >> 10 == 0xd800 >> 10) {
        uint32_t low = read_unit(string, *address + size, size);
        if (low >> 10 == 0xdc00 >> 10) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            *address += size;
        }
    }
    if (!ptap_text_is_character(code)) {
        ptap_error(string->context, "invalid UTF-%u character U+%X at 0x%llx", 8 * size, code,
                   (unsigned long long)*address);
        return 0;
    }
    *address += size;
    return code;
}

void ptap_wide_string(struct ptap_context *context, ptap_reader *read, const char *space,
                      char *destination, uint64_t address, unsigned unit_size)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const struct wide_string string = {context, read, space};
    const char *last = destination + ptap_limits.string_size - 1;
    for (uint32_t code; (code = read_character(&string, &address, unit_size));) {
        int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        if (following >= last - destination)
            break;
        *destination++ = (char)(leads[following] | code >> 6 * following);
        while (following-- > 0)
            *destination++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    }
    *destination = '\0';
}

bool ptap_quoted_buffer(struct ptap_context *context, ptap_reader *read, char *destination,
                        uint64_t address, int64_t size, int64_t most)
{
    static struct ptap_state_key key;
    char *bytes = ptap_state(context, &key, ptap_limits.string_size);
    size_t count = within(size, ptap_limits.string_size);
    if (!bytes || (count && !read(context, bytes, address, count)))
        return false;
    if (most > 0)
        ptap_text_escape(destination, bytes, count, most, true);
    return true;
}

void ptap_user_poke(struct ptap_context *context, uint64_t address, uint64_t value, unsigned size,
                    const char *type)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes must come first");
    if (!ptap_host_write(context, address, &value, size))
        ptap_copy_fault(context, "user", type, address);
}

void ptap_user_poke_string(struct ptap_context *context, uint64_t address, const char *text,
                           int64_t most, enum ptap_on_fault on_fault)
{
    size_t length = within(most, ptap_string_length(text));
    if ((!length || ptap_host_write(context, address, text, length)) &&
        ptap_host_write(context, address + length, "", 1))
        return;
    if (on_fault == PTAP_FAULT_WARNS)
        ptap_warning(context, "unable to write %s to 0x%llx", text, (unsigned long long)address);
    else if (on_fault == PTAP_FAULT_FAILS)
        ptap_copy_fault(context, "user", "string", address);
}

/* Strings that lie end to end in the process, each with its zero. */
struct list {
    struct ptap_context *context;
    uint64_t next, end;
};

/* Copies what fits of the next string, and moves past all of it. Returns false at the end. */
static bool take(struct list *list, char *buffer, size_t size)
{
    char rest[256];
    int64_t length;
    if (list->next >= list->end)
        return false;
    do {
        length = ptap_host_read_string(list->context, buffer, list->next, size);
        if (length < 0) {
            *buffer = '\0';
            return false;
        }
        bool ended = (size_t)length < size - 1;
        list->next += length + ended;
        if (ended)
            break;
        buffer = rest;
        size = sizeof rest;
    } while (list->next < list->end);
    return true;
}

void ptap_user_arguments(struct ptap_context *context, char *destination, int64_t first,
                         int64_t last, const char *delimiter)
{
    struct list list = {context, ptap_host_fact(context, PTAP_FACT_ARGUMENTS),
                        ptap_host_fact(context, PTAP_FACT_ARGUMENTS_END)};
    char skipped[256];
    int64_t number = 0;
    while (number < first && take(&list, skipped, sizeof skipped))
        number++;
    for (bool opening = true; list.next < list.end && (last < 0 || number <= last); number++) {
        size_t length = ptap_string_append(destination, opening ? "" : delimiter);
        if (!take(&list, destination + length, ptap_limits.string_size - length))
            return;
        if (!destination[length] && !opening)
            ptap_string_append(destination, "\"\"");
        opening = false;
    }
}

void ptap_user_environment(struct ptap_context *context, char *destination, const char *name)
{
    struct list list = {context, ptap_host_fact(context, PTAP_FACT_ENVIRONMENT),
                        ptap_host_fact(context, PTAP_FACT_ENVIRONMENT_END)};
    size_t length = ptap_string_length(name);
    for (uint64_t start = list.next; take(&list, destination, ptap_limits.string_size);
         start = list.next) {
        if (length && ptap_text_find(destination, name) == 0 && destination[length] == '=') {
            ptap_user_string(context, destination, start + length + 1, ptap_limits.string_size,
                             PTAP_FAULT_IGNORED, "");
            return;
        }
    }
    *destination = '\0';
}

/* From the thread pointer. It is 0 if the object has no errno, or has yet to be relocated. */
static uint64_t errno_distance(struct ptap_context *context, const struct ptap_mapping *object)
{
    if (!object->symbols)
        return 0;
    const struct ptap_errno_place *place = &object->symbols->errno_place;
    return place->distance +
           (place->slot ? ptap_user_peek(context, object->bias + place->slot, sizeof(uint64_t))
                        : 0);
}

/* After dlmopen(), or a static program's dlopen(), there are several C libraries. Which of them the
   caller will ask is not known, so each gets the number. */
void ptap_user_set_errno(struct ptap_context *context, int64_t number)
{
    const struct ptap_image *image = ptap_host_image(context);
    uint64_t thread = 0;
    bool is_found = false;
    if (!ptap_host_thread_pointer(context, &thread)) {
        ptap_error(context, "errno belongs to a thread, and this probe is in none");
        return;
    }
    for (uint32_t index = 0; thread && image && index < image->mapping_count; index++) {
        uint64_t distance = errno_distance(context, &image->mappings[index]);
        if (distance)
            ptap_user_poke(context, thread + distance, number, sizeof(int), "int");
        is_found |= distance != 0;
    }
    if (!is_found)
        ptap_error(context, "errno was not found: the process has no C library, has yet to start "
                            "it, or is static and stripped");
}
