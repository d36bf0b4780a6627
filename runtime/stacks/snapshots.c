/* Copies the registers and the top of the stack into a record. */
#include "runtime/stacks/snapshots.h"

#include "runtime/core/output.h"

enum {
    WORD = sizeof(uint64_t),
    HEADER_SIZE = sizeof(struct ptap_stack_record) + sizeof(struct ptap_snapshot),
};

_Static_assert(HEADER_SIZE + PTAP_MOST_SNAPSHOT_BYTES < PTAP_RECORD_MAX, "it is one record");

/* No stack reaches past its thread's control block, or its process's arguments. */
static uint64_t bytes_above(struct ptap_context *context, uint64_t address)
{
    uint64_t size = ptap_host_fact(context, PTAP_FACT_ARGUMENTS) - address, block;
    if (ptap_host_thread_pointer(context, &block) && block - address < size)
        size = block - address;
    return size;
}

/* Returns how many bytes could be read. */
static size_t copy_pages(struct ptap_context *context, uint8_t *to, uint64_t address, size_t size)
{
    size_t done = 0;
    for (size_t piece; done < size; done += piece) {
        piece = PTAP_PAGE_SIZE - (address + done) % PTAP_PAGE_SIZE;
        piece = piece < size - done ? piece : size - done;
        if (!ptap_host_read(context, to + done, address + done, piece))
            break;
    }
    return done;
}

/* In the midst of a function, rules can point below the stack pointer. */
static void copy_stack(struct ptap_context *context, struct ptap_snapshot *snapshot, size_t most)
{
    uint64_t top = snapshot->registers[PTAP_SP] & -(uint64_t)WORD, unused;
    bool is_midway = snapshot->kind != PTAP_SITE_ENTRY && snapshot->kind != PTAP_SITE_RETURN;
    size_t below = is_midway && most > 2 * (size_t)PTAP_RED_ZONE &&
                           ptap_host_load(context, top - PTAP_RED_ZONE, WORD, &unused)
                       ? PTAP_RED_ZONE
                       : 0;
    uint64_t size = bytes_above(context, top - below);
    snapshot->address = top - below;
    snapshot->size = copy_pages(context, snapshot->stack, snapshot->address,
                                (size < most ? size : most) & -(uint64_t)WORD);
}

/* The runner has the files, but not what a process has generated. */
static void copy_code(struct ptap_context *context, const struct ptap_image *image,
                      struct ptap_snapshot *snapshot)
{
    uint64_t pc = snapshot->registers[PTAP_PC];
    if (ptap_mapping_at(image, pc))
        return;
    copy_pages(context, snapshot->code, pc - 1, 1);
    copy_pages(context, snapshot->code + 1, pc, sizeof snapshot->code - 1);
}

static void copy_registers(struct ptap_context *context, const struct ptap_stack_start *start,
                           struct ptap_snapshot *snapshot)
{
    if (!start) {
        snapshot->kind = ptap_host(context)->site->kind;
        memcpy(snapshot->registers, ptap_host(context)->registers, sizeof snapshot->registers);
        return;
    }
    snapshot->kind = PTAP_SITE_KINDS;
    if (PTAP_HAS_LINK_REGISTER)
        snapshot->registers[PTAP_UNWIND_LINK] = start->link;
    snapshot->registers[PTAP_PC] = start->pc;
    snapshot->registers[PTAP_SP] = start->stack_pointer;
    snapshot->registers[PTAP_FP] = start->frame_pointer;
}

static void warn_of_languages(struct ptap_context *context, const struct ptap_image *image)
{
    static uint32_t has_warned[PTAP_LANGUAGES];
    for (unsigned number = 0; number < PTAP_LANGUAGES; number++)
        if (image->languages[number] &&
            !__atomic_exchange_n(&has_warned[number], 1, __ATOMIC_RELAXED))
            ptap_warning(context,
                         "stacks have no %s frames for %s: they are not in a snapshot, so leave "
                         "out --unwind=snapshot",
                         ptap_language_name(number),
                         image->mappings[image->languages[number] - 1].path);
}

void *ptap_stage_snapshot(struct ptap_context *context, const struct ptap_stack_start *start,
                          enum ptap_stack_style style, size_t most, size_t event_size)
{
    struct ptap_stack_start user;
    if (!ptap_find_start(context, &start, &user))
        return NULL;
    size_t room = PTAP_RECORD_MAX - HEADER_SIZE - event_size;
    most = most < room ? most : room;
    const struct ptap_image *image = ptap_host_image(context);
    if (image && image->has_languages)
        warn_of_languages(context, image);
    struct ptap_stack_record *record =
        ptap_output_reserve(context, HEADER_SIZE + most + event_size);
    struct ptap_snapshot *snapshot = (struct ptap_snapshot *)record->frames;
    *record = (struct ptap_stack_record){.image = image ? image->id : 0,
                                         .style = style,
                                         .pid = ptap_host_fact(context, PTAP_FACT_PID)};
    *snapshot = (struct ptap_snapshot){.most_frames = ptap_limits.backtrace};
    copy_registers(context, start, snapshot);
    copy_code(context, image, snapshot);
    copy_stack(context, snapshot, most);
    ptap_output_commit(context, PTAP_RECORD_SNAPSHOT, HEADER_SIZE + snapshot->size + event_size);
    return snapshot->stack + snapshot->size;
}
