/* JavaScript's frames, from V8 as node builds it.

   All of V8's frames have a frame pointer. Below it, a function's frame holds the function, and any
   other frame a small number that marks its type. A function runs in one of three ways:

   - interpreted, with its current bytecode in the frame;
   - as baseline code, which has a table from its instructions to the bytecodes;
   - as optimized code, which has a table from its instructions to positions in the source, each
     with the chain of calls that were inlined there.

   The interpreter and the other builtins lie in node's file, with no unwind tables, or in a copy of
   that part. A value is a word: a small integer in its upper half, or an object's address plus one.
   The offsets come from the file's v8dbg_ symbols, where it has them. */
#include "machine/runtime/v8.h"

#include "runtime/stacks/languages/byte_stream.h"

#define MAJOR_VERSION "_ZN2v88internal7Version6major_E"

enum {
    WORD = sizeof(uint64_t),
    NO_TYPE = 0xffff,
    MOST_MARKER = 128,
    MOST_FRAME_SIZE = 1 << 20,
    MOST_PUSHED_WORDS = 16,
    MOST_INLINED = 64,
    MOST_STRING_DEPTH = 256,
    MOST_TABLE_SIZE = 16 << 20,
    MOST_OPCODES = 256,
    OPERAND_SCALES = 3,
    CODE_ALIGNMENT = 32,
    CHUNK_SIZE = 256 << 10,     /* V8 gets its heap in aligned chunks */
    COUNTING_STRIDE = 16 << 10, /* characters between the places whose lines are remembered */
    NO_POSITION = -1,
};

/* What V8 does not publish, and is the same in all the known versions. */
enum {
    FUNCTION_TYPES = 17, /* at most, from the plain function on */
    SHARED_DATA = 8,
    SHARED_NAME = 16,
    SHARED_SCRIPT = 32,
    SHARED_NUMBER = 52,
    DEBUG_INFO_SCRIPT = 24,
    SCRIPT_LINE_OFFSET = 24,
    SCRIPT_ID = 64,
    STREAM_CODE = 8,
    EXTERNAL_CHARACTERS = 24,
    UNCACHED_EXTERNAL = 0x10,
    MOST_LISTED_LOCALS = 74, /* a scope with more has a hash table of their names */
    INLINING_SIZE = 16,      /* the position of a call, and the index of the function called */
    /* Indices in the deoptimization data of optimized code. */
    OPTIMIZED_TRANSLATIONS = 0,
    OPTIMIZED_LITERALS = 2,
    OPTIMIZED_ID = 5,
    OPTIMIZED_SHARED = 6,
    OPTIMIZED_INLININGS = 7,
    OPTIMIZED_EXITS = 8,
    OPTIMIZED_FIRST_EXIT_TRANSLATION = 12,
    OPTIMIZED_FIRST_EXIT_PC = 13,
    OPTIMIZED_EXIT_WORDS = 3,
};

enum fact {
    /* Some version does not publish these. */
    FUNCTION_CODE,
    CODE_DATA, /* deoptimization data, or the bytecodes of baseline code */
    CODE_POSITIONS,
    CODE_START, /* 0 if the instructions are inside the Code object itself */
    CODE_FLAGS,
    CODE_SIZE,
    BYTECODE_POSITIONS,
    MAGLEV_KIND, /* 0 if node does not build that optimizer */
    /* All do these. */
    STREAM_TYPE, /* a stream is the object that holds instructions */
    STREAM_HEADER,
    CODE_TYPE,
    FUNCTION_TYPE,
    SHARED_TYPE,
    SCOPE_TYPE,
    SCRIPT_TYPE,
    DEBUG_INFO_TYPE,
    BYTECODE_TYPE,
    FIRST_NONSTRING_TYPE,
    KIND_MASK,
    BASELINE_KIND,
    MAP_TYPE,
    ARRAY_LENGTH,
    ARRAY_DATA,
    BYTECODE_DATA,
    FUNCTION_SHARED,
    SCOPE_LOCAL_COUNT,
    SCOPE_LOCALS,
    SCRIPT_NAME,
    SCRIPT_SOURCE,
    STRING_LENGTH,
    STRING_CHARACTERS,
    STRING_SHAPE_MASK,
    ONE_BYTE,
    CONS,
    CONS_FIRST,
    CONS_SECOND,
    SLICED,
    SLICED_PARENT,
    SLICED_OFFSET,
    THIN,
    THIN_ACTUAL,
    EXTERNAL,
    FRAME_MARKER,
    FRAME_FUNCTION,
    FRAME_BYTECODES,
    FRAME_BYTECODE_OFFSET,
    FACTS
};

