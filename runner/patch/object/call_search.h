/* Searching a binary's code for the hooks of calls.h. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_CALL_SEARCH_H
#define PTAP_RUNNER_PATCH_OBJECT_CALL_SEARCH_H

#include "runner/patch/object/calls.h"

enum {
    CALL_SEARCH_FORMAT = 28, /* part of the key in the disk cache: change it with what is found */
};

void call_search(struct hooks *hooks, struct binary *binary);

#endif
