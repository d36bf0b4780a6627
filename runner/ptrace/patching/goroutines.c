/* Where preempted goroutines will go on. Go's signal handler makes it look as if the interrupted
   instruction had called runtime.asyncPreempt, so that address lies a few frames up the goroutine's
   stack. Those frames' sizes change with Go's version, and so any word near there is taken for it.
 */
#include "runner/ptrace/patching/goroutines.h"

#include "binary/unwind/resumptions.h"
#include "machine/patch/scan.h"
#include "runner/ptrace/patching/canvas.h"
#include "runner/ptrace/space/memory.h"

#include <string.h>

enum {
    MOST_GOROUTINES = 1 << 24,
};

/* How runtime.g has begun since Go 1.4. */
struct goroutine {
    uint64_t stack_low, stack_high, unused[5], sp, pc;
};

struct slice {
    uint64_t items, count, capacity;
};

void goroutines_search_stack(const struct space *space, const struct mapping *mapping, uint64_t sp,
                             addresses *found)
{
    uint64_t words[SCAN_PREEMPTION_WORDS];
    size_t count = space_read_some(space, sp, words, sizeof words) / sizeof *words;
    for (size_t index = 0; index < count; index++)
        if (mapping_has(mapping, words[index]))
            VECTOR_PUSH(found, words[index]);
}

static void search_list(const struct space *space, const struct mapping *mapping, struct slice list,
                        addresses *found)
{
    struct canvas pointers = {.space = space}, records = {.space = space};
    struct goroutine goroutine;
    for (uint64_t index = 0, address; index < list.count; index++) {
        const uint8_t *bytes =
            canvas_view(&pointers, list.items + index * sizeof address, sizeof address);
        if (bytes)
            memcpy(&address, bytes, sizeof address);
        if (!bytes || !(bytes = canvas_view(&records, address, sizeof goroutine)))
            break;
        memcpy(&goroutine, bytes, sizeof goroutine);
        if (goroutine.sp >= goroutine.stack_low && goroutine.sp < goroutine.stack_high &&
            mapping_has(mapping, goroutine.pc) &&
            binary_is_in_preemption(mapping->object->binary, goroutine.pc - mapping->bias))
            goroutines_search_stack(space, mapping, goroutine.sp, found);
    }
    canvas_finish(&pointers);
    canvas_finish(&records);
}

void goroutines_search(const struct space *space, const struct mapping *mapping, addresses *found)
{
    struct slice list;
    VECTOR_EACH (address, &mapping->object->goroutine_lists)
        if (space_read(space, mapping->bias + *address, &list, sizeof list) &&
            list.count <= list.capacity && list.capacity <= MOST_GOROUTINES)
            search_list(space, mapping, list, found);
}
