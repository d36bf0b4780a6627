/* The files that are probed or mapped, and what the runner is asked about them. */
#ifndef PTAP_RUNTIME_KERNEL_PROCESSES_FILES_H
#define PTAP_RUNTIME_KERNEL_PROCESSES_FILES_H

#include "runtime/kernel/run/run.h"

enum ptap_request_state {
    PTAP_REQUEST_NEW,
    PTAP_REQUEST_ASKED,
    PTAP_REQUEST_FAILED,
    PTAP_REQUEST_MET,
};

struct ptap_file_request {
    struct list_head link;
    struct ptap_file *file; /* NULL for a text */
    enum ptap_need_kind kind;
    uint64_t offset;
    enum ptap_request_state state;
    bool armed;
    struct ptap_code code;
    char *text;
};

struct ptap_file {
    struct hlist_node link;
    struct file *file;   /* NULL for the vDSO */
    struct inode *inode; /* the one that is mapped, under any overlay */
    loff_t size;
    struct timespec64 modified;
    bool has_hooks, is_armed;       /* the second once those are in place */
    bool was_refused, was_reported; /* it has been written since, and a process has mapped it */
    uint32_t number, object;
    struct ptap_code_segment code; /* of an object */
    struct ptap_file_request tables_request;
    struct ptap_answer tables; /* with pointers into the kernel */
    struct xarray return_sites;
};

/* Finds or adds the file. NULL if there is no memory. */
struct ptap_file *ptap_file_for(struct file *opened);
/* Only finds it, and does not sleep. */
struct ptap_file *ptap_file_known(const struct inode *inode);
/* Whether the file has been written in place, so that what is known of it is stale. */
bool ptap_file_has_changed(const struct ptap_file *file);
/* Whether earlier contents of the same inode have hooks. */
bool ptap_file_has_stale_hooks(const struct ptap_file *file);
/* Warns of each object that a process has mapped after it changed. */
void ptap_files_report_changes(void);
/* The module's object that the inode is, or PTAP_NONE. */
uint32_t ptap_object_of(const struct inode *inode);
/* Asks the runner, unless it has been asked. */
void ptap_request_send(struct ptap_file_request *request);
/* Sleeps until the answer has come. Returns whether it has, and is yes. */
bool ptap_request_await(struct ptap_file_request *request);
bool ptap_has_requests(void);
long ptap_request_take(struct ptap_request_for_runner __user *to);
long ptap_request_answer(const struct ptap_answer *answer);
void ptap_files_release(void);

#endif
