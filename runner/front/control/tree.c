/* The tree of a module's sites:

       trace/FOLDER/FILE:LINE
       mark/PROVIDER/NAME
       function/NAME/entry, return or statement */
#include "runner/front/control/tree.h"
#include "runner/session/switches.h"
#include "support/file.h"
#include "support/site_path.h"

#include <inttypes.h>
#include <string.h>

void add_quoted(struct text *output, const char *string)
{
    text_add_character(output, '"');
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        if (*at == '\n' || *at == '\t')
            text_add(output, *at == '\n' ? "\\n" : "\\t");
        else
            text_add_format(output,
                            *at == '"' || *at == '\\' ? "\\%c"
                            : *at < ' '               ? "\\%03o"
                                                      : "%c",
                            *at);
    text_add_character(output, '"');
}

static const char *path_of(struct arena *arena, const struct ptap_site *site)
{
    if (site->flags & PTAP_SITE_TRACE)
        return arena_format(arena, "trace/%s:%s", site->provider + (*site->provider == '/'),
                            site->name);
    if (site->flags & PTAP_SITE_MARKER)
        return arena_format(arena, "mark/%s/%s", site->provider, site->name);
    /* Inlined copies, and the calls to some functions, are statements to the runner. */
    bool returns = site->kind == PTAP_SITE_RETURN || file_has_suffix(site->point, ").return");
    bool is_within = strstr(site->point, ").statement(") || strstr(site->point, ").label(");
    return arena_format(arena, "function/%s/%s", *site->function ? site->function : "?",
                        returns     ? "return"
                        : is_within ? "statement"
                                    : "entry");
}

static int compare_sites(const void *left, const void *right)
{
    const struct control_site *first = left, *second = right;
    return strverscmp(first->path, second->path) ?: (int)first->index - (int)second->index;
}

void tree_build(struct control *control)
{
    const struct module *module = control->module;
    uint32_t total = SHARED_GET(module->site_total);
    size_t old_count = control->sites.count;
    /* The bits of the sites that are yet to be bound say how those will start. */
    while (control->switches.length <= total / 8)
        text_add_character(&control->switches, (char)(control->options->sites_off ? 0xff : 0));
    for (; control->known_count < total; control->known_count++) {
        const struct ptap_site *site = &module->sites[control->known_count];
        if (site_can_be_switched(site))
            VECTOR_PUSH_IN(&control->arena, &control->sites,
                           {path_of(&control->arena, site), control->known_count, 0});
        else
            switches_set_off(&control->switches, control->known_count, false);
    }
    if (control->sites.count == old_count)
        return;
    VECTOR_SORT(&control->sites, compare_sites);
    VECTOR_EACH (site, &control->sites)
        site->id = site->id ?: ++old_count;
}

/* "kernel/" means what it does in process.trace(), so the tree's first level may be left out. */
static size_t select_by_path(const struct control *control, const char *path, bool *chosen)
{
    size_t count = control->sites.count, length = strcspn(path, "/");
    bool has_top = false;
    VECTOR_EACH (site, &control->sites)
        has_top |= strncmp(site->path, path, length) == 0 && site->path[length] == '/';
    const char **paths = memory_resize(NULL, count + 1, sizeof *paths);
    for (size_t i = 0; i < count; i++)
        paths[i] =
            has_top ? control->sites.items[i].path : strchr(control->sites.items[i].path, '/') + 1;
    size_t total = site_path_select(path + (*path == '/'), paths, count, chosen);
    free(paths);
    return total;
}

bool *tree_select(const struct control *control, const char *path, struct failure *failure)
{
    size_t count = control->sites.count;
    bool *chosen = memory_allocate(count + 1);
    bool is_id = *path && !path[strspn(path, "0123456789")];
    size_t id = is_id ? strtoull(path, NULL, 10) : 0;
    for (size_t position = 0; id && position < count; position++)
        chosen[position] = control->sites.items[position].id == id;
    if (is_id ? id && id <= count : select_by_path(control, path, chosen) || !*path)
        return chosen;
    free(chosen);
    failure_set(failure, is_id ? "no site has the id %s" : "no site matches \"%s\"", path);
    return NULL;
}

