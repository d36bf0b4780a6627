/* --format=flamegraph: one SVG file. It is whole as a picture; flamegraph.js, which it holds, adds
   zoom and search where scripts run. */
#include "runner/front/views/escape.h"
#include "runner/front/views/format.h"
#include "runner/front/views/profile.h"

#include <inttypes.h>
#include <string.h>

/* In pixels. */
enum {
    WIDTH = 1200,
    MARGIN = 10,
    ROW = 17,
    TOP = 56,
    BOTTOM = 10,
    BASELINE = 12,
    INSET = 3,
};
#define CHARACTER_WIDTH 7.3
#define NARROWEST 0.02

/* A taller graph hangs from the top: upright, its first screen would show only the thinnest tips.
 */
#define MOST_UPRIGHT_ROWS 45

extern const char flamegraph_script[];

struct box {
    const char *name;
    size_t depth;
    uint64_t start, value;
};

typedef VECTOR(struct box) box_list;

/* The stacks are sorted, so those that pass through a box follow each other. */
static box_list lay_out(const weight_list *weights)
{
    box_list boxes = {0};
    VECTOR(size_t) path = {0};
    VECTOR_PUSH(&boxes, {.name = "all"});
    VECTOR_EACH (weight, weights) {
        const char *end = weight->stack.bytes + weight->stack.size;
        size_t depth = 0;
        for (const char *name = weight->stack.bytes; name < end; name += strlen(name) + 1) {
            if (depth >= path.count || strcmp(boxes.items[path.items[depth]].name, name) != 0) {
                path.count = depth;
                VECTOR_PUSH(&path, boxes.count);
                VECTOR_PUSH(&boxes, {name, depth + 1, boxes.items->value, 0});
            }
            boxes.items[path.items[depth++]].value += weight->value;
        }
        path.count = depth;
        boxes.items->value += weight->value;
    }
    VECTOR_RELEASE(&path);
    return boxes;
}

static void add_label(struct text *out, const char *name, double width)
{
    double room = (width - 2 * INSET) / CHARACTER_WIDTH;
    if (room < 3)
        return;
    size_t length = strlen(name), kept = length <= (size_t)room ? length : (size_t)room - 2;
    while (kept && (name[kept] & 0xc0) == 0x80)
        kept--;
    char *label = memory_format("%.*s%s", (int)kept, name, kept < length ? ".." : "");
    escape_xml(out, label);
    free(label);
}

/* A function has the same warm colour wherever it appears; what is not a function is grey. */
static void add_colour(struct text *out, const struct box *box)
{
    uint32_t hash = 0;
    for (const char *at = box->name; *at; at++)
        hash = (hash + (unsigned char)*at) * 2654435761U;
    if (!box->depth || *box->name == '[')
        text_add(out, "#c8c8c8");
    else
        text_add_format(out, "#%02x%02x%02x", 235 + (hash >> 24) % 20, 125 + (hash >> 16) % 100,
                        60 + (hash >> 8) % 40);
}

static void add_box(struct text *out, const struct box *box, uint64_t total, size_t rows)
{
    double scale = (WIDTH - 2 * MARGIN) / (double)total, width = (double)box->value * scale;
    double x = MARGIN + (double)box->start * scale;
    size_t y = TOP + (rows > MOST_UPRIGHT_ROWS ? box->depth : rows - 1 - box->depth) * ROW;
    text_add_format(
        out, "<g data-depth=\"%zu\" data-start=\"%" PRIu64 "\" data-value=\"%" PRIu64 "\"><title>",
        box->depth, box->start, box->value);
    escape_xml(out, box->name);
    text_add_format(out,
                    " (%" PRIu64 ", %.2f%%)</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" "
                    "height=\"%d\" rx=\"2\" fill=\"",
                    box->value, 100 * (double)box->value / (double)total, x, y, width, ROW - 1);
    add_colour(out, box);
    text_add_format(out, "\"/><text x=\"%.2f\" y=\"%zu\">", x + INSET, y + BASELINE);
    add_label(out, box->name, width);
    text_add(out, "</text></g>\n");
}

static void add_heading(struct text *out, const struct metric *metric, uint64_t total,
                        size_t height)
{
    text_add_format(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %zu\" width=\"%d\" "
        "height=\"%zu\" font-family=\"monospace\" font-size=\"12\">\n"
        "<style>g, #reset, #search { cursor: pointer } g:hover rect { stroke: #000 } "
        ".found rect { fill: #c9a0ff } .outer { opacity: 0.5 } .hidden { display: none }</style>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fbfaf7\"/>\n"
        "<text id=\"reset\" class=\"hidden\" x=\"%d\" y=\"26\">Reset zoom</text>\n"
        "<text id=\"search\" class=\"hidden\" x=\"%d\" y=\"26\" text-anchor=\"end\">Search</text>\n"
        "<text id=\"status\" x=\"%d\" y=\"46\"></text>\n"
        "<text x=\"%d\" y=\"26\" font-size=\"16\" text-anchor=\"middle\">",
        WIDTH, height, WIDTH, height, MARGIN, WIDTH - MARGIN, MARGIN, WIDTH / 2);
    if (metric) {
        escape_xml(out, metric->name);
        text_add(out, " (");
        escape_xml(out, metric->unit);
        text_add_format(out, "): %" PRIu64, total);
    } else {
        text_add(out, "No stacks");
    }
    text_add(out, "</text>\n");
}

static bool is_visible(const struct box *box, uint64_t total)
{
    return total && (double)box->value * WIDTH >= NARROWEST * (double)total;
}

static void finish(struct view *view)
{
    const struct metric *metric = profile_metric(view);
    weight_list weights = profile_fold(view, metric);
    box_list boxes = lay_out(&weights);
    uint64_t total = boxes.items->value;
    size_t rows = 1;
    VECTOR_EACH (box, &boxes)
        if (is_visible(box, total) && box->depth >= rows)
            rows = box->depth + 1;
    add_heading(&view->out, metric, total, TOP + rows * ROW + BOTTOM);
    VECTOR_EACH (box, &boxes)
        if (is_visible(box, total))
            add_box(&view->out, box, total, rows);
    text_add_format(&view->out,
                    "<script><![CDATA[\n"
                    "const left = %d, span = %d, inset = %d, characterWidth = %g;\n"
                    "%s]]></script>\n</svg>\n",
                    MARGIN, WIDTH - 2 * MARGIN, INSET, CHARACTER_WIDTH, flamegraph_script);
    VECTOR_RELEASE(&boxes);
}

const struct format_operations flamegraph_format = {
    .name = "flamegraph", .is_document = true, .has_one_metric = true, .finish = finish};
