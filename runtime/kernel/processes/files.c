/* The files that are probed or mapped. What only user space can work out about one, its tables or
   where an instruction begins, is asked of the runner while the thread that needs it waits. */
#include "runtime/kernel/processes/files.h"

#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/output.h"

/* A runner that is stopped holds threads up once, for this long. */
#define RUNNER_PATIENCE (30 * HZ)

static DEFINE_HASHTABLE(files, 8);
static DEFINE_MUTEX(files_lock);
static uint32_t file_count;
static uint64_t table_bytes;

static LIST_HEAD(requests);
static struct ptap_file_request *taken_request;
static bool is_runner_late;

bool ptap_file_has_changed(const struct ptap_file *file)
{
    if (!file->inode)
        return false;
    struct timespec64 modified = ptap_modification_time(file->inode);
    return file->size != i_size_read(file->inode) || !timespec64_equal(&file->modified, &modified);
}

bool ptap_file_has_stale_hooks(const struct ptap_file *file)
{
    const struct ptap_file *other;
    rcu_read_lock();
    hash_for_each_possible_rcu(files, other, link, (unsigned long)file->inode)
    {
        if (other != file && other->inode == file->inode && other->has_hooks)
            break;
    }
    rcu_read_unlock();
    return other;
}

/* No file leaves the table before the run has ended. */
void ptap_files_report_changes(void)
{
    struct ptap_file *file;
    unsigned bucket;
    hash_for_each(files, bucket, file, link)
    {
        if (!READ_ONCE(file->was_refused) || file->was_reported || file->object == PTAP_NONE)
            continue;
        file->was_reported = true;
        ptap_report(PTAP_RECORD_WARNING,
                    "%s has been written to since the run began, so processes that load it from "
                    "now on are not probed; start ptap again",
                    ptap_module.objects[file->object].path);
    }
}

struct ptap_file *ptap_file_known(const struct inode *inode)
{
    struct ptap_file *file;
    rcu_read_lock();
    /* A file that was written again in place is another file. */
    hash_for_each_possible_rcu(files, file, link, (unsigned long)inode)
    {
        if (file->inode == inode && !ptap_file_has_changed(file))
            break;
    }
    rcu_read_unlock();
    return file;
}

uint32_t ptap_object_of(const struct inode *inode)
{
    const struct ptap_file *file = ptap_file_known(inode);
    return file ? file->object : PTAP_NONE;
}

static struct ptap_file *add_file(struct file *opened, struct inode *inode)
{
    struct ptap_file *file = kzalloc(sizeof *file, PTAP_GFP);
    if (!file)
        return NULL;
    file->file = opened ? get_file(opened) : NULL;
    file->inode = inode ? igrab(inode) : NULL;
    file->size = inode ? i_size_read(inode) : 0;
    file->modified = inode ? ptap_modification_time(inode) : (struct timespec64){0};
    file->number = file_count++;
    file->object = PTAP_NONE;
    file->tables_request = (struct ptap_file_request){.file = file, .kind = PTAP_WANTS_TABLES};
    xa_init(&file->return_sites);
    hash_add_rcu(files, &file->link, (unsigned long)inode);
    return file;
}

struct ptap_file *ptap_file_for(struct file *opened)
{
    struct inode *inode = opened ? d_real_inode(file_dentry(opened)) : NULL;
    struct ptap_file *file = ptap_file_known(inode);
    if (file)
        return file;
    mutex_lock(&files_lock);
    file = ptap_file_known(inode) ?: add_file(opened, inode);
    mutex_unlock(&files_lock);
    return file;
}

void ptap_request_send(struct ptap_file_request *request)
{
    if (READ_ONCE(request->state) != PTAP_REQUEST_NEW)
        return;
    mutex_lock(&files_lock);
    if (request->state == PTAP_REQUEST_NEW) {
        request->state = PTAP_REQUEST_ASKED;
        list_add_tail(&request->link, &requests);
    }
    mutex_unlock(&files_lock);
    wake_up(&ptap_run.news);
}

static bool is_answered(const struct ptap_file_request *request)
{
    return smp_load_acquire(&request->state) > PTAP_REQUEST_ASKED;
}

static bool may_await_runner(void)
{
    return ptap_is_running() ||
           (READ_ONCE(ptap_run.fires_finals) && !READ_ONCE(ptap_run.abandoned));
}