/* The sites at and below one level. */
struct tally {
    size_t count, off, unmet;
    uint64_t hits;
};

struct printer {
    const struct control *control;
    const bool *chosen;
    const uint64_t *hits;
    struct text *output;
};

static void count_site(const struct printer *printer, size_t position, struct tally *tally)
{
    uint32_t index = printer->control->sites.items[position].index;
    bool is_off = switches_is_off(&printer->control->switches, index);
    tally->count++;
    tally->off += is_off;
    tally->unmet += !is_off && printer->hits[index] & PTAP_CONTROL_UNMET;
    tally->hits += printer->hits[index] & ~PTAP_CONTROL_UNMET;
}

/* Names come from the binary, and must not drive the terminal. */
static void add_name(struct text *output, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        text_add_character(output, (char)((unsigned char)name[i] < ' ' ? '?' : name[i]));
}

static void print_row(const struct printer *printer, size_t id, const struct tally *tally,
                      unsigned depth, const char *name, size_t length)
{
    const char *state = tally->off == tally->count     ? "off"
                        : tally->unmet == tally->count ? "unmet"
                        : tally->off || tally->unmet   ? "mixed"
                                                       : "on";
    if (id)
        text_add_format(printer->output, "%7zu", id);
    text_add_format(printer->output, "%*s%-5s %12" PRIu64 "  %*s", id ? 2 : 9, "", state,
                    tally->hits, 2 * depth, "");
    add_name(printer->output, name, length);
}

/* The level is the first `end` bytes of the site's path, and its own name starts at `start`. */
static void print_level(const struct printer *printer, size_t first, unsigned depth, size_t start,
                        size_t end)
{
    const struct control *control = printer->control;
    const char *path = control->sites.items[first].path;
    struct tally tally = {0};
    for (size_t position = first; position < control->sites.count &&
                                  strncmp(control->sites.items[position].path, path, end) == 0;
         position++)
        if (printer->chosen[position])
            count_site(printer, position, &tally);
    print_row(printer, 0, &tally, depth, path + start, end - start);
    text_add_character(printer->output, '\n');
}

static void print_site(const struct printer *printer, size_t position, const char *previous)
{
    const struct control_site *each = &printer->control->sites.items[position];
    const struct ptap_site *site = &printer->control->module->sites[each->index];
    const char *path = each->path, *name = path;
    unsigned depth = 0;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1, depth++)
        if (strncmp(previous, path, slash + 1 - path) != 0)
            print_level(printer, position, depth, name - path, slash + 1 - path);
    struct tally tally = {0};
    count_site(printer, position, &tally);
    print_row(printer, each->id, &tally, depth, name, strlen(name));
    const char *source =
        site->flags & (PTAP_SITE_TRACE | PTAP_SITE_MARKER) ? NULL : strrchr(site->point, '@');
    if (site->flags & PTAP_SITE_TRACE) {
        text_add(printer->output, "  ");
        add_quoted(printer->output, site->format);
    } else if (source) {
        text_add(printer->output, "  ");
        add_name(printer->output, source + 1, strcspn(source + 1, "\""));
    }
    text_add_character(printer->output, '\n');
}

void tree_print(const struct control *control, const bool *chosen, const uint64_t *hits,
                struct text *output)
{
    struct printer printer = {control, chosen, hits, output};
    const char *previous = "";
    text_add_format(output, "%7s  %-5s %12s  %s\n", "ID", "STATE", "HITS", "SITE");
    for (size_t position = 0; position < control->sites.count; position++) {
        if (!chosen[position])
            continue;
        print_site(&printer, position, previous);
        previous = control->sites.items[position].path;
    }
}
