/* Keeps symbol names and the target's strings from being read as part of a format. */
#include "runner/front/views/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define XML_MARKS "<>&\"'"
#define REPLACEMENT "\xef\xbf\xbd"

/* Of the character at `bytes`; 0 if it is not one that UTF-8 and XML allow. */
static size_t character_length(const unsigned char *bytes, size_t size)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
    if (*bytes < 0xc0 || *bytes >= 0xf8 || length > size)
        return 0;
    uint32_t code = *bytes & (0x7f >> length);
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[index] & 0x3f);
    }
    bool is_reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code < least[length] || code > 0x10ffff || is_reserved ? 0 : length;
}

static inline bool is_among(char character, const char *marks)
{
    while (*marks && *marks != character)
        marks++;
    return *marks;
}

/* `marks` are the printable characters that the format may change; `add_special` gets those and the
   control characters, of which U+0080 to U+009F come as one byte. */
static inline __attribute__((always_inline)) void
escape(struct text *text, const char *bytes, size_t size, const char *marks,
       void (*add_special)(struct text *text, char character))
{
    for (size_t done = 0, length; done < size; done += length ? length : 1) {
        size_t first = done;
        while (done < size && escape_is_printable(bytes[done]) && !is_among(bytes[done], marks))
            done++;
        text_add_bytes(text, bytes + first, done - first);
        if (done == size)
            return;
        const unsigned char *next = (const unsigned char *)bytes + done;
        length = *next < 0x80 ? 1 : character_length(next, size - done);
        if (length == 1 || (length == 2 && next[0] == 0xc2 && next[1] < 0xa0))
            add_special(text, (char)next[length - 1]);
        else if (length)
            text_add_bytes(text, next, length);
        else
            text_add(text, REPLACEMENT);
    }
}

static void add_json(struct text *text, char character)
{
    if (character == '"' || character == '\\')
        text_add_character(text, '\\');
    if (!escape_is_printable(character))
        text_add_format(text, "\\u%04x", (unsigned char)character);
    else
        text_add_character(text, character);
}

void escape_json_bytes(struct text *text, const char *bytes, size_t size)
{
    text_add_character(text, '"');
    escape(text, bytes, size, "\"\\", add_json);
    text_add_character(text, '"');
}

void escape_json(struct text *text, const char *string)
{
    escape_json_bytes(text, string, strlen(string));
}

static void add_xml(struct text *text, char character)
{
    if (!escape_is_printable(character))
        text_add(text, REPLACEMENT);
    else
        text_add_format(text, "&#%d;", character);
}

void escape_xml(struct text *text, const char *string)
{
    escape(text, string, strlen(string), XML_MARKS, add_xml);
}

static void add_plain(struct text *text, char character)
{
    (void)character;
    text_add_character(text, ' ');
}

void escape_plain(struct text *text, const char *string)
{
    escape(text, string, strlen(string), "", add_plain);
}

static void add_prometheus(struct text *text, char character)
{
    if (!escape_is_printable(character))
        text_add_character(text, ' ');
    else
        text_add_bytes(text, (char[]){'\\', character}, 2);
}

void escape_prometheus(struct text *text, const char *string, bool is_label)
{
    escape(text, string, strlen(string), is_label ? "\"\\" : "\\", add_prometheus);
}