/* Where a fact has several rows, the last that the file has counts. */
static const struct {
    enum fact fact;
    const char *name;
} published[] = {
    {FUNCTION_CODE, "v8dbg_class_JSFunction__code__CodeT"},
    {FUNCTION_CODE, "v8dbg_class_JSFunction__code__Tagged_Code_"},
    {CODE_DATA, "v8dbg_class_Code__deoptimization_data__FixedArray"},
    {CODE_POSITIONS, "v8dbg_class_Code__source_position_table__ByteArray"},
    {CODE_START, "v8dbg_class_Code__instruction_start__Address"},
    {CODE_FLAGS, "v8dbg_class_Code__flags__uint32_t"},
    {CODE_SIZE, "v8dbg_class_Code__instruction_size__int"},
    {STREAM_TYPE, "v8dbg_type_Code__CODE_TYPE"},
    {STREAM_TYPE, "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE"},
    {STREAM_HEADER, "v8dbg_class_Code__instruction_start__uintptr_t"},
    {STREAM_HEADER, "v8dbg_class_InstructionStream__instruction_start__uintptr_t"},
    {CODE_TYPE, "v8dbg_type_Code__CODE_TYPE"},
    {FUNCTION_TYPE, "v8dbg_type_JSFunction__JS_FUNCTION_TYPE"},
    {SHARED_TYPE, "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"},
    {SCOPE_TYPE, "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE"},
    {SCRIPT_TYPE, "v8dbg_type_Script__SCRIPT_TYPE"},
    {DEBUG_INFO_TYPE, "v8dbg_type_DebugInfo__DEBUG_INFO_TYPE"},
    {BYTECODE_TYPE, "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE"},
    {FIRST_NONSTRING_TYPE, "v8dbg_FirstNonstringType"},
    {KIND_MASK, "v8dbg_CodeKindFieldMask"},
    {BASELINE_KIND, "v8dbg_CodeKindBaseline"},
    {MAP_TYPE, "v8dbg_class_Map__instance_type__uint16_t"},
    {ARRAY_LENGTH, "v8dbg_class_FixedArrayBase__length__SMI"},
    {ARRAY_DATA, "v8dbg_class_FixedArray__data__uintptr_t"},
    {BYTECODE_DATA, "v8dbg_class_BytecodeArray__data__uintptr_t"},
    {FUNCTION_SHARED, "v8dbg_class_JSFunction__shared__SharedFunctionInfo"},
    {SCOPE_LOCAL_COUNT, "v8dbg_scopeinfo_idx_ncontextlocals"},
    {SCOPE_LOCALS, "v8dbg_scopeinfo_idx_first_vars"},
    {SCRIPT_NAME, "v8dbg_class_Script__name__Object"},
    {SCRIPT_SOURCE, "v8dbg_class_Script__source__Object"},
    {STRING_LENGTH, "v8dbg_class_String__length__int32_t"},
    {STRING_CHARACTERS, "v8dbg_class_SeqOneByteString__chars__char"},
    {STRING_SHAPE_MASK, "v8dbg_StringRepresentationMask"},
    {ONE_BYTE, "v8dbg_OneByteStringTag"},
    {CONS, "v8dbg_ConsStringTag"},
    {CONS_FIRST, "v8dbg_class_ConsString__first__String"},
    {CONS_SECOND, "v8dbg_class_ConsString__second__String"},
    {SLICED, "v8dbg_SlicedStringTag"},
    {SLICED_PARENT, "v8dbg_class_SlicedString__parent__String"},
    {SLICED_OFFSET, "v8dbg_class_SlicedString__offset__SMI"},
    {THIN, "v8dbg_ThinStringTag"},
    {THIN_ACTUAL, "v8dbg_class_ThinString__actual__String"},
    {EXTERNAL, "v8dbg_ExternalStringTag"},
    {FRAME_MARKER, "v8dbg_off_fp_context_or_frame_type"},
    {FRAME_FUNCTION, "v8dbg_off_fp_function"},
    {FRAME_BYTECODES, "v8dbg_off_fp_bytecode_array"},
    {FRAME_BYTECODE_OFFSET, "v8dbg_off_fp_bytecode_offset"},
};

static const struct version {
    int major, minor;
    uint8_t unpublished[STREAM_TYPE];
} versions[] = {
    {10, 2, {[CODE_DATA] = 16, [CODE_POSITIONS] = 24, [BYTECODE_POSITIONS] = 32}},
    {11,
     3,
     {[FUNCTION_CODE] = 48,
      [CODE_START] = 40,
      [CODE_FLAGS] = 48,
      [CODE_SIZE] = 56,
      [BYTECODE_POSITIONS] = 32}},
    {12,
     4,
     {[CODE_DATA] = 8, [CODE_POSITIONS] = 16, [BYTECODE_POSITIONS] = 24, [MAGLEV_KIND] = 11}},
};

struct layout {
    int32_t facts[FACTS];
    uint32_t opcode_count;
    uint8_t bytecode_sizes[OPERAND_SCALES * MOST_OPCODES];
};

struct place {
    uint64_t shared;  /* the SharedFunctionInfo: what all closures of a function have in common */
    int64_t position; /* in characters from the start of the script */
};

struct scratch {
    char name[512], file[1024];
    struct place places[MOST_INLINED];
    union {
        uint8_t narrow[4096];
        uint16_t wide[2048];
    } source;
};

_Static_assert(sizeof(struct layout) <= PTAP_LAYOUT_SIZE, "the layout fits");
_Static_assert(sizeof(struct scratch) <= PTAP_LANGUAGE_SCRATCH_SIZE, "the scratch fits");

/* The words of a walk's state: registers of the last interrupted frame, for those after it. */
enum {
    LIVE_FRAME,
    LIVE_FUNCTION,
    LIVE_BYTECODES,
    LIVE_BYTECODE_OFFSET,
};

/* What the first word of a key in the cache has in its low bits. */
enum {
    KEY_OF_POSITION,
    KEY_OF_BYTECODE,
    KEY_OF_BASELINE,
    KEY_OF_OPTIMIZED,
    KEY_OF_LINES,
    KEY_OF_CHUNK,
};

static int constant(const struct ptap_language_walk *walk, const char *name)
{
    const struct ptap_language_symbol *symbol = ptap_language_symbol(walk, name);
    return symbol ? (int)symbol->value : 0;
}

/* V8 may have mapped the builtins a second time, near to its other code. */
static bool is_own_file(const struct ptap_language_walk *walk, const struct ptap_mapping *mapping)
{
    return mapping->language == walk->mapping->language;
}

