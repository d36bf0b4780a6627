/* Interned stacks. Each distinct stack is kept once, with the image in which it was taken, and is
   sent to the runner once. Two stacks are the same if they have the same addresses in the same
   files, whatever else has been loaded in between. */
#ifndef PTAP_RUNTIME_STACKS_KNOWN_STACKS_H
#define PTAP_RUNTIME_STACKS_KNOWN_STACKS_H

#include "runtime/stacks/unwind.h"

struct ptap_known_stack {
    struct ptap_known_stack *next;
    uint64_t hash;
    uint64_t key;                   /* the characters of its key */
    uint64_t objects;               /* a hash of the files that its frames lie in */
    const struct ptap_image *image; /* NULL if it could not be kept */
    uint32_t checked_image;         /* the id of the last in which those files were the same */
    uint16_t count;
    bool is_sent, was_repeated;
    int64_t label;                        /* the script's own, or 0 */
    const struct ptap_return_slot *slots; /* once it has come twice in a row, if it has any */
    struct ptap_record header;            /* from here on it is a PTAP_RECORD_STACK_DEFINITION */
    struct ptap_stack_record record;
};

/* NULL if there is no room for another. */
struct ptap_known_stack *ptap_stack_intern(struct ptap_context *context,
                                           const struct ptap_stack *stack);
/* Makes sure that the runner can look the stack's serial number up. False if output was lost. */
bool ptap_stack_introduce(struct ptap_context *context, struct ptap_known_stack *known);

/* A key is a short string that stands for a known stack. */
#define PTAP_STACK_KEY_SIZE 16

/* Two whole words, which is how an array reads its keys: a load that spans two stores is slow. */
static inline void ptap_stack_write_key(const struct ptap_known_stack *known,
                                        char key[PTAP_STACK_KEY_SIZE])
{
    __builtin_memcpy(key, (uint64_t[]){known->key, 0}, PTAP_STACK_KEY_SIZE);
}

/* NULL for any other string. */
struct ptap_known_stack *ptap_stack_of_key(const char *key);

#endif
