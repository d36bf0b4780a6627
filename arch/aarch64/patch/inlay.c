/* No handler has a fast path here yet, so every hook calls the trampoline. */
#include "runner/patch/plan/inlayer.h"

#include <stdlib.h>

struct fast_path *fast_path_find(const struct module *module, uint64_t handler)
{
    (void)module, (void)handler;
    return NULL;
}

struct inlayer *inlay_add_front(struct plan *plan, const struct inlay_request *request)
{
    (void)plan, (void)request;
    abort();
}

void inlay_add_back(struct inlayer *inlayer)
{
    (void)inlayer;
    abort();
}