/* Only one mapping of the file has its data: the one in which the version is found. */
static enum ptap_readiness learn_bytecode_sizes(struct ptap_language_walk *walk,
                                                struct layout *layout)
{
    const struct ptap_language_symbol *major = ptap_language_symbol(walk, MAJOR_VERSION);
    const struct ptap_language_symbol *sizes =
        ptap_language_symbol(walk, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE");
    if (!sizes || sizes->size > sizeof layout->bytecode_sizes)
        return ptap_language_refuse(walk, "it does not publish the sizes of its bytecodes");
    layout->opcode_count = sizes->size / OPERAND_SCALES;
    const struct ptap_image *image = walk->native->image;
    for (const struct ptap_mapping *at = image->mappings;
         at < image->mappings + image->mapping_count; at++)
        if (is_own_file(walk, at) &&
            (int64_t)ptap_language_load(walk, at->bias + major->address, 4) == major->value &&
            ptap_host_read(walk->context, layout->bytecode_sizes, at->bias + sizes->address,
                           sizes->size))
            return PTAP_LANGUAGE_READY;
    return PTAP_LANGUAGE_NOT_YET;
}

static enum ptap_readiness learn_facts(struct ptap_language_walk *walk, struct layout *layout,
                                       const struct version *version)
{
    for (unsigned which = 0; which < STREAM_TYPE; which++)
        layout->facts[which] = version->unpublished[which];
    for (size_t row = 0; row < sizeof published / sizeof *published; row++)
        if (constant(walk, published[row].name))
            layout->facts[published[row].fact] = constant(walk, published[row].name);
    for (size_t row = 0; row < sizeof published / sizeof *published; row++)
        if (!layout->facts[published[row].fact] && published[row].fact != CODE_START)
            return ptap_language_refuse(walk, "it does not publish %s", published[row].name);
    return learn_bytecode_sizes(walk, layout);
}

static enum ptap_readiness prepare(struct ptap_language_walk *walk, void *layout)
{
    int major = constant(walk, MAJOR_VERSION);
    int minor = constant(walk, "_ZN2v88internal7Version6minor_E");
    if (constant(walk, "v8dbg_TaggedSize") != WORD)
        return ptap_language_refuse(walk, "its V8 has compressed pointers");
    for (size_t index = 0; index < sizeof versions / sizeof *versions; index++)
        if (versions[index].major == major && versions[index].minor == minor)
            return learn_facts(walk, layout, &versions[index]);
    return ptap_language_refuse(walk, "it has V8 %d.%d, and ptap knows that of node 18, 20 and 22",
                                major, minor);
}

/* Objects. From here on, an object is its true address, and 0 stands for any other value. */

static int64_t fact(const struct ptap_language_walk *walk, enum fact which)
{
    return ((const struct layout *)walk->layout)->facts[which];
}

static int32_t integer_at(const struct ptap_language_walk *walk, uint64_t address)
{
    return (int32_t)(ptap_word_at(walk, address) >> 32);
}

/* A weak reference has a second bit set. While the collector moves an object, the old copy starts
   with the new one's address in place of its map. */
static uint64_t object_of(const struct ptap_language_walk *walk, uint64_t value)
{
    if ((value & 5) != 1)
        return 0;
    uint64_t object = value & ~(uint64_t)3, map = ptap_word_at(walk, object);
    return map & 1 ? object : map;
}

static uint64_t member(const struct ptap_language_walk *walk, uint64_t object, int64_t offset)
{
    return object ? object_of(walk, ptap_word_at(walk, object + offset)) : 0;
}

static int64_t type_of(const struct ptap_language_walk *walk, uint64_t object)
{
    uint64_t map = object ? ptap_word_at(walk, object) : 0, type;
    bool is_read =
        map & 1 && ptap_host_load(walk->context, map - 1 + fact(walk, MAP_TYPE), 2, &type);
    return is_read ? (int64_t)type : NO_TYPE;
}

static uint64_t if_of_type(const struct ptap_language_walk *walk, uint64_t object, enum fact type)
{
    return type_of(walk, object) == fact(walk, type) ? object : 0;
}

static int64_t element(const struct ptap_language_walk *walk, int64_t index)
{
    return fact(walk, ARRAY_DATA) + index * WORD;
}

static struct ptap_byte_stream bytes_of(const struct ptap_language_walk *walk, uint64_t array,
                                        enum fact data)
{
    uint32_t size = array ? integer_at(walk, array + fact(walk, ARRAY_LENGTH)) : 0;
    uint64_t start = array + fact(walk, data);
    return (struct ptap_byte_stream){
        .context = walk->context, .at = start, .end = start + (size < MOST_TABLE_SIZE ? size : 0)};
}

/* Strings. */

static uint64_t length_of(const struct ptap_language_walk *walk, uint64_t string)
{
    return type_of(walk, string) < fact(walk, FIRST_NONSTRING_TYPE)
               ? ptap_language_load(walk, string + fact(walk, STRING_LENGTH), 4)
               : 0;
}

/* Characters that lie side by side. */
struct piece {
    uint64_t address, count;
    unsigned width;
};

/* At most `most` characters from `index` on; none at the end of the string, or on failure. */
static struct piece piece_of(const struct ptap_language_walk *walk, uint64_t string, uint64_t index,
                             uint64_t most)
{
    for (unsigned depth = 0; depth < MOST_STRING_DEPTH; depth++) {
        uint64_t length = length_of(walk, string);
        if (index >= length)
            break;
        most = most < length - index ? most : length - index;
        int64_t type = type_of(walk, string), shape = type & fact(walk, STRING_SHAPE_MASK);
        unsigned width = type & fact(walk, ONE_BYTE) ? 1 : 2;
        if (shape == fact(walk, THIN)) {
            string = member(walk, string, fact(walk, THIN_ACTUAL));
        } else if (shape == fact(walk, SLICED)) {
            index += integer_at(walk, string + fact(walk, SLICED_OFFSET));
            string = member(walk, string, fact(walk, SLICED_PARENT));
        } else if (shape == fact(walk, CONS)) {
            uint64_t first = member(walk, string, fact(walk, CONS_FIRST));
            uint64_t split = length_of(walk, first);
            string = index < split ? first : member(walk, string, fact(walk, CONS_SECOND));
            index -= index < split ? 0 : split;
        } else if (shape != fact(walk, EXTERNAL)) {
            return (struct piece){string + fact(walk, STRING_CHARACTERS) + index * width, most,
                                  width};
        } else if (type & UNCACHED_EXTERNAL) {
            break;
        } else {
            return (struct piece){ptap_word_at(walk, string + EXTERNAL_CHARACTERS) + index * width,
                                  most, width};
        }
    }
    return (struct piece){0};
}

static void add_string(const struct ptap_language_walk *walk, struct ptap_frame_text *text,
                       uint64_t string)
{
    for (uint64_t index = 0; index < text->size;) {
        struct piece piece = piece_of(walk, string, index, text->size);
        if (!piece.count ||
            !ptap_language_read_text(walk, text, piece.address, piece.count, piece.width))
            return;
        index += piece.count;
    }
}

/* Functions and lines. */

/* How many lines end between two positions, or -1. The character before is read too, since
   "\r\n" ends only one. */
static int64_t count_lines(const struct ptap_language_walk *walk, uint64_t source, uint64_t from,
                           uint64_t to)
{
    struct scratch *scratch = walk->scratch;
    const uint64_t most = sizeof scratch->source / sizeof *scratch->source.wide;
    int64_t count = 0;
    unsigned last = 0;
    for (uint64_t at = from ? from - 1 : 0; at < to;) {
        struct piece piece = piece_of(walk, source, at, to - at < most ? to - at : most);
        if (!piece.count || !ptap_host_read(walk->context, &scratch->source, piece.address,
                                            piece.count * piece.width))
            return -1;
        for (unsigned index = 0; index < piece.count; index++, at++) {
            unsigned next =
                piece.width == 1 ? scratch->source.narrow[index] : scratch->source.wide[index];
            count += at >= from && (next == '\r' || (next == '\n' && last != '\r') ||
                                    next == 0x2028 || next == 0x2029);
            last = next;
        }
    }
    return count;
}

/* V8 makes a table of lines only for a script that has had an error, so they are counted in the
   source: from the nearest place before whose line is remembered, as a script can be huge. */
static uint32_t line_of(const struct ptap_language_walk *walk, uint64_t script, int64_t position)
{
    if (position < 0)
        return 0;
    uint64_t source = member(walk, script, fact(walk, SCRIPT_SOURCE));
    struct ptap_language_key key = {{script | KEY_OF_LINES, ptap_word_at(walk, script + SCRIPT_ID),
                                     position - position % COUNTING_STRIDE}};
    uint64_t *from = &key.words[2], line = 1;
    while (*from && !(line = ptap_language_recall(walk, key)))
        *from -= COUNTING_STRIDE;
    for (line = line ? line : 1;;) {
        bool is_last = position - *from < COUNTING_STRIDE;
        uint64_t to = is_last ? (uint64_t)position : *from + COUNTING_STRIDE;
        int64_t count = count_lines(walk, source, *from, to);
        if (count < 0)
            return 0;
        line += count;
        if (is_last)
            return line + integer_at(walk, script + SCRIPT_LINE_OFFSET);
        *from = to;
        ptap_language_remember(walk, key, line);
    }
}

/* 0 for a builtin. */
static uint64_t script_of(const struct ptap_language_walk *walk, uint64_t shared)
{
    uint64_t script = member(walk, shared, SHARED_SCRIPT);
    if (if_of_type(walk, script, DEBUG_INFO_TYPE))
        script = member(walk, script, DEBUG_INFO_SCRIPT);
    return if_of_type(walk, script, SCRIPT_TYPE);
}

/* A compiled function has its name in its scope, after the names and the kinds of the locals. Two
   words later is the name that V8 has inferred for one that has none, as "a.b" in "a.b = () => 1".
 */
static uint64_t name_of(const struct ptap_language_walk *walk, uint64_t shared)
{
    uint64_t scope = member(walk, shared, SHARED_NAME);
    if (!if_of_type(walk, scope, SCOPE_TYPE))
        return scope;
    int64_t locals = integer_at(walk, scope + (1 + fact(walk, SCOPE_LOCAL_COUNT)) * WORD);
    int64_t index =
        1 + fact(walk, SCOPE_LOCALS) + (locals > MOST_LISTED_LOCALS ? 1 : locals) + locals;
    uint64_t name = member(walk, scope, index * WORD);
    return length_of(walk, name) ? name : member(walk, scope, (index + 2) * WORD);
}

/* A script's id and a function's number in it tell the function from a later one at its address. */
static struct ptap_language_key key_of(const struct ptap_language_walk *walk, uint64_t shared,
                                       unsigned kind, uint64_t offset)
{
    uint64_t script = script_of(walk, shared);
    uint64_t witness = script ? ptap_word_at(walk, script + SCRIPT_ID) |
                                    ptap_language_load(walk, shared + SHARED_NUMBER, 4)
                              : ptap_word_at(walk, shared + SHARED_NAME);
    return (struct ptap_language_key){{shared | kind, witness, offset}};
}

static uint64_t place_frame(const struct ptap_language_walk *walk, struct place place,
                            uint64_t inlined_in)
{
    if (!if_of_type(walk, place.shared, SHARED_TYPE))
        return 0;
    struct ptap_language_key key = key_of(walk, place.shared, KEY_OF_POSITION, place.position);
    uint64_t frame = inlined_in ? 0 : ptap_language_recall(walk, key);
    if (frame)
        return frame;
    struct scratch *scratch = walk->scratch;
    struct ptap_frame_text name = {scratch->name, sizeof scratch->name, 0};
    struct ptap_frame_text file = {scratch->file, sizeof scratch->file, 0};
    uint64_t script = script_of(walk, place.shared);
    add_string(walk, &name, name_of(walk, place.shared));
    add_string(walk, &file, member(walk, script, fact(walk, SCRIPT_NAME)));
    ptap_frame_add(&name, name.length ? "" : "<anonymous>");
    ptap_frame_add(&file, file.length || !script ? "" : "<anonymous>");
    frame = ptap_language_frame(walk, name.bytes, file.bytes,
                                script ? line_of(walk, script, place.position) : 0, inlined_in);
    if (!inlined_in)
        ptap_language_remember(walk, key, frame);
    return frame;
}

/* Positions. */

static uint64_t next_number(struct ptap_byte_stream *stream)
{
    uint64_t number = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
        byte = ptap_stream_next(stream);
        number |= (uint64_t)(byte & 0x7f) << shift;
    }
    return number;
}

