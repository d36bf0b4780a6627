/* CPython 3.11 to 3.14.

   One call of the interpreter's C function runs a group of Python frames: the one that it was
   called for, and those that Python code has called from there. The call keeps a structure among
   its local variables, here called the group's anchor: a _PyCFrame up to 3.12, and an entry frame
   since. So a group belongs to the native frame whose part of the stack holds its anchor. That
   needs no symbol for the function, and holds in its prologue and its cold parts too. */
#include "runtime/stacks/languages/byte_stream.h"

#include "machine/runtime/python.h"
#include "machine/runtime/threads.h"

enum {
    WORD = sizeof(uint64_t),
    OLDEST = 11,
    NEWEST = 14,
    FIRST_COMPILING = 13,
    MOST_COMPILED_FRAME = 1024,
    MOST_INTERPRETER_FRAME = 64 * 1024,
    MOST_THREADS = 100000,
    MOST_FRAMES = 1000000,
    OWNED_BY_GENERATOR = 1,
    OWNED_BY_C = 3, /* or more: an entry frame */
    REFERENCE_TAGS = 3,
    HIDDEN = 1, /* in place of a frame that a traceback would not show */
};

/* Offsets in CPython's structures, under the names of its members. */
struct layout {
    uint64_t runtime; /* the address of _PyRuntime */
    uint32_t minor, interpreters_head, interpreter_next, threads_head;
    uint32_t thread_prev, thread_next, thread_interp, thread_id;
    uint32_t thread_current; /* cframe, or since 3.13 current_frame */
    uint32_t cframe_current, cframe_previous;
    uint32_t frame_code, frame_previous, frame_instruction, frame_owner;
    uint32_t frame_tlbc_index; /* 0 where there is none */
    uint32_t co_filename, co_qualname, co_linetable, co_firstlineno, co_firsttraceable, co_code;
    uint32_t co_version, co_tlbc; /* likewise */
    uint32_t ob_type, ob_size, ob_sval;
    uint32_t text_length, text_state, text_kind_shift, ascii_size, compact_size;
};

#define UNPUBLISHED_LAYOUT                                                                         \
    .interpreters_head = 40, .thread_next = 8, .thread_interp = 16, .thread_current = 56,          \
    .frame_instruction = 56, .co_filename = 112, .co_qualname = 128, .co_linetable = 136,          \
    .ob_type = 8, .ob_size = 16, .ob_sval = 32, .text_length = 16, .text_state = 32,               \
    .text_kind_shift = 2

/* 3.11 and 3.12 publish nothing. */
static const struct layout fixed_layouts[] = {
    {UNPUBLISHED_LAYOUT, .threads_head = 16, .thread_id = 152, .cframe_current = 8,
     .cframe_previous = 16, .frame_code = 32, .frame_previous = 48, .frame_owner = 69,
     .co_firstlineno = 72, .co_firsttraceable = 168, .co_code = 184, .ascii_size = 48,
     .compact_size = 72},
    {UNPUBLISHED_LAYOUT, .threads_head = 72, .thread_id = 136, .cframe_previous = 8,
     .frame_previous = 8, .frame_owner = 70, .co_firstlineno = 68, .co_version = 92,
     .co_firsttraceable = 176, .co_code = 192, .ascii_size = 40, .compact_size = 56},
};

enum {
    FIRST_PUBLISHED = 13,
    PUBLISHED_WORDS = 80,
    FREE_THREADED_WORD = 2,
};

#define MEMBER(name) __builtin_offsetof(struct layout, name)

/* Which word of _Py_DebugOffsets has each offset, in 3.13 and in 3.14; 0 for none. */
static const struct {
    uint8_t place, words[NEWEST - FIRST_PUBLISHED + 1];
} published[] = {
    {MEMBER(interpreters_head), {5, 5}},   {MEMBER(interpreter_next), {8, 8}},
    {MEMBER(threads_head), {9, 9}},        {MEMBER(thread_prev), {20, 23}},
    {MEMBER(thread_next), {21, 24}},       {MEMBER(thread_interp), {22, 25}},
    {MEMBER(thread_current), {23, 26}},    {MEMBER(thread_id), {24, 27}},
    {MEMBER(frame_previous), {29, 32}},    {MEMBER(frame_code), {30, 33}},
    {MEMBER(frame_instruction), {31, 34}}, {MEMBER(frame_owner), {33, 36}},
    {MEMBER(frame_tlbc_index), {0, 38}},   {MEMBER(co_filename), {35, 40}},
    {MEMBER(co_qualname), {37, 42}},       {MEMBER(co_linetable), {38, 43}},
    {MEMBER(co_firstlineno), {39, 44}},    {MEMBER(co_version), {41, 46}},
    {MEMBER(co_code), {43, 48}},           {MEMBER(co_tlbc), {0, 49}},
    {MEMBER(ob_type), {45, 51}},           {MEMBER(ob_size), {65, 75}},
    {MEMBER(ob_sval), {66, 76}},           {MEMBER(text_state), {68, 78}},
    {MEMBER(text_length), {69, 79}},       {MEMBER(ascii_size), {70, 80}},
};

