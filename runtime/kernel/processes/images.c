/* What a process has loaded, from the kernel's own list of its mappings. Nothing announces a change
   to that list, so an image is checked when a handler asks for it: it holds while the amount of
   executable memory is the same and each of its mappings is still there. */
#include "runtime/kernel/processes/images.h"

#include "runtime/kernel/processes/files.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/workers.h"

enum {
    MOST_MAPPINGS =
        (PTAP_RECORD_MAX - sizeof(struct ptap_image_record)) / sizeof(struct ptap_image_entry),
};

struct code_region {
    unsigned long start, end;
    uint64_t offset;
    struct ptap_file *file;
};

struct ptap_counted_image {
    struct rcu_head rcu;
    refcount_t references;
    struct llist_node link; /* once it is kept */
    bool is_kept;
    unsigned long executable_pages;
    unsigned region_count;
    struct code_region *regions; /* they follow the mappings */
    struct ptap_image image;
};

static atomic_t last_image_id;
/* For end probes and timers: the target's last, or else any probed process's. */
static struct ptap_counted_image *own_image;
static int own_image_rank;
static DEFINE_SPINLOCK(own_image_lock);
static LLIST_HEAD(kept_images);
static atomic_long_t kept_bytes;

noinline void ptap_image_put(struct ptap_counted_image *image)
{
    if (refcount_dec_and_test(&image->references))
        kvfree_rcu(image, rcu);
}

static struct ptap_counted_image *share_image(struct ptap_counted_image **holder, spinlock_t *lock)
{
    spin_lock(lock);
    struct ptap_counted_image *image = *holder;
    if (image)
        refcount_inc(&image->references);
    spin_unlock(lock);
    return image;
}

struct ptap_counted_image *ptap_image_share(struct ptap_process *process)
{
    return share_image(&process->image, &process->lock);
}

static void store_image(struct ptap_counted_image **holder, spinlock_t *lock,
                        struct ptap_counted_image *image)
{
    refcount_inc(&image->references);
    spin_lock(lock);
    struct ptap_counted_image *old = xchg(holder, image);
    spin_unlock(lock);
    if (old)
        ptap_image_put(old);
}

/* Those that are kept get no more than a sixteenth of the machine's memory. */
const struct ptap_image *ptap_host_keep_image(const struct ptap_image *wanted)
{
    if (!wanted)
        return NULL;
    struct ptap_counted_image *image = container_of(wanted, struct ptap_counted_image, image);
    size_t size = (char *)(image->regions + image->region_count) - (char *)image;
    if (READ_ONCE(image->is_kept))
        return wanted;
    if (atomic_long_add_return(size, &kept_bytes) / PAGE_SIZE > totalram_pages() / 16 ||
        !refcount_inc_not_zero(&image->references))
        return NULL;
    if (xchg(&image->is_kept, true))
        refcount_dec(&image->references);
    else
        llist_add(&image->link, &kept_images);
    return wanted;
}

void ptap_images_release(void)
{
    struct ptap_counted_image *image, *next;
    llist_for_each_entry_safe(image, next, llist_del_all(&kept_images), link) ptap_image_put(image);
    if (own_image)
        ptap_image_put(own_image);
}

static bool is_code(const struct vm_area_struct *area)
{
    return (area->vm_flags & (VM_EXEC | VM_SHARED)) == VM_EXEC &&
           (area->vm_file ? S_ISREG(file_inode(area->vm_file)->i_mode)
                          : area->vm_start == ptap_machine_vdso(area->vm_mm));
}

static uint64_t file_offset_of(const struct vm_area_struct *area)
{
    return area->vm_file ? (uint64_t)area->vm_pgoff << PAGE_SHIFT : 0;
}

/* The caller holds the address space's lock. */
static bool still_holds(const struct ptap_counted_image *image, struct mm_struct *memory)
{
    if (!image || image->executable_pages != memory->exec_vm)
        return false;
    for (const struct code_region *region = image->regions;
         region < image->regions + image->region_count; region++) {
        const struct vm_area_struct *area = vma_lookup(memory, region->start);
        if (!area || (area->vm_file ? file_inode(area->vm_file) : NULL) != region->file->inode ||
            area->vm_start - file_offset_of(area) != region->start - region->offset)
            return false;
    }
    return true;
}

static struct ptap_counted_image *list_regions(struct mm_struct *memory)
{
    struct vm_area_struct *area;
    unsigned count = 0;
    VMA_ITERATOR(counting, memory, 0);
    for_each_vma(counting, area) count += is_code(area) && count < MOST_MAPPINGS;
    struct ptap_counted_image *image = kvzalloc(
        sizeof *image + count * (sizeof(struct ptap_mapping) + sizeof *image->regions), PTAP_GFP);
    if (!image)
        return NULL;
    refcount_set(&image->references, 1);
    image->executable_pages = memory->exec_vm;
    image->regions = (struct code_region *)(image->image.mappings + count);
    VMA_ITERATOR(listing, memory, 0);
    for_each_vma(listing, area)
    {
        struct ptap_file *file =
            is_code(area) && image->region_count < count ? ptap_file_for(area->vm_file) : NULL;
        if (file)
            image->regions[image->region_count++] =
                (struct code_region){area->vm_start, area->vm_end, file_offset_of(area), file};
    }
    return image;
}

static bool find_bias(const struct code_region *region, uint64_t *bias)
{
    const struct ptap_answer *tables = &region->file->tables;
    for (unsigned index = 0; index < tables->segment_count; index++) {
        const struct ptap_code_segment *segment = &tables->segments[index];
        *bias = region->start - region->offset - (segment->address - segment->offset);
        if (region->offset < segment->offset + segment->size &&
            segment->offset < region->offset + (region->end - region->start))
            return true;
    }
    return false;
}

