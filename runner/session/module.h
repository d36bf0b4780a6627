/* A built module: read from its file, checked, and laid out for the address at which it will lie.
   This copy is the runner's own; nothing here can be changed by a target. */
#ifndef PTAP_RUNNER_SESSION_MODULE_H
#define PTAP_RUNNER_SESSION_MODULE_H

#include "abi/user/shared.h"
#include "runtime/host/scopes.h"
#include "support/arena.h"
#include "support/failure.h"

#include <libelf.h>

struct module {
    uint64_t base;
    uint8_t *image;
    size_t size;                 /* of the image, in whole pages */
    size_t code_size;            /* its first pages, which are executable and not writable */
    uint64_t host_address;       /* of ptap_user_host */
    struct ptap_module about;    /* its pointers are addresses from `base` on */
    struct ptap_landmarks marks; /* likewise */
    /* Tables that point into `image`, as do their strings. Handlers stay addresses. */
    struct ptap_object *objects;
    struct ptap_scope *scopes;
    struct ptap_range *ranges;
    struct ptap_site *sites;
    struct ptap_probe *probes;
    struct ptap_global *globals;
    struct ptap_pattern *patterns;
    struct ptap_site *models;
    /* The sites that are bound at run time follow the `about.site_count` that it was built with. */
    uint32_t site_total, site_promised, site_room;
    struct arena bindings;  /* what those and the patterns refer to */
    uint64_t about_address; /* of ptap_module */
    struct ptap_hits hits;  /* if there are patterns */
    struct ptap_fixup *fixups;
    size_t fixup_count;
    uint32_t site_kinds; /* a bit for each kind that it has */
    bool is_kernel;      /* a .ko: the image only describes it, and no code in it can run here */
};

#define MODULE_TABLE_NEEDS                                                                         \
    (PTAP_NEEDS_UNWIND | PTAP_NEEDS_SYMBOLS | PTAP_NEEDS_LINES | PTAP_NEEDS_IMAGE)

#define MODULE_KIND(kind) (1U << (kind))
#define MODULE_CODE_KINDS                                                                          \
    (MODULE_KIND(PTAP_SITE_ENTRY) | MODULE_KIND(PTAP_SITE_STATEMENT) |                             \
     MODULE_KIND(PTAP_SITE_RETURN))
/* Those that lie in an object. */
#define MODULE_FILE_KINDS (MODULE_CODE_KINDS | MODULE_KIND(PTAP_SITE_DATA))
#define MODULE_TRACE_KINDS (MODULE_KIND(PTAP_SITE_ITRACE) | MODULE_KIND(PTAP_SITE_BTRACE))
#define MODULE_SYSCALL_KINDS                                                                       \
    (MODULE_KIND(PTAP_SITE_SYSCALL) | MODULE_KIND(PTAP_SITE_SYSCALL_RETURN))
#define MODULE_PROCFS_KINDS                                                                        \
    (MODULE_KIND(PTAP_SITE_PROCFS_READ) | MODULE_KIND(PTAP_SITE_PROCFS_WRITE))
#define MODULE_OWN_KINDS                                                                           \
    (PTAP_FED_KINDS | MODULE_KIND(PTAP_SITE_BEGIN) | MODULE_KIND(PTAP_SITE_END) |                  \
     MODULE_KIND(PTAP_SITE_ERROR) | MODULE_KIND(PTAP_SITE_TIMER) | MODULE_KIND(PTAP_SITE_SUMMARY))

struct module_file {
    int descriptor;
    Elf *elf; /* NULL if libelf can make nothing of it */
};

bool module_file_open(struct module_file *file, const char *path, struct failure *failure);
void module_file_close(const struct module_file *file);

/* Makes the image of one kind of file, and calls module_describe(). */
typedef bool module_reader(struct module *module, Elf *elf, struct failure *failure);
/* The reader for modules of the user runtime. */
bool module_read_shared_object(struct module *module, Elf *elf, struct failure *failure);

bool module_read(struct module *module, const char *path, uint64_t base, module_reader *reader,
                 struct failure *failure);
/* Fills in the rest, given an image and the offsets in it of ptap_module and ptap_user_host. */
bool module_describe(struct module *module, uint64_t about, uint64_t host, struct failure *failure);
void module_release(struct module *module);

/* Where a fault at `address` goes on, or 0 if none is expected there. */
uint64_t module_recovery(const struct module *module, uint64_t address);

static inline bool module_has_code_at(const struct module *module, uint64_t address)
{
    return address - module->base < module->code_size;
}

/* Whether the script names some process by its id; and whether it may fire in any other. */
static inline bool has_named_scope(const struct module *module)
{
    return ptap_scopes_count_named(module->scopes, module->about.scope_count) > 0;
}

static inline bool has_open_scope(const struct module *module)
{
    uint32_t count = module->about.scope_count;
    return !count || ptap_scopes_count_named(module->scopes, count) < count;
}

static inline bool has_process_sites(const struct module *module)
{
    return module->site_kinds & ~MODULE_OWN_KINDS;
}

#endif
