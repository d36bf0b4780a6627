/* A handler's fast path is a graph of *nodes*: its instructions, each in one state. The machine's
   header has the types, of which portable code uses only what leads from node to node. */
#ifndef PTAP_RUNNER_PATCH_PLAN_FAST_PATH_H
#define PTAP_RUNNER_PATCH_PLAN_FAST_PATH_H

#include "machine/patch/fast_path.h"
#include "runner/patch/plan/inlay.h"

enum {
    PATH_NONE = 0xffff,
};

/* While the path is being explored: finds the node, or adds it as an exit. */
static inline uint16_t path_node_at(struct fast_path *path, uint32_t pc, uint16_t depth,
                                    path_state contexts)
{
    for (uint16_t index = 0; index < path->count; index++)
        if (path->nodes[index].pc == pc && path->nodes[index].depth == depth &&
            path->nodes[index].contexts == contexts)
            return index;
    path->nodes[path->count] = (struct path_node){
        .pc = pc, .depth = depth, .contexts = contexts, .next = PATH_NONE, .target = PATH_NONE};
    return path->count++;
}

/* Moves `*written` on in the path's order to the next node that is no exit, and returns that; or
   PATH_NONE. An inlay has its exits after all the others. */
static inline uint16_t path_upcoming(const struct fast_path *path, size_t *written)
{
    while (*written < path->count && path->nodes[path->order[*written]].kind == NODE_EXIT)
        ++*written;
    return *written < path->count ? path->order[*written] : PATH_NONE;
}

/* The rest is the architecture's. */

/* Leaves the node an exit, unless its instruction is understood. It adds at most two nodes. */
void path_explore(const struct module *module, struct fast_path *path, struct path_node *node);
/* For the finished graph. False if the path leaves too few registers free. */
bool path_share_out_registers(struct fast_path *path);

#endif
