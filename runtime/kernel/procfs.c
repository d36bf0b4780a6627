#include "runtime/kernel/procfs.h"

#include "runtime/kernel/handlers/events.h"

#include <linux/module.h>
#include <linux/namei.h>
#include <linux/proc_fs.h>

#define LINKS_FOLDER "systemtap"

static struct {
    struct ptap_control *request;
    enum {
        POST_EMPTY,
        POST_WAITING,
        POST_ANSWERED,
    } state;
    bool succeeded;
} post;

static struct proc_dir_entry *procfs_link;

/* The folder stays, since other modules may have come to use it. */
void ptap_procfs_link(void)
{
    char name[sizeof LINKS_FOLDER "/" + MODULE_NAME_LEN];
    char *folder = ptap_run.configuration.procfs_folder;
    struct path links;
    folder[sizeof ptap_run.configuration.procfs_folder - 1] = '\0';
    if (!*folder)
        return;
    if (kern_path("/proc/" LINKS_FOLDER, 0, &links) == 0)
        path_put(&links);
    else
        proc_mkdir(LINKS_FOLDER, NULL);
    ptap_format(name, sizeof name, LINKS_FOLDER "/%s", THIS_MODULE->name);
    procfs_link = proc_symlink(name, NULL, folder);
}

long ptap_procfs_post(const void __user *from)
{
    if (smp_load_acquire(&post.state) != POST_EMPTY)
        return -EBUSY;
    post.request = post.request ?: kvmalloc(sizeof *post.request, PTAP_GFP);
    if (!post.request)
        return -ENOMEM;
    if (copy_from_user(post.request, from, sizeof *post.request))
        return -EFAULT;
    if (!ptap_control_is_of_procfs(post.request->operation))
        return -EINVAL;
    smp_store_release(&post.state, POST_WAITING);
    wake_up_all(&ptap_run.waits);
    return 0;
}

bool ptap_procfs_is_posted(void)
{
    return smp_load_acquire(&post.state) == POST_WAITING;
}

static void do_posted(struct ptap_context *context)
{
    post.succeeded = ptap_module.control(context, post.request);
}

void ptap_procfs_serve(void)
{
    if (!ptap_procfs_is_posted())
        return;
    post.succeeded = false;
    ptap_event_call(do_posted);
    smp_store_release(&post.state, POST_ANSWERED);
    wake_up_all(&ptap_run.news);
}

bool ptap_procfs_is_answered(void)
{
    return smp_load_acquire(&post.state) == POST_ANSWERED;
}

long ptap_procfs_collect(void __user *to)
{
    if (!ptap_procfs_is_answered())
        return -EAGAIN;
    WRITE_ONCE(post.state, POST_EMPTY);
    return !post.succeeded                                        ? -EINVAL
           : copy_to_user(to, post.request, sizeof *post.request) ? -EFAULT
                                                                  : 0;
}

void ptap_procfs_release(void)
{
    proc_remove(procfs_link);
    kvfree(post.request);
}
