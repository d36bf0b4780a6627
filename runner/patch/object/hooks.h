/* From a module's sites to the instructions at which something must happen. */
#ifndef PTAP_RUNNER_PATCH_OBJECT_HOOKS_H
#define PTAP_RUNNER_PATCH_OBJECT_HOOKS_H

#include "abi/user/callout.h"
#include "runner/patch/code/crossings.h"
#include "runner/patch/code/unit.h"
#include "runner/patch/plan/hook.h"
#include "runner/session/module.h"

struct hooks {
    struct hook *items;
    size_t count, capacity;
};

void hooks_add_site(struct hooks *hooks, struct crossings *crossings, const struct module *module,
                    uint32_t index);

/* Adds the hook by which the loader announces its changes, if `binary` has a loader. */
void hooks_add_loader(struct hooks *hooks, struct binary *binary);

/* Adds the hooks that catch a return to `address`. False if no instruction starts there. */
bool hooks_add_return_site(struct hooks *hooks, struct binary *binary, uint64_t address,
                           uint16_t flags);

/* Gives the hooks from `first` on to the run with that tag. */
void hooks_assign(struct hooks *hooks, size_t first, uint8_t tag);
/* The hook as the user host runs it. `module` is that of its run. */
struct ptap_action hook_action(const struct module *module, const struct hook *hook);

/* Sorts the hooks and drops repeats. */
void hooks_sort(struct hooks *hooks);

#endif