/* The last entry at `offset` or before it; 0 if there is none. Each entry is its difference from
   the one before. That of the offset is negative for an expression, and the first is from -1. */
static uint64_t look_up(const struct ptap_language_walk *walk, uint64_t table, int64_t offset)
{
    struct ptap_byte_stream stream = bytes_of(walk, table, ARRAY_DATA);
    uint64_t entry = 0;
    for (int64_t at = -1; ptap_stream_has_more(&stream);) {
        at += (int64_t)(next_number(&stream) >> 1);
        if (at > offset)
            break;
        entry += ptap_from_zigzag(next_number(&stream));
    }
    return stream.has_failed ? 0 : entry;
}

/* An entry is a bit for code that has no script, 30 bits of position and 16 of inlining. Both are
   plus one, so that 0 is none. */
static int64_t position_in(uint64_t entry)
{
    return entry & 1 ? NO_POSITION : (int64_t)(entry >> 1 & ((1 << 30) - 1)) - 1;
}

static uint64_t inlining_in(uint64_t entry)
{
    return entry >> 31 & 0xffff;
}

/* Baseline code has the size of its prologue in a table, and then that of each bytecode's
   instructions. The first four opcodes are prefixes that widen the operands. */
static int64_t baseline_bytecode(const struct ptap_language_walk *walk, uint64_t code,
                                 uint64_t bytecodes, uint64_t offset)
{
    const struct layout *layout = walk->layout;
    struct ptap_byte_stream sizes =
        bytes_of(walk, member(walk, code, fact(walk, CODE_POSITIONS)), ARRAY_DATA);
    struct ptap_byte_stream program = bytes_of(walk, bytecodes, BYTECODE_DATA);
    int64_t bytecode = -1;
    for (uint64_t start = program.at, end = next_number(&sizes);
         end <= offset && ptap_stream_has_more(&sizes); end += next_number(&sizes)) {
        bytecode = (int64_t)(program.at - start);
        unsigned opcode = ptap_stream_next(&program), scale = opcode < 4 ? 1 + opcode % 2 : 0;
        if (scale)
            opcode = ptap_stream_next(&program);
        program.at += layout->bytecode_sizes[scale * layout->opcode_count + opcode] - 1;
    }
    return bytecode;
}

