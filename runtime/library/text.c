/* Searching, cutting, splitting and escaping of script strings. */
#include "runtime/library/text.h"

#include "runtime/core/format.h"
#include "runtime/core/words.h"

#define ESCAPE_SIZE sizeof "\\U0010FFFF"
#define CUT_ENDING "\"..."

size_t ptap_text_length_within(const char *text, size_t most)
{
    size_t length = 0;
    while (most - length >= 8 && !ptap_zero_bytes(ptap_string_word(text + length)))
        length += 8;
    while (length < most && text[length])
        length++;
    return length;
}

void ptap_text_part(char *destination, const char *text, int64_t start, int64_t length)
{
    if (start < 0 || length <= 0)
        return;
    text += ptap_text_length_within(text, start);
    ptap_string_from_bytes(destination, text, ptap_text_length_within(text, length));
}

/* The first such byte, or else the end. */
static const char *find_byte(const char *text, uint8_t byte)
{
    for (;; text += 8) {
        uint64_t word = ptap_string_word(text);
        uint64_t stops =
            ptap_zero_bytes(word) | ptap_zero_bytes(word ^ byte * 0x0101010101010101ULL);
        if (stops)
            return text + __builtin_ctzll(stops) / 8;
    }
}

/* The search is for the byte of `part` that last failed to match, so a long start that repeats is
   not compared again at every place. */
int64_t ptap_text_find(const char *text, const char *part)
{
    if (!*part)
        return 0;
    for (size_t start = 0, same = 0;; start++) {
        const char *found = find_byte(text + start + same, part[same]);
        if (!*found)
            return -1;
        start = found - same - text;
        same = ptap_common_length(part, text + start);
        if (!part[same])
            return (int64_t)start;
        if (!text[start + same])
            return -1;
    }
}

/* Adds what fits of `size` bytes to the `length` that are in `destination`, and returns the new
 * length.
 */
static size_t add(char *destination, size_t length, const char *bytes, size_t size)
{
    size_t room = ptap_limits.string_size - 1 - length;
    size = size < room ? size : room;
    memcpy(destination + length, bytes, size);
    destination[length + size] = '\0';
    return length + size;
}

void ptap_text_replace(char *destination, const char *text, const char *part,
                       const char *replacement)
{
    size_t length = 0, part_length = ptap_string_length(part);
    size_t replacement_length = ptap_string_length(replacement);
    for (int64_t found; part_length && (found = ptap_text_find(text, part)) >= 0;) {
        length = add(destination, length, text, found);
        length = add(destination, length, replacement, replacement_length);
        text += found + part_length;
    }
    add(destination, length, text, ptap_string_length(text));
}

/* The value of a hexadecimal digit, or more than any base. */
static uint32_t digit_value(char character)
{
    char lower = (char)(character | 0x20);
    if (character >= '0' && character <= '9')
        return character - '0';
    return lower >= 'a' && lower <= 'f' ? (uint32_t)(lower - 'a' + 10) : ~0U;
}

int64_t ptap_text_to_number(const char *text, uint32_t base)
{
    bool negative = *text == '-';
    text += negative;
    bool prefixed = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    if (base == 0)
        base = prefixed ? 16 : *text == '0' ? 8 : 10;
    if (base == 16 && prefixed)
        text += 2;
    uint64_t number = 0;
    for (; digit_value(*text) < base; text++)
        number = number * base + digit_value(*text);
    return (int64_t)(negative ? -number : number);
}

struct tokenizer {
    size_t next;
    char text[];
};

static bool is_among(char character, const char *set)
{
    while (*set && *set != character)
        set++;
    return *set;
}

void ptap_text_token(struct ptap_context *context, char *destination, const char *text,
                     const char *delimiters)
{
    static struct ptap_state_key key;
    struct tokenizer *state = ptap_state(context, &key, sizeof *state + ptap_limits.string_size);
    if (!state)
        return;
    if (*text) {
        ptap_string_copy(state->text, text);
        state->next = 0;
    }
    const char *start = state->text + state->next;
    while (is_among(*start, delimiters))
        start++;
    const char *end = start;
    while (*end && !is_among(*end, delimiters))
        end++;
    ptap_string_from_bytes(destination, start, end - start);
    state->next = end - state->text + (*end != '\0');
}

