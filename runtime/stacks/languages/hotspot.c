/* Java's frames, from the HotSpot virtual machine.

   All the code that HotSpot generates lies in its code cache, in blobs. One blob is the
   interpreter, whose frames have a frame pointer and hold their method and its current bytecode. A
   compiled method is a blob called an nmethod. It uses the frame pointer's register for anything,
   but its frames have one size, and a table gives the methods and bytecodes, inlined ones too, at
   each call and safepoint. The other blobs are stubs.

   The offsets come from the tables that libjvm.so exports for debuggers. Its constructors fill
   those in, so they are read from the process. */
#include "machine/runtime/hotspot.h"

#include "runtime/core/strings.h"
#include "runtime/stacks/languages/byte_stream.h"

enum {
    WORD = sizeof(uint64_t),
    MOST_ENTRIES = 8192, /* in a published table */
    MOST_HEAPS = 8,
    MOST_HOPS = 4096,
    FREE_SEGMENT = 0xff,
    MOST_SCOPES = 256,
    MOST_FIELDS = 64,
    MOST_SUPERCLASSES = 8,
    MOST_ARGUMENT_WORDS = 260,
    MOST_CHUNKS = 4096,
    MOST_PUSHED_WORDS = 8,
    MOST_FRAME_SIZE = 1 << 20,
    CALL_STUB_REACH = 256, /* bytes on either side of its call */
    NO_BYTECODE = -2,      /* -1 is the method's entry */
};

enum fact {
    /* The addresses of variables. */
    MAJOR_VERSION,
    CACHE_LOW,
    CACHE_HIGH,
    CACHE_HEAPS,
    INTERPRETER,
    CALL_STUB_RETURN,
    /* The offsets of fields. */
    ARRAY_LENGTH,
    ARRAY_DATA,
    HEAP_MEMORY,
    HEAP_SEGMENT_MAP,
    HEAP_SEGMENT_SHIFT,
    SPACE_LOW,
    SPACE_HIGH,
    QUEUE_START,
    QUEUE_SIZE,
    BLOB_NAME,
    BLOB_HEADER_SIZE,
    BLOB_FRAME_WORDS,
    BLOB_CODE,
    NMETHOD_METHOD,
    NMETHOD_ID,
    NMETHOD_SCOPES,
    NMETHOD_METADATA,
    NMETHOD_POINTS,
    NMETHOD_POINTS_END,
    NMETHOD_DEOPTIMIZER,
    NMETHOD_HANDLE_DEOPTIMIZER,
    NMETHOD_ORIGINAL_PC,
    POINT_OFFSET,
    POINT_SCOPE,
    METHOD_BODY,
    BODY_POOL,
    BODY_WORDS,
    BODY_FLAGS,
    BODY_CODE_SIZE,
    BODY_NAME_INDEX,
    POOL_CLASS,
    POOL_FILE_INDEX,
    CLASS_NAME,
    SYMBOL_HASH,
    SYMBOL_LENGTH,
    SYMBOL_BYTES,
    /* The sizes of types. */
    SIZEOF_BLOCK,
    SIZEOF_NMETHOD,
    SIZEOF_POINT,
    SIZEOF_BODY,
    SIZEOF_POOL,
    /* Constants. */
    HAS_LINES,
    /* Only virtual threads need the rest, and HotSpot 17 has none. */
    REFERENCE_BASE,
    REFERENCE_SHIFT,
    CLASS_BASE,
    CLASS_SHIFT,
    OBJECT_CLASS,
    CLASS_SUPER,
    CLASS_LAYOUT,
    CLASS_POOL,
    CLASS_FIELDS,
    BYTES_DATA,
    FACTS
};

/* A fact that the versions name differently has a row for each name. */
static const struct {
    enum fact fact;
    const char *name;
} published[] = {
    {MAJOR_VERSION, "Abstract_VM_Version::_vm_major_version"},
    {CACHE_LOW, "CodeCache::_low_bound"},
    {CACHE_HIGH, "CodeCache::_high_bound"},
    {CACHE_HEAPS, "CodeCache::_heaps"},
    {INTERPRETER, "AbstractInterpreter::_code"},
    {CALL_STUB_RETURN, "StubRoutines::_call_stub_return_address"},
    {ARRAY_LENGTH, "GrowableArrayBase::_len"},
    {ARRAY_DATA, "GrowableArray<int>::_data"},
    {HEAP_MEMORY, "CodeHeap::_memory"},
    {HEAP_SEGMENT_MAP, "CodeHeap::_segmap"},
    {HEAP_SEGMENT_SHIFT, "CodeHeap::_log2_segment_size"},
    {SPACE_LOW, "VirtualSpace::_low"},
    {SPACE_HIGH, "VirtualSpace::_high"},
    {QUEUE_START, "StubQueue::_stub_buffer"},
    {QUEUE_SIZE, "StubQueue::_buffer_limit"},
    {BLOB_NAME, "CodeBlob::_name"},
    {BLOB_HEADER_SIZE, "CodeBlob::_header_size"},
    {BLOB_FRAME_WORDS, "CodeBlob::_frame_size"},
    {BLOB_CODE, "CodeBlob::_code_begin"},
    {NMETHOD_METHOD, "CompiledMethod::_method"},
    {NMETHOD_ID, "nmethod::_compile_id"},
    {NMETHOD_SCOPES, "CompiledMethod::_scopes_data_begin"},
    {NMETHOD_METADATA, "nmethod::_metadata_offset"},
    {NMETHOD_POINTS, "nmethod::_scopes_pcs_offset"},
    {NMETHOD_POINTS_END, "nmethod::_dependencies_offset"},
    {NMETHOD_DEOPTIMIZER, "CompiledMethod::_deopt_handler_begin"},
    {NMETHOD_HANDLE_DEOPTIMIZER, "CompiledMethod::_deopt_mh_handler_begin"},
    {NMETHOD_ORIGINAL_PC, "nmethod::_orig_pc_offset"},
    {POINT_OFFSET, "PcDesc::_pc_offset"},
    {POINT_SCOPE, "PcDesc::_scope_decode_offset"},
    {METHOD_BODY, "Method::_constMethod"},
    {BODY_POOL, "ConstMethod::_constants"},
    {BODY_WORDS, "ConstMethod::_constMethod_size"},
    {BODY_FLAGS, "ConstMethod::_flags"},
    {BODY_FLAGS, "ConstMethod::_flags._flags"},
    {BODY_CODE_SIZE, "ConstMethod::_code_size"},
    {BODY_NAME_INDEX, "ConstMethod::_name_index"},
    {POOL_CLASS, "ConstantPool::_pool_holder"},
    {POOL_FILE_INDEX, "ConstantPool::_source_file_name_index"},
    {CLASS_NAME, "Klass::_name"},
    {SYMBOL_HASH, "Symbol::_hash_and_refcount"},
    {SYMBOL_LENGTH, "Symbol::_length"},
    {SYMBOL_BYTES, "Symbol::_body"},
    {SIZEOF_BLOCK, "HeapBlock"},
    {SIZEOF_NMETHOD, "nmethod"},
    {SIZEOF_POINT, "PcDesc"},
    {SIZEOF_BODY, "ConstMethod"},
    {SIZEOF_POOL, "ConstantPool"},
    {HAS_LINES, "ConstMethod::_has_linenumber_table"},
    {HAS_LINES, "ConstMethodFlags::_misc_has_linenumber_table"},
    {REFERENCE_BASE, "CompressedOops::_narrow_oop._base"},
    {REFERENCE_SHIFT, "CompressedOops::_narrow_oop._shift"},
    {CLASS_BASE, "CompressedKlassPointers::_narrow_klass._base"},
    {CLASS_SHIFT, "CompressedKlassPointers::_narrow_klass._shift"},
    {OBJECT_CLASS, "oopDesc::_metadata._compressed_klass"},
    {CLASS_SUPER, "Klass::_super"},
    {CLASS_LAYOUT, "Klass::_layout_helper"},
    {CLASS_POOL, "InstanceKlass::_constants"},
    {CLASS_FIELDS, "InstanceKlass::_fieldinfo_stream"},
    {BYTES_DATA, "Array<u1>::_data"},
};

