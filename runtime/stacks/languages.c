/* What all languages have in common: a layout for each file, a cache, and the way into a stack. */
#include "runtime/stacks/languages.h"

#include "runtime/core/format.h"
#include "runtime/core/strings.h"
#include "runtime/stacks/language_frames.h"
#include "runtime/stacks/room.h"

#define CACHE_ENTRIES 32768

static const struct ptap_language *const operations[PTAP_LANGUAGES] = {
    [PTAP_LANGUAGE_PYTHON] = &ptap_python,
    [PTAP_LANGUAGE_HOTSPOT] = &ptap_hotspot,
    [PTAP_LANGUAGE_V8] = &ptap_v8,
};

struct prepared_file {
    struct prepared_file *next;
    const struct ptap_language_table *table;
    uint64_t is_refused;
    char layout[PTAP_LAYOUT_SIZE];
};

struct workspace {
    char scratch[PTAP_LANGUAGE_SCRATCH_SIZE];
    char layout[PTAP_LAYOUT_SIZE];
};

/* All threads and processes share the cache, with no lock. `check` is the key's hash exclusive-or
   the value, so an entry that is half overwritten matches nothing. */
struct cache_entry {
    uint64_t value, check;
};

static struct prepared_file *prepared_files;
static void *cache;

static void warn_of_no_room(struct ptap_context *context)
{
    static uint32_t has_warned;
    if (!__atomic_exchange_n(&has_warned, 1, __ATOMIC_RELAXED))
        ptap_warning(context, "no room for more language frames: some are left out of stacks");
}