/* `offset` is in the function's baseline `code`, or in its bytecodes if that is 0. */
static uint64_t unoptimized_frame(const struct ptap_language_walk *walk, uint64_t shared,
                                  uint64_t bytecodes, uint64_t code, int64_t offset)
{
    struct ptap_language_key key =
        key_of(walk, shared, code ? KEY_OF_BASELINE : KEY_OF_BYTECODE, offset);
    uint64_t frame = ptap_language_recall(walk, key);
    if (frame)
        return frame;
    uint64_t entry = look_up(walk, member(walk, bytecodes, fact(walk, BYTECODE_POSITIONS)),
                             code ? baseline_bytecode(walk, code, bytecodes, offset) : offset);
    frame = place_frame(walk, (struct place){shared, position_in(entry)}, 0);
    if (entry)
        ptap_language_remember(walk, key, frame);
    return frame;
}

/* A frame that is to be deoptimized has been made to return to one of the code's exits. */
static int64_t call_before(const struct ptap_language_walk *walk, uint64_t data, int64_t offset)
{
    int64_t exits = integer_at(walk, data + element(walk, OPTIMIZED_EXITS));
    int64_t index =
        OPTIMIZED_FIRST_EXIT_PC + (offset - exits) / PTAP_V8_EXIT_SIZE * OPTIMIZED_EXIT_WORDS;
    if (offset < exits || index >= integer_at(walk, data + fact(walk, ARRAY_LENGTH)))
        return offset - 1;
    int64_t original = integer_at(walk, data + element(walk, index));
    return original > 0 && original <= exits ? original - 1 : offset - 1;
}

static uint64_t literal(const struct ptap_language_walk *walk, uint64_t data, int64_t index)
{
    return member(walk, member(walk, data, element(walk, OPTIMIZED_LITERALS)),
                  element(walk, index));
}

/* Fills in the places of optimized code from its table of positions, innermost first, and returns
   their count. */
static unsigned list_positions(const struct ptap_language_walk *walk, uint64_t code, uint64_t data,
                               int64_t offset, struct place *places)
{
    uint64_t shared = member(walk, data, element(walk, OPTIMIZED_SHARED));
    uint64_t inlinings = member(walk, data, element(walk, OPTIMIZED_INLININGS));
    uint64_t entry = look_up(walk, member(walk, code, fact(walk, CODE_POSITIONS)), offset);
    unsigned count = 0;
    for (; inlining_in(entry) && count + 1 < MOST_INLINED; count++) {
        uint64_t call = inlinings + element(walk, 0) + (inlining_in(entry) - 1) * INLINING_SIZE;
        int32_t index = (int32_t)ptap_language_load(walk, call + WORD, 4);
        places[count].shared = index < 0 ? shared : literal(walk, data, index);
        places[count].position = position_in(entry);
        entry = ptap_word_at(walk, call);
    }
    places[count] = (struct place){shared, inlining_in(entry) ? NO_POSITION : position_in(entry)};
    return count + 1;
}

/* Maglev, the quicker of the two optimizers of V8 12, makes no table of positions. But each of its
   calls has a safepoint, which leads to a translation: the recipe for the interpreted frames that
   would replace the optimized one. */

static uint64_t next_fixed(struct ptap_byte_stream *stream, unsigned size)
{
    uint64_t number = 0;
    for (unsigned index = 0; index < size; index++)
        number |= (uint64_t)ptap_stream_next(stream) << 8 * index;
    return number;
}

/* The exit of the call that returns to `offset`, or a negative number. The safepoints follow the
   instructions, after a header that gives their count and the sizes of their fields. */
static int64_t exit_of_call(const struct ptap_language_walk *walk, uint64_t code, uint64_t offset)
{
    struct ptap_byte_stream table = {.context = walk->context,
                                     .at =
                                         ptap_word_at(walk, code + fact(walk, CODE_START)) +
                                         ptap_language_load(walk, code + fact(walk, CODE_SIZE), 4)};
    table.end = table.at + MOST_TABLE_SIZE;
    uint64_t count = next_fixed(&table, 4), sizes = next_fixed(&table, 4);
    bool has_exits = sizes & 1;
    unsigned registers_size = sizes >> 1 & 7, pc_size = sizes >> 4 & 7, exit_size = sizes >> 7 & 7;
    for (table.at += WORD; has_exits && count && ptap_stream_has_more(&table); count--) {
        uint64_t pc = next_fixed(&table, pc_size), exit = next_fixed(&table, exit_size);
        if (next_fixed(&table, pc_size) == offset + 1 || pc == offset)
            return (int64_t)exit - 1;
        table.at += 1 + registers_size;
    }
    return -1;
}

