/* Finds the fast path in a handler's compiled code. Any instruction that is not wholly understood
   is an exit, as is every one from which only exits can be reached.

   The path leaves out the handler's pushes, which keep only values that it has no use for. That is
   safe because the trampoline takes every register from the context once the handler is done. */
#include "runner/patch/plan/fast_path.h"

#include <stdlib.h>

enum {
    REACH = 2048,    /* of the path, from the handler's start; its cold parts lie before that */
    SHORT_CALL = 40, /* bytes, with its arguments and the branch before it */
};

static void make_exit(struct path_node *node)
{
    node->kind = NODE_EXIT;
    node->next = node->target = PATH_NONE;
}

/* A push of a value that the handler has made, or of the context's address, is a real one. */
static void keep_real_pushes_out(struct fast_path *path, size_t count)
{
    path_state written[PATH_MOST_NODES] = {0};
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t index = 0; index < count; index++) {
            const struct path_node *node = &path->nodes[index];
            path_state after = written[index] | node->writes;
            uint16_t ways[] = {node->next, node->target};
            for (size_t way = 0; way < COUNT_OF(ways); way++)
                if (ways[way] != PATH_NONE && after & ~written[ways[way]]) {
                    written[ways[way]] |= after;
                    has_changed = true;
                }
        }
    }
    for (size_t index = 0; index < count; index++)
        if (path->nodes[index].pushes & (written[index] | path->nodes[index].contexts))
            make_exit(&path->nodes[index]);
}

/* The compiler puts the likely way out of a branch next in line. But a short call that a branch
   only steps over, as for output that may be waiting, can be left in line however unlikely it is.
 */
static bool is_likely_to_end(const struct fast_path *path, size_t count)
{
    const struct path_node *node = path->nodes;
    while (node->next != PATH_NONE && count-- > 0) {
        bool steps_over = node->kind == NODE_BRANCH && path->nodes[node->next].kind == NODE_EXIT &&
                          path->nodes[node->target].pc - node->pc <= SHORT_CALL;
        node = &path->nodes[steps_over ? node->target : node->next];
    }
    return node->kind != NODE_EXIT;
}

static void cut_dead_ends(struct fast_path *path, size_t count)
{
    bool ends[PATH_MOST_NODES] = {0};
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t index = count; index-- > 0;) {
            const struct path_node *node = &path->nodes[index];
            if (!ends[index] &&
                (node->kind == NODE_RETURN || (node->next != PATH_NONE && ends[node->next]) ||
                 (node->target != PATH_NONE && ends[node->target])))
                ends[index] = has_changed = true;
        }
    }
    for (size_t index = 0; index < count; index++)
        if (!ends[index])
            make_exit(&path->nodes[index]);
}

static int compare_nodes(const void *left, const void *right, void *data)
{
    const struct path_node *nodes = data;
    uint16_t first = *(const uint16_t *)left, second = *(const uint16_t *)right;
    if (nodes[first].pc != nodes[second].pc)
        return nodes[first].pc < nodes[second].pc ? -1 : 1;
    return first - second;
}

static void list_nodes(struct fast_path *path)
{
    bool is_listed[PATH_MOST_NODES] = {true};
    path->count = 1;
    for (size_t at = 0; at < path->count; at++) {
        const struct path_node *node = &path->nodes[path->order[at]];
        uint16_t ways[] = {node->next, node->target};
        for (size_t way = 0; way < COUNT_OF(ways); way++)
            if (ways[way] != PATH_NONE && !is_listed[ways[way]]) {
                is_listed[ways[way]] = true;
                path->order[path->count++] = ways[way];
            }
    }
    qsort_r(path->order + 1, path->count - 1, sizeof *path->order, compare_nodes, path->nodes);
}

struct fast_path *fast_path_find(const struct module *module, uint64_t handler)
{
    if (handler && !module_has_code_at(module, handler))
        return NULL;
    struct fast_path *path = memory_allocate(sizeof *path);
    uint32_t start = handler - module->base;
    path->module = module->base;
    path->gate = module->host_address + offsetof(struct ptap_user_host, gate);
    path->phase = (uint64_t)module->about.status + offsetof(struct ptap_status, phase);
    path->midway = (uint64_t)module->marks.midway;
    path_node_at(path, start, 0, 1U << PATH_CONTEXT);
    if (!handler)
        path->nodes->kind = NODE_RETURN;
    for (struct path_node *node = path->nodes; handler && node < path->nodes + path->count; node++)
        if (node->pc - start < REACH && node->pc < module->code_size &&
            path->count + 2 <= PATH_MOST_NODES)
            path_explore(module, path, node);
    keep_real_pushes_out(path, path->count);
    cut_dead_ends(path, path->count);
    if (is_likely_to_end(path, path->count)) {
        list_nodes(path);
        if (path_share_out_registers(path))
            return path;
    }
    free(path);
    return NULL;
}
