/* An image is the list of the objects that a process has loaded, with their tables. */
#ifndef PTAP_RUNTIME_KERNEL_PROCESSES_IMAGES_H
#define PTAP_RUNTIME_KERNEL_PROCESSES_IMAGES_H

#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/workers.h"

/* Brings the image up to date if it is plainly stale, before the handler has taken any lock. */
void ptap_image_prepare(struct ptap_event *event);
/* Brings the image up to date for certain. */
void ptap_image_check(struct ptap_event *event);
struct ptap_counted_image *ptap_image_share(struct ptap_process *process);
void ptap_image_put(struct ptap_counted_image *image);
void ptap_images_release(void);

#endif
