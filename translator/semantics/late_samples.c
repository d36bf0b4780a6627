/* A sample's handler may run after its thread has gone on, if it cannot tell the difference: it
   looks only at the stack and at who the thread is, and only adds to globals. Each function in C
   that it calls must say so of itself. */
#include "translator/semantics/elaboration.h"

#include <string.h>

struct search {
    struct table seen; /* functions */
    bool may_be_late;
};

static bool check_node(struct node *node, void *data)
{
    struct search *search = data;
    search->may_be_late &= node->kind != NODE_EMBEDDED;
    if (node->kind != NODE_CALL)
        return search->may_be_late;
    VECTOR_EACH (callee, &node->callees) {
        void **seen = table_slot_bytes(&search->seen, callee, sizeof(void *));
        if (*seen)
            continue;
        *seen = *callee;
        if ((*callee)->embedded)
            search->may_be_late &= strstr((*callee)->embedded->code, MAY_BE_LATE) != NULL;
        else
            node_walk((*callee)->body, check_node, search);
    }
    return search->may_be_late;
}

static bool may_be_late(struct handler *handler)
{
    struct search search = {.may_be_late = !handler->probe->condition && !handler->affected.count};
    VECTOR_EACH (use, &handler->effects.globals)
        search.may_be_late &= !(use->access & ~(ACCESS_ADD | ACCESS_SAMPLE));
    node_walk(handler->body, check_node, &search);
    table_release(&search.seen);
    return search.may_be_late;
}

void mark_late_samples(struct elaboration *elaboration)
{
    /* A snapshot takes more than the kernel's copy has. */
    if (elaboration->program->options->snapshot_bytes)
        return;
    VECTOR_EACH (site, &elaboration->program->sites)
        if ((*site)->kind == PTAP_SITE_PROFILE && may_be_late((*site)->handler))
            (*site)->flags |= PTAP_SITE_MAY_BE_LATE;
}
