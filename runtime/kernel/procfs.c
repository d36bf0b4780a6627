#include "runtime/kernel/procfs.h"

#include "runtime/kernel/handlers/events.h"

#include <linux/namei.h>
#include <linux/proc_fs.h>

#define PROC "/proc/"

struct post {
    struct ptap_control *request;
    enum {
        POST_EMPTY,
        POST_WAITING,
        POST_ANSWERED,
    } state;
    bool succeeded;
};

static struct post runners_post, files_post, *served_post;
static bool are_posts_closed;

/* Its holder has `files_post`. */
static DEFINE_MUTEX(files_mutex);
static DECLARE_WAIT_QUEUE_HEAD(file_waits);
static atomic_t open_files;
static struct proc_dir_entry *files_folder;

struct open_file {
    struct mutex mutex;
    char *text; /* NULL until it is read */
    size_t length;
};

static bool is_waiting(const struct post *post)
{
    return smp_load_acquire(&post->state) == POST_WAITING;
}

static void send_post(struct post *post)
{
    smp_store_release(&post->state, POST_WAITING);
    wake_up_all(&ptap_run.waits);
}

static bool provide_request(struct post *post)
{
    post->request = post->request ?: kvzalloc(sizeof *post->request, PTAP_GFP);
    return post->request;
}

long ptap_procfs_post(const void __user *from)
{
    if (smp_load_acquire(&runners_post.state) != POST_EMPTY)
        return -EBUSY;
    if (!provide_request(&runners_post))
        return -ENOMEM;
    if (copy_from_user(runners_post.request, from, sizeof *runners_post.request))
        return -EFAULT;
    if (!ptap_control_is_of_procfs(runners_post.request->operation))
        return -EINVAL;
    send_post(&runners_post);
    return 0;
}

bool ptap_procfs_is_answered(void)
{
    return smp_load_acquire(&runners_post.state) == POST_ANSWERED;
}

long ptap_procfs_collect(void __user *to)
{
    const struct ptap_control *request = runners_post.request;
    if (!ptap_procfs_is_answered())
        return -EAGAIN;
    WRITE_ONCE(runners_post.state, POST_EMPTY);
    return !runners_post.succeeded                      ? -EINVAL
           : copy_to_user(to, request, sizeof *request) ? -EFAULT
                                                        : 0;
}

bool ptap_procfs_is_posted(void)
{
    return is_waiting(&runners_post) || is_waiting(&files_post);
}

static void do_posted(struct ptap_context *context)
{
    served_post->succeeded = ptap_module.control(context, served_post->request);
}

static void serve_post(struct post *post, struct wait_queue_head *waits)
{
    if (!is_waiting(post))
        return;
    served_post = post;
    post->succeeded = false;
    ptap_event_call(do_posted);
    smp_store_release(&post->state, POST_ANSWERED);
    wake_up_all(waits);
}

void ptap_procfs_serve(void)
{
    serve_post(&runners_post, &ptap_run.news);
    serve_post(&files_post, &file_waits);
}

void ptap_procfs_close(void)
{
    smp_store_release(&are_posts_closed, true);
    wake_up_all(&file_waits);
}

static long await_director(void)
{
    return wait_event_killable(file_waits,
                               !is_waiting(&files_post) || smp_load_acquire(&are_posts_closed))
               ?: is_waiting(&files_post) ? -EIO
                                          : 0;
}

/* The last holder may have been killed while its request waited. */
static long lock_files(void)
{
    long error = mutex_lock_killable(&files_mutex);
    if (!error && (error = await_director()))
        mutex_unlock(&files_mutex);
    return error;
}

static long ask_director(enum ptap_control_operation operation, uint32_t index)
{
    files_post.request->operation = operation;
    files_post.request->index = index;
    send_post(&files_post);
    return await_director() ?: files_post.succeeded ? 0 : -EIO;
}

static bool is_site_for(const struct ptap_site *site, enum ptap_site_kind kind, const char *name)
{
    return site->kind == kind && strcmp(site->name, name) == 0;
}

static const struct ptap_site *site_for(const struct file *file, enum ptap_site_kind kind)
{
    PTAP_EACH_SITE(site)
    if (is_site_for(site, kind, pde_data(file_inode(file))))
        return site;
    return NULL;
}

static long fetch_text(struct open_file *open, const struct ptap_site *site)
{
    const struct ptap_control *answer = files_post.request;
    long error = ask_director(PTAP_CONTROL_READ, site - ptap_module.sites);
    size_t length = answer->number, part = sizeof answer->string;
    char *text = error ? NULL : kvmalloc(length + 1, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
    if (!text)
        return error ?: -ENOMEM;
    for (size_t done = 0; !error && done < length;) {
        memcpy(text + done, answer->string, min(part, length - done));
        if ((done += part) < length)
            error = ask_director(PTAP_CONTROL_READ_ON, done / part);
    }
    kvfree(open->text);
    open->text = text;
    open->length = error ? 0 : length;
    return error;
}

/* The reader's memory can take any time to come in, so no other user waits for that. */
static ssize_t on_file_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
    struct open_file *open = file->private_data;
    long error = 0;
    if (mutex_lock_killable(&open->mutex))
        return -EINTR;
    if ((!open->text || !*position) && !(error = lock_files())) {
        error = fetch_text(open, site_for(file, PTAP_SITE_PROCFS_READ));
        mutex_unlock(&files_mutex);
    }
    error = error ?: simple_read_from_buffer(to, size, position, open->text, open->length);
    mutex_unlock(&open->mutex);
    return error;
}

