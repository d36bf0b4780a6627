/* The `spread` of a PTAP_SITE_TRACEPOINT counts its arguments. If its `parameter` is 1, it came
   from a wildcard or has `?`, and so may be left out. */
#ifndef PTAP_ABI_KERNEL_TRACEPOINTS_H
#define PTAP_ABI_KERNEL_TRACEPOINTS_H

/* The kernel allows an event no more, and none that is wider than a word. */
#define PTAP_MOST_EVENT_ARGUMENTS 12

#endif