bool ptap_request_await(struct ptap_file_request *request)
{
    if (!is_answered(request) && !READ_ONCE(is_runner_late) &&
        !wait_event_killable_timeout(ptap_run.waits, is_answered(request) || !may_await_runner(),
                                     RUNNER_PATIENCE)) {
        WRITE_ONCE(is_runner_late, true);
        ptap_note_timeout();
    }
    return smp_load_acquire(&request->state) == PTAP_REQUEST_MET;
}

bool ptap_has_requests(void)
{
    return !list_empty_careful(&requests);
}

static int open_for_runner(struct file *mapped)
{
    struct file *file =
        dentry_open(ptap_path_of(mapped), O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
    if (IS_ERR(file))
        return PTR_ERR(file);
    int descriptor = get_unused_fd_flags(O_CLOEXEC);
    if (descriptor < 0)
        fput(file);
    else
        fd_install(descriptor, file);
    return descriptor;
}

static void settle_request(bool is_met)
{
    smp_store_release(&taken_request->state, is_met ? PTAP_REQUEST_MET : PTAP_REQUEST_FAILED);
    taken_request = NULL;
    WRITE_ONCE(is_runner_late, false);
    wake_up_all(&ptap_run.waits);
}

long ptap_request_take(struct ptap_request_for_runner __user *to)
{
    while (!taken_request) {
        mutex_lock(&files_lock);
        taken_request = list_first_entry_or_null(&requests, struct ptap_file_request, link);
        if (taken_request)
            list_del(&taken_request->link);
        mutex_unlock(&files_lock);
        if (!taken_request)
            return -EAGAIN;
        struct ptap_request_for_runner request;
        struct file *file = taken_request->file ? taken_request->file->file : NULL;
        memset(&request, 0, sizeof request);
        request.kind = taken_request->kind;
        if (taken_request->file) {
            request.file = taken_request->file->number;
            request.object = taken_request->file->object;
        }
        request.code = taken_request->code;
        request.offset = taken_request->offset;
        request.descriptor = file ? open_for_runner(file) : -1;
        if (!file || request.descriptor >= 0)
            return copy_to_user(to, &request, sizeof request) ? -EFAULT : 0;
        settle_request(false);
    }
    return -EBUSY;
}

/* Tables get no more than an eighth of the machine's memory. A zero byte follows each. */
static bool adopt_bytes(struct ptap_bytes *bytes)
{
    const void __user *from = bytes->bytes;
    bool fits =
        bytes->size < INT_MAX && (table_bytes + bytes->size) / PAGE_SIZE < totalram_pages() / 8;
    char *copy = bytes->size && fits ? kvmalloc(bytes->size + 1, PTAP_GFP) : NULL;
    bytes->bytes = copy;
    if (!copy)
        return !bytes->size;
    table_bytes += bytes->size;
    copy[bytes->size] = 0;
    return !copy_from_user(copy, from, bytes->size);
}

long ptap_request_answer(const struct ptap_answer *answer)
{
    if (!taken_request || answer->segment_count > PTAP_MOST_SEGMENTS)
        return -EINVAL;
    bool is_whole = true;
    if (answer->succeeded && taken_request->kind == PTAP_WANTS_TABLES) {
        struct ptap_answer *tables = &taken_request->file->tables;
        *tables = *answer;
        struct ptap_bytes *parts[] = {&tables->path,    &tables->identity, &tables->unwind,
                                      &tables->symbols, &tables->lines,    &tables->language};
        for (size_t index = 0; index < ARRAY_SIZE(parts); index++)
            is_whole &= adopt_bytes(parts[index]);
    }
    if (answer->succeeded && taken_request->kind == PTAP_WANTS_TEXT) {
        char *text = strndup_user(answer->path.bytes, PTAP_TEXT_SIZE);
        is_whole = !IS_ERR(text);
        taken_request->text = is_whole ? text : NULL;
    }
    settle_request(answer->succeeded && is_whole);
    return is_whole ? 0 : -ENOMEM;
}

static void release_file(struct ptap_file *file)
{
    struct ptap_file_request *request;
    unsigned long offset;
    xa_for_each(&file->return_sites, offset, request) kfree(request);
    xa_destroy(&file->return_sites);
    kvfree(file->tables.path.bytes);
    kvfree(file->tables.identity.bytes);
    kvfree(file->tables.unwind.bytes);
    kvfree(file->tables.symbols.bytes);
    kvfree(file->tables.lines.bytes);
    kvfree(file->tables.language.bytes);
    iput(file->inode);
    if (file->file)
        fput(file->file);
    kfree(file);
}

void ptap_files_release(void)
{
    struct ptap_file *file;
    struct hlist_node *next;
    unsigned bucket;
    hash_for_each_safe(files, bucket, next, file, link) release_file(file);
}
