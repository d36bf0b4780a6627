/* The table in which threads find their contexts: see machine/abi/contexts.h. Other threads search
   it while it changes, so an entry is never moved, and no 0 is put before one that is in use. */
#include "arch/aarch64/session/stops.h"
#include "runner/ptrace/threads/machine_keys.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define VACATED 1                           /* in place of a key */
#define SET_THREAD_POINTER_WORD 0xd51bd040U /* msr tpidr_el0, x0 */

enum {
    REGISTER_FIELD = 0x1f,
};

struct entry {
    uint64_t key, thread;
};

_Static_assert(sizeof(struct entry) == PTAP_KEY_ENTRY_SIZE, "the trampoline's entry");

/* All of its bits depend on the id, so that no two spaces have a key in common. */
static uint64_t key_of_space(uint64_t id)
{
    return id * 0x9e3779b97f4a7c15ULL;
}

static uint64_t address_of_space_key(const struct commons *commons)
{
    return commons->base + commons->size + offsetof(struct ptap_private, space_key);
}

/* The entry that has the key; or else the first that is free, or NULL. */
static struct entry *find(const struct commons *commons, uint64_t key)
{
    struct entry *table = (struct entry *)commons->key_table, *vacant = NULL;
    for (size_t index = key >> PTAP_KEY_SHIFT & ((1 << PTAP_KEY_BITS) - 1);
         index < PTAP_KEY_ENTRIES; index++) {
        uint64_t found = SHARED_GET(table[index].key);
        if (found == key)
            return &table[index];
        if (found <= VACATED && !vacant)
            vacant = &table[index];
        if (!found)
            break;
    }
    return vacant;
}

static void enter(const struct commons *commons, uint64_t key, uint64_t context)
{
    struct entry *entry = find(commons, key);
    if (!entry)
        return;
    SHARED_SET(entry->thread, context - PTAP_THREAD_SIZE);
    SHARED_SET(entry->key, key);
}

/* Another thread may have taken the key since, as the child of a vfork does. */
static void take_out(const struct commons *commons, uint64_t key, uint64_t context)
{
    struct entry *entry = key ? find(commons, key) : NULL;
    if (!entry || entry->key != key || entry->thread != context - PTAP_THREAD_SIZE)
        return;
    SHARED_SET(entry->key, VACATED);
    for (; entry >= (struct entry *)commons->key_table && entry->key == VACATED && !entry[1].key;
         entry--)
        SHARED_SET(entry->key, 0);
}

void machine_remove_keys(const struct supervisor *supervisor, struct thread *thread)
{
    take_out(supervisor->commons, thread->keys.present, thread->keys.context);
    take_out(supervisor->commons, thread->keys.coming, thread->keys.context);
    thread->keys = (struct machine_keys){0};
}

static bool has_other_context(const struct thread *thread)
{
    return thread->keys.context != thread->program.context ||
           (thread->keys.context && thread->keys.space != thread->process->space->id);
}

/* The parent in a vfork leaves its key to the child, and takes it back afterwards. */
bool machine_keys_are_due(const struct thread *thread)
{
    if (has_other_context(thread))
        return true;
    if (!thread->keys.context || thread->stop == STOP_VFORK)
        return false;
    return thread->stop == STOP_VFORK_DONE ||
           (thread->registers != REGISTERS_UNREAD &&
            (thread->machine.thread_pointer ^ key_of_space(thread->keys.space)) !=
                thread->keys.present);
}

static void set_thread_pointer(pid_t tid, struct machine *machine, uint64_t value)
{
    if (machine->thread_pointer != value &&
        register_set_write(tid, NT_ARM_TLS, &value, sizeof value))
        machine->thread_pointer = value;
}

void machine_enter_keys(const struct supervisor *supervisor, struct thread *thread)
{
    const struct commons *commons = supervisor->commons;
    const struct space *space = thread->process->space;
    struct machine *machine = &thread->machine;
    uint64_t context = thread->program.context, space_key = key_of_space(space->id);
    if (!machine_is_native(machine))
        return;
    if (!machine_thread_pointer(machine))
        set_thread_pointer(thread->tid, machine, context ? context | PTAP_GIVEN_POINTER : 0);
    if (has_other_context(thread)) {
        machine_remove_keys(supervisor, thread);
        if (!context || pwrite(space->memory, &space_key, sizeof space_key,
                               (off_t)address_of_space_key(commons)) != sizeof space_key)
            return;
    }
    uint64_t key = machine->thread_pointer ^ space_key, coming = thread->keys.coming;
    if (thread->keys.present != key)
        take_out(commons, thread->keys.present, context);
    enter(commons, key, context);
    thread->keys = (struct machine_keys){context, space->id, key, coming == key ? 0 : coming};
}

bool machine_enter_coming_key(const struct supervisor *supervisor, struct thread *thread,
                              uint64_t address)
{
    struct machine_keys *keys = &thread->keys;
    uint32_t word;
    if (!keys->context ||
        pread(thread->process->space->memory, &word, sizeof word, (off_t)address) != sizeof word ||
        (word & ~REGISTER_FIELD) != SET_THREAD_POINTER_WORD ||
        (word & REGISTER_FIELD) == REGISTER_FIELD)
        return false;
    uint64_t pointer =
        ptap_host((struct ptap_context *)keys->context)->registers[word & REGISTER_FIELD];
    if (keys->coming) {
        if (keys->present != keys->coming)
            take_out(supervisor->commons, keys->present, keys->context);
        keys->present = keys->coming;
    }
    keys->coming = pointer ^ key_of_space(keys->space);
    enter(supervisor->commons, keys->coming, keys->context);
    return pointer;
}

/* A process has its creator's thread pointer, and a thread may have the one that that was given. */
void machine_spoil_key(const struct supervisor *supervisor, pid_t tid)
{
    struct machine machine = {0};
    char path[sizeof "/proc/2147483647/mem"];
    if (machine_read(tid, &machine) && !machine_thread_pointer(&machine))
        set_thread_pointer(tid, &machine, 0);
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    int memory = tgkill(tid, tid, 0) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
    uint64_t none = 0, found;
    off_t address = (off_t)address_of_space_key(supervisor->commons);
    if (memory < 0)
        return;
    if (pread(memory, &found, sizeof found, address) == sizeof found && found)
        (void)!pwrite(memory, &none, sizeof none, address);
    close(memory);
}
