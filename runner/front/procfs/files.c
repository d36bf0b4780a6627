#include "runner/front/procfs/files.h"

#include "support/clock.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define CACHE_SECONDS 3600 /* nothing about a file ever changes */
#define FOLDER_MODE (S_IFDIR | 0555)

static struct procfs_files *files_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

static const struct procfs_node *node_of(fuse_req_t request, fuse_ino_t number)
{
    return &files_of(request)->nodes.items[number - 1];
}

static struct text *text_of(const struct fuse_file_info *file)
{
    return (struct text *)(uintptr_t)file->fh;
}

/* 0 if there is none. */
static fuse_ino_t find_node(const struct procfs_files *files, fuse_ino_t parent, const char *name)
{
    VECTOR_EACH (node, &files->nodes)
        if (node->parent == parent && strcmp(node->name, name) == 0)
            return node - files->nodes.items + 1;
    return 0;
}

static struct stat status_of(fuse_req_t request, fuse_ino_t number)
{
    struct timespec start = {files_of(request)->start, 0};
    return (struct stat){.st_ino = number,
                         .st_mode = node_of(request, number)->mode,
                         .st_nlink = 1,
                         .st_uid = geteuid(),
                         .st_gid = getegid(),
                         .st_atim = start,
                         .st_mtim = start,
                         .st_ctim = start};
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct fuse_entry_param entry = {.ino = find_node(files_of(request), parent, name),
                                     .attr_timeout = CACHE_SECONDS,
                                     .entry_timeout = CACHE_SECONDS};
    if (entry.ino)
        entry.attr = status_of(request, entry.ino);
    fuse_reply_entry(request, &entry);
}

static void on_getattr(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    struct stat status = status_of(request, number);
    (void)file;
    fuse_reply_attr(request, &status, CACHE_SECONDS);
}

/* A writer may truncate the file, as in /proc, to no effect. */
static void on_setattr(fuse_req_t request, fuse_ino_t number, struct stat *status, int changes,
                       struct fuse_file_info *file)
{
    (void)status;
    if (changes & (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID))
        fuse_reply_err(request, EPERM);
    else
        on_getattr(request, number, file);
}

static void on_readdir(fuse_req_t request, fuse_ino_t folder, size_t room, off_t done,
                       struct fuse_file_info *file)
{
    char *entries = memory_allocate(room);
    size_t used = 0;
    (void)file;
    for (fuse_ino_t number = done + 1; number <= files_of(request)->nodes.count; number++) {
        const struct procfs_node *node = node_of(request, number);
        struct stat status = status_of(request, number);
        size_t size = node->parent == folder
                          ? fuse_add_direntry(request, entries + used, room - used, node->name,
                                              &status, (off_t)number)
                          : 0;
        if (size > room - used)
            break;
        used += size;
    }
    fuse_reply_buf(request, entries, used);
    free(entries);
}

/* The mode does not keep root out. */
static void on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    const struct procfs_node *node = node_of(request, number);
    struct procfs_files *files = files_of(request);
    if (((file->flags & O_ACCMODE) != O_WRONLY && node->reader == PTAP_NONE) ||
        ((file->flags & O_ACCMODE) != O_RDONLY && !node->writers.count)) {
        fuse_reply_err(request, EACCES);
        return;
    }
    file->direct_io = true;
    file->fh = (uintptr_t)memory_allocate(sizeof(struct text));
    if (fuse_reply_open(request, file) == 0)
        files->open_count++;
    else
        free(text_of(file));
}

static void on_release(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    (void)number;
    files_of(request)->open_count--;
    text_release(text_of(file));
    free(text_of(file));
    fuse_reply_err(request, 0);
}

void procfs_job_answer(struct procfs_job *job, int error)
{
    const struct text *text = job->text;
    if (!job->request)
        return;
    if (error) {
        fuse_reply_err(job->request, error);
    } else if (!text) {
        fuse_reply_write(job->request, job->size);
    } else {
        size_t start = job->offset < text->length ? job->offset : text->length;
        size_t left = text->length - start;
        fuse_reply_buf(job->request, text_string(text) + start,
                       job->size < left ? job->size : left);
    }
    job->request = NULL;
}

static void on_read(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    struct procfs_job job = {request, node_of(request, number), text_of(file), {0}, size,
                             offset,  clock_nanoseconds()};
    if (offset && job.text->bytes)
        procfs_job_answer(&job, 0);
    else
        VECTOR_PUSH(&files_of(request)->jobs, job);
}

static void on_write(fuse_req_t request, fuse_ino_t number, const char *bytes, size_t size,
                     off_t offset, struct fuse_file_info *file)
{
    struct procfs_job job = {request, node_of(request, number), NULL, {0}, size,
                             offset,  clock_nanoseconds()};
    (void)file;
    text_add_bytes(&job.written, bytes, size);
    VECTOR_PUSH(&files_of(request)->jobs, job);
}

/* Returns the last node of the path. */
static struct procfs_node *add_path(struct procfs_files *files, const char *path)
{
    fuse_ino_t number = FUSE_ROOT_ID;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        struct procfs_node node = {memory_format("%.*s", (int)length, path),
                                   number,
                                   path[length] ? FOLDER_MODE : S_IFREG,
                                   PTAP_NONE,
                                   {0}};
        if ((number = find_node(files, node.parent, node.name))) {
            free(node.name);
            continue;
        }
        VECTOR_PUSH(&files->nodes, node);
        number = files->nodes.count;
    }
    return &files->nodes.items[number - 1];
}

struct fuse_session *procfs_files_start(struct procfs_files *files, const struct module *module)
{
    static const struct fuse_lowlevel_ops operations = {.lookup = on_lookup,
                                                        .getattr = on_getattr,
                                                        .setattr = on_setattr,
                                                        .readdir = on_readdir,
                                                        .open = on_open,
                                                        .release = on_release,
                                                        .read = on_read,
                                                        .write = on_write};
    *files = (struct procfs_files){.start = time(NULL)};
    VECTOR_PUSH(&files->nodes, {memory_string(""), 0, FOLDER_MODE, PTAP_NONE, {0}});
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        if (!(MODULE_KIND(site->kind) & MODULE_PROCFS_KINDS))
            continue;
        struct procfs_node *file = add_path(files, site->name);
        file->mode |= site->spread & 0666;
        if (site->kind == PTAP_SITE_PROCFS_READ)
            file->reader = index;
        else
            VECTOR_PUSH(&file->writers, index);
    }
    /* The last word is for root alone. */
    char *words[] = {"ptap", "-ofsname=ptap,subtype=ptap,default_permissions", "-oallow_other"};
    struct fuse_args arguments = FUSE_ARGS_INIT(COUNT_OF(words) - (geteuid() != 0), words);
    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof operations, files);
    fuse_opt_free_args(&arguments);
    return session;
}
