/* The kernel sorts its tracepoints into systems, such as "sched". Debuginfo does not say which. */
#ifndef PTAP_BINARY_KERNEL_EVENT_SYSTEMS_H
#define PTAP_BINARY_KERNEL_EVENT_SYSTEMS_H

#include "support/text.h"

/* Both add a line "system:event" for each event, as tracefs lists them. The first reads the data of
   a vmlinux, a boot image or a module. The second reads a header, and may add words that name no
   event. */
void event_systems_of_image(const char *path, struct text *lines);
void event_systems_of_header(const char *path, struct text *lines);

#endif