enum opcode {
    LAST_FRAME_OPCODE = 1, /* that of an interpreted frame, as is the one before */
    BEGIN = 12,
    BEGIN_WITH_FEEDBACK,
    REPEAT = 39, /* any greater opcode is a short form, with its count added to OPCODES */
    OPCODES,
};

struct operation {
    uint64_t opcode, operands[2];
};

/* The end of the stream reads as the start of another translation. */
static struct operation next_operation(struct ptap_byte_stream *stream)
{
    static const uint8_t operand_counts[OPCODES] = {5, 3, 3, 3, 2, 1, 3, 4, 3, 2, 1, 0, 3, 3,
                                                    1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                                                    1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1};
    struct operation operation = {.opcode = ptap_stream_next(stream)};
    if (operation.opcode >= OPCODES)
        return (struct operation){REPEAT, {operation.opcode - OPCODES}};
    for (unsigned index = 0; index < operand_counts[operation.opcode]; index++) {
        uint64_t operand = next_number(stream);
        if (index < 2)
            operation.operands[index] = operand;
    }
    bool ends = stream->has_failed || operation.opcode == BEGIN_WITH_FEEDBACK;
    operation.opcode = ends ? BEGIN : operation.opcode;
    return operation;
}

/* An interpreted frame's operands are its bytecode and its function, each a size and a sign bit. */
static struct place place_of_operation(const struct ptap_language_walk *walk, uint64_t data,
                                       struct operation operation)
{
    uint64_t shared = literal(walk, data, (int64_t)(operation.operands[1] >> 1));
    uint64_t bytecodes = member(walk, shared, SHARED_DATA);
    if (if_of_type(walk, bytecodes, CODE_TYPE))
        bytecodes = member(walk, bytecodes, fact(walk, CODE_DATA));
    uint64_t table =
        member(walk, if_of_type(walk, bytecodes, BYTECODE_TYPE), fact(walk, BYTECODE_POSITIONS));
    int64_t bytecode = operation.operands[0] & 1 ? -1 : (int64_t)(operation.operands[0] >> 1);
    return (struct place){shared, position_in(look_up(walk, table, bytecode))};
}

/* Like list_positions(), or 0. A translation starts with the distance back to another, its basis,
   and can repeat the operations that the basis has in the same places. */
static unsigned list_translation(const struct ptap_language_walk *walk, uint64_t code,
                                 uint64_t data, uint64_t offset, struct place *places)
{
    int64_t exit = exit_of_call(walk, code, offset);
    if (exit < 0)
        return 0;
    struct ptap_byte_stream own =
        bytes_of(walk, member(walk, data, element(walk, OPTIMIZED_TRANSLATIONS)), ARRAY_DATA);
    own.at += integer_at(
        walk, data + element(walk, OPTIMIZED_FIRST_EXIT_TRANSLATION + exit * OPTIMIZED_EXIT_WORDS));
    struct ptap_byte_stream basis = own;
    basis.at -= next_operation(&own).operands[0];
    next_operation(&basis);
    unsigned count = 0;
    for (uint64_t repeats = 0; count < MOST_INLINED;) {
        struct operation operation = next_operation(&basis);
        struct operation written = repeats ? operation : next_operation(&own);
        if (written.opcode == REPEAT)
            repeats = written.operands[0];
        if (repeats)
            repeats--;
        else
            operation = written;
        if (operation.opcode == BEGIN)
            break;
        if (operation.opcode <= LAST_FRAME_OPCODE) {
            memmove(places + 1, places, count++ * sizeof *places);
            *places = place_of_operation(walk, data, operation);
        }
    }
    return count;
}

static uint64_t optimized_frame(const struct ptap_language_walk *walk, uint64_t code,
                                int64_t offset, bool returns, bool is_maglev)
{
    uint64_t data = member(walk, code, fact(walk, CODE_DATA));
    struct ptap_language_key key = {{code | KEY_OF_OPTIMIZED,
                                     ptap_word_at(walk, data + element(walk, OPTIMIZED_ID)),
                                     2 * offset + returns}};
    uint64_t frame = ptap_language_recall(walk, key);
    if (frame || !data)
        return frame;
    struct place *places = ((struct scratch *)walk->scratch)->places;
    unsigned count = is_maglev && returns ? list_translation(walk, code, data, offset, places) : 0;
    if (!count)
        count = list_positions(walk, code, data, returns ? call_before(walk, data, offset) : offset,
                               places);
    do
        frame = place_frame(walk, places[--count], frame);
    while (frame && count);
    ptap_language_remember(walk, key, frame);
    return frame;
}

/* Compiled code. */

struct code {
    uint64_t object; /* or 0 */
    uint64_t start;
    int64_t kind; /* those after the baseline's are optimized, and those before it no function's */
};

static struct code if_it_holds(const struct ptap_language_walk *walk, uint64_t object, uint64_t pc)
{
    if (!if_of_type(walk, object, CODE_TYPE))
        return (struct code){0};
    uint64_t start = fact(walk, CODE_START) ? ptap_word_at(walk, object + fact(walk, CODE_START))
                                            : object + fact(walk, STREAM_HEADER);
    if (pc - start >= ptap_language_load(walk, object + fact(walk, CODE_SIZE), 4))
        return (struct code){0};
    int64_t flags = (int64_t)ptap_language_load(walk, object + fact(walk, CODE_FLAGS), 4);
    return (struct code){object, start, flags & fact(walk, KIND_MASK)};
}

/* Looks back from `pc` for the header of its stream. A chunk of the heap has a guard before its
   streams, so one that can be read back to its start holds other code: builtins, or WebAssembly. */
