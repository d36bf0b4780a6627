#include "runner/binding/job.h"

#include "support/file.h"
#include "support/install/cache.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define KIND "binding"

/* A build id can be forged, so the very file counts too. */
static struct digest key_of(const struct binding_job *job, const struct module *module,
                            struct binary *binary)
{
    struct digest key = binary_cache_key(binary);
    struct stat file = {0};
    fstat(binary_descriptor(binary), &file);
    const uint64_t facts[] = {file.st_dev, file.st_ino, file.st_ctim.tv_sec, file.st_ctim.tv_nsec,
                              job->explains};
    digest_add_bytes(&key, facts, sizeof facts);
    digest_add(&key, binary_path(binary));
    digest_add(&key, getenv("DEBUGINFOD_URLS") ?: "");
    VECTOR_EACH (pattern, &job->patterns) {
        digest_add(&key, module->patterns[*pattern].owner);
        digest_add(&key, module->patterns[*pattern].request);
    }
    return key;
}

static _Noreturn void work(const struct binding_job *job, const struct module *module,
                           struct binary *binary, pid_t task)
{
    struct text bytes = {0};
    bool is_lasting = true;
    struct digest key = key_of(job, module, binary);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "ptap-binder");
    struct binder *binder = binder_new(binary, task);
    VECTOR_EACH (pattern, &job->patterns) {
        size_t start = bytes.length;
        binder_bind(binder, &module->patterns[*pattern], job->explains, &bytes);
        const struct binding *binding = (const struct binding *)(bytes.bytes + start);
        is_lasting &= !binding->needs_others;
    }
    if (is_lasting)
        cache_put(KIND, key, bytes.bytes, bytes.length);
    _exit(!file_write_descriptor(job->file, bytes.bytes, bytes.length));
}

void binding_job_start(struct binding_job *job, const struct module *module, struct binary *binary,
                       pid_t task)
{
    struct cache_entry entry;
    job->file = -1;
    if (cache_get(KIND, key_of(job, module, binary), &entry)) {
        text_add_bytes(&job->bytes, entry.bytes, entry.size);
        cache_release(&entry);
        return;
    }
    job->file = memfd_create("ptap-binding", MFD_CLOEXEC);
    pid_t child = job->file < 0 ? -1 : fork();
    if (child == 0)
        work(job, module, binary, task);
    job->child = child > 0 ? child : 0;
}

bool binding_job_finish(struct binding_job *job)
{
    if (job->file >= 0 && lseek(job->file, 0, SEEK_SET) == 0)
        file_read_descriptor(job->file, &job->bytes);
    size_t end = 0, count = 0;
    for (; count < job->patterns.count && end + sizeof(struct binding) <= job->bytes.length;
         count++)
        end += ((const struct binding *)(job->bytes.bytes + end))->size;
    return count == job->patterns.count && end == job->bytes.length;
}

void binding_job_release(struct binding_job *job)
{
    if (job->child)
        kill(job->child, SIGKILL);
    if (job->patterns.count && job->file >= 0)
        close(job->file);
    VECTOR_RELEASE(&job->patterns);
    text_release(&job->bytes);
    *job = (struct binding_job){0};
}
