/* The values of a probe on one of the kernel's tracepoints. */
#ifndef PTAP_TRANSLATOR_VALUES_TRACEPOINTS_H
#define PTAP_TRANSLATOR_VALUES_TRACEPOINTS_H

#include "translator/probes/kernel/tracepoint.h"
#include "translator/values/values.h"

/* The frame is in the tracepoint's file. */
struct value tracepoint_argument(const struct site *site, size_t index, struct frame *frame);
/* Finds what the path of a NODE_TARGET starts from. */
bool tracepoint_start(const struct site *site, const struct node *node, struct resolved *resolved);
/* The tapset function that stands for $$name or $$system; or NULL. */
const char *tracepoint_string(const struct site *site, const struct node *node);
void tracepoint_list_values(const struct site *site, struct arena *arena, struct text *text);

#endif