static enum ptap_readiness read_published(struct ptap_language_walk *walk, struct layout *layout)
{
    uint64_t *words = walk->scratch;
    if (!ptap_host_read(walk->context, words, walk->mapping->bias + layout->runtime,
                        (PUBLISHED_WORDS + 1) * WORD))
        return PTAP_LANGUAGE_NOT_YET;
    if (memcmp(words, "xdebugpy", WORD) != 0)
        return words[0] ? ptap_language_refuse(walk, "_PyRuntime does not publish its layouts")
                        : PTAP_LANGUAGE_NOT_YET;
    for (size_t index = 0; index < sizeof published / sizeof *published; index++) {
        unsigned word = published[index].words[layout->minor - FIRST_PUBLISHED];
        *(uint32_t *)((char *)layout + published[index].place) = word ? words[word] : 0;
    }
    /* These four are not published, but lie next to what is. */
    layout->co_version -= sizeof(uint32_t);
    layout->co_firsttraceable = (layout->co_tlbc ? layout->co_tlbc : layout->co_code) - 2 * WORD;
    layout->compact_size = layout->ascii_size + 2 * WORD;
    layout->text_kind_shift = words[FREE_THREADED_WORD] && layout->minor > FIRST_PUBLISHED ? 8 : 2;
    return PTAP_LANGUAGE_READY;
}

static enum ptap_readiness prepare(struct ptap_language_walk *walk, void *result)
{
    const struct ptap_language_symbol *version = ptap_language_symbol(walk, "Py_Version");
    const struct ptap_language_symbol *runtime = ptap_language_symbol(walk, "_PyRuntime");
    struct layout *layout = result;
    if (!version || !runtime)
        return ptap_language_refuse(walk, "it is older than CPython 3.%d", OLDEST);
    unsigned major = version->value >> 24 & 0xff, minor = version->value >> 16 & 0xff;
    if (major != 3 || minor < OLDEST || minor > NEWEST)
        return ptap_language_refuse(walk, "it is CPython %u.%u, and ptap knows 3.%d to 3.%d", major,
                                    minor, OLDEST, NEWEST);
    if (ptap_language_symbol(walk, "PyModule_Create2TraceRefs"))
        return ptap_language_refuse(walk, "it was built with --with-trace-refs");
    if (minor < FIRST_PUBLISHED)
        *layout = fixed_layouts[minor - OLDEST];
    layout->runtime = runtime->address;
    layout->minor = minor;
    return minor < FIRST_PUBLISHED ? PTAP_LANGUAGE_READY : read_published(walk, layout);
}

PTAP_INLINED uint64_t member(const struct ptap_language_walk *walk, uint64_t object,
                             uint32_t offset)
{
    return object ? ptap_language_load(walk, object + offset, WORD) : 0;
}

struct group {
    uint64_t anchor; /* 0 if there is no group */
    uint64_t frame;  /* the innermost */
};

struct progress {
    struct group next;
    uint64_t stack_pointer; /* of the native frame that was recorded last */
    uint64_t has_looked, has_subinterpreters;
    uint64_t file, file_hash; /* the last file name that was hashed: callers often share it */
};

_Static_assert(sizeof(struct progress) <= PTAP_LANGUAGE_STATE_WORDS * WORD, "it is the state");

/* Naming a frame. */

static bool read_string(const struct ptap_language_walk *walk, uint64_t string,
                        struct ptap_frame_text text)
{
    const struct layout *layout = walk->layout;
    uint64_t state =
        ptap_language_load(walk, string + layout->text_state, 4) >> layout->text_kind_shift;
    unsigned width = state & 7;
    bool is_compact = state & 8, is_ascii = state & 16;
    uint64_t characters = !is_compact ? member(walk, string, layout->compact_size)
                          : is_ascii  ? string + layout->ascii_size
                                      : string + layout->compact_size;
    return (width == 1 || width == 2 || width == 4) &&
           ptap_language_read_text(walk, &text, characters,
                                   member(walk, string, layout->text_length), is_ascii ? 0 : width);
}