struct layout {
    uint64_t facts[FACTS];
    bool is_known[FACTS];
    uint8_t least_byte; /* in a compressed number: newer versions use no zero bytes */
};

struct scratch {
    char name[1024], file[512];
    struct scope {
        uint64_t method;
        int32_t bytecode;
    } scopes[MOST_SCOPES];
};

_Static_assert(sizeof(struct layout) <= PTAP_LAYOUT_SIZE, "the layout fits");
_Static_assert(sizeof(struct scratch) <= PTAP_LANGUAGE_SCRATCH_SIZE, "the scratch fits");

/* The words of a walk's state. */
enum {
    LOW,
    HIGH,
    INTERPRETER_START,
    INTERPRETER_SIZE,
    /* Of the heap that held the last blob. */
    HEAP_LOW,
    HEAP_SIZE,
    SEGMENT_MAP,
    SEGMENT_SHIFT,
};

static uint64_t fact(const struct ptap_language_walk *walk, enum fact which)
{
    return ((const struct layout *)walk->layout)->facts[which];
}

PTAP_INLINED uint64_t field(const struct ptap_language_walk *walk, uint64_t object, enum fact which,
                            unsigned size)
{
    return ptap_language_load(walk, object + fact(walk, which), size);
}

static uint64_t variable(const struct ptap_language_walk *walk, enum fact which)
{
    return field(walk, walk->mapping->bias, which, WORD);
}

/* The published tables. */

static uint64_t exported(const struct ptap_language_walk *walk, const char *name)
{
    const struct ptap_language_symbol *symbol = ptap_language_symbol(walk, name);
    return symbol ? ptap_word_at(walk, walk->mapping->bias + symbol->address) : 0;
}

/* Where a table is, and the offsets of the columns in each of its entries. */
struct table {
    uint64_t start, stride, name, value;
    unsigned value_size;
    uint64_t member, is_static, address; /* only the table of fields has these */
};

static bool add_string(const struct ptap_language_walk *walk, struct ptap_frame_text *text,
                       uint64_t address)
{
    int64_t length = ptap_host_read_string(walk->context, text->bytes + text->length, address,
                                           text->size - text->length);
    text->length += length < 0 ? 0 : length;
    return length >= 0;
}

static void learn_entry(const struct ptap_language_walk *walk, struct layout *layout,
                        const struct table *table, uint64_t entry, const char *name)
{
    for (size_t row = 0; row < sizeof published / sizeof *published; row++) {
        if (ptap_string_compare(published[row].name, name))
            continue;
        bool is_static = table->member && ptap_language_load(walk, entry + table->is_static, 4);
        layout->is_known[published[row].fact] = true;
        layout->facts[published[row].fact] =
            is_static ? ptap_word_at(walk, entry + table->address) - walk->mapping->bias
                      : ptap_language_load(walk, entry + table->value, table->value_size);
    }
}

/* False if some of it cannot be read. */
static bool learn_table(const struct ptap_language_walk *walk, struct layout *layout,
                        const struct table *table)
{
    struct scratch *scratch = walk->scratch;
    for (unsigned index = 0; index < MOST_ENTRIES && table->stride; index++) {
        uint64_t entry = table->start + index * table->stride, name;
        struct ptap_frame_text text = {scratch->name, sizeof scratch->name, 0};
        if (!ptap_host_load(walk->context, entry + table->name, WORD, &name))
            return false;
        if (!name)
            return true;
        if (!add_string(walk, &text, name))
            return false;
        if (table->member) {
            ptap_frame_add(&text, "::");
            if (!add_string(walk, &text, ptap_word_at(walk, entry + table->member)))
                return false;
        }
        learn_entry(walk, layout, table, entry, text.bytes);
    }
    return false;
}

static bool learn_fields(const struct ptap_language_walk *walk, struct layout *layout)
{
    struct table table = {exported(walk, "gHotSpotVMStructs"),
                          exported(walk, "gHotSpotVMStructEntryArrayStride"),
                          exported(walk, "gHotSpotVMStructEntryTypeNameOffset"),
                          exported(walk, "gHotSpotVMStructEntryOffsetOffset"),
                          WORD,
                          exported(walk, "gHotSpotVMStructEntryFieldNameOffset"),
                          exported(walk, "gHotSpotVMStructEntryIsStaticOffset"),
                          exported(walk, "gHotSpotVMStructEntryAddressOffset")};
    return learn_table(walk, layout, &table);
}

