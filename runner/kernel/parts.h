/* What the files of the kernel runtime's supervisor share. */
#ifndef PTAP_RUNNER_KERNEL_PARTS_H
#define PTAP_RUNNER_KERNEL_PARTS_H

#include "abi/kernel/control.h"
#include "runner/kernel/kernel.h"
#include "runner/patch/hooks.h"
#include "runner/session/launch.h"

enum {
    KERNEL_NAME_SIZE = 56, /* of a module's name, with its zero */
};

struct kernel_run {
    struct run base;
    char name[KERNEL_NAME_SIZE]; /* of the loaded module, or "" */
    int control, signals;
    struct ptap_progress progress;
    char *records; /* read, and not yet passed on */
    size_t record_bytes;
    VECTOR(uint32_t) image_ids; /* the front end's, by the module's */
    uint32_t image_count;
    VECTOR(struct binary *) files; /* by the module's numbers; NULL until asked about */
    struct table loaders;          /* the files that have been searched for one */
};

/* description.c: in the bytes of a .ko. Each is NULL if it is not there. */

const char *kernel_module_information(const struct text *file, const char *key);
char *kernel_module_name_field(struct text *file);

/* loader.c */

/* Loads the module and opens its control file. */
bool kernel_load(struct kernel_run *run, struct failure *failure);
void kernel_unload(struct kernel_run *run);

/* sites.c */

/* Finds the files of the module's objects, and gives the module the hooks in them. */
bool kernel_place_sites(struct kernel_run *run, struct failure *failure);
/* The same for a file that a target has loaded since, if it is a copy of an object. */
void kernel_place_sites_in(struct kernel_run *run, struct binary *binary);
/* Gives the module the hooks, and releases them. Returns how many it took, or -1 with errno. */
ssize_t kernel_send_hooks(struct kernel_run *run, struct binary *binary, uint32_t object,
                          struct hooks *found);
bool kernel_place_return_site(struct kernel_run *run, struct binary *binary, uint64_t offset,
                              bool is_go);

/* Adds the file to the table. */
bool kernel_is_new_file(struct table *seen, const struct binary *binary);

/* libraries.c */

bool kernel_watches_libraries(const struct kernel_run *run);
/* If the run does, these add the hooks: in a file that has a loader, or in a program's loader. */
void kernel_watch_loader_in(struct kernel_run *run, struct binary *binary);
void kernel_watch_loader_of(struct kernel_run *run, const char *program);

/* uprobe_x86_64.c: about the instruction that the bytes start with. */

/* Whether the kernel can run it correctly after a uprobe. */
bool uprobe_can_step(const uint8_t *bytes, size_t size);
/* Whether it is marked as a jump within its function. */
bool uprobe_is_switch(const uint8_t *bytes, size_t size);
bool uprobe_only_returns(const uint8_t *bytes, size_t size);
/* For struct ptap_hook. */
uint8_t uprobe_jump_condition(const uint8_t *bytes, size_t size);

/* requests.c */

void kernel_serve_requests(struct kernel_run *run);
/* Serves a request of live control. */
void kernel_serve_control(struct kernel_run *run, const struct message *request);
void kernel_switch_all_off(struct kernel_run *run);

/* records.c */

enum kernel_flow {
    KERNEL_FLOW_DRAINED,
    KERNEL_FLOW_MORE,
    KERNEL_FLOW_BLOCKED, /* the front end's ring is full */
};

enum kernel_flow kernel_pass_records(struct kernel_run *run);

#endif
