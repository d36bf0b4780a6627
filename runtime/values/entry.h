/* What a call leaves at its entry for later: the values of @entry, and registers that DWARF refers
   to after they have been overwritten.

   At the entry: ptap_entry_begin(), a put or a failure for each cell, ptap_entry_commit(). At the
   return: ptap_entry_take(), and then gets, which hold until the context's next begin or take. */
#ifndef PTAP_RUNTIME_VALUES_ENTRY_H
#define PTAP_RUNTIME_VALUES_ENTRY_H

#include "runtime/core/context.h"

#define PTAP_ENTRY_LEVELS 4

/* One for each return handler. Define it static and zeroed. */
struct ptap_entry_store {
    char *levels[PTAP_ENTRY_LEVELS];
    uint32_t slot_size;
    bool has_overflowed;
};

/* False if there is no room. A store always has the same number of cells. */
bool ptap_entry_begin(struct ptap_context *context, struct ptap_entry_store *store, unsigned cells);
void ptap_entry_put_long(struct ptap_context *context, unsigned cell, int64_t value);
void ptap_entry_put_string(struct ptap_context *context, unsigned cell, const char *value);
/* A get will raise this error. */
void ptap_entry_put_failure(struct ptap_context *context, unsigned cell, const char *message);
void ptap_entry_commit(struct ptap_context *context);

/* False if the entry of the call that is returning was not seen. */
bool ptap_entry_take(struct ptap_context *context, struct ptap_entry_store *store);
void ptap_entry_get_long(struct ptap_context *context, unsigned cell, int64_t *value);
void ptap_entry_get_string(struct ptap_context *context, unsigned cell, char *const *destination);

/* For a system call, in place of the two whose names these begin with. */
bool ptap_entry_begin_system_call(struct ptap_context *context, struct ptap_entry_store *store,
                                  unsigned cells);
bool ptap_entry_take_system_call(struct ptap_context *context, struct ptap_entry_store *store);

/* The translator writes these before it knows the types. */
#define PTAP_ENTRY_PUT(cell, value)                                                                \
    _Generic(value, int64_t                                                                        \
             : ptap_entry_put_long, default                                                        \
             : ptap_entry_put_string)(context, cell, value)
#define PTAP_ENTRY_GET(cell, result)                                                               \
    _Generic(result, int64_t                                                                       \
             : ptap_entry_get_long, default                                                        \
             : ptap_entry_get_string)(context, cell, &(result))

void ptap_entry_save_register(struct ptap_context *context, unsigned number, uint64_t value);
/* Raises an error if the call began before its entry was probed. */
uint64_t ptap_entry_register(struct ptap_context *context, unsigned number, uint64_t stack_pointer,
                             uint64_t function);

#endif
