/* DWARF's location lists and expressions, worked out at a frame's point. */
#ifndef PTAP_BINARY_VALUES_EXPRESSION_H
#define PTAP_BINARY_VALUES_EXPRESSION_H

#include "binary/values/location.h"

/* The location that a location attribute gives. `object`, if not NULL, is pushed first. */
bool expression_location(struct frame *frame, Dwarf_Attribute *attribute, const struct term *object,
                         struct location *location);
/* The number that an expression computes, or NULL. */
const struct term *expression_value(struct frame *frame, Dwarf_Attribute *attribute,
                                    const struct term *object);
/* The canonical frame address, or NULL. */
const struct term *expression_frame_address(struct frame *frame);
bool attribute_is_list(Dwarf_Attribute *attribute);
bool expression_find(struct frame *frame, Dwarf_Attribute *attribute, Dwarf_Op **operations,
                     size_t *count);

/* What the caller passed for a parameter that the frame's function does not get; or NULL. */
const struct term *call_site_value(struct frame *frame, Dwarf_Die *parameter,
                                   const struct term *frame_address);

#endif