static struct ptap_byte_stream stream_of(const struct ptap_language_walk *walk, uint64_t bytes)
{
    const struct layout *layout = walk->layout;
    uint64_t start = bytes + layout->ob_sval;
    return (struct ptap_byte_stream){.context = walk->context,
                                     .at = start,
                                     .end = start + (uint32_t)member(walk, bytes, layout->ob_size)};
}

static int32_t next_signed(struct ptap_byte_stream *stream)
{
    uint32_t value = 0, byte = 64;
    for (unsigned shift = 0; byte & 64 && shift < 32; shift += 6)
        value |= ((byte = ptap_stream_next(stream)) & 63) << shift;
    return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/* Each entry of co_linetable covers up to 8 instructions, and only its first byte has the top bit
   set. An instruction that has no line gets that of the one before. */
static uint32_t line_at(struct ptap_byte_stream *table, uint32_t line, int64_t instruction)
{
    enum {
        ONE_LINE = 10,
        NO_COLUMNS = 13,
        LONG_FORM = 14
    };
    while (instruction >= 0 && ptap_stream_has_more(table)) {
        unsigned byte = ptap_stream_next(table);
        if (!(byte & 0x80))
            continue;
        unsigned form = byte >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += next_signed(table);
        else if (form >= ONE_LINE && form < NO_COLUMNS)
            line += form - ONE_LINE;
        instruction -= (byte & 7) + 1;
    }
    return line;
}

static bool is_code(const struct ptap_language_walk *walk, uint64_t object)
{
    const struct layout *layout = walk->layout;
    uint64_t name = member(walk, member(walk, object, layout->ob_type), layout->ob_size + WORD);
    char bytes[sizeof "code"];
    return name && ptap_host_read(walk->context, bytes, name, sizeof bytes) &&
           !memcmp(bytes, "code", sizeof bytes);
}

/* 0 if the code cannot be read. */
static PTAP_COLD uint64_t make_frame(const struct ptap_language_walk *walk, uint64_t code,
                                     int64_t instruction, bool is_generator)
{
    enum {
        NAME_SIZE = 1024
    };
    const struct layout *layout = walk->layout;
    if (!is_code(walk, code))
        return 0;
    if (!is_generator &&
        instruction < (int32_t)ptap_language_load(walk, code + layout->co_firsttraceable, 4))
        return HIDDEN;
    struct ptap_byte_stream table = stream_of(walk, member(walk, code, layout->co_linetable));
    uint32_t line =
        line_at(&table, ptap_language_load(walk, code + layout->co_firstlineno, 4), instruction);
    struct ptap_frame_text name = {walk->scratch, NAME_SIZE, 0};
    struct ptap_frame_text file = {name.bytes + NAME_SIZE, PTAP_LANGUAGE_SCRATCH_SIZE / 2, 0};
    if (table.has_failed || !read_string(walk, member(walk, code, layout->co_qualname), name) ||
        !read_string(walk, member(walk, code, layout->co_filename), file))
        return 0;
    return ptap_language_frame(walk, name.bytes, file.bytes, line, 0);
}

/* Whole words are quicker to read, and an object's last word is all its own. */
PTAP_INLINED uint64_t hash_bytes(const struct ptap_language_walk *walk, uint64_t hash,
                                 uint64_t address, uint32_t left)
{
    uint64_t *words = walk->scratch;
    for (uint32_t size; left; address += size, left -= size) {
        size = left < PTAP_LANGUAGE_SCRATCH_SIZE ? left : PTAP_LANGUAGE_SCRATCH_SIZE;
        if (!ptap_host_read(walk->context, words, address, (size + WORD - 1) & -WORD))
            break;
        words[(size - 1) / WORD] <<= -size % WORD * 8; /* drops what lies beyond */
        for (uint32_t index = 0; index * WORD < size; index++)
            hash = ((hash << 29 | hash >> 35) ^ words[index]) * PTAP_STACK_SPREAD;
    }
    return hash;
}

/* A string has a hash once it has been a key, as the names in code often have. */
static uint64_t hash_string(const struct ptap_language_walk *walk, uint64_t hash, uint64_t string)
{
    const struct layout *layout = walk->layout;
    uint64_t own = member(walk, string, layout->text_length + WORD);
    if (own != ~0ULL)
        return ptap_stack_mix(hash, own);
    uint64_t state =
        ptap_language_load(walk, string + layout->text_state, 1) >> layout->text_kind_shift;
    uint32_t size = member(walk, string, layout->text_length) * (state & 7);
    uint32_t start = state & 16 ? layout->ascii_size : layout->compact_size;
    return hash_bytes(walk, hash, string + start, state & 8 ? size : 0);
}

/* What tells a code object from an earlier one at its address. 3.11 does not number them, and the
   allocator often gives new strings the old addresses too, so only their contents can tell. */
static uint64_t witness_of(struct ptap_language_walk *walk, uint64_t code)
{
    const struct layout *layout = walk->layout;
    uint64_t name = member(walk, code, layout->co_qualname);
    if (layout->co_version)
        return name ^ ptap_language_load(walk, code + layout->co_version, 4) << 32;
    struct progress *progress = (struct progress *)walk->state;
    uint64_t file = member(walk, code, layout->co_filename);
    if (file != progress->file)
        progress->file_hash = hash_string(walk, 0, progress->file = file);
    uint64_t first_line = ptap_language_load(walk, code + layout->co_firstlineno, 4);
    uint64_t hash = hash_string(walk, progress->file_hash + first_line, name);
    uint64_t table = member(walk, code, layout->co_linetable);
    return hash_bytes(walk, hash, table + layout->ob_sval, member(walk, table, layout->ob_size));
}

/* Without the global lock, a thread may run its own copy of the instructions. */
static uint64_t first_instruction(const struct ptap_language_walk *walk, uint64_t frame,
                                  uint64_t code)
{
    const struct layout *layout = walk->layout;
    if (!layout->co_tlbc)
        return code + layout->co_code;
    uint32_t copy = ptap_language_load(walk, frame + layout->frame_tlbc_index, 4);
    return member(walk, member(walk, code, layout->co_tlbc), (1 + copy) * WORD);
}

/* 0 for a frame that is not shown. */
static uint64_t language_frame_of(struct ptap_language_walk *walk, uint64_t frame,
                                  bool is_generator)
{
    const struct layout *layout = walk->layout;
    uint64_t code = member(walk, frame, layout->frame_code) & ~(uint64_t)REFERENCE_TAGS;
    int64_t instruction = (int64_t)(member(walk, frame, layout->frame_instruction) -
                                    first_instruction(walk, frame, code)) >>
                          1;
    struct ptap_language_key key = {{code, 2 * instruction + is_generator, witness_of(walk, code)}};
    uint64_t result = ptap_language_recall(walk, key);
    if (PTAP_UNLIKELY(!result)) {
        result = make_frame(walk, code, instruction, is_generator);
        ptap_language_remember(walk, key, result);
    }
    return result == HIDDEN ? 0 : result;
}

/* Finding the groups. */

PTAP_INLINED unsigned owner_of(const struct ptap_language_walk *walk, uint64_t frame)
{
    const struct layout *layout = walk->layout;
    return ptap_language_load(walk, frame + layout->frame_owner, 1);
}

/* `link` is a _PyCFrame, or since 3.13 a frame. The last _PyCFrame is part of the thread's state.
 */
static struct group group_at(const struct ptap_language_walk *walk, uint64_t link)
{
    const struct layout *layout = walk->layout;
    if (layout->minor < FIRST_PUBLISHED)
        return (struct group){member(walk, link, layout->cframe_previous) ? link : 0,
                              member(walk, link, layout->cframe_current)};
    struct group group = {link, link};
    for (unsigned left = MOST_FRAMES; group.anchor && owner_of(walk, group.anchor) < OWNED_BY_C;)
        group.anchor = --left ? member(walk, group.anchor, layout->frame_previous) : 0;
    return group;
}

static struct group group_after(const struct ptap_language_walk *walk, struct group group)
{
    const struct layout *layout = walk->layout;
    bool has_cframes = layout->minor < FIRST_PUBLISHED;
    return group_at(walk, member(walk, group.anchor,
                                 has_cframes ? layout->cframe_previous : layout->frame_previous));
}

/* A thread state that has been freed still reads as it did, but is no longer in its list. */
static bool is_state_of(const struct ptap_language_walk *walk, uint64_t state, uint64_t thread)
{
    const struct layout *layout = walk->layout;
    if (!ptap_machine_is_pthread(member(walk, state, layout->thread_id), thread))
        return false;
    uint64_t before = member(walk, state, layout->thread_prev);
    return state == (before ? member(walk, before, layout->thread_next)
                            : member(walk, member(walk, state, layout->thread_interp),
                                     layout->threads_head));
}

/* The innermost group of the thread in that interpreter. CPython's own pointer to the thread's
   state will not do: it is not exported, and is null while the thread waits. A state that was made
   for a new thread has the id of its maker at first, and no frames. */
static struct group first_group(const struct ptap_language_walk *walk, uint64_t interpreter,
                                uint64_t thread)
{
    const struct layout *layout = walk->layout;
    struct ptap_language_key key = {{interpreter, thread}};
    uint64_t state = ptap_language_recall(walk, key);
    struct group group = {0};
    if (is_state_of(walk, state, thread))
        group = group_at(walk, member(walk, state, layout->thread_current));
    state = group.anchor ? 0 : member(walk, interpreter, layout->threads_head);
    for (unsigned left = MOST_THREADS; state && left; left--) {
        if (ptap_machine_is_pthread(member(walk, state, layout->thread_id), thread))
            group = group_at(walk, member(walk, state, layout->thread_current));
        if (group.anchor) {
            ptap_language_remember(walk, key, state);
            break;
        }
        state = member(walk, state, layout->thread_next);
    }
    return group;
}

/* Finds the nearest group at or above `floor`. A thread can be in several interpreters. */
static void look_for_group(const struct ptap_language_walk *walk, struct progress *progress,
                           uint64_t floor)
{
    const struct layout *layout = walk->layout;
    uint64_t thread, interpreter = member(walk, walk->mapping->bias + layout->runtime,
                                          layout->interpreters_head);
    progress->has_looked = true;
    progress->next.anchor = 0;
    if (!ptap_host_thread_pointer(walk->context, &thread))
        return;
    for (unsigned left = MOST_THREADS; interpreter && left; left--) {
        struct group group = first_group(walk, interpreter, thread);
        for (unsigned skips = MOST_THREADS; group.anchor && group.anchor < floor && skips; skips--)
            group = group_after(walk, group);
        if (group.anchor - 1 < progress->next.anchor - 1)
            progress->next = group;
        interpreter = member(walk, interpreter, layout->interpreter_next);
        progress->has_subinterpreters |= interpreter;
    }
}

static bool leads_to(const struct ptap_language_walk *walk, uint64_t frame, uint64_t outer)
{
    const struct layout *layout = walk->layout;
    for (unsigned left = MOST_FRAMES; frame && frame != outer && left; left--)
        frame = member(walk, frame, layout->frame_previous);
    return frame == outer;
}

/* Adds the next group's frames, and moves on. False once the stack is full. */
static bool add_group(struct ptap_language_walk *walk, struct progress *progress,
                      bool (*add)(struct ptap_language_walk *walk, uint64_t frame))
{
    const struct layout *layout = walk->layout;
    struct group group = progress->next, outer = group_after(walk, group);
    uint64_t frame = group.frame;
    /* The interpreter links a _PyCFrame in before it fills it, and can be interrupted there. */
    if (walk->stack->count == 1 && !leads_to(walk, frame, outer.frame))
        frame = 0;
    for (unsigned left = MOST_FRAMES, owner;
         frame && frame != outer.frame && left && (owner = owner_of(walk, frame)) < OWNED_BY_C;
         left--) {
        uint64_t shown = language_frame_of(walk, frame, owner == OWNED_BY_GENERATOR);
        if (shown && !add(walk, shown))
            return false;
        frame = member(walk, frame, layout->frame_previous);
    }
    progress->next = outer;
    if (progress->has_subinterpreters)
        look_for_group(walk, progress, group.anchor + 1);
    return progress->next.anchor != group.anchor;
}

static bool is_own_code(const struct ptap_language_walk *walk, uint64_t pc)
{
    return pc - walk->mapping->start < walk->mapping->end - walk->mapping->start;
}

/* The JIT compiler's code has no rules and no frame pointer. The interpreter calls a shim, which
   calls the rest, and that only jumps within itself. So the shim's frame lies a short way up the
   stack, just under that of the interpreter's call which has the next anchor. */

/* Whether `pc`, which lies at `slot`, returns to that call. */
static bool returns_to_interpreter(const struct ptap_language_walk *walk, uint64_t pc,
                                   uint64_t slot, uint64_t frame_pointer, uint64_t anchor)
{
    const struct ptap_unwind_rule *rule =
        is_own_code(walk, pc) ? ptap_rule_in(walk->mapping, pc - 1) : NULL;
    if (!rule ||
        (rule->quick.kind != PTAP_RULE_FROM_STACK && rule->quick.kind != PTAP_RULE_FROM_FRAME))
        return false;
    uint64_t next_slot = rule->quick.frame_size +
                         (rule->quick.kind == PTAP_RULE_FROM_STACK ? slot : frame_pointer - WORD);
    return anchor < next_slot && next_slot - slot < MOST_INTERPRETER_FRAME &&
           ptap_follows_call(walk->context, pc) &&
           ptap_follows_call(walk->context, ptap_word_at(walk, next_slot));
}

/* False unless `pc` is in a shim that has its stack at `top`. */
static bool leave_shim(struct ptap_language_walk *walk, uint64_t pc, uint64_t top, uint64_t anchor)
{
    uint64_t frame_pointer = walk->native->registers[PTAP_UNWIND_FRAME_POINTER];
    uint64_t slot = ptap_python_leave_shim(walk, pc, top, &frame_pointer);
    if (!slot)
        return false;
    uint64_t caller = ptap_word_at(walk, slot);
    /* Compiled code that uses the frame pointer's register has saved it first of all. */
    if (!returns_to_interpreter(walk, caller, slot, frame_pointer, anchor))
        frame_pointer = ptap_word_at(walk, top - 2 * WORD);
    if (!returns_to_interpreter(walk, caller, slot, frame_pointer, anchor))
        return false;
    ptap_language_record(walk, 0);
    ptap_language_leave(walk, caller, slot + WORD, frame_pointer);
    return true;
}

static enum ptap_language_step step_compiled(struct ptap_language_walk *walk)
{
    const uint64_t *words = walk->scratch;
    uint64_t top = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    struct progress own = {0};
    look_for_group(walk, &own, top);
    uint64_t anchor = own.next.anchor;
    uint64_t size = anchor - top < MOST_COMPILED_FRAME ? anchor - top : MOST_COMPILED_FRAME;
    if (!anchor || !ptap_host_read(walk->context, walk->scratch, top, size))
        return PTAP_LANGUAGE_PASSED;
    if (leave_shim(walk, ptap_frame_address(walk->native->frame), top, anchor))
        return PTAP_LANGUAGE_STEPPED;
    for (unsigned index = 0; index < size / WORD; index++)
        if (words[index] >= PTAP_PAGE_SIZE &&
            leave_shim(walk, words[index], top + (index + 1) * WORD, anchor))
            return PTAP_LANGUAGE_STEPPED;
    return PTAP_LANGUAGE_PASSED;
}

static enum ptap_language_step step(struct ptap_language_walk *walk)
{
    struct progress *progress = (struct progress *)walk->state;
    const struct layout *layout = walk->layout;
    uint64_t pc = ptap_frame_inside(walk->native->frame);
    uint64_t low = progress->stack_pointer;
    uint64_t high = progress->stack_pointer = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    while (progress->next.anchor && low <= progress->next.anchor && progress->next.anchor < high &&
           add_group(walk, progress, ptap_language_insert))
        continue;
    if (!is_own_code(walk, pc))
        return layout->minor >= FIRST_COMPILING && !ptap_mapping_at(walk->native->image, pc)
                   ? step_compiled(walk)
                   : PTAP_LANGUAGE_PASSED;
    if (!progress->has_looked && !walk->stack->is_native)
        look_for_group(walk, progress, 0);
    return PTAP_LANGUAGE_PASSED;
}

static bool append(struct ptap_language_walk *walk, uint64_t frame)
{
    ptap_language_record(walk, frame);
    return walk->stack->count < walk->stack->capacity;
}

static void salvage(struct ptap_language_walk *walk)
{
    struct progress *progress = (struct progress *)walk->state;
    if (!progress->has_looked)
        look_for_group(walk, progress, 0);
    for (unsigned left = MOST_THREADS; progress->next.anchor && left; left--)
        if (!add_group(walk, progress, append))
            break;
}

const struct ptap_language ptap_python = {.prepare = prepare, .step = step, .salvage = salvage};