static bool learn_sizes_and_constants(const struct ptap_language_walk *walk, struct layout *layout)
{
    struct table sizes = {.start = exported(walk, "gHotSpotVMTypes"),
                          .stride = exported(walk, "gHotSpotVMTypeEntryArrayStride"),
                          .name = exported(walk, "gHotSpotVMTypeEntryTypeNameOffset"),
                          .value = exported(walk, "gHotSpotVMTypeEntrySizeOffset"),
                          .value_size = WORD};
    struct table constants = {.start = exported(walk, "gHotSpotVMIntConstants"),
                              .stride = exported(walk, "gHotSpotVMIntConstantEntryArrayStride"),
                              .name = exported(walk, "gHotSpotVMIntConstantEntryNameOffset"),
                              .value = exported(walk, "gHotSpotVMIntConstantEntryValueOffset"),
                              .value_size = sizeof(int32_t)};
    return learn_table(walk, layout, &sizes) && learn_table(walk, layout, &constants);
}

/* Whether the machine has made its code cache, and so the library's constructors are done. Each
   walk asks until then, so the place of the answer is kept: in one word, with the file that it is
   for. */
static bool has_started(const struct ptap_language_walk *walk, struct layout *layout)
{
    static uint64_t last;
    uint64_t file = (uintptr_t)walk->mapping->language << 32;
    uint64_t place = __atomic_load_n(&last, __ATOMIC_RELAXED) ^ file;
    if (!place || place >> 32) {
        if (!learn_fields(walk, layout) || !layout->is_known[CACHE_LOW] ||
            layout->facts[CACHE_LOW] >> 32)
            return false;
        place = layout->facts[CACHE_LOW];
        __atomic_store_n(&last, file | place, __ATOMIC_RELAXED);
    }
    return ptap_word_at(walk, walk->mapping->bias + place);
}

static enum ptap_readiness prepare(struct ptap_language_walk *walk, void *memory)
{
    struct layout *layout = memory;
    uint64_t bias = walk->mapping->bias;
    if (!has_started(walk, layout) || !learn_fields(walk, layout) ||
        !learn_sizes_and_constants(walk, layout))
        return PTAP_LANGUAGE_NOT_YET;
    int version = (int)ptap_language_load(walk, bias + layout->facts[MAJOR_VERSION], 4);
    if (version != 17 && version != 21)
        return ptap_language_refuse(walk, "it is HotSpot %d, and ptap knows 17 and 21", version);
    for (size_t row = 0; row < sizeof published / sizeof *published; row++)
        if (!layout->is_known[published[row].fact] && published[row].fact < REFERENCE_BASE)
            return ptap_language_refuse(walk, "it does not publish %s", published[row].name);
    layout->least_byte = version >= 21;
    return PTAP_LANGUAGE_READY;
}

/* The code cache. */

static bool is_generated(struct ptap_language_walk *walk, uint64_t pc)
{
    uint64_t *state = walk->state;
    if (!state[HIGH]) {
        uint64_t queue = variable(walk, INTERPRETER);
        state[LOW] = variable(walk, CACHE_LOW);
        state[HIGH] = variable(walk, CACHE_HIGH);
        state[INTERPRETER_START] = queue ? field(walk, queue, QUEUE_START, WORD) : 0;
        state[INTERPRETER_SIZE] = queue ? field(walk, queue, QUEUE_SIZE, 4) : 0;
    }
    return state[LOW] <= pc && pc < state[HIGH];
}

static bool is_interpreter(const struct ptap_language_walk *walk, uint64_t pc)
{
    return pc - walk->state[INTERPRETER_START] < walk->state[INTERPRETER_SIZE];
}

static bool choose_heap(struct ptap_language_walk *walk, uint64_t pc)
{
    uint64_t heaps = variable(walk, CACHE_HEAPS), count = field(walk, heaps, ARRAY_LENGTH, 4);
    for (unsigned index = 0; index < count && index < MOST_HEAPS; index++) {
        uint64_t heap = ptap_word_at(walk, field(walk, heaps, ARRAY_DATA, WORD) + index * WORD);
        uint64_t memory = heap + fact(walk, HEAP_MEMORY);
        uint64_t low = field(walk, memory, SPACE_LOW, WORD);
        uint64_t size = field(walk, memory, SPACE_HIGH, WORD) - low;
        if (pc - low >= size)
            continue;
        walk->state[HEAP_LOW] = low;
        walk->state[HEAP_SIZE] = size;
        walk->state[SEGMENT_MAP] =
            field(walk, heap + fact(walk, HEAP_SEGMENT_MAP), SPACE_LOW, WORD);
        walk->state[SEGMENT_SHIFT] = field(walk, heap, HEAP_SEGMENT_SHIFT, 4) % 64;
        return true;
    }
    return false;
}

/* A heap has a byte for each of its segments: how far to go back towards the start of the block. */
static uint64_t blob_at(struct ptap_language_walk *walk, uint64_t pc)
{
    const uint64_t *state = walk->state;
    if (pc - state[HEAP_LOW] >= state[HEAP_SIZE] && !choose_heap(walk, pc))
        return 0;
    uint64_t segment = (pc - state[HEAP_LOW]) >> state[SEGMENT_SHIFT], back;
    for (unsigned hop = 0; hop < MOST_HOPS; hop++, segment -= back) {
        if (!ptap_host_load(walk->context, state[SEGMENT_MAP] + segment, 1, &back) ||
            back == FREE_SEGMENT || back > segment)
            break;
        if (!back)
            return state[HEAP_LOW] + (segment << state[SEGMENT_SHIFT]) + fact(walk, SIZEOF_BLOCK);
    }
    return 0;
}

static bool is_nmethod(const struct ptap_language_walk *walk, uint64_t blob)
{
    return field(walk, blob, BLOB_HEADER_SIZE, 4) == fact(walk, SIZEOF_NMETHOD);
}

