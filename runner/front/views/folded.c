/* --format=folded: "main;parse;malloc 42" for each stack, as flame graph tools read it. They know
   a kernel frame by the "_[k]" after its name. */
#include "runner/front/views/escape.h"
#include "runner/front/views/format.h"
#include "runner/front/views/profile.h"

#include <inttypes.h>
#include <string.h>

/* The format has no escapes, so a semicolon in a name becomes a colon. */
static void add_name(struct text *out, const char *name)
{
    size_t start = out->length;
    escape_plain(out, name);
    for (size_t index = start; index < out->length; index++)
        if (out->bytes[index] == ';')
            out->bytes[index] = ':';
}

static void finish(struct view *view)
{
    weight_list weights = profile_fold(view, profile_metric(view));
    VECTOR_EACH (weight, &weights) {
        const char *first = weight->stack.bytes;
        for (const char *name = first; name < first + weight->stack.size;
             name = folded_next(name)) {
            text_add(&view->out, name == first ? "" : ";");
            add_name(&view->out, name);
            if (folded_kind(name) == PTAP_FRAME_KERNEL && *name != '[')
                text_add(&view->out, "_[k]");
        }
        text_add_format(&view->out, " %" PRId64 "\n", weight->value);
    }
}

const struct format_operations folded_format = {
    .name = "folded", .is_document = true, .has_one_metric = true, .finish = finish};