static long feed_piece(const char *name, const char __user *from, size_t size)
{
    char *bytes = vmemdup_user(from, size);
    long error = PTR_ERR_OR_ZERO(bytes) ?: lock_files();
    bool is_locked = !error;
    PTAP_EACH_SITE(site)
    if (!error && is_site_for(site, PTAP_SITE_PROCFS_WRITE, name)) {
        files_post.request->number = 0;
        ptap_control_add_firing(files_post.request, site - ptap_module.sites, bytes, size);
        error = ask_director(PTAP_CONTROL_FEED, 0);
    }
    if (is_locked)
        mutex_unlock(&files_mutex);
    if (!IS_ERR(bytes))
        kvfree(bytes);
    return error;
}

static ssize_t on_file_write(struct file *file, const char __user *from, size_t size,
                             loff_t *position)
{
    for (size_t done = 0; done < size; done += PTAP_LONGEST_FED) {
        long error = feed_piece(pde_data(file_inode(file)), from + done,
                                min_t(size_t, size - done, PTAP_LONGEST_FED));
        if (error)
            return done ?: error;
    }
    return size;
}

/* The mode does not keep root out. */
static int on_file_open(struct inode *inode, struct file *file)
{
    if ((file->f_mode & FMODE_READ && !site_for(file, PTAP_SITE_PROCFS_READ)) ||
        (file->f_mode & FMODE_WRITE && !site_for(file, PTAP_SITE_PROCFS_WRITE)))
        return -EACCES;
    struct open_file *open = file->private_data = kzalloc(sizeof *open, GFP_KERNEL_ACCOUNT);
    if (!open)
        return -ENOMEM;
    mutex_init(&open->mutex);
    atomic_inc(&open_files);
    return 0;
}

static int on_file_release(struct inode *inode, struct file *file)
{
    struct open_file *open = file->private_data;
    kvfree(open->text);
    kfree(open);
    atomic_dec(&open_files);
    wake_up_all(&file_waits);
    return 0;
}

static bool is_in_proc(const char *path)
{
    struct path found;
    if (kern_path(path, 0, &found) != 0)
        return false;
    path_put(&found);
    return true;
}

/* Makes the folders on the way to `path` that are not there yet. */
static void make_parents(char *path)
{
    for (char *slash = path + strlen(PROC); (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (!is_in_proc(path))
            proc_mkdir(path + strlen(PROC), NULL);
    }
}

static bool make_file(const char *folder, const char *name)
{
    static const struct proc_ops operations = {
        .proc_open = on_file_open,
        .proc_read = on_file_read,
        .proc_write = on_file_write,
        .proc_lseek = default_llseek,
        .proc_release = on_file_release,
    };
    umode_t mode = 0;
    PTAP_EACH_SITE(site)
    if (is_site_for(site, PTAP_SITE_PROCFS_READ, name) ||
        is_site_for(site, PTAP_SITE_PROCFS_WRITE, name))
        mode |= site->spread & 0666;
    char *path = kasprintf(PTAP_GFP, "%s/%s", folder, name);
    if (!path)
        return false;
    make_parents(path);
    /* With no bit at all, the kernel would let everyone read it. */
    bool is_made = is_in_proc(path) || proc_create_data(path + strlen(PROC), mode ?: S_ISVTX, NULL,
                                                        &operations, (void *)name);
    kfree(path);
    return is_made;
}

/* The folder's parent stays, since other modules may have come to use it. */
long ptap_procfs_make_files(void)
{
    char *folder = ptap_run.configuration.procfs_folder;
    folder[sizeof ptap_run.configuration.procfs_folder - 1] = '\0';
    if (!str_has_prefix(folder, PROC))
        return 0;
    make_parents(folder);
    if (is_in_proc(folder))
        return -EEXIST;
    if (!provide_request(&files_post) || !(files_folder = proc_mkdir(folder + strlen(PROC), NULL)))
        return -ENOMEM;
    PTAP_EACH_SITE(site)
    if ((site->kind == PTAP_SITE_PROCFS_READ || site->kind == PTAP_SITE_PROCFS_WRITE) &&
        !make_file(folder, site->name))
        return -ENOMEM;
    return 0;
}

void ptap_procfs_release(void)
{
    ptap_procfs_close();
    wait_event_timeout(file_waits, !atomic_read(&open_files),
                       msecs_to_jiffies(PTAP_PROCFS_LINGERING));
    proc_remove(files_folder);
    kvfree(files_post.request);
    kvfree(runners_post.request);
}