/* A frame that is to be deoptimized has been given another address to return to. */
static bool is_deoptimizer(const struct ptap_language_walk *walk, uint64_t nmethod, uint64_t pc)
{
    return pc == field(walk, nmethod, NMETHOD_DEOPTIMIZER, WORD) ||
           pc == field(walk, nmethod, NMETHOD_HANDLE_DEOPTIMIZER, WORD);
}

/* Where the frame at `top`, which returns to `pc`, has made its call. */
static uint64_t original_pc(const struct ptap_language_walk *walk, uint64_t nmethod, uint64_t pc,
                            uint64_t top)
{
    return is_deoptimizer(walk, nmethod, pc)
               ? ptap_word_at(walk, top + field(walk, nmethod, NMETHOD_ORIGINAL_PC, 4))
               : pc;
}

/* Methods and lines. */

/* Up to five bytes, each worth 64 times the one before. One below 192 is the last. */
static uint32_t next_number(const struct ptap_language_walk *walk, struct ptap_byte_stream *stream)
{
    uint32_t number = 0, least = ((const struct layout *)walk->layout)->least_byte;
    for (unsigned index = 0; index < 5; index++) {
        uint32_t byte = ptap_stream_next(stream);
        number += (byte - least) << 6 * index;
        if (byte < 192)
            break;
    }
    return number;
}

static uint64_t bytecodes_of(const struct ptap_language_walk *walk, uint64_t body)
{
    return body + fact(walk, SIZEOF_BODY);
}

/* The table follows the bytecodes, and is in no order. Each entry is its difference from the last:
   five bits of bytecode and three of line, or 0xff and two numbers. */
static uint32_t line_of(const struct ptap_language_walk *walk, uint64_t body, int32_t bytecode)
{
    if (bytecode == NO_BYTECODE || !(field(walk, body, BODY_FLAGS, 2) & fact(walk, HAS_LINES)))
        return 0;
    struct ptap_byte_stream stream = {.context = walk->context,
                                      .at = bytecodes_of(walk, body) +
                                            field(walk, body, BODY_CODE_SIZE, 2),
                                      .end = body + field(walk, body, BODY_WORDS, 2) * WORD};
    int64_t start = 0, line = 0, best_start = 0, best_line = 0;
    for (unsigned byte; (byte = ptap_stream_next(&stream));) {
        start += byte == 0xff ? ptap_from_zigzag(next_number(walk, &stream)) : byte >> 3;
        line += byte == 0xff ? ptap_from_zigzag(next_number(walk, &stream)) : byte & 7;
        if (start == (bytecode < 0 ? 0 : bytecode))
            return line;
        if (best_start <= start && start < bytecode) {
            best_start = start;
            best_line = line;
        }
    }
    return best_line;
}

static uint64_t pool_symbol(const struct ptap_language_walk *walk, uint64_t pool, uint64_t index)
{
    return index ? ptap_word_at(walk, pool + fact(walk, SIZEOF_POOL) + index * WORD) : 0;
}

static bool add_symbol(const struct ptap_language_walk *walk, struct ptap_frame_text *text,
                       uint64_t symbol)
{
    uint64_t length = symbol ? field(walk, symbol, SYMBOL_LENGTH, 2) : 0;
    return length &&
           ptap_language_read_text(walk, text, symbol + fact(walk, SYMBOL_BYTES), length, 0);
}

/* A symbol's address, and the random half of its header to tell it from a later one there. */
static uint64_t symbol_identity(const struct ptap_language_walk *walk, uint64_t symbol)
{
    return symbol ^ field(walk, symbol, SYMBOL_HASH, 4) >> 16 << 48;
}

/* As Java prints it: "a/B$$Lambda+0x1f" is "a.B$$Lambda/0x1f". */
static void make_class_name_external(char *name)
{
    for (; *name; name++)
        if (*name == '/')
            *name = '.';
        else if (name[0] == '+' && name[1] == '0' && name[2] == 'x')
            *name = '/';
}

static uint64_t method_frame(const struct ptap_language_walk *walk, struct scope scope,
                             uint64_t inlined_in)
{
    uint64_t body = field(walk, scope.method, METHOD_BODY, WORD);
    uint64_t pool = field(walk, body, BODY_POOL, WORD);
    uint64_t class = field(walk, field(walk, pool, POOL_CLASS, WORD), CLASS_NAME, WORD);
    uint64_t method = pool_symbol(walk, pool, field(walk, body, BODY_NAME_INDEX, 2));
    if (!class || !method)
        return 0;
    uint32_t line = line_of(walk, body, scope.bytecode);
    struct ptap_language_key key = {
        {symbol_identity(walk, class), symbol_identity(walk, method), line}};
    uint64_t frame = inlined_in ? 0 : ptap_language_recall(walk, key);
    if (frame)
        return frame;
    struct scratch *scratch = walk->scratch;
    struct ptap_frame_text name = {scratch->name, sizeof scratch->name, 0};
    struct ptap_frame_text file = {scratch->file, sizeof scratch->file, 0};
    if (!add_symbol(walk, &name, class))
        return 0;
    make_class_name_external(name.bytes);
    ptap_frame_add(&name, ".");
    if (!add_symbol(walk, &name, method))
        return 0;
    bool has_file =
        add_symbol(walk, &file, pool_symbol(walk, pool, field(walk, pool, POOL_FILE_INDEX, 2)));
    frame = ptap_language_frame(walk, name.bytes, has_file ? file.bytes : "", line, inlined_in);
    if (!inlined_in)
        ptap_language_remember(walk, key, frame);
    return frame;
}

/* The first of an nmethod's calls and safepoints that is at `pc` or after it, or 0. The table has
   a guard at each end, whose scope is 0. */
