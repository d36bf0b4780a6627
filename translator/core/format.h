/* A printf format, cut into literal text and conversions. */
#ifndef PTAP_TRANSLATOR_CORE_FORMAT_H
#define PTAP_TRANSLATOR_CORE_FORMAT_H

#include "support/failure.h"
#include "support/vector.h"

/* In the place of a width or a precision. */
enum {
    FORMAT_ABSENT = -1,
    FORMAT_STAR = -2, /* an argument gives it: the width's, then the precision's, then the value */
};

struct format_piece {
    char conversion;  /* one of "bcdmMopsuxX" (%i becomes 'd'), or 0 for literal text */
    const char *text; /* the literal text, with "%%" made "%"; or the conversion as written */
    int width, precision;
};

struct format {
    const char *text;
    VECTOR(struct format_piece) pieces;
    size_t argument_count;
};

struct format *format_parse(struct arena *arena, const char *text, struct failure *failure);

#endif
