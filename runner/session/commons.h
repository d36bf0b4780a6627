/* The commons: the one mapping that ptap's processes and every traced process share, at one address
   in all of them. In order it holds room for each thread's steps, the module, its heap, the output
   ring, the timers, a slot for each process, tables, tallies, and a slot for each thread. It is
   sparse: a page costs memory once it is used, and the slots that no thread has needed lie past the
   end of the file, where nothing can fill them. Each process's private memory follows it. */
#ifndef PTAP_RUNNER_SESSION_COMMONS_H
#define PTAP_RUNNER_SESSION_COMMONS_H

#include "runner/session/module.h"
#include "support/proc/task.h"

#include <sys/types.h>

struct commons {
    int descriptor;
    bool is_mapped; /* in this process */
    uint64_t base, size;
    uint64_t private_size; /* with the code cache, which is its last part */
    uint64_t code_cache, code_cache_size;
    uint8_t *steps; /* code for the targets, which only here can be written */
    struct ptap_user_host *host;
    struct ptap_module *about;
    struct ptap_site *sites; /* if the module has patterns, with room for more */
    uint64_t *counts;        /* of their hits */
    size_t site_room;
    uint8_t *heap;
    uint64_t heap_size;
    struct ptap_status *status;
    struct ptap_probe_state *probe_states;
    uint8_t *ring;
    uint64_t ring_size;
    struct ptap_timer *timers; /* the helper's, which its successor goes on with */
    struct ptap_process *processes;
    struct ptap_tallies tallies;
    uint8_t *slots;
    uint64_t slot_size, stack_size;
    uint32_t slot_count; /* for threads, and as many for processes */
    uint32_t provided_slots;
    uint64_t *key_table; /* see machine/abi/contexts.h */
    uint8_t *tables;
    uint64_t tables_size, tables_used;
};

/* The first slots are the helper's. */
enum {
    SLOT_OWN, /* begin and end handlers; also its process slot */
    SLOT_TIMERS,
    SLOT_PASS_THROUGH, /* for threads that get none: it turns every site off */
    SLOT_FIRST_FREE,
};

enum {
    COMMONS_STEP_SIZE = 512,
};

/* For the module: a random address in a stretch that programs, sanitized ones too, leave free. */
uint64_t commons_choose_base(void);
/* The module's base, or another if that would make its commons meet what one of the processes has
   in that stretch, such as the commons of another run. */
uint64_t commons_find_base(const struct module *module, uint64_t ring_size, bool thrifty,
                           const struct pids *processes);
bool commons_may_have_been_at(uint64_t address);

/* A `ring_size` of 0 is the default. `thrifty` keeps the mapping small, for a process whose address
   space is limited. `created` is -1, or the descriptor of the commons that another process has
   just created from the same arguments, which is taken over. */
bool commons_create(struct commons *commons, struct module *module, uint64_t ring_size,
                    bool thrifty, int created, struct failure *failure);
/* Also for one that is zeroed, or that could not be created. */
void commons_release(struct commons *commons);
/* Frees the memory of the heap and the ring, for a run that is over. */
void commons_discard_results(struct commons *commons);

/* Makes the file long enough for a thread's slot. */
bool commons_provide_slot(struct commons *commons, uint32_t slot);
struct ptap_context *commons_context(const struct commons *commons, uint32_t slot);
/* Makes a slot ready for a thread. `was_abandoned` says that its last thread abandoned it in a
   handler, so that its memory must be cleared. */
struct ptap_thread *commons_open_slot(struct commons *commons, uint32_t slot,
                                      struct ptap_process *process, bool was_abandoned);
/* Whether `address` is on that slot's handler stack. */
bool commons_on_stack(const struct commons *commons, uint32_t slot, uint64_t address);

/* A copy among the tables, or NULL if they are full. */
void *commons_add_table(struct commons *commons, const void *bytes, size_t size);

void commons_free_locks(struct commons *commons, const struct module *module, uint32_t slot);

/* Futexes. A negative time is no limit. */
void commons_wait(uint32_t *word, uint32_t value, int64_t nanoseconds);
void commons_wake(uint32_t *word);
/* Puts the calling thread's id in the word, which the kernel marks when that thread dies, however
   it dies. A thread can hold only one. */
bool commons_hold(uint32_t *word);

#define SHARED_GET(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define SHARED_SET(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)

static inline void commons_rouse_timers(const struct commons *commons)
{
    __atomic_fetch_add(&commons->host->timer_bell, 1, __ATOMIC_SEQ_CST);
    commons_wake(&commons->host->timer_bell);
}

#endif
