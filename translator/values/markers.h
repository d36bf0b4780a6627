/* The values that markers and trace sites have besides those in DWARF. */
#ifndef PTAP_TRANSLATOR_VALUES_MARKERS_H
#define PTAP_TRANSLATOR_VALUES_MARKERS_H

#include "binary/elf/markers.h"
#include "translator/values/values.h"

/* NULL unless the site, which may be NULL, is a marker or a trace site. */
const struct marker *marker_of(const struct site *site);

/* Whether the site is a marker's, and gives this node its meaning. */
bool marker_has(const struct site *site, const struct node *node);
/* For such a node, in a frame that has been started. A string gets no term. */
bool marker_resolve(struct values *values, const struct site *site, const struct node *node,
                    struct resolved *resolved);
/* Counting from 0. NULL, with the reason in the frame, if it cannot be read. */
const struct term *marker_argument(const struct site *site, unsigned index, struct frame *frame);

/* What stands for $$name, $$message and the like in a marker's handler; otherwise NULL. */
struct node *marker_string(struct values *values, const struct handler *handler,
                           const struct node *node);

/* For -L. */
void marker_list_values(const struct site *site, struct arena *arena, struct text *text);

#endif
