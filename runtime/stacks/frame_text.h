/* How a stack reads as text. The runner prints stacks and handlers put them in strings, so this is
   for both: it needs no libc. */
#ifndef PTAP_RUNTIME_STACKS_FRAME_TEXT_H
#define PTAP_RUNTIME_STACKS_FRAME_TEXT_H

#include "abi/languages.h"
#include "abi/records.h"

struct ptap_frame_facts {
    uint64_t address;      /* in the process, without PTAP_FRAME_RETURNS */
    const char *symbol;    /* or NULL */
    uint64_t offset, size; /* of the address within the symbol; of the symbol */
    const char *object;    /* the path, or NULL */
    uint64_t file_address; /* the address less the object's bias */
    const char *file;      /* or NULL; only PTAP_STACK_FILELINE shows it */
    uint32_t line;
    const char *language; /* for a language frame, whose file every style shows; else NULL */
    uint64_t inlined_in;  /* likewise: see struct ptap_language_record */
};

static inline struct ptap_frame_facts ptap_language_facts(const struct ptap_language_record *record)
{
    const char *file = record->strings + record->file;
    return (struct ptap_frame_facts){.symbol = record->strings,
                                     .file = *file ? file : NULL,
                                     .line = record->line,
                                     .language = ptap_language_name(record->language),
                                     .inlined_in = record->inlined_in};
}

/* Text that is added to a buffer of `size` bytes, at least 1. What does not fit is cut off. */
struct ptap_frame_text {
    char *bytes;
    size_t size, length;
};

static inline void ptap_frame_add(struct ptap_frame_text *text, const char *string)
{
    while (*string && text->length + 1 < text->size)
        text->bytes[text->length++] = *string++;
    text->bytes[text->length] = 0;
}

static inline void ptap_frame_add_number(struct ptap_frame_text *text, const char *prefix,
                                         uint64_t number, unsigned base)
{
    char digits[24], *first = digits + sizeof digits - 1;
    *first = 0;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    ptap_frame_add(text, prefix);
    ptap_frame_add(text, first);
}

/* "name+0x1a/0x2a", or without the size. */
static inline void ptap_frame_add_symbol(struct ptap_frame_text *text,
                                         const struct ptap_frame_facts *facts, bool with_size)
{
    ptap_frame_add(text, facts->symbol);
    ptap_frame_add_number(text, "+0x", facts->offset, 16);
    if (with_size)
        ptap_frame_add_number(text, "/0x", facts->size, 16);
}

/* " [/path/prog]"; where there is no symbol, with the address that addr2line would want. */
static inline void ptap_frame_add_object(struct ptap_frame_text *text,
                                         const struct ptap_frame_facts *facts)
{
    if (!facts->object)
        return;
    bool has_brackets = facts->object[0] == '['; /* "[vdso]" */
    ptap_frame_add(text, " [");
    ptap_frame_add(text, facts->object + has_brackets);
    text->length -= has_brackets && text->bytes[text->length - 1] == ']';
    if (!facts->symbol)
        ptap_frame_add_number(text, "+0x", facts->file_address, 16);
    ptap_frame_add(text, "]");
}

/* " at /path/foo.c:12" */
static inline void ptap_frame_add_source(struct ptap_frame_text *text,
                                         const struct ptap_frame_facts *facts)
{
    if (!facts->file)
        return;
    ptap_frame_add(text, " at ");
    ptap_frame_add(text, facts->file);
    if (facts->line || !facts->language)
        ptap_frame_add_number(text, ":", facts->line, 10);
}

/* " work at /path/app.py:12 [Python]" */
static inline void ptap_frame_add_language_line(struct ptap_frame_text *text,
                                                const struct ptap_frame_facts *facts, bool is_brief)
{
    ptap_frame_add(text, is_brief ? "" : " ");
    ptap_frame_add(text, facts->symbol);
    ptap_frame_add_source(text, facts);
    ptap_frame_add(text, facts->inlined_in ? " (inlined)" : "");
    if (!is_brief) {
        ptap_frame_add(text, " [");
        ptap_frame_add(text, facts->language);
        ptap_frame_add(text, "]");
    }
    ptap_frame_add(text, "\n");
}

/* Adds one frame's line, with its newline. */
static inline void ptap_frame_add_line(struct ptap_frame_text *text,
                                       const struct ptap_frame_facts *facts,
                                       enum ptap_stack_style style)
{
    bool is_brief = style == PTAP_STACK_BRIEF;
    if (facts->language) {
        ptap_frame_add_language_line(text, facts, is_brief);
        return;
    }
    if (!is_brief || !facts->symbol)
        ptap_frame_add_number(text, is_brief ? "0x" : " 0x", facts->address, 16);
    if (facts->symbol) {
        ptap_frame_add(text, is_brief ? "" : " : ");
        ptap_frame_add_symbol(text, facts, !is_brief);
    }
    if (style == PTAP_STACK_FILELINE)
        ptap_frame_add_source(text, facts);
    if (!is_brief)
        ptap_frame_add_object(text, facts);
    ptap_frame_add(text, "\n");
}

/* The line that follows the last frame, or "". */
static inline const char *ptap_stack_end_line(enum ptap_stack_end end)
{
    switch (end) {
    case PTAP_STACK_CUT:
        return " (stack cut: more frames than MAXBACKTRACE)\n";
    case PTAP_STACK_BROKEN:
        return " (stack broken: the caller of this frame is unknown)\n";
    case PTAP_STACK_NOT_COPIED:
        return " (stack cut: the rest is not in the snapshot)\n";
    default:
        return "";
    }
}

#endif