static uint64_t point_from(const struct ptap_language_walk *walk, uint64_t nmethod, uint64_t pc)
{
    uint64_t first = nmethod + field(walk, nmethod, NMETHOD_POINTS, 4);
    uint64_t size = fact(walk, SIZEOF_POINT);
    uint64_t count = (nmethod + field(walk, nmethod, NMETHOD_POINTS_END, 4) - first) / size;
    int64_t offset = (int64_t)(pc - field(walk, nmethod, BLOB_CODE, WORD));
    uint64_t low = 0;
    for (uint64_t high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if ((int32_t)field(walk, first + middle * size, POINT_OFFSET, 4) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? first + low * size : 0;
}

/* A scope is three numbers: the scope of its caller, and its method and bytecode, each plus one. */
static unsigned read_scopes(const struct ptap_language_walk *walk, uint64_t nmethod, uint64_t pc,
                            struct scope *scopes)
{
    uint64_t point = point_from(walk, nmethod, pc);
    uint64_t next = point ? field(walk, point, POINT_SCOPE, 4) : 0;
    uint64_t start = field(walk, nmethod, NMETHOD_SCOPES, WORD);
    uint64_t methods = nmethod + field(walk, nmethod, NMETHOD_METADATA, 4);
    struct ptap_byte_stream stream = {.context = walk->context, .end = UINT64_MAX};
    unsigned count = 0;
    for (; next && count < MOST_SCOPES && !stream.has_failed; count++) {
        stream.at = start + next;
        next = next_number(walk, &stream);
        scopes[count].method =
            ptap_word_at(walk, methods + (next_number(walk, &stream) - 1ULL) * WORD);
        scopes[count].bytecode = (int32_t)(next_number(walk, &stream) - 1);
    }
    return next || stream.has_failed ? 0 : count;
}

/* With a `pc` of 0, the frame of the method as a whole. */
static uint64_t compiled_frame(const struct ptap_language_walk *walk, uint64_t nmethod, uint64_t pc)
{
    struct ptap_language_key key = {{nmethod, pc, field(walk, nmethod, NMETHOD_ID, 4)}};
    uint64_t frame = ptap_language_recall(walk, key);
    if (frame)
        return frame;
    struct scope *scopes = ((struct scratch *)walk->scratch)->scopes;
    unsigned count = pc ? read_scopes(walk, nmethod, pc, scopes) : 0;
    if (!count)
        scopes[count++] = (struct scope){field(walk, nmethod, NMETHOD_METHOD, WORD), NO_BYTECODE};
    do
        frame = method_frame(walk, scopes[--count], frame);
    while (frame && count);
    ptap_language_remember(walk, key, frame);
    return frame;
}

/* A stub is shown as "<vtable chunks>". Its name is a constant of the library's. */
static uint64_t stub_frame(const struct ptap_language_walk *walk, uint64_t blob)
{
    uint64_t address = field(walk, blob, BLOB_NAME, WORD);
    struct ptap_language_key key = {{address}};
    uint64_t frame = ptap_language_recall(walk, key);
    if (frame)
        return frame;
    struct scratch *scratch = walk->scratch;
    struct ptap_frame_text name = {scratch->name, sizeof scratch->name, 0};
    ptap_frame_add(&name, "<");
    if (!add_string(walk, &name, address))
        return 0;
    ptap_frame_add(&name, ">");
    frame = ptap_language_frame(walk, name.bytes, "", 0, 0);
    ptap_language_remember(walk, key, frame);
    return frame;
}

/* Leaving a frame. */

struct caller {
    uint64_t pc, stack_pointer, frame_pointer;
};

static bool is_continuation_stub(const struct ptap_language_walk *walk, uint64_t blob)
{
    static const char wanted[] = "StubRoutines (continuation";
    char name[sizeof wanted - 1];
    return ptap_host_read(walk->context, name, field(walk, blob, BLOB_NAME, WORD), sizeof name) &&
           !memcmp(name, wanted, sizeof name);
}

/* Whether some frame could return to `pc`. The interpreter's return addresses follow no call. */
static bool is_return_address(struct ptap_language_walk *walk, uint64_t pc)
{
    if (!is_generated(walk, pc))
        return ptap_mapping_at(walk->native->image, pc) && ptap_follows_call(walk->context, pc);
    if (is_interpreter(walk, pc))
        return true;
    uint64_t blob = blob_at(walk, pc);
    return blob && (ptap_follows_call(walk->context, pc) ||
                    (is_nmethod(walk, blob) ? is_deoptimizer(walk, blob, pc)
                                            : is_continuation_stub(walk, blob)));
}

/* For a frame that has the return address at `slot`, and has left the frame pointer alone. */
static struct caller caller_at(const struct ptap_language_walk *walk, uint64_t slot)
{
    return (struct caller){ptap_word_at(walk, slot), slot + WORD,
                           walk->native->registers[PTAP_UNWIND_FRAME_POINTER]};
}

/* For one that has saved the frame pointer at `base`, just below the return address. */
static struct caller caller_above(const struct ptap_language_walk *walk, uint64_t base)
{
    return (struct caller){ptap_word_at(walk, base + WORD), base + 2 * WORD,
                           ptap_word_at(walk, base)};
}

static enum ptap_language_step leave(struct ptap_language_walk *walk, uint64_t frame,
                                     struct caller caller)
{
    ptap_language_record(walk, frame);
    if (!caller.pc)
        return PTAP_LANGUAGE_LOST;
    ptap_language_leave(walk, caller.pc, caller.stack_pointer, caller.frame_pointer);
    return PTAP_LANGUAGE_STEPPED;
}

static bool is_interrupted(const struct ptap_language_walk *walk)
{
    return !(walk->native->frame & PTAP_FRAME_RETURNS);
}

static bool is_in_stack(const struct ptap_language_walk *walk, uint64_t address)
{
    return address % WORD == 0 &&
           address - walk->native->registers[PTAP_UNWIND_STACK_POINTER] < MOST_FRAME_SIZE;
}

/* The interpreter. */

/* Which of the bytecodes of the interpreted frame at `base` lies at `address`, or NO_BYTECODE. */
static int32_t bytecode_at(const struct ptap_language_walk *walk, uint64_t base, uint64_t address)
{
    uint64_t body =
        field(walk, ptap_word_at(walk, base + PTAP_HOTSPOT_METHOD_AT), METHOD_BODY, WORD);
    uint64_t offset = address - bytecodes_of(walk, body);
    return body && offset < field(walk, body, BODY_CODE_SIZE, 2) ? (int32_t)offset : NO_BYTECODE;
}

static int32_t saved_bytecode(const struct ptap_language_walk *walk, uint64_t base)
{
    return bytecode_at(walk, base, ptap_word_at(walk, base + PTAP_HOTSPOT_BYTECODE_AT));
}

static uint64_t live_register(const struct ptap_language_walk *walk, unsigned number)
{
    bool is_live = is_interrupted(walk) && walk->native->known & PTAP_BIT(number);
    return is_live ? walk->native->registers[number] : 0;
}

/* The caller, if the interpreter has been interrupted before it has a frame pointer for the method
   that it enters. The frame pointer's register may then be that of a frame much further out. */
static struct caller caller_of_entry(struct ptap_language_walk *walk)
{
    uint64_t stack_pointer = live_register(walk, PTAP_HOTSPOT_CALLER_STACK);
    if (!is_in_stack(walk, stack_pointer))
        return (struct caller){0};
    uint64_t top = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    struct caller caller = caller_at(walk, top);
    caller.stack_pointer = stack_pointer;
    if (caller.frame_pointer - top < stack_pointer - top)
        return (struct caller){0};
    if (!is_generated(walk, caller.pc))
        caller.pc = live_register(walk, PTAP_HOTSPOT_RETURN_ADDRESS);
    return is_generated(walk, caller.pc) && is_return_address(walk, caller.pc) ? caller
                                                                               : (struct caller){0};
}

static enum ptap_language_step step_interpreted(struct ptap_language_walk *walk, uint64_t pc)
{
    uint64_t top = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    uint64_t base = walk->native->registers[PTAP_UNWIND_FRAME_POINTER];
    struct caller caller = caller_of_entry(walk);
    if (caller.pc || !is_in_stack(walk, base))
        return leave(walk, stub_frame(walk, blob_at(walk, pc)), caller);
    caller = caller_above(walk, base);
    /* The callee's locals lie between its return address and the caller's frame. */
    caller.stack_pointer = top <= base + PTAP_HOTSPOT_CALLER_STACK_AT
                               ? ptap_word_at(walk, base + PTAP_HOTSPOT_CALLER_STACK_AT)
                               : live_register(walk, PTAP_HOTSPOT_CALLER_STACK);
    if (!is_generated(walk, caller.pc) || !is_in_stack(walk, caller.stack_pointer))
        caller.pc = 0;
    if (top > base + PTAP_HOTSPOT_BYTECODE_AT || !caller.pc)
        return leave(walk, stub_frame(walk, blob_at(walk, pc)), caller);
    if (walk->stack->is_native)
        return leave(walk, 0, caller);
    struct scope scope = {ptap_word_at(walk, base + PTAP_HOTSPOT_METHOD_AT), NO_BYTECODE};
    if (is_interrupted(walk))
        scope.bytecode = bytecode_at(walk, base, live_register(walk, PTAP_HOTSPOT_BYTECODE));
    if (scope.bytecode == NO_BYTECODE)
        scope.bytecode = saved_bytecode(walk, base);
    return leave(walk, method_frame(walk, scope, 0), caller);
}

/* Compiled methods and stubs. */

/* The caller, if the code stands before its frame is made or after it is gone. */
static struct caller caller_without_frame(struct ptap_language_walk *walk, uint64_t pc)
{
    uint64_t top = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    struct caller caller = {0};
    if (ptap_hotspot_lacks_frame(top))
        caller = caller_at(walk, top);
    else if (is_interrupted(walk) && ptap_hotspot_has_bare_frame(walk, pc))
        caller = caller_above(walk, top);
    return caller.pc && is_return_address(walk, caller.pc) ? caller : (struct caller){0};
}

/* Code may have pushed a few words beyond its frame, as around a call to a stub. */
static struct caller caller_by_size(struct ptap_language_walk *walk, uint64_t blob, uint64_t pc,
                                    unsigned most_pushed)
{
    uint64_t size = field(walk, blob, BLOB_FRAME_WORDS, 4) * WORD;
    uint64_t base = walk->native->registers[PTAP_UNWIND_STACK_POINTER] + size - 2 * WORD;
    if (size < 2 * WORD || size > MOST_FRAME_SIZE)
        return (struct caller){0};
    for (unsigned pushed = 0; pushed <= most_pushed; pushed++, base += WORD) {
        bool is_certain = !pushed && !is_interrupted(walk);
        struct caller caller =
            is_interrupted(walk) && ptap_hotspot_is_saving_frame_pointer(walk, pc)
                ? caller_at(walk, base + WORD)
                : caller_above(walk, base);
        if (is_generated(walk, caller.pc) && (is_certain || is_return_address(walk, caller.pc)))
            return caller;
    }
    return (struct caller){0};
}

static enum ptap_language_step step_compiled(struct ptap_language_walk *walk, uint64_t nmethod,
                                             uint64_t pc)
{
    struct caller caller = caller_without_frame(walk, pc);
    uint64_t point = 0;
    if (!caller.pc) {
        caller = caller_by_size(walk, nmethod, pc, MOST_PUSHED_WORDS);
        /* A point is the end of its instruction, which the interrupted one has yet to reach. */
        point = original_pc(walk, nmethod, pc, walk->native->registers[PTAP_UNWIND_STACK_POINTER]);
        point += point == pc && is_interrupted(walk);
    }
    return leave(walk, walk->stack->is_native ? 0 : compiled_frame(walk, nmethod, point), caller);
}

/* Native code calls Java through the call stub, which keeps its arguments in its frame. */
static bool is_call_stub_frame(struct ptap_language_walk *walk, uint64_t base)
{
    return is_generated(walk, ptap_word_at(walk, base + PTAP_HOTSPOT_ENTRY_POINT_AT)) &&
           ptap_word_at(walk, base + PTAP_HOTSPOT_CALL_WRAPPER_AT) - base < MOST_FRAME_SIZE;
}

/* A stub that has made no frame pointer of its own may have an interpreted frame's, or that of the
   call stub. Frames would be missed on the way there. */
static struct caller caller_by_frame_pointer(struct ptap_language_walk *walk, bool is_call_stub)
{
    uint64_t base = walk->native->registers[PTAP_UNWIND_FRAME_POINTER];
    if (!is_in_stack(walk, base))
        return (struct caller){0};
    struct caller caller = caller_above(walk, base);
    if (caller.pc == PTAP_HOTSPOT_BARRIER_COOKIE) {
        caller.pc = ptap_word_at(walk, caller.stack_pointer);
        caller.stack_pointer += WORD;
    }
    bool is_own = is_generated(walk, caller.pc) ? saved_bytecode(walk, base) == NO_BYTECODE
                                                : is_call_stub || !is_call_stub_frame(walk, base);
    return is_own && is_return_address(walk, caller.pc) ? caller : (struct caller){0};
}

/* For a stub that has only pushed some registers. */
static struct caller caller_under_pushes(struct ptap_language_walk *walk, uint64_t blob)
{
    uint64_t top = walk->native->registers[PTAP_UNWIND_STACK_POINTER];
    for (unsigned pushed = 0; pushed <= MOST_PUSHED_WORDS; pushed++) {
        struct caller caller = caller_at(walk, top + pushed * WORD);
        if (is_generated(walk, caller.pc) && is_return_address(walk, caller.pc) &&
            (!pushed || blob_at(walk, ptap_direct_callee(walk->context, caller.pc)) == blob))
            return caller;
    }
    return (struct caller){0};
}

/* An adapter between compiled and interpreted code keeps its stack pointer in a register while it
   calls the virtual machine. */
static struct caller caller_of_adapter(struct ptap_language_walk *walk)
{
    struct ptap_walk *native = walk->native;
    if (!(native->known & PTAP_BIT(PTAP_HOTSPOT_CALLER_STACK))) {
        native->lacked_register = true;
        return (struct caller){0};
    }
    uint64_t slot = native->registers[PTAP_HOTSPOT_CALLER_STACK];
    struct caller caller = is_in_stack(walk, slot) ? caller_at(walk, slot) : (struct caller){0};
    return is_generated(walk, caller.pc) && is_return_address(walk, caller.pc) ? caller
                                                                               : (struct caller){0};
}

static struct caller caller_of_stub(struct ptap_language_walk *walk, uint64_t blob, uint64_t pc)
{
    bool is_top = is_interrupted(walk);
    struct caller caller = is_top ? caller_without_frame(walk, pc) : (struct caller){0};
    if (!caller.pc)
        caller = caller_by_size(walk, blob, pc, 0);
    if (!caller.pc)
        caller = caller_by_frame_pointer(walk, false);
    if (!caller.pc && is_top)
        caller = caller_under_pushes(walk, blob);
    if (!caller.pc && is_top)
        caller = caller_of_entry(walk);
    return caller.pc ? caller : caller_of_adapter(walk);
}

/* Virtual threads. One that is resumed gets only its innermost frames back from Java's heap, and
   those return to a barrier: a stub that fetches the next. The others are still in a list of
   chunks, which hangs from the thread's continuation. HotSpot does not publish where Java's objects
   have their fields, so those are looked up by name. */

#define CONTINUATION "jdk/internal/vm/Continuation"

static bool symbol_is(const struct ptap_language_walk *walk, uint64_t symbol, const char *wanted)
{
    char bytes[64];
    struct ptap_frame_text text = {bytes, sizeof bytes, 0};
    return add_symbol(walk, &text, symbol) && !ptap_string_compare(bytes, wanted);
}

static uint64_t expand(const struct ptap_language_walk *walk, uint64_t address, enum fact base,
                       enum fact shift)
{
    uint64_t narrow = ptap_language_load(walk, address, 4);
    return narrow
               ? variable(walk, base) + (narrow << field(walk, walk->mapping->bias, shift, 4) % 32)
               : 0;
}

/* The object's class or superclass of that name, or 0. */
static uint64_t class_named(const struct ptap_language_walk *walk, uint64_t object,
                            const char *name)
{
    uint64_t class = expand(walk, object + fact(walk, OBJECT_CLASS), CLASS_BASE, CLASS_SHIFT);
    for (unsigned left = MOST_SUPERCLASSES; class && left; left--) {
        if (symbol_is(walk, field(walk, class, CLASS_NAME, WORD), name))
            return class;
        class = field(walk, class, CLASS_SUPER, WORD);
    }
    return 0;
}

/* 0 if there is none. The list starts with two counts. A field has a name, a type, an offset and
   two sets of flags, and then a number for each of three flags in the second. */
static uint64_t offset_of(const struct ptap_language_walk *walk, uint64_t class, const char *name)
{
    enum {
        FLAGS_WITH_NUMBERS = 0x15
    };
    struct ptap_language_key key = {{class, (uintptr_t)name}};
    uint64_t offset = ptap_language_recall(walk, key), pool = field(walk, class, CLASS_POOL, WORD);
    if (offset)
        return offset;
    struct ptap_byte_stream stream = {.context = walk->context,
                                      .at = field(walk, class, CLASS_FIELDS, WORD) +
                                            fact(walk, BYTES_DATA),
                                      .end = UINT64_MAX};
    uint32_t count = next_number(walk, &stream);
    next_number(walk, &stream);
    for (uint32_t index = 0; index < count && index < MOST_FIELDS; index++) {
        uint64_t symbol = pool_symbol(walk, pool, next_number(walk, &stream));
        next_number(walk, &stream);
        offset = next_number(walk, &stream);
        if (!stream.has_failed && symbol_is(walk, symbol, name)) {
            ptap_language_remember(walk, key, offset);
            return offset;
        }
        next_number(walk, &stream);
        for (uint32_t flags = next_number(walk, &stream) & FLAGS_WITH_NUMBERS; flags;
             flags &= flags - 1)
            next_number(walk, &stream);
    }
    return 0;
}

static uint64_t integer_field(const struct ptap_language_walk *walk, uint64_t object,
                              uint64_t class, const char *name)
{
    return ptap_language_load(walk, object + offset_of(walk, class, name), 4);
}

static uint64_t reference_at(const struct ptap_language_walk *walk, uint64_t address,
                             bool is_narrow)
{
    return is_narrow ? expand(walk, address, REFERENCE_BASE, REFERENCE_SHIFT)
                     : ptap_word_at(walk, address);
}

/* In a chunk, an interpreted frame has its pointers as distances in words. */
static uint64_t relative_at(const struct ptap_language_walk *walk, uint64_t base, int offset)
{
    return base + ptap_word_at(walk, base + offset) * WORD;
}

/* Records the frames from `top` to `end`. False if they are not what they should be, as when the
   collector has moved the chunk meanwhile. */
static bool record_frozen(struct ptap_language_walk *walk, uint64_t top, uint64_t end)
{
    for (uint64_t whole_top = top;
         top + 2 * WORD < end && walk->stack->count < walk->stack->capacity;) {
        uint64_t pc = ptap_word_at(walk, top - WORD), frame = 0;
        uint64_t blob = is_generated(walk, pc) ? blob_at(walk, pc) : 0;
        if (blob && is_interpreter(walk, pc)) {
            uint64_t base = relative_at(walk, top - 2 * WORD, 0);
            frame = method_frame(walk,
                                 (struct scope){ptap_word_at(walk, base + PTAP_HOTSPOT_METHOD_AT),
                                                saved_bytecode(walk, base)},
                                 0);
            whole_top = relative_at(walk, base, PTAP_HOTSPOT_CALLER_STACK_AT);
            top = relative_at(walk, base, PTAP_HOTSPOT_LOCALS_AT) + WORD < end ? base + 2 * WORD
                                                                               : end;
        } else if (blob && is_nmethod(walk, blob)) {
            frame = compiled_frame(walk, blob, original_pc(walk, blob, pc, whole_top));
            top = whole_top += field(walk, blob, BLOB_FRAME_WORDS, 4) * WORD;
        }
        if (!frame)
            return false;
        ptap_language_record(walk, frame);
    }
    return true;
}

/* Later updates of HotSpot 21 keep the end of the frames, and earlier ones the words beyond it. */
static bool record_chunk(struct ptap_language_walk *walk, uint64_t chunk, uint64_t class)
{
    uint64_t start = chunk + (field(walk, class, CLASS_LAYOUT, 4) & -WORD);
    uint64_t end = offset_of(walk, class, "argsize")
                       ? integer_field(walk, chunk, class, "size") -
                             integer_field(walk, chunk, class, "argsize")
                       : integer_field(walk, chunk, class, "bottom");
    return record_frozen(walk, start + integer_field(walk, chunk, class, "sp") * WORD,
                         start + end * WORD);
}

/* Two references lie side by side in a continuation, which tells how wide they are. */
static bool record_continuation(struct ptap_language_walk *walk, uint64_t continuation)
{
    uint64_t class = class_named(walk, continuation, CONTINUATION);
    uint64_t tail = class ? offset_of(walk, class, "tail") : 0;
    if (!tail)
        return false;
    bool is_narrow = tail - offset_of(walk, class, "child") < WORD;
    uint64_t chunk = reference_at(walk, continuation + tail, is_narrow);
    for (unsigned left = MOST_CHUNKS; chunk && left; left--) {
        class = class_named(walk, chunk, "jdk/internal/vm/StackChunk");
        if (!class || !record_chunk(walk, chunk, class))
            return false;
        chunk = reference_at(walk, chunk + offset_of(walk, class, "parent"), is_narrow);
    }
    return !chunk;
}

static uint64_t continuation_frame(const struct ptap_language_walk *walk, const char *name)
{
    return ptap_language_frame(walk, name, "Continuation.java", 0, 0);
}

/* Frames are then in both places. */
static bool is_freezing(const struct ptap_language_walk *walk)
{
    uint64_t yield = continuation_frame(walk, "jdk.internal.vm.Continuation.doYield");
    for (uint32_t index = 0; index < walk->stack->count; index++)
        if (walk->stack->frames[index] == yield)
            return true;
    return false;
}

static uint64_t continuation_at(const struct ptap_language_walk *walk, uint64_t base)
{
    return ptap_word_at(walk, base + PTAP_HOTSPOT_CONTINUATION_AT);
}

/* The frame pointer of the method through which the thread was entered, or 0. Its frame is the
   next on the stack, beyond the last one's arguments. */
static uint64_t find_entry(struct ptap_language_walk *walk)
{
    uint64_t base =
        walk->native->registers[PTAP_UNWIND_STACK_POINTER] - PTAP_HOTSPOT_CONTINUATION_AT;
    for (unsigned left = MOST_ARGUMENT_WORDS; left; left--, base += WORD) {
        uint64_t pc = caller_above(walk, base).pc;
        if (is_generated(walk, pc) && is_return_address(walk, pc) &&
            class_named(walk, continuation_at(walk, base), CONTINUATION))
            return base;
    }
    return 0;
}

static enum ptap_language_step step_over_barrier(struct ptap_language_walk *walk, uint64_t blob)
{
    uint64_t base = walk->stack->is_native || is_freezing(walk) ? 0 : find_entry(walk);
    if (!base || !record_continuation(walk, continuation_at(walk, base)))
        return leave(walk, stub_frame(walk, blob), (struct caller){0});
    return leave(walk, continuation_frame(walk, "jdk.internal.vm.Continuation.enterSpecial"),
                 caller_above(walk, base));
}

static enum ptap_language_step step(struct ptap_language_walk *walk)
{
    uint64_t pc = ptap_frame_address(walk->native->frame);
    if (!is_generated(walk, pc))
        return PTAP_LANGUAGE_PASSED;
    if (is_interpreter(walk, pc))
        return step_interpreted(walk, pc);
    uint64_t blob = blob_at(walk, pc);
    if (!blob)
        return leave(walk, 0, (struct caller){0});
    if (is_nmethod(walk, blob))
        return step_compiled(walk, blob, pc);
    uint64_t from_call = pc - variable(walk, CALL_STUB_RETURN);
    struct caller caller = {0};
    if (!from_call || (is_interrupted(walk) && from_call + CALL_STUB_REACH < 2 * CALL_STUB_REACH))
        caller = caller_by_frame_pointer(walk, true);
    if (!caller.pc && !is_continuation_stub(walk, blob))
        caller = caller_of_stub(walk, blob, pc);
    else if (!caller.pc && !is_interrupted(walk) && !ptap_follows_call(walk->context, pc))
        return step_over_barrier(walk, blob);
    return leave(walk, stub_frame(walk, blob), caller);
}

const struct ptap_language ptap_hotspot = {.prepare = prepare, .step = step};
