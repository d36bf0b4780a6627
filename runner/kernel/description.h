/* Reading a .ko without loading it. */
#ifndef PTAP_RUNNER_KERNEL_DESCRIPTION_H
#define PTAP_RUNNER_KERNEL_DESCRIPTION_H

#include "runner/session/module.h"
#include "support/text.h"

enum {
    KERNEL_NAME_SIZE = 56, /* of a module's name, with its zero */
};

/* A module_reader. It lays out the data of a .ko as an image, and describes the module from it. */
bool kernel_read_module(struct module *module, Elf *elf, struct failure *failure);

/* These look in the bytes of a .ko, and return NULL for what is not there. */
const char *kernel_module_information(const struct text *file, const char *key);
char *kernel_module_name_field(struct text *file);

#endif