/* Two threads may prepare one file at once, to the same effect. */
static PTAP_COLD const struct prepared_file *prepare(struct ptap_language_walk *walk, void *layout)
{
    const struct ptap_language_table *table = walk->mapping->language;
    memset(layout, 0, PTAP_LAYOUT_SIZE);
    enum ptap_readiness readiness = operations[table->language]->prepare(walk, layout);
    if (readiness == PTAP_LANGUAGE_NOT_YET)
        return NULL;
    bool has_cache = ptap_stack_allocate_once(&cache, CACHE_ENTRIES * sizeof(struct cache_entry));
    struct prepared_file *file = has_cache ? ptap_stack_allocate(sizeof *file) : NULL;
    if (!file) {
        warn_of_no_room(walk->context);
        return NULL;
    }
    file->table = table;
    file->is_refused = readiness == PTAP_LANGUAGE_REFUSED;
    memcpy(file->layout, layout, PTAP_LAYOUT_SIZE);
    file->next = __atomic_load_n(&prepared_files, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&prepared_files, &file->next, file, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return file;
}

static const void *layout_for(struct ptap_language_walk *walk, struct workspace *workspace)
{
    const struct prepared_file *file = __atomic_load_n(&prepared_files, __ATOMIC_ACQUIRE);
    while (file && file->table != walk->mapping->language)
        file = file->next;
    file = file ? file : prepare(walk, workspace->layout);
    return file && !file->is_refused ? file->layout : NULL;
}

bool ptap_languages_begin(struct ptap_languages *languages, struct ptap_walk *native,
                          struct ptap_stack *stack)
{
    static struct ptap_state_key key;
    struct workspace *workspace = ptap_state(native->context, &key, sizeof *workspace);
    uint64_t space = ptap_host_fact(native->context, PTAP_FACT_ADDRESS_SPACE);
    languages->count = 0;
    for (unsigned number = 0; workspace && number < PTAP_LANGUAGES; number++) {
        unsigned place = native->image->languages[number];
        if (!place || !operations[number])
            continue;
        struct ptap_language_walk *walk = &languages->walks[languages->count];
        *walk = (struct ptap_language_walk){.context = native->context,
                                            .native = native,
                                            .stack = stack,
                                            .mapping = &native->image->mappings[place - 1],
                                            .scratch = workspace->scratch,
                                            .space =
                                                ptap_stack_mix(0, space * PTAP_LANGUAGES + number)};
        walk->layout = layout_for(walk, workspace);
        languages->operations[languages->count] = operations[number];
        languages->count += walk->layout != NULL;
    }
    return languages->count;
}

void ptap_languages_salvage(struct ptap_languages *languages)
{
    for (unsigned index = 0; index < languages->count; index++)
        if (languages->operations[index]->salvage)
            languages->operations[index]->salvage(&languages->walks[index]);
}

const struct ptap_language_symbol *ptap_language_symbol(const struct ptap_language_walk *walk,
                                                        const char *name)
{
    const struct ptap_language_table *table = walk->mapping->language;
    const char *names = (const char *)(table->symbols + table->count);
    for (uint32_t index = 0; index < table->count; index++)
        if (!ptap_string_compare(names + table->symbols[index].name, name))
            return &table->symbols[index];
    return NULL;
}

enum ptap_readiness ptap_language_refuse(struct ptap_language_walk *walk, const char *format, ...)
{
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    ptap_format_list(reason, sizeof reason, format, arguments);
    va_end(arguments);
    ptap_warning(walk->context, "stacks have no %s frames for %s: %s",
                 ptap_language_name(walk->mapping->language->language), walk->mapping->path,
                 reason);
    return PTAP_LANGUAGE_REFUSED;
}

enum {
    FIRST_HIGH_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED = 0x10000,
    LAST_CHARACTER = 0x10ffff,
    REPLACEMENT_CHARACTER = 0xfffd,
};

static bool is_surrogate(uint32_t character, uint32_t first)
{
    return !((character - first) >> SURROGATE_BITS);
}

/* False if it does not fit whole. */
static bool add_character(struct ptap_frame_text *text, uint32_t character)
{
    if (!character || character > LAST_CHARACTER || is_surrogate(character, FIRST_HIGH_SURROGATE) ||
        is_surrogate(character, FIRST_LOW_SURROGATE))
        character = REPLACEMENT_CHARACTER;
    unsigned more = (character >= 0x80) + (character >= 0x800) + (character >= FIRST_PAIRED);
    if (text->length + more + 1 >= text->size)
        return false;
    text->bytes[text->length++] = (char)((more ? 0xff80 >> more : 0) | character >> 6 * more);
    while (more--)
        text->bytes[text->length++] = (char)(0x80 | (character >> 6 * more & 0x3f));
    return true;
}

static bool copy_text(const struct ptap_language_walk *walk, struct ptap_frame_text *text,
                      uint64_t address, uint64_t count)
{
    size_t room = text->size - text->length - 1, size = count < room ? count : room;
    bool is_read = ptap_host_read(walk->context, text->bytes + text->length, address, size);
    text->length += is_read ? size : 0;
    return is_read;
}

static bool convert_text(const struct ptap_language_walk *walk, struct ptap_frame_text *text,
                         uint64_t address, uint64_t count, unsigned width)
{
    for (uint64_t index = 0, character; index < count; index++) {
        if (!ptap_host_load(walk->context, address + index * width, width, &character))
            return false;
        bool may_pair =
            width == 2 && index + 1 < count && is_surrogate(character, FIRST_HIGH_SURROGATE);
        uint64_t low = may_pair ? ptap_language_load(walk, address + (index + 1) * width, 2) : 0;
        if (is_surrogate(low, FIRST_LOW_SURROGATE)) {
            character = FIRST_PAIRED + ((character - FIRST_HIGH_SURROGATE) << SURROGATE_BITS) +
                        (low - FIRST_LOW_SURROGATE);
            index++;
        }
        if (!add_character(text, character))
            break;
    }
    return true;
}

bool ptap_language_read_text(const struct ptap_language_walk *walk, struct ptap_frame_text *text,
                             uint64_t address, uint64_t count, unsigned width)
{
    bool is_read = width ? convert_text(walk, text, address, count, width)
                         : copy_text(walk, text, address, count);
    text->bytes[text->length] = 0;
    return is_read;
}

uint64_t ptap_language_frame(const struct ptap_language_walk *walk, const char *name,
                             const char *file, uint32_t line, uint64_t inlined_in)
{
    struct ptap_language_record facts = {
        .inlined_in = inlined_in, .line = line, .language = walk->mapping->language->language};
    uint64_t frame = ptap_language_frame_intern(&facts, name, file);
    if (!frame)
        warn_of_no_room(walk->context);
    return frame;
}

uint64_t ptap_language_cache_get(uint64_t hash)
{
    const struct cache_entry *entry = (struct cache_entry *)cache + hash % CACHE_ENTRIES;
    uint64_t value = __atomic_load_n(&entry->value, __ATOMIC_ACQUIRE);
    return (__atomic_load_n(&entry->check, __ATOMIC_RELAXED) ^ value) == hash ? value : 0;
}

void ptap_language_cache_put(uint64_t hash, uint64_t value)
{
    struct cache_entry *entry = (struct cache_entry *)cache + hash % CACHE_ENTRIES;
    __atomic_store_n(&entry->value, value, __ATOMIC_RELEASE);
    __atomic_store_n(&entry->check, hash ^ value, __ATOMIC_RELAXED);
}

void ptap_language_record(struct ptap_language_walk *walk, uint64_t frame)
{
    struct ptap_stack *stack = walk->stack;
    if (stack->count < stack->capacity)
        stack->frames[stack->count++] = frame && !stack->is_native ? frame : walk->native->frame;
}

void ptap_language_leave(struct ptap_language_walk *walk, uint64_t pc, uint64_t stack_pointer,
                         uint64_t frame_pointer)
{
    struct ptap_walk *native = walk->native;
    native->registers[PTAP_UNWIND_PC] = pc;
    native->registers[PTAP_UNWIND_STACK_POINTER] = stack_pointer;
    native->registers[PTAP_UNWIND_FRAME_POINTER] = frame_pointer;
    native->frame = pc | PTAP_FRAME_RETURNS;
    native->known = PTAP_WALK_BASICS;
}

bool ptap_language_insert(struct ptap_language_walk *walk, uint64_t frame)
{
    struct ptap_stack *stack = walk->stack;
    uint64_t *last = &stack->frames[stack->count - 1];
    bool has_room = stack->count < stack->capacity;
    if (has_room)
        stack->frames[stack->count++] = *last;
    *last = frame;
    return has_room;
}