static struct code search_code(const struct ptap_language_walk *walk, uint64_t pc)
{
    uint64_t chunk = pc - pc % CHUNK_SIZE, map;
    struct ptap_language_key key = {{chunk | KEY_OF_CHUNK}};
    if (ptap_language_recall(walk, key))
        return (struct code){0};
    for (uint64_t stream = pc - pc % CODE_ALIGNMENT - fact(walk, STREAM_HEADER);
         stream - chunk < CHUNK_SIZE; stream -= CODE_ALIGNMENT) {
        if (!ptap_host_load(walk->context, stream, WORD, &map))
            return (struct code){0};
        if (map % WORD != 1 || map >> 56 || !if_of_type(walk, stream, STREAM_TYPE))
            continue;
        return if_it_holds(walk,
                           fact(walk, CODE_START) ? member(walk, stream, STREAM_CODE) : stream, pc);
    }
    ptap_language_remember(walk, key, true);
    return (struct code){0};
}

/* The function may have got other code since it was called, or never have had this: a long loop
   moves into optimized code of its own. */
static struct code find_code(const struct ptap_language_walk *walk, uint64_t function,
                             uint64_t shared, uint64_t pc)
{
    struct code code = if_it_holds(walk, member(walk, function, fact(walk, FUNCTION_CODE)), pc);
    if (!code.object)
        code = if_it_holds(walk, member(walk, shared, SHARED_DATA), pc);
    return code.object ? code : search_code(walk, pc);
}

/* Steps. */

/* What a frame pointer leads to. */
struct activation {
    uint64_t base;
    bool is_typed;
    uint64_t function, shared; /* or 0 */
};

static uint64_t shared_of(const struct ptap_language_walk *walk, uint64_t function)
{
    uint64_t variety = type_of(walk, function) - fact(walk, FUNCTION_TYPE);
    uint64_t shared =
        variety < FUNCTION_TYPES ? member(walk, function, fact(walk, FUNCTION_SHARED)) : 0;
    return if_of_type(walk, shared, SHARED_TYPE);
}

/* Whether the frame at `base` has been built as far as that slot. */
static bool has_slot(const struct ptap_language_walk *walk, uint64_t base, enum fact slot)
{
    uint64_t top = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    return base % WORD == 0 && base + fact(walk, slot) - top < MOST_FRAME_SIZE;
}

static struct activation read_activation(const struct ptap_language_walk *walk)
{
    struct activation found = {.base = walk->native->registers[PTAP_UNWIND_FRAME_POINTER]};
    if (!has_slot(walk, found.base, FRAME_MARKER))
        return found;
    uint64_t marker = ptap_word_at(walk, found.base + fact(walk, FRAME_MARKER));
    found.is_typed = marker && marker % 2 == 0 && marker < MOST_MARKER;
    if (marker % 2 && has_slot(walk, found.base, FRAME_FUNCTION)) {
        found.function = member(walk, found.base, fact(walk, FRAME_FUNCTION));
        found.shared = shared_of(walk, found.function);
    }
    return found;
}

static uint64_t frame_bytecodes(const struct ptap_language_walk *walk, uint64_t base)
{
    return has_slot(walk, base, FRAME_BYTECODES)
               ? if_of_type(walk, member(walk, base, fact(walk, FRAME_BYTECODES)), BYTECODE_TYPE)
               : 0;
}

/* For an interpreted function, or a builtin. The interpreter saves its offset only before a call.
 */
static uint64_t uncompiled_frame(const struct ptap_language_walk *walk,
                                 struct activation activation)
{
    uint64_t bytecodes = frame_bytecodes(walk, activation.base);
    uint64_t saved = ptap_word_at(walk, activation.base + fact(walk, FRAME_BYTECODE_OFFSET));
    if (!bytecodes || (uint32_t)saved || !has_slot(walk, activation.base, FRAME_BYTECODE_OFFSET))
        return place_frame(walk, (struct place){activation.shared, NO_POSITION}, 0);
    int64_t first = fact(walk, BYTECODE_DATA) - 1, offset = (int64_t)(saved >> 32) - first;
    uint64_t live = walk->state[LIVE_BYTECODE_OFFSET] - first;
    if (walk->state[LIVE_FRAME] == activation.base &&
        walk->state[LIVE_BYTECODES] == bytecodes + 1 &&
        live < (uint64_t)integer_at(walk, bytecodes + fact(walk, ARRAY_LENGTH)))
        offset = (int64_t)live;
    return unoptimized_frame(walk, activation.shared, bytecodes, 0, offset);
}

/* Whether `pc` can be in code that V8 has generated, as it runs or when it was built. */
static bool is_generated(const struct ptap_language_walk *walk, uint64_t pc)
{
    const struct ptap_mapping *mapping = ptap_mapping_at(walk->native->image, pc);
    if (mapping && !is_own_file(walk, mapping))
        return false;
    const struct ptap_unwind_rule *rule = ptap_rule_in(mapping, pc);
    return !rule || rule->quick.kind == PTAP_RULE_NONE || rule->is_inferred;
}

/* For code that has no frame pointer of its own. */
static enum ptap_language_step return_to(struct ptap_language_walk *walk, uint64_t frame,
                                         uint64_t pc, uint64_t stack_pointer)
{
    ptap_language_record(walk, frame);
    ptap_language_leave(walk, pc, stack_pointer,
                        walk->native->registers[PTAP_UNWIND_FRAME_POINTER]);
    return PTAP_LANGUAGE_STEPPED;
}

static enum ptap_language_step return_from(struct ptap_language_walk *walk, uint64_t frame,
                                           uint64_t slot)
{
    return return_to(walk, frame, ptap_word_at(walk, slot), slot + WORD);
}

static enum ptap_language_step leave_frame(struct ptap_language_walk *walk, uint64_t frame,
                                           uint64_t base)
{
    uint64_t top = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    uint64_t pc = base - top < MOST_FRAME_SIZE ? ptap_word_at(walk, base + WORD) : 0;
    ptap_language_record(walk, frame);
    if (!pc)
        return PTAP_LANGUAGE_LOST;
    ptap_language_leave(walk, pc, base + 2 * WORD, ptap_word_at(walk, base));
    return PTAP_LANGUAGE_STEPPED;
}