/* Adds the region's object, unless it has just been added. */
static void add_mapping(struct ptap_image *image, struct ptap_image_record *record,
                        const struct code_region *region)
{
    const struct ptap_answer *tables = &region->file->tables;
    struct ptap_mapping *mapping = &image->mappings[image->mapping_count];
    uint64_t bias;
    if (!find_bias(region, &bias) || (image->mapping_count && mapping[-1].bias == bias &&
                                      mapping[-1].path == tables->path.bytes))
        return;
    *mapping = (struct ptap_mapping){.start = bias + tables->code.start,
                                     .end = bias + tables->code.end,
                                     .bias = bias,
                                     .path = tables->path.bytes,
                                     .identity = tables->identity.bytes,
                                     .unwind = tables->unwind.bytes,
                                     .symbols = tables->symbols.bytes,
                                     .lines = tables->lines.bytes,
                                     .language = tables->language.bytes,
                                     .number = region->file->number};
    record->entries[image->mapping_count++] = (struct ptap_image_entry){
        bias + tables->whole.start, bias + tables->whole.end, bias, region->file->number};
}

/* Returns whether the runner has answered for every file, so that the image is worth keeping. */
static bool await_tables(struct ptap_event *event, struct ptap_counted_image *image)
{
    bool is_complete = true;
    for (unsigned index = 0; index < image->region_count; index++)
        ptap_request_send(&image->regions[index].file->tables_request);
    for (unsigned index = 0; index < image->region_count; index++) {
        struct ptap_file_request *request = &image->regions[index].file->tables_request;
        is_complete &= ptap_request_await(request) || request->state == PTAP_REQUEST_FAILED;
    }
    /* The runner may have found a file to be a copy of one of the module's objects. */
    ptap_process_review(event->process);
    for (unsigned index = 0; index < image->region_count; index++) {
        struct ptap_file *file = image->regions[index].file;
        if (file->object != PTAP_NONE && !READ_ONCE(file->is_armed) && ptap_arming_await())
            WRITE_ONCE(file->is_armed, true);
    }
    return is_complete;
}

/* The record is sent before any other thread can use the image. It bypasses the context's stage,
   in which the handler may be building a stack. */
static void complete_image(struct ptap_event *event, struct ptap_counted_image *image,
                           struct ptap_record *header)
{
    struct ptap_image_record *record = (struct ptap_image_record *)(header + 1);
    bool is_probed = false;
    for (unsigned index = 0; index < image->region_count; index++) {
        const struct code_region *region = &image->regions[index];
        is_probed |= region->file->object != PTAP_NONE;
        if (smp_load_acquire(&region->file->tables_request.state) == PTAP_REQUEST_MET)
            add_mapping(&image->image, record, region);
    }
    ptap_image_find_languages(&image->image);
    record->id = image->image.id = atomic_inc_return(&last_image_id);
    *header = (struct ptap_record){PTAP_RECORD_IMAGE,
                                   struct_size(record, entries, image->image.mapping_count)};
    ptap_host_output(event->context, header, sizeof *header + header->size);
    store_image(&event->process->image, &event->process->lock, image);
    int rank = 2 * is_probed + (event->process->pid == ptap_run.target);
    if (rank >= READ_ONCE(own_image_rank)) {
        WRITE_ONCE(own_image_rank, rank);
        store_image(&own_image, &own_image_lock, image);
    }
}

/* NULL if the process's image still holds, or no better one can be made. */
static struct ptap_counted_image *survey(struct ptap_event *event)
{
    struct mm_struct *memory = event->task == current ? current->mm : get_task_mm(event->task);
    struct ptap_counted_image *image = NULL;
    if (memory && !mmap_read_lock_killable(memory)) {
        image = still_holds(event->image, memory) ? NULL : list_regions(memory);
        mmap_read_unlock(memory);
    }
    if (memory && event->task != current)
        mmput(memory);
    if (image && !await_tables(event, image)) {
        ptap_image_put(image);
        return NULL;
    }
    return image;
}

static void check_image(struct ptap_event *event)
{
    event->image = ptap_image_share(event->process);
    if (event->has_no_memory || !ptap_sleep_begin(event))
        return;
    struct ptap_counted_image *image = survey(event);
    struct ptap_record *header =
        image ? kmalloc(sizeof *header + sizeof(struct ptap_image_record) +
                            image->region_count * sizeof(struct ptap_image_entry),
                        PTAP_GFP)
              : NULL;
    ptap_sleep_end(event);
    if (header) {
        complete_image(event, image, header);
        swap(event->image, image);
    }
    kfree(header);
    if (image)
        ptap_image_put(image);
}

void ptap_image_check(struct ptap_event *event)
{
    if (!event->image)
        check_image(event);
}

noinline void ptap_image_prepare(struct ptap_event *event)
{
    if (!event->process || event->process->launching)
        return;
    rcu_read_lock();
    const struct ptap_counted_image *image = READ_ONCE(event->process->image);
    bool is_stale = !image || (event->task == current && current->mm &&
                               image->executable_pages != current->mm->exec_vm);
    rcu_read_unlock();
    if (is_stale)
        check_image(event);
}

const struct ptap_image *ptap_host_image(struct ptap_context *context)
{
    struct ptap_event *event = ptap_event(context);
    const struct ptap_counted_image *image;
    if (event->mode == PTAP_MODE_ATOMIC) {
        const struct ptap_process *process = ptap_process_of_event(event);
        image = process ? READ_ONCE(process->image) : NULL;
        return image ? &image->image : NULL;
    }
    if (!event->image && event->process)
        check_image(event);
    else if (!event->image)
        event->image = share_image(&own_image, &own_image_lock);
    return event->image ? &event->image->image : NULL;
}