/* The length of the valid UTF-8 sequence of several bytes that starts here, or 0. */
static size_t decode(const uint8_t *bytes, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {[2] = 0x80, 0x800, 0x10000};
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > size)
        return 0;
    *code = bytes[0] & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    return *code >= least[length] && ptap_text_is_character(*code) ? length : 0;
}

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/* Spells the character at `*next`, which is not plain, and moves past it. Returns the length. */
static size_t spell(char spelling[ESCAPE_SIZE], const uint8_t **next, const uint8_t *end)
{
    uint32_t code;
    size_t length = decode(*next, end - *next, &code);
    if (length) {
        *next += length;
        return code > 0xffff ? ptap_format(spelling, ESCAPE_SIZE, "\\U%08X", code)
                             : ptap_format(spelling, ESCAPE_SIZE, "\\u%04X", code);
    }
    uint8_t byte = *(*next)++;
    if (byte == '"' || byte == '\\')
        return ptap_format(spelling, ESCAPE_SIZE, "\\%c", byte);
    if (byte >= '\a' && byte <= '\r')
        return ptap_format(spelling, ESCAPE_SIZE, "\\%c", "abtnvfr"[byte - '\a']);
    return ptap_format(spelling, ESCAPE_SIZE, "\\%0*o", byte ? 3 : 1, byte);
}

void ptap_text_escape(char *destination, const char *bytes, size_t size, int64_t most, bool quoted)
{
    if (most <= 0 || most >= ptap_limits.string_size)
        most = ptap_limits.string_size - 1;
    const uint8_t *next = (const uint8_t *)bytes, *end = next + size;
    size_t length = add(destination, 0, "\"", quoted), cut_length = length;
    while (next < end) {
        char spelling[ESCAPE_SIZE];
        size_t count = 1;
        if (is_plain(*next))
            spelling[0] = (char)*next++;
        else
            count = spell(spelling, &next, end);
        if (length + count + quoted > (size_t)most) {
            add(destination, quoted ? cut_length : length, CUT_ENDING,
                quoted ? sizeof CUT_ENDING - 1 : 0);
            return;
        }
        for (size_t i = 0; i < count; i++)
            destination[length++] = spelling[i];
        if (length + sizeof CUT_ENDING - 1 <= (size_t)most)
            cut_length = length;
    }
    add(destination, length, "\"", quoted);
}

/* Spells the character at `*next` for ptap_text_quote(), and moves past it. Returns the length. */
static size_t spell_quoted(char spelling[ESCAPE_SIZE], const uint8_t **next, const uint8_t *end,
                           bool is_json)
{
    uint32_t code;
    const uint8_t *start = *next;
    size_t length = *start < 0x80 ? 1 : decode(start, end - start, &code);
    *next += length ?: 1;
    if (!length)
        return ptap_format(spelling, ESCAPE_SIZE, "\xef\xbf\xbd");
    if (*start == '"' || *start == '\\' || *start == '\n')
        return ptap_format(spelling, ESCAPE_SIZE, "\\%c", *start == '\n' ? 'n' : *start);
    if (is_json && *start < ' ')
        return ptap_format(spelling, ESCAPE_SIZE, "\\u%04x", *start);
    memcpy(spelling, start, length);
    return length;
}

void ptap_text_quote(char *destination, const char *text, bool is_json)
{
    const uint8_t *next = (const uint8_t *)text, *end = next + ptap_string_length(text);
    char spelling[ESCAPE_SIZE];
    size_t used = 0;
    destination[used++] = '"';
    while (next < end && used + 2 < ptap_limits.string_size) {
        if (is_plain(*next)) {
            destination[used++] = (char)*next++;
            continue;
        }
        size_t length = spell_quoted(spelling, &next, end, is_json);
        if (used + length + 2 > ptap_limits.string_size)
            break;
        memcpy(destination + used, spelling, length);
        used += length;
    }
    if (used + 1 < ptap_limits.string_size)
        destination[used++] = '"';
    destination[used] = '\0';
}
