/* The heap: chunks of the kernel's memory, each handed out from the front and kept until the end. A
   kprobe may be inside the allocator, so it takes only from chunks that were made beforehand. */
#include "runtime/kernel/handlers/heap.h"

#include "runtime/kernel/run/workers.h"

#include <linux/llist.h>

struct chunk {
    struct llist_node link;
    size_t size;
    atomic_long_t used;
    char bytes[] __aligned(64);
};

static LLIST_HEAD(chunks);
static struct chunk *open_chunk, *spare_chunk;
static atomic64_t heap_used;
static bool has_drained_machine;

static size_t chunk_size(void)
{
    return (ptap_run.kinds & PTAP_UNSLEEPING_KINDS ? SZ_16M : SZ_256K) - sizeof(struct chunk);
}

/* It leaves the machine a quarter of its memory. */
static struct chunk *make_chunk(size_t size)
{
    if ((long)(size / PAGE_SIZE + totalram_pages() / 4) > si_mem_available() &&
        atomic64_read(&heap_used) + size > SZ_64M) {
        WRITE_ONCE(has_drained_machine, true);
        return NULL;
    }
    struct chunk *chunk = __vmalloc(sizeof *chunk + size, PTAP_GFP | __GFP_ZERO);
    if (chunk) {
        chunk->size = size;
        llist_add(&chunk->link, &chunks);
    }
    return chunk;
}

static struct chunk *make_chunk_in_handler(size_t size)
{
    struct ptap_event *event = ptap_pinned_event();
    if (event && !ptap_sleep_begin(event))
        return NULL;
    struct chunk *chunk = make_chunk(size);
    if (event)
        ptap_sleep_end(event);
    return chunk;
}

static void *cut(struct chunk *chunk, size_t size)
{
    for (long used = chunk ? atomic_long_read(&chunk->used) : 0;
         chunk && size <= chunk->size - used;)
        if (atomic_long_try_cmpxchg(&chunk->used, &used, used + size))
            return chunk->bytes + used;
    return NULL;
}

static void *find_room(size_t size)
{
    void *block = cut(READ_ONCE(open_chunk), size);
    if (!block && size > chunk_size() / 4)
        block = cut(make_chunk_in_handler(size), size);
    while (!block && size <= chunk_size()) {
        struct chunk *next = xchg(&spare_chunk, NULL) ?: make_chunk_in_handler(chunk_size());
        if (!next)
            return cut(READ_ONCE(open_chunk), size);
        smp_store_release(&open_chunk, next);
        block = cut(next, size);
    }
    return block;
}

void *ptap_host_allocate(size_t size)
{
    if (size > ptap_module.heap_size)
        return NULL;
    size = ALIGN(size, 64);
    void *block =
        atomic64_add_return(size, &heap_used) <= ptap_module.heap_size ? find_room(size) : NULL;
    if (!block)
        atomic64_sub(size, &heap_used);
    return block;
}

bool ptap_host_has_drained_machine(void)
{
    return READ_ONCE(has_drained_machine);
}

void ptap_heap_top_up(void)
{
    if (ptap_run.kinds & PTAP_UNSLEEPING_KINDS && ptap_module.heap_size && !READ_ONCE(spare_chunk))
        smp_store_release(&spare_chunk, make_chunk(chunk_size()));
}

void ptap_heap_release(void)
{
    struct chunk *chunk, *next;
    llist_for_each_entry_safe(chunk, next, llist_del_all(&chunks), link)
    {
        vfree(chunk);
        cond_resched();
    }
}
