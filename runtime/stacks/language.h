/* What a language fills in to have its own frames in a stack, and what it may use. A language is
   one file in languages/, and one row in binary/unwind/language_table.c, which says how to know its
   ELF file and which of that file's symbols it needs.

   All of this runs in a handler, while the thread stands still and other threads do not. So any
   read may fail or give rubbish, and every loop needs a bound. */
#ifndef PTAP_RUNTIME_STACKS_LANGUAGE_H
#define PTAP_RUNTIME_STACKS_LANGUAGE_H

#include "runtime/stacks/frame_text.h"
#include "runtime/stacks/room.h"
#include "runtime/stacks/unwind_walk.h"

enum {
    PTAP_LAYOUT_SIZE = 2048,
    PTAP_LANGUAGE_SCRATCH_SIZE = 8192,
    PTAP_LANGUAGE_STATE_WORDS = 8,
};

/* One language's part in one walk. */
struct ptap_language_walk {
    struct ptap_context *context;
    struct ptap_walk *native;           /* stands at the frame that is to be recorded next */
    struct ptap_stack *stack;           /* if it `is_native`, no frame needs a name */
    const struct ptap_mapping *mapping; /* of the language's ELF file */
    const void *layout;
    void *scratch;  /* PTAP_LANGUAGE_SCRATCH_SIZE bytes, which last until the operation returns */
    uint64_t space; /* tells this process's cache entries from those of others */
    uint64_t state[PTAP_LANGUAGE_STATE_WORDS]; /* the language's own; zero when a walk starts */
};

enum ptap_readiness {
    PTAP_LANGUAGE_READY,
    PTAP_LANGUAGE_NOT_YET, /* the process has yet to set up what it publishes: ask again */
    PTAP_LANGUAGE_REFUSED, /* see ptap_language_refuse() */
};

enum ptap_language_step {
    PTAP_LANGUAGE_PASSED,  /* the native unwinder is to record this frame and leave it */
    PTAP_LANGUAGE_STEPPED, /* the language has done both */
    PTAP_LANGUAGE_ENDED,   /* it has recorded the frame, which is the outermost */
    PTAP_LANGUAGE_LOST,    /* it has recorded the frame, whose caller is unknown */
};

struct ptap_language {
    /* Fills in a zeroed layout of at most PTAP_LAYOUT_SIZE bytes. All processes that load the file
       share the layout, so an address in it is less the mapping's bias. */
    enum ptap_readiness (*prepare)(struct ptap_language_walk *walk, void *layout);
    /* Is asked at every frame, innermost first, while the stack has room for one more. */
    enum ptap_language_step (*step)(struct ptap_language_walk *walk);
    /* May be NULL. Once the stack has broken, it records the frames that it knows to be further
       out. */
    void (*salvage)(struct ptap_language_walk *walk);
};

extern const struct ptap_language ptap_python, ptap_hotspot, ptap_v8;

/* For prepare(). */

/* One of the symbols that the language's row asks for, or NULL if the file lacks it. */
const struct ptap_language_symbol *ptap_language_symbol(const struct ptap_language_walk *walk,
                                                        const char *name);
/* Warns that the file's stacks have only native frames, and why. */
enum ptap_readiness ptap_language_refuse(struct ptap_language_walk *walk, const char *format, ...)
    PTAP_PRINTF_LIKE(2, 3);

/* For step(). */

/* The unsigned number of 1, 2, 4 or 8 bytes at `address`; 0 if it cannot be read. */
PTAP_INLINED uint64_t ptap_language_load(const struct ptap_language_walk *walk, uint64_t address,
                                         unsigned size)
{
    uint64_t value;
    return ptap_host_load(walk->context, address, size, &value) ? value : 0;
}

static inline uint64_t ptap_word_at(const struct ptap_language_walk *walk, uint64_t address)
{
    return ptap_language_load(walk, address, sizeof(uint64_t));
}

/* Adds `count` characters of the target's to `text`, in UTF-8. Each takes `width` bytes there: 1
   for Latin-1, 2 for UTF-16, 4 for UTF-32. A width of 0 copies bytes that are UTF-8 already. */
bool ptap_language_read_text(const struct ptap_language_walk *walk, struct ptap_frame_text *text,
                             uint64_t address, uint64_t count, unsigned width);

/* The frame that stands for this line of this function, in any process and for the whole run; 0 if
   there is no room for another. `file` may be "" and `line` 0. `inlined_in` is 0, or the frame of
   the call that the compiler has replaced with this function's code. */
uint64_t ptap_language_frame(const struct ptap_language_walk *walk, const char *name,
                             const char *file, uint32_t line, uint64_t inlined_in);

/* A cache of words, such as frames, for each process. It may forget any. A code object can die and
   leave its address to another, so a key must also hold something that tells the two apart. */
struct ptap_language_key {
    uint64_t words[3];
};

PTAP_INLINED uint64_t ptap_language_hash(const struct ptap_language_walk *walk,
                                         struct ptap_language_key key)
{
    return ptap_stack_mix(walk->space, key.words[0] * 0xbf58476d1ce4e5b9ULL +
                                           key.words[1] * 0x94d049bb133111ebULL + key.words[2]);
}

uint64_t ptap_language_cache_get(uint64_t hash);
void ptap_language_cache_put(uint64_t hash, uint64_t value);

/* 0 if nothing is remembered. */
PTAP_INLINED uint64_t ptap_language_recall(const struct ptap_language_walk *walk,
                                           struct ptap_language_key key)
{
    return ptap_language_cache_get(ptap_language_hash(walk, key));
}

PTAP_INLINED void ptap_language_remember(const struct ptap_language_walk *walk,
                                         struct ptap_language_key key, uint64_t value)
{
    ptap_language_cache_put(ptap_language_hash(walk, key), value);
}

/* For compiled code: records the frame at which the walk stands as `frame`, or as its address if
   that is 0 or the stack is native. */
void ptap_language_record(struct ptap_language_walk *walk, uint64_t frame);
/* Moves the walk to the caller, to which the frame returns at `pc`. */
void ptap_language_leave(struct ptap_language_walk *walk, uint64_t pc, uint64_t stack_pointer,
                         uint64_t frame_pointer);
/* For an interpreter that is a native function: puts `frame` just inside the frame that was
   recorded last. False once the stack is full. */
bool ptap_language_insert(struct ptap_language_walk *walk, uint64_t frame);

#endif
