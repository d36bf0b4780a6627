/* What a file of the kernel has to offer. It is a vmlinux, a boot image or a module, compressed or
   not; or it is bare BTF, as in /sys/kernel/btf. */
#ifndef PTAP_BINARY_KERNEL_SURVEY_H
#define PTAP_BINARY_KERNEL_SURVEY_H

#include "support/arena.h"
#include "support/text.h"

#include <stdbool.h>

struct kernel_survey {
    const char *build_id; /* or NULL */
    bool has_dwarf;
    struct text btf; /* empty if it has none; the caller releases it */
};

/* False if the file cannot be read. What a compressed one holds is cached. */
bool kernel_survey(const char *path, struct kernel_survey *survey, struct arena *arena);
/* The build id among bare notes, as in /sys/kernel/notes; or NULL. */
const char *kernel_notes_build_id(const char *path, struct arena *arena);

#endif
