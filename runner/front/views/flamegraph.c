/* --format=flamegraph: one SVG file. It is whole as a picture; where scripts run, flamegraph.js,
   which it holds, fits it to the window and adds zoom and search. */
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
    TOP = 76,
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
    uint64_t blocked; /* the part of the value */
    enum ptap_frame_kind kind;
};

/* A function's colour lies between two, by its name. */
struct palette {
    const char *name;
    uint8_t from[3], to[3];
};

enum {
    RUNNING,
    BLOCKED
};

static const struct palette palettes[][2] = {
    [PTAP_FRAME_NATIVE] = {{"native", {238, 120, 90}, {250, 175, 110}},
                           {"blocked", {115, 160, 235}, {155, 195, 250}}},
    [PTAP_FRAME_KERNEL] = {{"kernel", {228, 208, 75}, {248, 232, 130}},
                           {NULL, {185, 200, 225}, {185, 200, 225}}},
    [PTAP_FRAME_LANGUAGE] = {{"language", {105, 190, 105}, {165, 220, 130}},
                             {"blocked in a language", {90, 200, 210}, {145, 228, 228}}},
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
        const char *last = "";
        for (const char *name = weight->stack.bytes; name < end; name = folded_next(last = name)) {
            const struct box *known = depth < path.count ? &boxes.items[path.items[depth]] : NULL;
            if (!known || strcmp(known->name, name) != 0 || known->kind != folded_kind(name)) {
                path.count = depth;
                VECTOR_PUSH(&path, boxes.count);
                VECTOR_PUSH(&boxes,
                            {name, depth + 1, boxes.items->value, .kind = folded_kind(name)});
            }
            boxes.items[path.items[depth++]].value += weight->value;
        }
        for (size_t index = 0; index < depth && strcmp(last, BLOCKED_NAME) == 0; index++)
            boxes.items[path.items[index]].blocked += weight->value;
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

static void add_shade(struct text *out, const struct palette *palette, uint32_t hash)
{
    text_add_character(out, '#');
    for (unsigned index = 0; index < COUNT_OF(palette->from); index++)
        text_add_format(out, "%02x",
                        palette->from[index] +
                            (palette->to[index] - palette->from[index]) * (hash >> 24) / 255);
}

/* A function has the same colour wherever it appears; what is not a function is grey. */
static void add_colour(struct text *out, const struct box *box, int state)
{
    uint32_t hash = 0;
    for (const char *at = box->name; *at; at++)
        hash = (hash + (unsigned char)*at) * 2654435761U;
    if (state == RUNNING && box->kind == PTAP_FRAME_NATIVE && (!box->depth || *box->name == '['))
        text_add(out, "#c8c8c8");
    else
        add_shade(out, &palettes[box->kind][state], hash);
}

/* A box with both kinds of time is blue for the share that is blocked. */
static void add_gradient(struct text *out, const struct box *box)
{
    text_add_format(out, "<linearGradient id=\"b%zu-%" PRIu64 "\">", box->depth, box->start);
    for (int state = BLOCKED; state >= RUNNING; state--) {
        text_add_format(out, "<stop offset=\"%.4f\" stop-color=\"",
                        (double)box->blocked / (double)box->value);
        add_colour(out, box, state);
        text_add(out, "\"/>");
    }
    text_add(out, "</linearGradient>\n");
}

static bool is_time(const struct metric *metric)
{
    return strcmp(metric->unit, "nanoseconds") == 0;
}

static void add_title(struct text *out, const struct box *box, const struct metric *metric,
                      uint64_t total)
{
    escape_xml(out, box->name);
    text_add(out, " (");
    if (is_time(metric))
        add_duration(out, box->value);
    else
        text_add_format(out, "%" PRIu64, box->value);
    text_add_format(out, ", %.2f%%", 100 * (double)box->value / (double)total);
    if (box->blocked && box->blocked < box->value) {
        text_add(out, "; blocked for ");
        add_duration(out, box->blocked);
    }
    text_add(out, ")");
}

static void add_box(struct text *out, const struct box *box, const struct metric *metric,
                    uint64_t total, size_t rows)
{
    double scale = (WIDTH - 2 * MARGIN) / (double)total, width = (double)box->value * scale;
    double x = MARGIN + (double)box->start * scale;
    size_t y = TOP + (rows > MOST_UPRIGHT_ROWS ? box->depth : rows - 1 - box->depth) * ROW;
    bool is_mixed = box->blocked && box->blocked < box->value;
    if (is_mixed)
        add_gradient(out, box);
    text_add_format(
        out, "<g data-depth=\"%zu\" data-start=\"%" PRIu64 "\" data-value=\"%" PRIu64 "\"><title>",
        box->depth, box->start, box->value);
    add_title(out, box, metric, total);
    text_add_format(out,
                    "</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" "
                    "height=\"%d\" rx=\"2\" fill=\"",
                    x, y, width, ROW - 1);
    if (is_mixed)
        text_add_format(out, "url(#b%zu-%" PRIu64 ")", box->depth, box->start);
    else
        add_colour(out, box, box->blocked ? BLOCKED : RUNNING);
    text_add_format(out, "\"/><text x=\"%.2f\" y=\"%zu\">", x + INSET, y + BASELINE);
    add_label(out, box->name, width);
    text_add(out, "</text></g>\n");
}

/* Of the colours that the graph has. */
static void add_legend(struct text *out, const box_list *boxes)
{
    text_add_format(out, "<text id=\"legend\" x=\"%d\" y=\"66\" text-anchor=\"end\">",
                    WIDTH - MARGIN);
    for (int state = RUNNING; state <= BLOCKED; state++)
        for (enum ptap_frame_kind kind = 0; kind < COUNT_OF(palettes); kind++) {
            bool is_used = false;
            VECTOR_EACH (box, boxes)
                is_used |= box->depth && box->kind == kind &&
                           (state == BLOCKED ? box->blocked != 0 : box->blocked < box->value);
            if (!is_used || !palettes[kind][state].name)
                continue;
            text_add(out, "&#160; <tspan fill=\"");
            add_shade(out, &palettes[kind][state], UINT32_MAX / 2);
            text_add_format(out, "\">&#9608;</tspan> %s", palettes[kind][state].name);
        }
    text_add(out, "</text>\n");
}

static void add_subject(struct text *out, const char *words)
{
    text_add(out, "<text id=\"subject\" x=\"50%\" y=\"46\" text-anchor=\"middle\" fill=\"#555\">");
    escape_xml(out, words);
    text_add(out, "</text>\n");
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
        "<text id=\"status\" x=\"%d\" y=\"66\"></text>\n"
        "<text x=\"50%%\" y=\"26\" font-size=\"16\" text-anchor=\"middle\">",
        WIDTH, height, WIDTH, height, MARGIN, WIDTH - MARGIN, MARGIN);
    if (metric && is_time(metric)) {
        escape_xml(out, metric->name);
        text_add(out, ": ");
        add_duration(out, total);
    } else if (metric) {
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
    struct text subject = {0};
    subject_describe(&view->subject, &subject); /* before the names, which can take long */
    const struct metric *metric = profile_metric(view);
    weight_list weights = profile_fold(view, metric);
    box_list boxes = lay_out(&weights);
    uint64_t total = boxes.items->value;
    size_t rows = 1;
    VECTOR_EACH (box, &boxes)
        if (is_visible(box, total) && box->depth >= rows)
            rows = box->depth + 1;
    add_heading(&view->out, metric, total, TOP + rows * ROW + BOTTOM);
    add_subject(&view->out, text_string(&subject));
    add_legend(&view->out, &boxes);
    VECTOR_EACH (box, &boxes)
        if (is_visible(box, total))
            add_box(&view->out, box, metric, total, rows);
    text_add_format(
        &view->out,
        "<script><![CDATA[\n"
        "const margin = %d, heading = %d, leastRow = %d, inset = %d, characterWidth = %g;\n"
        "%s]]></script>\n</svg>\n",
        MARGIN, TOP, ROW, INSET, CHARACTER_WIDTH, flamegraph_script);
    VECTOR_RELEASE(&boxes);
    text_release(&subject);
}

const struct format_operations flamegraph_format = {
    .name = "flamegraph", .is_document = true, .has_one_metric = true, .finish = finish};