static bool is_interrupted(const struct ptap_language_walk *walk)
{
    return !(walk->native->frame & PTAP_FRAME_RETURNS);
}

static enum ptap_language_step step_optimized(struct ptap_language_walk *walk, struct code code,
                                              uint64_t base, uint64_t pc)
{
    uint64_t frame = optimized_frame(walk, code.object, (int64_t)(pc - code.start),
                                     !is_interrupted(walk), code.kind == fact(walk, MAGLEV_KIND));
    if (!is_interrupted(walk))
        return leave_frame(walk, frame, base);
    uint64_t slot = ptap_v8_slot_outside_frame(walk, code.start);
    uint64_t held = ptap_v8_held_return_address(walk);
    if (held)
        return return_to(walk, frame, held, walk->native->registers[PTAP_UNWIND_STACK_POINTER]);
    return slot ? return_from(walk, frame, slot) : leave_frame(walk, frame, base);
}

/* Baseline code starts by calling a builtin that makes its frame. Until then, only a register knows
   the function. */
static enum ptap_language_step step_baseline(struct ptap_language_walk *walk, struct code code,
                                             struct activation activation, uint64_t pc)
{
    int64_t offset = (int64_t)(pc - code.start) - !is_interrupted(walk);
    uint64_t bytecodes = activation.shared ? frame_bytecodes(walk, activation.base) : 0;
    if (bytecodes && (member(walk, activation.shared, SHARED_DATA) == code.object ||
                      member(walk, code.object, fact(walk, CODE_DATA)) == bytecodes))
        return leave_frame(
            walk, unoptimized_frame(walk, activation.shared, bytecodes, code.object, offset),
            activation.base);
    uint64_t shared = shared_of(walk, object_of(walk, walk->state[LIVE_FUNCTION])), frame = 0;
    if (member(walk, shared, SHARED_DATA) == code.object)
        frame = unoptimized_frame(walk, shared, member(walk, code.object, fact(walk, CODE_DATA)),
                                  code.object, offset);
    return return_from(walk, frame, walk->native->registers[PTAP_UNWIND_STACK_POINTER]);
}

/* Where a builtin that has no frame has its return address, under what it has pushed; or 0. */
static uint64_t find_return_slot(const struct ptap_language_walk *walk, uint64_t base)
{
    uint64_t slot = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    for (unsigned pushed = 0; pushed < MOST_PUSHED_WORDS && slot < base; pushed++, slot += WORD) {
        uint64_t pc = ptap_word_at(walk, slot);
        bool is_value = !(uint32_t)pc || type_of(walk, object_of(walk, pc)) != NO_TYPE;
        if (!is_value && is_generated(walk, pc) && ptap_follows_call(walk->context, pc))
            return slot;
    }
    return 0;
}

/* Whether ptap has found, by following the instructions, that the code has no frame pointer. That
   also covers the assembly language of node's other libraries. */
static bool is_frameless(const struct ptap_language_walk *walk, const struct ptap_mapping *mapping)
{
    const struct ptap_unwind_rule *rule =
        ptap_rule_in(mapping, ptap_frame_inside(walk->native->frame));
    if (!rule || rule->quick.kind != PTAP_RULE_FROM_STACK)
        return false;
    uint64_t slot =
        walk->native->registers[PTAP_UNWIND_STACK_POINTER] + rule->quick.frame_size - WORD;
    return ptap_follows_call(walk->context, ptap_word_at(walk, slot));
}

static enum ptap_language_step step_builtin(struct ptap_language_walk *walk,
                                            struct activation activation)
{
    if (is_interrupted(walk)) {
        uint64_t top = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
        uint64_t held = ptap_v8_held_return_address(walk);
        if (held)
            return return_to(walk, 0, held, top);
        if (top == activation.base)
            return leave_frame(walk, 0, top);
        uint64_t slot = ptap_v8_slot_outside_frame(walk, 0);
        if (!slot && script_of(walk, activation.shared))
            slot = find_return_slot(walk, activation.base);
        if (slot)
            return return_from(walk, 0, slot);
    }
    if (!activation.shared && !activation.is_typed)
        return PTAP_LANGUAGE_PASSED;
    return leave_frame(walk, activation.shared ? uncompiled_frame(walk, activation) : 0,
                       activation.base);
}

static enum ptap_language_step step(struct ptap_language_walk *walk)
{
    const struct ptap_walk *native = walk->native;
    uint64_t pc = ptap_frame_address(native->frame), inside = ptap_frame_inside(native->frame);
    if (!is_generated(walk, inside))
        return PTAP_LANGUAGE_PASSED;
    if (is_interrupted(walk) && native->known & PTAP_BIT(PTAP_V8_BYTECODE_OFFSET)) {
        walk->state[LIVE_FRAME] = native->registers[PTAP_UNWIND_FRAME_POINTER];
        walk->state[LIVE_FUNCTION] = native->registers[PTAP_V8_CALLED_FUNCTION];
        walk->state[LIVE_BYTECODES] = native->registers[PTAP_V8_BYTECODES];
        walk->state[LIVE_BYTECODE_OFFSET] = native->registers[PTAP_V8_BYTECODE_OFFSET];
    }
    const struct ptap_mapping *mapping = ptap_mapping_at(native->image, inside);
    if (is_frameless(walk, mapping))
        return PTAP_LANGUAGE_PASSED;
    struct activation activation = read_activation(walk);
    struct code code = {0};
    /* Under an interrupted function that has yet to make its frame, there may be one of any type.
     */
    if (!mapping && (!activation.is_typed || activation.base == walk->state[LIVE_FRAME]))
        code = find_code(walk, activation.function, activation.shared, inside);
    if (code.kind > fact(walk, BASELINE_KIND))
        return step_optimized(walk, code, activation.base, pc);
    if (code.kind == fact(walk, BASELINE_KIND))
        return step_baseline(walk, code, activation, pc);
    return step_builtin(walk, activation);
}

const struct ptap_language ptap_v8 = {.prepare = prepare, .step = step};
